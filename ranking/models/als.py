"""Implicit-feedback ALS (Hu, Koren and Volinsky, 2008), and folding new rows into it."""

import numpy as np

from graph.progress import step
from ranking.data.arrays import Floats, Sparse, row_numbers
from ranking.data.weighting import with_values

SWEEPS = 4
CHUNK = 512  # cells whose factors fit in a core's cache


def fit_als(links: Sparse, rank: int, ridge: float, seed: int) -> tuple[Floats, Floats]:
    """The column factors, whitened for `fold_in`, and the basis that `fold_in_columns` needs.

    A cell of `links` is the extra confidence that its row wants its column.
    """
    sides = [links, links.T.tocsr()]
    solving = np.zeros((links.shape[0], rank), np.float32)
    fixed = np.random.default_rng(seed).standard_normal((links.shape[1], rank), np.float32) / 10
    with step("Learning latent factors (ALS)", 2 * SWEEPS) as advance:
        for half in range(2 * SWEEPS):
            whiten, colour = _whitening(fixed, ridge)
            solved = _least_squares(sides[half % 2], fixed @ whiten, solving @ colour, steps=2)
            solving, fixed = fixed, solved @ whiten.T
            advance(1)
    last, _ = _whitening(fixed, ridge)
    return fixed @ last, last.T @ whiten


def fold_in(confidences: Floats, factors: Floats) -> Floats:
    """The factors of one row, from its confidence in some columns and those columns' factors."""
    weighted = factors * confidences[:, None]
    is_short = len(factors) < factors.shape[1]  # then the dual system is the smaller
    system = weighted @ factors.T if is_short else factors.T @ weighted
    system.flat[:: len(system) + 1] += 1
    if is_short:
        return np.asarray(np.linalg.solve(system, 1 + confidences) @ factors)
    return np.linalg.solve(system, (1 + confidences) @ factors)


def fold_in_rows(links: Sparse, factors: Floats) -> Floats:
    """`fold_in` for every row of `links` at once."""
    start = np.zeros((links.shape[0], factors.shape[1]), np.float32)
    return _least_squares(links, factors, start, steps=6)


def fold_in_columns(links: Sparse, rows: Floats, basis: Floats) -> Floats:
    """The factors of new columns, from their links to rows whose factors are given."""
    return np.asarray(fold_in_rows(links, rows @ basis) @ basis.T)


def _whitening(factors: Floats, ridge: float) -> tuple[Floats, Floats]:
    """The change of basis that turns FᵀF + ridge into the identity, and its inverse's transpose."""
    values, vectors = np.linalg.eigh(factors.T @ factors)
    lengths = np.sqrt(values.clip(0) + ridge)
    return vectors / lengths, vectors * lengths


def _least_squares(links: Sparse, fixed: Floats, x: Floats, steps: int) -> Floats:
    """Conjugate gradients on (I + Σ c f fᵀ) x = Σ (1 + c) f, for every row of links c at once."""
    rows, columns = row_numbers(links), links.indices

    def fits(x: Floats) -> Floats:
        chunks = [slice(at, at + CHUNK) for at in range(0, links.nnz + 1, CHUNK)]
        dots = [np.vecdot(x.take(rows[at], 0), fixed.take(columns[at], 0)) for at in chunks]
        return np.asarray(links.data * np.concatenate(dots))

    residual = with_values(links, 1 + links.data - fits(x)) @ fixed - x
    direction, size = residual.copy(), np.vecdot(residual, residual)
    for left in reversed(range(steps)):
        pushed = with_values(links, fits(direction)) @ fixed
        pushed += direction
        length = (size / (np.vecdot(direction, pushed) + 1e-20))[:, None]
        x += length * direction
        if left:
            residual -= length * pushed
            size, before = np.vecdot(residual, residual), size
            direction *= (size / (before + 1e-20))[:, None]
            direction += residual
    return x
