"""Names for the array types, and small operations on sparse rows."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = csr_array


def sparse(rows: Ints, columns: Ints, shape: tuple[int, int], values: Any = 1.0) -> Sparse:
    """A float32 matrix from its cells. Repeated cells add up."""
    data = np.broadcast_to(np.asarray(values, np.float32), rows.shape)
    cells = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    return csr_array((data, cells), shape=shape)


def row(matrix: Sparse, index: int) -> tuple[Ints, Floats]:
    """The columns and values stored in one row."""
    cells = slice(matrix.indptr[index], matrix.indptr[index + 1])
    return matrix.indices[cells], matrix.data[cells]


def row_numbers(matrix: Sparse) -> Ints:
    """The row of each stored cell."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
