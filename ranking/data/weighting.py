"""Reweighting and pruning the cells of SciPy's CSR matrices."""

import numpy as np
from scipy.sparse import csr_array

from ranking.data.arrays import Floats, Ints, Mask, Sparse, row_numbers


def with_values(matrix: Sparse, values: Floats) -> Sparse:
    """Other values in the same cells."""
    pattern = matrix.indices, matrix.indptr
    if not matrix.has_canonical_format:  # SciPy may sort such a pattern in place
        pattern = matrix.indices.copy(), matrix.indptr.copy()
    return csr_array((values.astype(np.float32, copy=False), *pattern), matrix.shape)


def binary(matrix: Sparse) -> Sparse:
    return with_values(matrix, np.ones(matrix.nnz, np.float32))


def powered(matrix: Sparse, power: float) -> Sparse:
    return with_values(matrix, matrix.data**power)


def scaled(matrix: Sparse, rows: Floats | None = None, columns: Floats | None = None) -> Sparse:
    """Each cell times the factors of its row and its column."""
    values = matrix.data if rows is None else matrix.data * rows.repeat(np.diff(matrix.indptr))
    return with_values(matrix, values if columns is None else values * columns[matrix.indices])


def inverse(values: Floats | Ints, power: float = 1.0) -> Floats:
    """1 / values^power, and 0 for what is all but 0."""
    return np.asarray((values > 1e-18) * np.maximum(values, 1e-18) ** -power, np.float32)


def damped(matrix: Sparse, rows: float = 0.0, columns: float = 0.0) -> Sparse:
    """Degree normalisation: each cell over these powers of its row's and its column's sums."""
    return scaled(
        matrix,
        inverse(matrix.sum(axis=1), rows) if rows else None,
        inverse(matrix.sum(axis=0), columns) if columns else None,
    )


def unit_rows(matrix: Sparse) -> Sparse:
    """L2 normalisation, after which the product of two rows is their cosine."""
    return scaled(matrix, inverse(powered(matrix, 2).sum(axis=1), 0.5))


def keep(matrix: Sparse, cells: Mask) -> Sparse:
    """`matrix` with only some of its stored cells."""
    indptr = np.zeros(len(cells) + 1, matrix.indices.dtype)
    np.cumsum(cells, out=indptr[1:])
    kept = matrix.data[cells], matrix.indices[cells], indptr[matrix.indptr]
    return csr_array(kept, matrix.shape)


def top_per_row(matrix: Sparse, most: int) -> Sparse:
    """The `most` largest cells of each row of a positive matrix."""
    rows = row_numbers(matrix)
    order = np.argsort(
        rows - matrix.data / np.float64(2 * matrix.data.max(initial=1)), kind="stable"
    )
    is_top = np.empty(len(rows), bool)
    is_top[order] = np.arange(len(rows)) - matrix.indptr[rows] < most
    return keep(matrix, is_top)


def sampled_rows(matrix: Sparse, most: int) -> Sparse:
    """With longer rows cut to an even sample of about `most` cells, which keeps the row's sum."""
    strides = (np.diff(matrix.indptr) // most + 1)[rows := row_numbers(matrix)]
    taken = (np.arange(matrix.nnz) - matrix.indptr[rows]) % strides == 0
    return keep(with_values(matrix, matrix.data * strides), taken)
