"""The spectral embeddings of a sparse matrix's rows."""

import numpy as np

from graph.progress import step
from ranking.data.arrays import Floats, Sparse

POWERS = 7
SMOOTHINGS = 3
SHIFT = 0.3  # so that a positive eigenvalue counts for more than a negative one


def spectral_embedding(matrix: Sparse, rank: int, seed: int) -> tuple[Floats, Floats]:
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


def smoothed_projection(matrix: Sparse, rank: int, seed: int) -> Floats:
    """A random projection of a symmetric matrix, drawn towards its leading eigenvectors.

    It stops well short of them, and so keeps the small neighbourhoods that they would leave out.
    """
    matrix = matrix / np.float32(max(matrix.sum() / max(matrix.shape[0], 1), 1e-30))
    basis = np.random.default_rng(seed).standard_normal((matrix.shape[0], rank), np.float32)
    with step("Finding what follows what", SMOOTHINGS) as advance:
        for _ in range(SMOOTHINGS):
            basis = matrix @ (matrix @ basis + SHIFT * basis)
            values, turn = np.linalg.eigh((basis.T @ basis).astype(np.float64))
            floor = 1e-6 * values.max(initial=0) + 1e-30
            basis = basis @ (turn / np.sqrt(values.clip(floor))).astype(np.float32)
            advance(1)
    return np.asarray(matrix @ basis)
