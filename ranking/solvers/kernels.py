"""The functions of `plain`, compiled for panels of 32 queries in single precision."""

from typing import Any

import numpy as np
from numba import config, njit

from ranking.arrays import Floats, Ints, Sparse
from ranking.solvers.lanes import COLUMNS, larger, load, store

PRECISION = np.finfo(np.float32).eps
THREADS: int = config.NUMBA_NUM_THREADS
RUN = 256  # a long sum is made of sums this long, or it would lose its small terms
CACHE_LINE = 64

kernel = njit(cache=True, nogil=True)


def panel(rows: int) -> Floats:
    """Zeros, aligned so that no row touches more cache lines than it fills."""
    memory = np.zeros(rows * COLUMNS + CACHE_LINE, np.float32)
    start = -memory.ctypes.data % CACHE_LINE // memory.itemsize
    return memory[start : start + rows * COLUMNS].reshape(rows, COLUMNS)


def multiply(matrix: Sparse, x: Floats, out: Floats, add: bool = False) -> None:
    _multiply(matrix.indptr, matrix.indices, matrix.data, x, out, add)


@kernel
def _multiply(indptr: Ints, indices: Ints, data: Floats, x: Floats, out: Floats, add: bool) -> None:
    for i in range(len(out)):
        total = load(out, i) if add else _zero()
        cell, end = np.uint64(indptr[i]), np.uint64(indptr[i + 1])
        while cell < end:
            part, stop = _zero(), min(cell + np.uint64(RUN), end)
            for j in range(cell, stop):
                part = part + data[j] * load(x, indices[j])
            total, cell = total + part, stop
        store(out, i, total)


@kernel
def transpose(x: Floats, out: Floats) -> None:
    for start in range(0, len(x), RUN):
        rows = x[start : start + RUN]
        for column in range(len(out)):
            target = out[column, start : start + RUN]
            for i in range(len(rows)):
                target[i] = rows[i, column]


@kernel
def dots(x: Floats, y: Floats) -> Any:
    total = _zero()
    for start in range(0, len(x), RUN):
        part = _zero()
        for i in range(start, min(start + RUN, len(x))):
            part = part + load(x, i) * load(y, i)
        total = total + part
    return _array(total)


@kernel
def mix(a: Floats, x: Floats, b: Floats, y: Floats) -> None:
    left, right = _factor(a), _factor(b)
    for i in range(len(x)):
        store(x, i, left * load(x, i) + right * load(y, i))


@kernel
def worst(r: Floats, x: Floats, floor: float) -> Any:
    most = _zero()
    for i in range(len(x)):
        most = larger(most, _size(load(r, i)) / (_size(load(x, i)) + floor))
    return _array(most)


@kernel
def descend(gradient: Floats, ahead: Floats, y: Floats) -> Any:
    total = _zero()
    for start in range(0, len(y), RUN):
        part = _zero()
        for i in range(start, min(start + RUN, len(y))):
            point = load(ahead, i) - load(gradient, i)
            store(gradient, i, point)
            part = part + (point - load(y, i)) * (point - load(y, i))
        total = total + part
    return _array(total)


@kernel
def advance(
    f: Floats,
    ahead: Floats,
    point: Floats,
    y: Floats,
    pull: Floats,
    momentum: Floats,
    active: Floats,
    floor: float,
) -> Any:
    share, beyond, moving = _factor(pull), _factor(momentum), _factor(active)
    most, along = _zero(), _zero()
    for i in range(len(f)):
        old = load(f, i)
        new = moving * ((1 - share) * load(point, i) + share * load(y, i)) + (1 - moving) * old
        step, move = new - load(ahead, i), new - old
        store(f, i, new)
        store(ahead, i, new + beyond * move)
        most, along = larger(most, _size(step) / (_size(new) + floor)), along + step * move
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
