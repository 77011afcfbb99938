"""Low-rank models of a sparse matrix: its leading singular vectors, and implicit-feedback ALS."""

import numpy as np

from graph.progress import step
from ranking.arrays import Floats, Sparse, row_numbers
from ranking.blend.matrices import with_values

POWERS = 7
SWEEPS = 4
CHUNK = 512  # cells whose factors fit in a core's cache


def spectrum(matrix: Sparse, rank: int, seed: int) -> tuple[Floats, Floats]:
    """The leading eigenvectors and eigenvalues of `matrix @ matrix.T`, by subspace iteration."""
    columns = matrix.T.tocsr()
    pushed = np.random.default_rng(seed).standard_normal((matrix.shape[0], rank), np.float32)
    with step("Finding communities", POWERS) as advance:
        for _ in range(POWERS):
            basis = np.linalg.qr(pushed)[0]
            pushed = columns.T @ (columns @ basis)
            advance(1)
    values, turn = np.linalg.eigh(basis.T @ pushed)
    return basis @ turn[:, ::-1], values[::-1].clip(0)


def alternate(links: Sparse, rank: int, ridge: float, seed: int) -> tuple[Floats, Floats]:
    """The column factors of ALS (Hu, Koren and Volinsky, 2008), whitened for `fold_in`.

    A cell of `links` is the extra confidence that its row wants its column. The second
    result is the change of basis that `fold_in_columns` needs.
    """
    sides = [links, links.T.tocsr()]
    solving = np.zeros((links.shape[0], rank), np.float32)
    fixed = np.random.default_rng(seed).standard_normal((links.shape[1], rank), np.float32) / 10
    with step("Learning tastes", 2 * SWEEPS) as advance:
        for half in range(2 * SWEEPS):
            whiten, colour = _whitening(fixed, ridge)
            solved = _least_squares(sides[half % 2], fixed @ whiten, solving @ colour, steps=2)
            solving, fixed = fixed, solved @ whiten.T
            advance(1)
    last, _ = _whitening(fixed, ridge)
    return fixed @ last, last.T @ whiten


def fold_in(links: Sparse, factors: Floats) -> Floats:
    """The factors of some rows, which need not have been trained on."""
    start = np.zeros((links.shape[0], factors.shape[1]), np.float32)
    return _least_squares(links, factors, start, steps=6)


def fold_in_columns(links: Sparse, rows: Floats, basis: Floats) -> Floats:
    """The factors of new columns, from their links to rows whose factors are given."""
    return np.asarray(fold_in(links, rows @ basis) @ basis.T)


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
