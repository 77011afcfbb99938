"""Collaborative filtering on the users-by-images matrix of favorites."""

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from implicit.cpu.bpr import BayesianPersonalizedRanking
from implicit.nearest_neighbours import all_pairs_knn
from scipy.linalg import inv
from scipy.sparse import csr_matrix, diags_array
from threadpoolctl import threadpool_limits

from benchmarks.peers.queries import indicator
from graph.model import Kind, Relation

READS = [(Relation.FAVORITE, Kind.USER, Kind.IMAGE), (Relation.TAGGING, Kind.USER, Kind.IMAGE)]


def popularity(train):
    counts = _favorites(train).sum(axis=0)
    return lambda queries: np.tile(counts, (len(queries), 1))


def ease(train, ridge):
    """Steck (2019), exactly, through the Gram matrix of the users, which is the smaller one."""
    x = _favorites(train)
    gram = (x @ x.T).toarray()
    gram[np.diag_indices_from(gram)] += ridge
    kernel = np.ascontiguousarray(inv(gram, overwrite_a=True, assume_a="pos"))
    fans = x.T.tocsr()
    blocks = (fans[start : start + 2048] for start in range(0, fans.shape[0], 2048))
    leverage = np.concatenate([block.multiply(block @ kernel).sum(axis=1) for block in blocks])
    return lambda queries: (fans @ (_users(train, queries) @ kernel).T).T / (leverage - 1)


def als(train, **parameters):
    with threadpool_limits(1, "blas"):
        return _factorised(train, AlternatingLeastSquares(**parameters, random_state=0))


def bpr(train, **parameters):
    # On several threads the updates race, and no two runs agree.
    model = BayesianPersonalizedRanking(**parameters, random_state=0, num_threads=1)
    return _factorised(train, model)


def rp3beta(train, alpha, beta, neighbours):
    """Paudel and others (2016): three steps of a walk, over the target's popularity to the beta."""
    x = _favorites(train)
    by_user, by_image = (np.maximum(x.sum(axis=axis), 1.0) for axis in (1, 0))
    scaled = diags_array(by_user ** (-alpha / 2)) @ x @ diags_array(by_image**-beta)
    nearest = all_pairs_knn(csr_matrix(scaled, dtype=float), neighbours, show_progress=False)
    steps = diags_array(by_image ** (beta - alpha)) @ nearest.tocsr()
    return lambda queries: _users(train, queries) @ x @ steps


def _factorised(train, model):
    model.fit(csr_matrix(_favorites(train)), show_progress=False)
    return lambda queries: _users(train, queries) @ model.user_factors @ model.item_factors.T


def _favorites(train):
    return train.links(*READS[0]).sign()


def _users(train, queries):
    return indicator(train, queries, Kind.USER)
