"""A sparse vector, light enough that a query can make hundreds."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ranking.data import primitives
from ranking.data.arrays import Floats, Ints, Mask, lookup


@dataclass(slots=True, eq=False)
class SparseVector:
    """Distinct int64 indices, in any order, and a float32 value for each. It is never changed."""

    indices: Ints
    values: Floats

    @staticmethod
    def of(indices: Ints | Iterable[int], values: Floats | Ints | None = None) -> "SparseVector":
        """From arrays of any type. Without `values`, each entry is 1."""
        at = np.array(indices if isinstance(indices, np.ndarray) else list(indices), np.int64)
        return SparseVector(
            at, np.ones(len(at), np.float32) if values is None else values.astype(np.float32)
        )

    @staticmethod
    def merged(vectors: Iterable["SparseVector"], operation: np.ufunc) -> "SparseVector":
        """One vector, in which `operation` combines the values that share an index."""
        parts = [vector for vector in vectors if len(vector.indices)]
        if len(parts) < 2:
            return parts[0] if parts else EMPTY
        indices = np.concatenate([part.indices for part in parts])
        order = indices.argsort(kind="stable")
        indices, values = indices[order], np.concatenate([part.values for part in parts])[order]
        is_first = np.empty(len(indices), bool)
        is_first[0], is_first[1:] = True, indices[1:] != indices[:-1]
        (firsts,) = is_first.nonzero()
        return SparseVector(indices[firsts], operation.reduceat(values, firsts))

    def __len__(self) -> int:
        return len(self.indices)

    def __mul__(self, factor: float) -> "SparseVector":
        return SparseVector(self.indices, self.values * np.float32(factor))

    def times(self, factors: Floats) -> "SparseVector":
        """Each entry times its own factor."""
        return SparseVector(self.indices, (self.values * factors).astype(np.float32, copy=False))

    def __pow__(self, power: float) -> "SparseVector":
        return SparseVector(self.indices, self.values**power)

    def __add__(self, other: "SparseVector") -> "SparseVector":
        return self.merged((self, other), np.add) if len(self.indices) else other

    def maximum(self, other: "SparseVector") -> "SparseVector":
        return self.merged((self, other), np.maximum)

    def sum(self) -> float:
        return float(np.add.reduce(self.values))

    def scaled(self, factors: Floats, default: float = 0) -> "SparseVector":
        """Each entry times the factor at its index, or times `default` past their end."""
        return self.times(lookup(factors, self.indices, default))

    def binary(self) -> "SparseVector":
        return SparseVector(self.indices, np.ones(len(self), np.float32))

    def unit(self) -> "SparseVector":
        """With length 1."""
        return self * (1 / math.sqrt(self.values @ self.values + 1e-30))

    def shares(self) -> "SparseVector":
        """With sum 1."""
        return self * (1 / (self.sum() + 1e-30))

    def where(self, kept: Mask) -> "SparseVector":
        return SparseVector(self.indices[kept], self.values[kept])

    def without(self, indices: Ints) -> "SparseVector":
        if not len(indices) or not len(self):
            return self
        if len(indices) == 1:
            return self.where(self.indices != indices[0])
        return self.where(~np.isin(self.indices, indices))

    def at(self, indices: Ints) -> Floats:
        """The values at these indices, with 0 where there is none."""
        dense = np.zeros(self.indices.max(initial=0) + 2, np.float32)
        dense[self.indices] = self.values
        return dense.take(indices, mode="clip")

    def top(self, count: int, allowed: Mask | None = None) -> "SparseVector":
        """The largest positive entries whose index is allowed, best first and then by index."""
        count = min(count, len(self.indices))
        return SparseVector(*primitives.backend.top(self.indices, self.values, count, allowed))

    def sample(self, most: int) -> "SparseVector":
        """An even sample of at most `most` entries, which keeps about the same sum."""
        if len(self) <= most:
            return self
        stride = len(self) // most + 1
        return SparseVector(self.indices[::stride].copy(), self.values[::stride] * stride)


EMPTY = SparseVector.of(())
