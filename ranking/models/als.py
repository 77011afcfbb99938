"""Implicit-feedback ALS (Hu, Koren and Volinsky, 2008), and folding new rows into it.

A cell of `links` is the extra confidence that its row wants its column. Factors are kept
whitened, in a basis where FᵀF + ridge is the identity, so that a fold-in needs no Gram matrix.
"""

import numpy as np
from scipy.sparse import csr_matrix

from graph.progress import step
from graph.threads import one_blas_thread
from ranking.data.arrays import Floats, Sparse, row

ITERATIONS = 8


def fit_als(links: Sparse, rank: int, ridge: float, seed: int) -> tuple[Floats, Floats]:
    """The whitened column factors, and the change of basis that `fold_in_columns` needs."""
    from implicit.cpu.als import AlternatingLeastSquares  # a query only folds in, and starts sooner

    if not links.nnz:
        return np.zeros((links.shape[1], rank), np.float32), np.eye(rank, dtype=np.float32)
    confidences = csr_matrix((1 + links.data, links.indices, links.indptr), links.shape)
    # implicit has threads of its own, and a BLAS that only its import may have loaded.
    with step("Learning latent factors (ALS)", ITERATIONS) as advance, one_blas_thread():
        model = AlternatingLeastSquares(rank, ridge, iterations=ITERATIONS, random_state=seed)
        model.fit(confidences, show_progress=False, callback=lambda *_: advance(1))
    columns, rows = (
        _whitening(factors, ridge) for factors in (model.item_factors, model.user_factors)
    )
    return model.item_factors @ columns, columns.T @ rows


def fold_in(confidences: Floats, factors: Floats) -> Floats:
    """One row's factors x, from its confidences c in some columns and those columns' factors f.

    It solves (I + Σ c f fᵀ) x = Σ (1 + c) f.
    """
    weighted = factors * confidences[:, None]
    is_short = len(factors) < factors.shape[1]  # then the dual system is the smaller
    system = weighted @ factors.T if is_short else factors.T @ weighted
    system.flat[:: len(system) + 1] += 1
    if is_short:
        return np.asarray(np.linalg.solve(system, 1 + confidences) @ factors)
    return np.linalg.solve(system, (1 + confidences) @ factors)


def fold_in_rows(links: Sparse, factors: Floats) -> Floats:
    """`fold_in` for every row of `links`."""
    rows = (row(links, i) for i in range(links.shape[0]))
    return np.array([fold_in(values, factors[columns]) for columns, values in rows], np.float32)


def fold_in_columns(links: Sparse, rows: Floats, basis: Floats) -> Floats:
    """The factors of new columns, from their links to rows whose factors are given."""
    return np.asarray(fold_in_rows(links, rows @ basis) @ basis.T)


def _whitening(factors: Floats, ridge: float) -> Floats:
    values, vectors = np.linalg.eigh(factors.T @ factors)
    return np.asarray(vectors / np.sqrt(values.clip(0) + ridge))
