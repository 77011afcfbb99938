"""Tunes and scores peers through the product's own selection step, and remembers their hits."""

import hashlib
import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path
from scipy.sparse import issparse

from graph.artifacts import ArtifactStore
from ranking.baselines import popularity
from ranking.evaluation.metrics import Hits, hits_of
from ranking.lists.scores import Method, Scores
from ranking.training.train import in_memory

CACHE = ArtifactStore(
    Path(os.environ.get("HYPERLENS_MARKS") or user_cache_path("hyperlens") / "marks")
)


@dataclass(frozen=True)
class Peer:
    name: str
    fit: Callable
    grid: dict = field(default_factory=dict)  # the values of each parameter, in order


def remembered(split, links, depth, identity, make_method):
    """The hits of a method, computed again only if it, the split or these `links` change."""
    digest = hashlib.sha256(repr((identity, depth, split.include_seen)).encode())
    matrices = [split.truth, *(split.train.links(*each) for each in links)]
    arrays = [part for matrix in matrices for part in (matrix.indptr, matrix.indices)]
    for array in (*arrays, *split.asked.values(), [] if split.among is None else split.among):
        digest.update(np.asarray(array, np.int64).tobytes())
    if (known := CACHE.get(digest.hexdigest())) is None:
        known = vars(hits_of(*make_method(), split, depth))
        CACHE.put(digest.hexdigest(), known)
    return Hits(**known)


def peer_hits(peer, parameters, split, depth):
    module = inspect.getmodule(peer.fit)
    identity = (
        inspect.getsource(module),
        inspect.getsource(_method),
        peer.fit.__name__,
        parameters,
    )
    return remembered(
        split, module.READS, depth, identity, lambda: _method(peer, parameters, split)
    )


def tune(peer, split, depth, quality):
    """From the middle of the grid, step along one parameter at a time for as long as it helps."""

    def values(point):
        return {name: peer.grid[name][index] for name, index in point.items()}

    def height(point):
        return quality(peer_hits(peer, values(point), split, depth))

    best, start = {name: len(axis) // 2 for name, axis in peer.grid.items()}, None
    while best != start:
        start = best
        for name, axis in peer.grid.items():
            for step in (1, -1):
                while 0 <= best[name] + step < len(axis):
                    beside = {**best, name: best[name] + step}
                    if height(beside) <= height(best):
                        break
                    best = beside
    return values(best)


def _method(peer, parameters, split):
    """Popularity breaks a peer's ties and fills up its short lists, as anyone would have it."""
    score = peer.fit(split.train, **parameters)
    models = in_memory(split.train)
    popular = np.log1p(popularity(models.state, split.task.target))
    nudge = 1e-4 * popular / popular.max()

    def scorer(requests):
        values = score([request.query for request in requests])
        values = np.asarray(values.toarray() if issparse(values) else values, np.float32, order="C")
        values *= np.array([request.allowed for request in requests]) & (values > 0)
        values /= np.maximum(values.max(axis=1, keepdims=True), 1e-30)
        return [Scores(None, row + nudge, explain=None, digits=7) for row in values]

    return models, Method(peer.name, scorer, (split.task,))
