"""The solvers' steps in NumPy: double precision, one query at a time, and no start-up cost.

They work on *panels*, which have a row for each unknown and a column for each query. A factor
has one number for each column. `kernels` has the same functions, compiled for many columns.
"""

import numpy as np

from ranking.arrays import Floats, Sparse

COLUMNS = 1
THREADS = 1
PRECISION = np.finfo(np.float64).eps


def panel(rows: int) -> Floats:
    return np.zeros((rows, COLUMNS))


def transpose(x: Floats, out: Floats) -> None:
    """Copy the first columns of `x` to the rows of `out`."""
    out[:] = x.T


def multiply(matrix: Sparse, x: Floats, out: Floats, add: bool = False) -> None:
    out[:] = out + matrix @ x if add else matrix @ x


def dots(x: Floats, y: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", x, y))


def mix(a: Floats, x: Floats, b: Floats, y: Floats) -> None:
    """x ← ax + by"""
    x[:] = a * x + b * y


def worst(r: Floats, x: Floats, floor: float) -> Floats:
    """The largest |r| relative to |x| + floor."""
    return np.asarray((abs(r) / (abs(x) + floor)).max(axis=0, initial=0))


def descend(gradient: Floats, ahead: Floats, y: Floats) -> Floats:
    """Step down the gradient, in its place, and give the squared distance from there to y."""
    gradient[:] = ahead - gradient
    return dots(gradient - y, gradient - y)


def advance(
    f: Floats,
    ahead: Floats,
    point: Floats,
    y: Floats,
    pull: Floats,
    momentum: Floats,
    active: Floats,
    floor: float,
) -> tuple[Floats, Floats]:
    """Move `f` to `point` pulled towards y, where active, and `ahead` beyond it.

    Gives the largest relative step from `ahead`, and how far it goes along the move.
    """
    new = active * ((1 - pull) * point + pull * y) + (1 - active) * f
    step, move = new - ahead, new - f
    f[:], ahead[:] = new, new + momentum * move
    return worst(step, new, floor), dots(step, move)
