"""Each vector's nearest others by cosine: exact for a small set, by an inverted file beyond it."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

Vectors = NDArray[np.float32]  # unit length, a row each
Numbers = NDArray[np.int32]

LINK = pl.Schema({"image": pl.UInt32(), "other": pl.UInt32(), "weight": pl.Float64()})  # by row
LINKS_EACH = 5
EXACT_UP_TO = 20_000
_CELL = 256  # vectors in an average cell
_PROBES = 32  # cells in which each vector looks
_BLOCK = 2**23  # cosines held at once


def nearest(vectors: Vectors, k: int, exact_up_to: int = EXACT_UP_TO) -> tuple[Numbers, Vectors]:
    """The rows of each vector's `k` nearest and their cosines, unordered. -1 fills a short list."""
    n = len(vectors)
    found, cosines = np.full((n, k), -1, np.int32), np.full((n, k), -np.inf, np.float32)
    everyone = np.arange(n, dtype=np.int32)
    for askers, members in [(everyone, everyone)] if n <= exact_up_to else _cells(vectors):
        cell = vectors[members].T
        for block in _blocks(askers, len(members)):
            new = vectors[block] @ cell
            new[block[:, None] == members] = -np.inf
            both = np.hstack([cosines[block], new])
            best = _largest(both, k)
            earlier = np.take_along_axis(found[block], np.minimum(best, k - 1), axis=1)
            found[block] = np.where(best < k, earlier, members[np.maximum(best - k, 0)])
            cosines[block] = np.take_along_axis(both, best, axis=1)
    found[np.isinf(cosines)] = -1
    return found, cosines


def _cells(vectors: Vectors) -> list[tuple[Numbers, Numbers]]:
    """For each cell of a spherical k-means: the vectors that look in it, and its own."""
    count = max(len(vectors) // _CELL, 1)
    order = np.random.default_rng(0).permutation(len(vectors))
    sample, centres = vectors[order[: 40 * count]], vectors[order[:count]]
    for _ in range(5):
        cells = _closest(sample, centres, 1)
        for cell, members in enumerate(_grouped(cells, count)):
            total = sample[members].sum(axis=0)
            centres[cell] = total / (np.linalg.norm(total) or 1)
    askers = _grouped(_closest(vectors, centres, min(_PROBES, count)), count)
    held = _grouped(_closest(vectors, centres, 1), count)
    return [cell for cell in zip(askers, held, strict=True) if len(cell[1])]


def _closest(vectors: Vectors, centres: Vectors, k: int) -> Numbers:
    blocks = _blocks(np.arange(len(vectors), dtype=np.int32), len(centres))
    return np.vstack([_largest(vectors[block] @ centres.T, k) for block in blocks])


def _grouped(cells: Numbers, count: int) -> list[Numbers]:
    """For each cell, the rows that name it."""
    rows = (np.argsort(cells.ravel(), kind="stable") // cells.shape[1]).astype(np.int32)
    return np.split(rows, np.cumsum(np.bincount(cells.ravel(), minlength=count))[:-1])


def _blocks(rows: Numbers, width: int) -> list[Numbers]:
    return np.array_split(rows, len(rows) * width // _BLOCK + 1)


def _largest(values: Vectors, k: int) -> Numbers:
    return np.argpartition(values, -k, axis=1)[:, -k:].astype(np.int32)
