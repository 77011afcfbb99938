"""The matrices that a query multiplies by, as the base has them or with recent rows."""

import weakref

import numpy as np
from propcache.api import cached_property

from ranking.data import primitives, weighting
from ranking.data.arrays import Floats, Ints, Mask, Sparse, lookup, row
from ranking.data.vectors import EMPTY, SparseVector

UNLIMITED = 2**62
# At an effort of 1, a pruned product reads the rows of this many entries, and about so many cells.
PRUNED_ROWS, PRUNED_CELLS = 128, 6_000


class SparseMatrix:
    """A float32 CSR matrix with what queries derive from it. Rows past its end are empty."""

    def __init__(self, csr: Sparse) -> None:
        self.csr = csr.astype(np.float32, copy=False)
        self._transpose_of: weakref.ref[SparseMatrix] | None = None
        self._damped: dict[tuple[float, float], SparseMatrix] = {}
        self._column_damping: dict[float, Floats] = {}

    @property
    def base(self) -> "SparseMatrix":
        """This matrix without any patch."""
        return self

    @property
    def is_empty(self) -> bool:
        return not len(self.csr.data)

    @property
    def T(self) -> "SparseMatrix":
        return (self._transpose_of and self._transpose_of()) or self._transpose

    @cached_property
    def _transpose(self) -> "SparseMatrix":
        transpose = SparseMatrix(self.csr.T.tocsr())
        transpose._transpose_of = weakref.ref(self)
        return transpose

    @cached_property
    def row_lengths(self) -> Ints:
        return np.asarray(np.diff(self.csr.indptr))

    @property
    def champions(self) -> "SparseMatrix":
        """Champion lists: each very long row cut to its largest cells."""
        return self._champions or self

    @cached_property
    def _champions(self) -> "SparseMatrix | None":
        if not len(long := np.flatnonzero(self.row_lengths > PRUNED_CELLS)):
            return None
        kept = np.ones(self.csr.nnz, bool)
        for start, stop in zip(self.csr.indptr[long], self.csr.indptr[long + 1], strict=True):
            order = np.argsort(-self.csr.data[start:stop], kind="stable")
            kept[start + order[PRUNED_CELLS:]] = False
        return SparseMatrix(weighting.keep(self.csr, kept))

    def row(self, number: int) -> SparseVector:
        return SparseVector.of(*row(self.csr, number)) if number < self.csr.shape[0] else EMPTY

    def sum_rows(self, weights: SparseVector, budget: int = UNLIMITED) -> SparseVector:
        """`weights @ self`. No row is begun once `budget` cells have been read."""
        if not len(weights.indices) or not len(self.csr.data):
            return EMPTY
        summed = primitives.backend.sum_rows(self.csr, weights.indices, weights.values, budget)
        return SparseVector(*summed)

    def sum_top_rows(self, weights: SparseVector, effort: float = 1) -> SparseVector:
        """`sum_rows` pruned to the largest weights, at a cost that no hub can raise much."""
        return self.sum_rows(weights.top(int(PRUNED_ROWS * effort) + 1), int(PRUNED_CELLS * effort))

    def dot_rows(self, rows: Ints, vector: SparseVector) -> Floats:
        """`self[rows] @ vector`."""
        if not len(vector.indices) or not len(self.csr.data):
            return np.zeros(len(rows), np.float32)
        products: Floats = primitives.backend.dot_rows(
            self.csr, rows, vector.indices, vector.values
        )
        return products

    def damped(self, rows: float = 0.0, columns: float = 0.0) -> "SparseMatrix":
        """Degree normalisation: each cell over these powers of its row's and its column's sums."""
        if (rows, columns) not in self._damped:
            self._damped[rows, columns] = SparseMatrix(weighting.damped(self.csr, rows, columns))
        return self._damped[rows, columns]

    def damp(self, vector: SparseVector, rows: float, columns: float) -> SparseVector:
        """What `damped` would make of a row that is `vector`."""
        if not len(vector):
            return vector
        if columns not in self._column_damping:
            sums = self.csr.sum(axis=0)
            self._column_damping[columns] = weighting.inverse(sums + (sums == 0), columns)
        factors = lookup(self._column_damping[columns], vector.indices, 1)
        return vector.times(factors * (vector.sum() + 1e-30) ** -rows)


class OneHot(SparseMatrix):
    """A matrix whose columns stand for the sorted `categories`."""

    def __init__(self, csr: Sparse, categories: Ints) -> None:
        super().__init__(csr)
        self.categories = categories


class PatchedRows(SparseMatrix):
    """A matrix whose rows `numbers`, which are sorted, are replaced or added. Statistics lag."""

    def __init__(self, base: SparseMatrix, numbers: Ints, patch: Sparse) -> None:
        super().__init__(base.csr)
        self._base, self._numbers, self._patch = base, numbers, SparseMatrix(patch)

    @property
    def base(self) -> SparseMatrix:
        return self._base

    @property
    def is_empty(self) -> bool:
        return self._base.is_empty and self._patch.is_empty

    @cached_property
    def _transpose(self) -> SparseMatrix:
        return _PatchedColumns(self._base.T, self._numbers, self._patch.T)

    def row(self, number: int) -> SparseVector:
        slots, is_patched = _find(self._numbers, np.array([number]))
        return self._patch.row(int(slots[0])) if is_patched[0] else self._base.row(number)

    def sum_rows(self, weights: SparseVector, budget: int = UNLIMITED) -> SparseVector:
        slots, is_patched = _find(self._numbers, weights.indices)
        recent = self._patch.sum_rows(SparseVector(slots, weights.values).where(is_patched))
        return self._base.sum_rows(weights.where(~is_patched), budget) + recent

    def dot_rows(self, rows: Ints, vector: SparseVector) -> Floats:
        products = self._base.dot_rows(rows, vector)
        slots, is_patched = _find(self._numbers, rows)
        products[is_patched] = self._patch.dot_rows(slots[is_patched], vector)
        return products


class _PatchedColumns(SparseMatrix):
    """The transpose of `PatchedRows`, which serves as an inverted index."""

    def __init__(self, base: SparseMatrix, numbers: Ints, patch: SparseMatrix) -> None:
        super().__init__(base.csr)
        self._base, self._numbers, self._patch = base, numbers, patch
        self._replaced = numbers[numbers < base.csr.shape[1]]

    @cached_property
    def _champions(self) -> SparseMatrix:
        return _PatchedColumns(self._base.champions, self._numbers, self._patch)

    def row(self, number: int) -> SparseVector:
        return self.sum_rows(SparseVector.of([number]))

    def sum_rows(self, weights: SparseVector, budget: int = UNLIMITED) -> SparseVector:
        old = self._base.sum_rows(weights, budget).without(self._replaced)
        new = self._patch.sum_rows(weights)
        return SparseVector(
            np.concatenate([old.indices, self._numbers[new.indices]]),
            np.concatenate([old.values, new.values]),
        )


def _find(known: Ints, numbers: Ints) -> tuple[Ints, Mask]:
    slots = known.searchsorted(numbers)
    return slots, known.take(slots, mode="clip") == numbers
