"""The spectral embedding of a sparse matrix's rows."""

import numpy as np

from graph.progress import step
from ranking.data.arrays import Floats, Sparse

POWERS = 7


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
