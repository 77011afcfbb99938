"""Operations on matrices that may be sparse or dense."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from ranking.arrays import Floats, Ints, Mask, Sparse, row, row_numbers, sparse

Matrix: TypeAlias = Sparse | Floats

STOPS = 128  # at an effort of 1, a walk goes on from this many stops at most
REACH = 6_000  # and from no more than lead along about this many links


def dense(matrix: Matrix) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def is_empty(matrix: Matrix) -> bool:
    return not (matrix.any() if isinstance(matrix, np.ndarray) else matrix.nnz)


def product(left: Matrix, right: Matrix) -> Floats:
    """`left @ right.T` as an array, for a block of rows on the left."""
    if isinstance(left, csr_array) and isinstance(right, csr_array):
        used = np.unique(left.indices)
        left, right = left[:, used], right[:, used]
    return np.asarray(right @ dense(left.T)).T


def walk(through: Matrix, onward: Sparse, efforts: Floats) -> Sparse:
    """`through @ onward` by each row's strongest stops, at a cost that no hub can raise much."""
    rows = []
    for i, effort in enumerate(efforts):
        stops, weights = cells(through, i)
        order = best(weights, int(STOPS * effort) + 1)
        order = order[np.lexsort((stops[order], -weights[order]))]
        lengths = onward.indptr[stops[order] + 1] - onward.indptr[stops[order]]
        order = order[lengths.cumsum() - lengths < REACH * effort]
        rows.append((stops[order], weights[order]))
    return from_rows(rows, onward.shape[0]) @ onward


def cells(matrix: Matrix, index: int) -> tuple[Ints, Floats]:
    """The columns and values of one row's positive cells."""
    if isinstance(matrix, np.ndarray):
        positive = np.flatnonzero(matrix[index] > 0)
        return positive, matrix[index, positive]
    columns, values = row(matrix, index)
    return columns[values > 0], values[values > 0]


def best(values: Floats, count: int) -> Ints:
    """The positions of the largest values, in no order."""
    return (
        np.argpartition(values, -count)[-count:] if len(values) > count else np.arange(len(values))
    )


def from_rows(rows: Sequence[tuple[Ints, Floats]], width: int) -> Sparse:
    """A matrix from the columns and values of each row."""
    columns, values = (np.concatenate(parts) for parts in zip(*rows, strict=True))
    indptr = np.cumsum([0, *(len(part) for part, _ in rows)], dtype=np.int32)
    return csr_array(
        (values.astype(np.float32), columns.astype(np.int32), indptr), (len(rows), width)
    )


def with_values(matrix: Sparse, values: Floats) -> Sparse:
    """Other values in the same cells."""
    pattern = matrix.indices.copy(), matrix.indptr.copy()  # SciPy may sort them in place
    return csr_array((values.astype(np.float32), *pattern), matrix.shape)


def thinned(matrix: Sparse, most: int) -> Sparse:
    """With longer rows cut to an even sample of about `most` cells, which stand for them all."""
    strides = (np.diff(matrix.indptr) // most + 1)[rows := row_numbers(matrix)]
    taken = (np.arange(matrix.nnz) - matrix.indptr[rows]) % strides == 0
    return sparse(rows[taken], matrix.indices[taken], matrix.shape, (matrix.data * strides)[taken])


def binary(matrix: Sparse) -> Sparse:
    return with_values(matrix, np.ones(matrix.nnz))


def powered(matrix: Sparse, power: float) -> Sparse:
    return with_values(matrix, matrix.data**power)


def scaled(
    matrix: Sparse, rows: Floats | None = None, columns: Floats | Mask | None = None
) -> Sparse:
    """Each cell times the factors of its row and its column."""
    values = matrix.data if rows is None else matrix.data * rows[row_numbers(matrix)]
    return with_values(matrix, values if columns is None else values * columns[matrix.indices])


def inverse(values: Floats | Ints, power: float = 1.0) -> Floats:
    """1 / values^power, and 0 for what is all but 0."""
    return np.asarray((values > 1e-18) * np.maximum(values, 1e-18) ** -power, np.float32)


def damped(matrix: Sparse, rows: float = 0.0, columns: float = 0.0) -> Sparse:
    """Each cell over these powers of its row's and its column's sums."""
    return scaled(matrix, inverse(matrix.sum(axis=1), rows), inverse(matrix.sum(axis=0), columns))


def unit(matrix: Matrix) -> Matrix:
    """With rows of length 1, so that their products are cosines."""
    if isinstance(matrix, np.ndarray):
        return matrix * inverse(np.vecdot(matrix, matrix), 0.5)[:, None]
    return scaled(matrix, inverse(powered(matrix, 2).sum(axis=1), 0.5))


def one_hot(keys: Ints, known: Mask) -> Sparse:
    """A row for each key and a column for each distinct one. Rows that are not known are empty."""
    distinct, columns = np.unique(keys[known], return_inverse=True)
    return sparse(np.flatnonzero(known), columns, (len(keys), len(distinct)))
