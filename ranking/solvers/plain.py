"""The solvers' steps in NumPy: double precision, one query at a time, and no start-up cost.

They work on *panels*, which have a row for each unknown and a column for each query. A factor
has one number for each column. `kernels` has the same functions, compiled for many columns.
"""

import numpy as np

from ranking.data.arrays import Floats, Sparse
from ranking.solvers.laplacian import FactoredMatrix

COLUMNS = 1
THREADS = 1
MOST_STEPS = 50_000
PRECISION = np.finfo(np.float64).eps


def panel(rows: int) -> Floats:
    return np.zeros((rows, COLUMNS))


def transpose(x: Floats, out: Floats) -> None:
    """Copy the first columns of `x` to the rows of `out`."""
    out[:] = x.T


def product(a: Sparse, x: Floats, out: Floats) -> None:
    out[:] = a @ x


def products(a: Sparse, x: Floats, b: Sparse, y: Floats, out: Floats) -> None:
    """`out` may be `x` if `a` is diagonal."""
    out[:] = a @ x + b @ y


def factored_product(a: FactoredMatrix, x: Floats, out: Floats) -> None:
    out[:] = a.direct @ x - a.factor.T @ (a.factor @ x)


def dots(x: Floats, y: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", x, y))


def mix(a: Floats, x: Floats, b: Floats, y: Floats) -> None:
    """x ← ax + by"""
    x[:] = a * x + b * y


def worst(r: Floats, x: Floats, floor: float) -> Floats:
    """The largest |r| relative to |x| + floor."""
    return np.asarray((abs(r) / (abs(x) + floor)).max(axis=0, initial=0))


def descend(gradient: Floats, ahead: Floats, y: Floats, flat: Floats) -> tuple[Floats, Floats]:
    """Step down the gradient, in its place. Gives ‖x‖² and flat · x, for x the way from y there."""
    gradient[:] = ahead - gradient
    x = gradient - y
    return dots(x, x), dots(flat[:, None], x)


def advance(
    panels: tuple[Floats, Floats, Floats, Floats],
    flat: Floats,
    factors: tuple[Floats, Floats, Floats, Floats],
    floor: float,
) -> tuple[Floats, Floats]:
    """Move `f` to `point` pulled towards y and lifted along `flat`, and `ahead` beyond it.

    Gives the largest relative step from `ahead`, and the step's product with the move.
    """
    (f, ahead, point, y), (pull, lift, momentum, active) = panels, factors
    new = active * ((1 - pull) * point + pull * y) + (1 - active) * f
    step, move = new - ahead, new - f
    f[:] = new + lift * flat[:, None] * abs(new) / (abs(new) + floor)  # what is not reached stays 0
    ahead[:] = f + momentum * move
    return worst(step, new, floor), dots(step, move)
