"""Names for the array types, and small operations on arrays and on SciPy's CSR matrices."""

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


def one_per_row(matrix: Sparse) -> Ints:
    """A column that each row has a cell in, or -1."""
    columns = np.full(matrix.shape[0], -1, np.int32)
    columns[row_numbers(matrix)] = matrix.indices
    return columns


def lookup(array: NDArray[Any], numbers: Ints, default: float = 0) -> NDArray[Any]:
    """`array[numbers]`, with `default` for the vertices that are newer than the array."""
    try:
        return array.take(numbers, axis=0)
    except IndexError:
        found = np.full((len(numbers), *array.shape[1:]), default, array.dtype)
        is_known = numbers < len(array)
        found[is_known] = array[numbers[is_known]]
        return found


def extended(array: NDArray[Any], length: int, default: float = 0) -> NDArray[Any]:
    """A copy of `array` that is filled up to `length` with `default`."""
    filling = np.full((length - len(array), *array.shape[1:]), default, array.dtype)
    return np.concatenate([array, filling])


def mask_of(size: int, numbers: Ints) -> Mask:
    mask = np.zeros(size, bool)
    mask[numbers] = True
    return mask


def pair_keys(first: Ints, second: Ints) -> Ints:
    """One integer for each pair. `first` may be -1."""
    return (first.astype(np.int64) << 32) + second
