"""Collaborative filtering that reads when each favorite was given. Half-lives are in days.

Each peer but `trending` weighs a user's favorites by `earlier` for each one that came after them,
and multiplies its scores by trending to the power `boost`.
"""

from functools import lru_cache

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.linalg.lapack import spotrf, spotri
from scipy.sparse import csr_matrix, diags_array
from threadpoolctl import threadpool_limits

from benchmarks.peers.queries import indicator
from graph.model import Kind, Relation
from ranking.data.arrays import sparse
from ranking.splits.in_time import dated_favorites

READS = [(Relation.FAVORITE, Kind.USER, Kind.IMAGE)]


def trending(train, half_life):
    counts = _decayed(train, half_life).sum(axis=0)
    return lambda queries: np.tile(counts, (len(queries), 1))


def neighbours(train, earlier, boost, half_life, damping):
    """The item cosines of a user's favorites, at a `damping` of a half."""
    x = _decayed(train, np.inf)
    x = x @ diags_array(np.maximum(x.sum(axis=0), 1) ** -0.5)
    cosines = (x.T @ x) @ diags_array(np.maximum(x.sign().sum(axis=0), 1) ** (0.5 - damping))
    history, factors = _history(train, earlier), _boosts(train, half_life, boost)
    return lambda queries: (_users(train, queries) @ history @ cosines).toarray() * factors


def ease(train, earlier, boost, half_life, ridge):
    """Steck (2019), exactly."""
    weights = _ease_weights(train, ridge)
    history, factors = _history(train, earlier), _boosts(train, half_life, boost)
    return lambda queries: (_users(train, queries) @ history @ weights) * factors


def als(train, earlier, boost, half_life, memory, alpha, regularization, factors):
    """Confidence halves in `memory` days, and each user is then folded in by their history."""
    model = _als_model(train, memory, alpha, regularization, factors)
    history, boosts = _history(train, earlier), _boosts(train, half_life, boost)
    images = model.item_factors
    whitened = images @ np.linalg.inv(model.YtY + regularization * np.eye(factors, dtype="f"))

    def folded_in(row):
        weights, own = alpha * row.data, row.indices
        system = np.eye(len(own)) + weights[:, None] * (whitened[own] @ images[own].T)
        return np.linalg.solve(system, row.data + weights) @ whitened[own]

    def score(queries):
        rows = csr_matrix(_users(train, queries) @ history)
        return np.array([folded_in(row) for row in rows], np.float32) @ images.T * boosts

    return score


@lru_cache(3)
def _als_model(train, memory, alpha, regularization, factors):
    confidences = csr_matrix(_decayed(train, memory) * alpha)
    confidences.data += 1
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors, regularization, iterations=10, random_state=0)
        model.fit(confidences, show_progress=False)
    return model


@lru_cache(3)
def _ease_weights(train, ridge):
    x = _decayed(train, np.inf)
    gram = (x.T @ x).toarray(order="F")
    gram[np.diag_indices_from(gram)] += ridge
    inverse = spotri(spotrf(gram, overwrite_a=True)[0], overwrite_c=True)[0].T
    diagonal = inverse.diagonal().copy()
    inverse += inverse.T  # LAPACK fills one triangle
    inverse /= -diagonal
    np.fill_diagonal(inverse, 0)
    return inverse


_favorites = lru_cache(1)(dated_favorites)


def _decayed(train, half_life):
    (users, images), days = _favorites(train)
    return _matrix(train, users, images, np.exp2((days - days[-1]) / half_life))


def _boosts(train, half_life, boost):
    counts = _decayed(train, half_life).sum(axis=0)
    return (counts + counts.mean() / 10) ** boost


def _history(train, earlier):
    facts, _ = _favorites(train)
    users, images = facts[:, np.argsort(facts[0], kind="stable")]
    later = users.searchsorted(users, "right") - 1 - np.arange(len(users))
    return _matrix(train, users, images, np.maximum(earlier**later, 1e-9))


def _matrix(train, users, images, values):
    return sparse(users, images, (train.count(Kind.USER), train.count(Kind.IMAGE)), values)


def _users(train, queries):
    return indicator(train, queries, Kind.USER)
