"""The few operations that a query spends its time in.

They exist in NumPy, which starts at once, and in `kernels`, compiled, with the same results to
the last bit. Loading Numba takes longer than a whole single query, so the caller chooses.
"""

import math
import sys
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from ranking.data.arrays import Floats, Ints, Mask, Sparse, lookup, sparse

WORTH_COMPILED = 40  # queries

backend: ModuleType = sys.modules[__name__]


def use_compiled(queries: float = math.inf) -> None:
    """Switch this process to the compiled kernels, if so many queries repay loading them."""
    global backend
    if queries >= WORTH_COMPILED and backend.__name__ == __name__:
        from ranking.data import kernels

        # Each kernel is compiled, or read from Numba's cache, at its first call.
        rows, ones = np.zeros(1, np.int64), np.ones(1, np.float32)
        kernels.top(*kernels.sum_rows(matrix := sparse(rows, rows, (1, 1)), rows, ones, 1), 1, None)
        kernels.dot_rows(matrix, rows, rows, ones)
        kernels.rough_products(np.frombuffer(ones.tobytes(), np.float32)[None], rows, ones)
        backend = kernels


def sum_rows(matrix: Sparse, rows: Ints, weights: Floats, budget: int) -> tuple[Ints, Floats]:
    """The weighted sum of some rows, with its columns in the order of their first occurrence.

    Rows past the matrix's end are empty. No row is begun once `budget` cells have been read.
    """
    lengths = lookup(np.diff(matrix.indptr), rows)
    taken = (lengths > 0) & (lengths.cumsum() - lengths < budget)
    cells = matrix[rows[taken]]
    columns, firsts, slots = np.unique(cells.indices, return_index=True, return_inverse=True)
    sums = np.zeros(len(columns), np.float32)
    np.add.at(sums, slots, cells.data * weights[taken].repeat(lengths[taken]))
    order = np.argsort(firsts)
    return columns[order].astype(np.int64), sums[order]


def dot_rows(matrix: Sparse, rows: Ints, columns: Ints, values: Floats) -> Floats:
    """The dot product of each of some rows with a sparse vector."""
    height, width = matrix.shape
    dense, products = np.zeros(width, np.float32), np.zeros(len(rows), np.float32)
    dense[columns[columns < width]] = values[columns < width]
    products[rows < height] = matrix[rows[rows < height]] @ dense
    return products


def top(indices: Ints, values: Floats, count: int, allowed: Mask | None) -> tuple[Ints, Floats]:
    """The `count` largest positive entries that are allowed, best first and then by index."""
    kept = np.flatnonzero(values > 0 if allowed is None else (values > 0) & allowed[indices])
    order = kept[np.lexsort((indices[kept], -values[kept]))[:count]]
    return indices[order], values[order]


def coded_products(
    heads: NDArray[np.int8],
    weights: NDArray[np.int16],
    signs: NDArray[np.uint64],
    planes: NDArray[np.uint64],
    scales: Floats,
    factor: np.float32,
) -> Floats:
    """The scan of a `PictureIndex`. The query's bits weigh 1, 2 and 4, by their plane."""
    agreements = np.full(scales.shape, 7 * 32 * planes.shape[1], np.int32)
    for weight, plane in zip((1, 2, 4), planes, strict=True):
        for word, bits in enumerate(plane):
            agreements -= np.bitwise_count(signs[:, word] ^ bits).astype(np.int16) * weight
    sums = np.einsum("tae,a->te", heads, weights.astype(np.int32)).astype(np.float32)
    return np.asarray(agreements.astype(np.float32) * scales * factor + sums)


def rough_products(vectors: Floats, rows: Ints, vector: Floats) -> Floats:
    """`vectors[rows] @ vector`. It only sifts, as the compiled form rounds differently."""
    return np.asarray(vectors[rows] @ vector)
