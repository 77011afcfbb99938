"""Each vector's nearest others by cosine: exact for a small set, by USearch's HNSW beyond it."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graph.threads import CORES

Vectors = NDArray[np.float32]  # unit length, a row each
Numbers = NDArray[np.int32]

LINK = pl.Schema({"image": pl.UInt32(), "other": pl.UInt32(), "weight": pl.Float64()})  # by row
LINKS_EACH = 5
EXACT_UP_TO = 20_000
_SPARE = 16  # candidates beyond twice those wanted, since the index ranks by 8-bit vectors
_BLOCK = 2**23  # numbers held at once


def nearest(vectors: Vectors, k: int, exact_up_to: int = EXACT_UP_TO) -> tuple[Numbers, Vectors]:
    """The rows of each vector's `k` nearest and their cosines, unordered. -1 fills a short list."""
    n = len(vectors)
    found, cosines = np.full((n, k), -1, np.int32), np.full((n, k), -np.inf, np.float32)
    blocks = _all_pairs(vectors) if n <= exact_up_to else _indexed(vectors, 2 * k + _SPARE)
    for rows, candidates, scores in blocks:
        scores[(candidates == rows[:, None]) | (candidates < 0)] = -np.inf
        count = min(k, scores.shape[1])
        best = np.argpartition(scores, -count, axis=1)[:, -count:]
        found[rows, :count] = np.take_along_axis(candidates, best, axis=1)
        cosines[rows, :count] = np.take_along_axis(scores, best, axis=1)
    found[np.isinf(cosines)] = -1
    return found, cosines


def _all_pairs(vectors: Vectors) -> Iterator[tuple[Numbers, Numbers, Vectors]]:
    """Blocks of rows, each row with every vector as a candidate, and their cosines."""
    everyone = np.arange(len(vectors), dtype=np.int32)
    for rows in _blocks(everyone, len(vectors)):
        yield rows, np.broadcast_to(everyone, (len(rows), len(vectors))), vectors[rows] @ vectors.T


def _indexed(vectors: Vectors, count: int) -> Iterator[tuple[Numbers, Numbers, Vectors]]:
    """Blocks of rows, each row with `count` candidates from the index, and their exact cosines."""
    from usearch.index import BatchMatches, Index  # which small collections do without

    usable = np.flatnonzero(vectors.any(axis=1)).astype(np.int32)  # zero has no direction
    index = Index(ndim=vectors.shape[1], metric="cos", dtype="i8")
    # The graph depends on the order of insertion, so only one thread builds it reproducibly.
    for rows in _blocks(np.random.default_rng(0).permutation(usable), vectors.shape[1]):
        index.add(rows, vectors[rows], threads=1)
    for rows in _blocks(usable, count * vectors.shape[1]):
        matches = index.search(vectors[rows], count, threads=CORES)
        keys = np.atleast_2d(matches.keys)
        counts = matches.counts[:, None] if isinstance(matches, BatchMatches) else len(matches)
        candidates = np.where(np.arange(keys.shape[1]) < counts, keys.astype(np.int32), -1)
        yield rows, candidates, np.einsum("rcd,rd->rc", vectors[candidates], vectors[rows])


def _blocks(rows: Numbers, width: int) -> list[Numbers]:
    size = max(_BLOCK // max(width, 1), 1)
    return [rows[start : start + size] for start in range(0, len(rows), size)]
