# mypy: allow-untyped-decorators
"""The functions of `plain`, compiled for panels of 32 queries in single precision."""

from typing import Any

import numpy as np
from numba import config, njit

from graph.jit import kernel
from ranking.data.arrays import Floats, Ints, Sparse
from ranking.solvers.laplacian import FactoredMatrix
from ranking.solvers.simd import COLUMNS, larger, load, store

PRECISION = np.finfo(np.float32).eps
THREADS: int = config.NUMBA_NUM_THREADS
MOST_STEPS = 500  # a query that needs more is left to double precision
RUN = 256  # a long sum is made of sums this long, or it would lose its small terms
CACHE_LINE = 64

Csr = tuple[Ints, Ints, Floats]
Four = tuple[Floats, Floats, Floats, Floats]


def panel(rows: int) -> Floats:
    """Zeros, aligned so that no row touches more cache lines than it fills."""
    memory = np.zeros(rows * COLUMNS + CACHE_LINE, np.float32)
    start = -memory.ctypes.data % CACHE_LINE // memory.itemsize
    return memory[start : start + rows * COLUMNS].reshape(rows, COLUMNS)


def product(a: Sparse, x: Floats, out: Floats) -> None:
    _product(_arrays(a), x, out)


def products(a: Sparse, x: Floats, b: Sparse, y: Floats, out: Floats) -> None:
    _products(_arrays(a), x, _arrays(b), y, out)


def factored_product(a: FactoredMatrix, x: Floats, out: Floats) -> None:
    product(a.direct, x, out)
    crowded = np.flatnonzero(a.column_lengths > RUN)
    _subtract_gram(_arrays(a.factor), x, out, crowded, panel(len(crowded)))


def _arrays(matrix: Sparse) -> Csr:
    if not hasattr(matrix, "single"):  # converted once, and freed with the matrix
        matrix.single = matrix.data.astype(np.float32)
    return matrix.indptr, matrix.indices, matrix.single


@kernel()
def _product(a: Csr, x: Floats, out: Floats) -> None:
    for i in range(len(out)):
        store(out, i, _row_times(a, i, x))


@kernel()
def _products(a: Csr, x: Floats, b: Csr, y: Floats, out: Floats) -> None:
    for i in range(len(out)):
        store(out, i, _row_times(a, i, x) + _row_times(b, i, y))


@kernel()
def _subtract_gram(a: Csr, x: Floats, out: Floats, crowded: Ints, totals: Floats) -> None:
    """out ← out − aᵀa x, a row at a time, as the whole of `a x` would not fit in the cache."""
    indptr, indices, data = a
    for row in range(len(indptr) - 1):
        if row % (4 * RUN) == 0:  # the crowded columns' sums are set aside before they grow long
            for i, column in enumerate(crowded):
                store(totals, i, load(totals, i) + load(out, column))
                store(out, column, _zero())
        inner = _row_times(a, row, x)
        for cell in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            store(out, indices[cell], load(out, indices[cell]) - data[cell] * inner)
    for i, column in enumerate(crowded):
        store(out, column, load(totals, i) + load(out, column))


@njit(forceinline=True)
def _row_times(matrix: Csr, row: int, x: Floats) -> Any:
    indptr, indices, data = matrix
    total, start, end = _zero(), np.uint64(indptr[row]), np.uint64(indptr[row + 1])
    while start < end:
        part, stop = _zero(), min(start + np.uint64(RUN), end)
        for cell in range(start, stop):
            part = part + data[cell] * load(x, indices[cell])
        total, start = total + part, stop
    return total


@kernel()
def transpose(x: Floats, out: Floats) -> None:
    for start in range(0, len(x), RUN):
        rows = x[start : start + RUN]
        for column in range(len(out)):
            target = out[column, start : start + RUN]
            for i in range(len(rows)):
                target[i] = rows[i, column]


@kernel()
def dots(x: Floats, y: Floats) -> Any:
    total = _zero()
    for start in range(0, len(x), RUN):
        part = _zero()
        for i in range(start, min(start + RUN, len(x))):
            part = part + load(x, i) * load(y, i)
        total = total + part
    return _array(total)


@kernel()
def mix(a: Floats, x: Floats, b: Floats, y: Floats) -> None:
    left, right = _factor(a), _factor(b)
    for i in range(len(x)):
        store(x, i, left * load(x, i) + right * load(y, i))


@kernel()
def worst(r: Floats, x: Floats, floor: float) -> Any:
    most = _zero()
    for i in range(len(x)):
        most = larger(most, _size(load(r, i)) / (_size(load(x, i)) + floor))
    return _array(most)


@kernel()
def descend(gradient: Floats, ahead: Floats, y: Floats, flat: Floats) -> Any:
    squared, along = _zero(), _zero()
    for start in range(0, len(y), RUN):
        squared_part, along_part = _zero(), _zero()
        for i in range(start, min(start + RUN, len(y))):
            point = load(ahead, i) - load(gradient, i)
            store(gradient, i, point)
            x = point - load(y, i)
            squared_part, along_part = squared_part + x * x, along_part + flat[i] * x
        squared, along = squared + squared_part, along + along_part
    return _array(squared), _array(along)


@kernel()
def advance(panels: Four, flat: Floats, factors: Four, floor: float) -> Any:
    f, ahead, point, y = panels
    pull, lift = _factor(factors[0]), _factor(factors[1])
    momentum, active = _factor(factors[2]), _factor(factors[3])
    most, along = _zero(), _zero()
    for i in range(len(f)):
        old = load(f, i)
        new = active * ((1 - pull) * load(point, i) + pull * load(y, i)) + (1 - active) * old
        step, move, inverse = new - load(ahead, i), new - old, 1 / (_size(new) + floor)
        lifted = new + lift * flat[i] * _size(new) * inverse
        store(f, i, lifted)
        store(ahead, i, lifted + momentum * move)
        most = larger(most, _size(step) * inverse)
        along = along + step * move
    return _array(most), _array(along)


@njit
def _zero() -> Any:
    return larger(0, 0)


@njit
def _size(value: Any) -> Any:
    return larger(value, 0 - value)


@njit
def _factor(values: Floats) -> Any:
    return load(values.astype(np.float32), 0)


@njit
def _array(value: Any) -> Floats:
    values = np.empty(COLUMNS, np.float32)
    store(values, 0, value)
    return values.astype(np.float64)
