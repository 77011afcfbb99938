"""The functions of `primitives`, compiled. Their cost follows the cells that they read."""

import threading

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from graph.jit import bits_set, kernel
from ranking.data.arrays import Floats, Ints, Mask, Sparse

_EVERYTHING = np.empty(0, bool)
_LAST_INDEX = 2**31 - 1


class _Scratch(threading.local):
    """A thread's dense workspace, which every kernel leaves as zeros."""

    def __init__(self) -> None:
        self.zeros: Floats = np.zeros(0, np.float32)

    def of(self, width: int) -> Floats:
        if len(self.zeros) < width:
            self.zeros = np.zeros(2 * width, np.float32)
        return self.zeros


_scratch = _Scratch()


def sum_rows(matrix: Sparse, rows: Ints, weights: Floats, budget: int) -> tuple[Ints, Floats]:
    zeros = _scratch.of(matrix.shape[1])
    return _sum_rows(matrix.indptr, matrix.indices, matrix.data, rows, weights, budget, zeros)


def dot_rows(matrix: Sparse, rows: Ints, columns: Ints, values: Floats) -> Floats:
    zeros = _scratch.of(matrix.shape[1])
    return _dot_rows(matrix.indptr, matrix.indices, matrix.data, rows, columns, values, zeros)


def top(indices: Ints, values: Floats, count: int, allowed: Mask | None) -> tuple[Ints, Floats]:
    return _top(indices, values, count, _EVERYTHING if allowed is None else allowed)


@kernel()
def _sum_rows(
    indptr: Ints,
    indices: Ints,
    data: Floats,
    rows: Ints,
    weights: Floats,
    budget: int,
    zeros: Floats,
) -> tuple[Ints, Floats]:
    height, cells, taken = len(indptr) - 1, 0, 0
    while taken < len(rows) and cells < budget:
        if rows[taken] < height:
            cells += indptr[rows[taken] + 1] - indptr[rows[taken]]
        taken += 1
    slots = zeros.view(np.uint32)  # of each column in the result, counted from 1
    columns, sums = np.empty(cells + 1, np.int64), np.zeros(cells + 1, np.float32)
    size = uint64(0)
    for i in range(taken):
        if rows[i] < height:
            for cell in range(uint64(indptr[rows[i]]), uint64(indptr[rows[i] + 1])):
                # Without a branch, as no processor can foresee whether a column is new.
                column = uint64(indices[cell])
                is_new = uint64(slots[column] == 0)
                size += is_new
                slots[column] = slot = slots[column] + is_new * size
                columns[slot] = column
                sums[slot] += data[cell] * weights[i]
    for column in columns[1 : size + 1]:
        slots[uint64(column)] = 0
    return columns[1 : size + 1], sums[1 : size + 1]


@kernel()
def _dot_rows(
    indptr: Ints,
    indices: Ints,
    data: Floats,
    rows: Ints,
    columns: Ints,
    values: Floats,
    dense: Floats,
) -> Floats:
    for i in range(len(columns)):
        if columns[i] < len(dense):
            dense[uint64(columns[i])] = values[i]
    products = np.zeros(len(rows), np.float32)
    for i in range(len(rows)):
        if rows[i] < len(indptr) - 1:
            total = np.float32(0)
            for cell in range(uint64(indptr[rows[i]]), uint64(indptr[rows[i] + 1])):
                total += data[cell] * dense[uint64(indices[cell])]
            products[i] = total
    for column in columns:
        if column < len(dense):
            dense[uint64(column)] = 0
    return products


@kernel()
def _top(indices: Ints, values: Floats, count: int, allowed: Mask) -> tuple[Ints, Floats]:
    """A positive float orders as its bits do, so an entry is one integer: value, then index."""
    bits, heap, size = values.view(np.int32), np.empty(min(count, len(values)), np.int64), 0
    least = np.int64(1) << 32 if count else np.iinfo(np.int64).max
    for i in range(len(values)):
        key = np.int64(bits[i]) << 32 | (_LAST_INDEX - indices[i])
        if key < least or not values[i] > 0 or (len(allowed) and not allowed[indices[i]]):
            continue
        size = min(size + 1, len(heap))  # the heap fills from its leaves up
        _sift_down(heap, len(heap) - size, key)
        if size == len(heap):
            least = heap[0]
    keys = np.sort(heap[len(heap) - size :])[::-1]
    return _LAST_INDEX - (keys & _LAST_INDEX), (keys >> 32).astype(np.int32).view(np.float32)


@kernel()
def _sift_down(heap: Ints, at: int, key: np.int64) -> None:
    """Put `key` at a node of a min-heap, or below it."""
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        if child + 1 < len(heap) and heap[child + 1] < heap[child]:
            child += 1
        if heap[child] >= key:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = key


@kernel()
def coded_products(
    heads: NDArray[np.int8],
    weights: NDArray[np.int16],
    signs: NDArray[np.uint64],
    planes: NDArray[np.uint64],
    scales: Floats,
    factor: np.float32,
) -> Floats:
    tiles, size = scales.shape
    products, even = np.empty((tiles, size), np.float32), np.int32(7 * 32 * planes.shape[1])
    sums, distances = np.empty(size, np.int32), np.empty(size, np.uint64)
    for tile in range(tiles):
        for at in range(size):
            sums[at] = distances[at] = 0
        for axis in range(0, len(weights), 4):  # four products fit in 16 bits, which are faster
            a, b, c, d = weights[axis : axis + 4]
            for at in range(size):
                pair = heads[tile, axis, at] * a + heads[tile, axis + 1, at] * b
                sums[at] += np.int16(
                    pair + heads[tile, axis + 2, at] * c + heads[tile, axis + 3, at] * d
                )
        for word in range(planes.shape[1]):
            ones, twos, fours = planes[0, word], planes[1, word], planes[2, word]
            for at in range(size):
                code = signs[tile, word, at]
                high = bits_set(code ^ twos) + np.uint64(2) * bits_set(code ^ fours)
                distances[at] += bits_set(code ^ ones) + np.uint64(2) * high
        for at in range(size):
            agreement = np.float32(np.int32(even - np.int32(distances[at])))
            products[tile, at] = agreement * scales[tile, at] * factor + np.float32(sums[at])
    return products


@kernel(fastmath=True)
def rough_products(vectors: Floats, rows: Ints, vector: Floats) -> Floats:
    products = np.empty(len(rows), np.float32)
    for at, row in enumerate(rows):
        total = np.float32(0)
        for axis in range(len(vector)):
            total += vectors[row, axis] * vector[axis]
        products[at] = total
    return products
