"""Kernel ridge regression by Nyström's method, with its leave-one-out predictions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from ranking.data.arrays import Floats, Sparse

JITTER = 1e-4  # keeps the system definite where two landmarks are the same
_BLOCK = 2_048  # examples whose kernel rows are in memory at once


class KernelRidge(NamedTuple):
    weights: Floats  # landmarks by outputs
    left_out: Floats  # for the first examples, what a fit without each would predict for it


def kernel_ridge(
    kernel_rows: Callable[[slice], Floats],
    targets: Sparse,
    means: Floats,
    ridge: float,
    checked: int,
) -> KernelRidge:
    """Minimise ‖targets − means − K W‖² + ridge · tr(Wᵀ Kₘₘ W), and check so many examples.

    `kernel_rows` gives K for some examples, by the landmarks. The landmarks are the first
    examples, and if they are all of them, the regression is exact.
    """
    count = kernel_rows(slice(1)).shape[1]
    system = ridge * kernel_rows(slice(count)).astype(float)
    system[np.diag_indices(count)] += JITTER
    moments = np.zeros((count, targets.shape[1]))
    for start in range(0, targets.shape[0], _BLOCK):
        rows = kernel_rows(block := slice(start, start + _BLOCK)).astype(float)
        system += rows.T @ rows
        moments += rows.T @ targets[block] - np.outer(rows.sum(axis=0), means)
    root = cholesky(system, lower=True, overwrite_a=True)
    weights = cho_solve((root, True), moments, overwrite_b=True).astype(np.float32)

    rows, truth = kernel_rows(slice(checked)), targets[:checked].toarray()
    leverages = np.square(solve_triangular(root, rows.T, lower=True)).sum(axis=0)
    errors = (truth - means - rows @ weights) / (1 - leverages[:, None])
    return KernelRidge(weights, (truth - errors).astype(np.float32))
