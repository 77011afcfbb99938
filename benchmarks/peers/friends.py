"""Link prediction on the friendships, alone or with what people favour and tag."""

from functools import lru_cache

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.linalg import inv
from scipy.sparse import csr_matrix, diags_array, eye_array, hstack
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from benchmarks.peers.queries import indicator
from graph.model import Kind, Relation

FRIENDS = (Relation.FRIENDSHIP, Kind.USER, Kind.USER)
FAVORITES = (Relation.FAVORITE, Kind.USER, Kind.IMAGE)
TAGS = (Relation.TAGGING, Kind.USER, Kind.TAG)
READS = [FRIENDS, FAVORITES, TAGS]


def adamic_adar(train):
    return _rows(train, _shared(train, 1 / np.log(_degrees(train).clip(2))))


def resource_allocation(train, power):
    """Zhou, Lü and Zhang (2009), with a power of the shared friend's degree."""
    return _rows(train, _shared(train, _degrees(train) ** -power))


def shared_and_taste(train, floor, taste, tags, popularity):
    """Adamic-Adar times the cosine of two people's favorites and tags."""
    shared = _shared(train, 1 / np.log(_degrees(train).clip(2))).toarray()
    cosines = _cosines(train, FAVORITES) + tags * _cosines(train, TAGS)
    return _rows(
        train, (shared + floor) * (cosines + 0.02) ** taste * _degrees(train) ** popularity
    )


def pagerank(train, damping, taste, popularity):
    """Personalised PageRank, whose walk steps to a fan of one image with the chance `taste`."""
    favorites = train.links(*FAVORITES).sign()
    by_taste = normalize(favorites, "l1") @ normalize(favorites.T, "l1")
    walk = ((1 - taste) * normalize(_friends(train), "l1") + taste * by_taste).toarray()
    visits = inv(np.eye(len(walk), dtype="f4") - damping * walk)
    return _rows(train, visits * _degrees(train) ** popularity)


def ease(train, ridge, taste, own):
    """Steck (2019), with users as items, each described by their friends and their favorites."""
    circles = _friends(train) + own * eye_array(train.count(Kind.USER), dtype="f4")
    favorites = train.links(*FAVORITES).sign()
    gram = (circles @ circles + taste * favorites @ favorites.T).toarray()
    inverse = inv(gram + ridge * np.eye(len(gram), dtype="f4"))
    return _rows(train, circles @ (np.eye(len(gram), dtype="f4") - inverse / np.diag(inverse)))


def als(train, taste, **parameters):
    """Users by their friends, themselves and their favorites. A pair is scored both ways."""
    count = train.count(Kind.USER)
    links = hstack([_friends(train) + eye_array(count), taste * train.links(*FAVORITES).sign()])
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(**parameters, random_state=0, num_threads=1)
        model.fit(csr_matrix(links, dtype="f4"), show_progress=False)
    scores = model.user_factors @ model.item_factors[:count].T
    return _rows(train, scores + scores.T)


def _friends(train):
    return train.links(*FRIENDS).sign()


def _degrees(train):
    return _friends(train).sum(axis=1).clip(1)


def _shared(train, weights):
    return _friends(train) @ diags_array(weights) @ _friends(train)


@lru_cache(2)
def _cosines(train, links):
    vectors = TfidfTransformer().fit_transform(train.links(*links).sign())
    return (vectors @ vectors.T).toarray()


def _rows(train, scores):
    return lambda queries: indicator(train, queries, Kind.USER) @ scores
