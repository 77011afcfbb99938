"""Dense vectors for the vertices of one kind, and maximum inner product search among them."""

from dataclasses import dataclass

import numpy as np
from propcache.api import cached_property

from ranking.data.arrays import Floats, Ints, Mask, Sparse, lookup
from ranking.data.vectors import SparseVector
from ranking.data.weighting import inverse

POOL = 16_000  # the longest vectors, among which the largest inner products lie
NARROW = 0.1  # of the vertices: if a filter allows no more, all that it allows are scored
NOISE = 0.01  # of the best score, which a factor model gives even to what is unrelated


@dataclass(frozen=True, eq=False)
class Embeddings:
    """Only vertices that have a vector take room. The others share the last, which is zeros."""

    slots: Ints  # of each vertex, in `vectors`
    vectors: Floats

    @staticmethod
    def of(count: int, numbers: Ints, vectors: Floats) -> "Embeddings":
        """For `count` vertices, of which `numbers` have these vectors. A number of -1 is gone."""
        slots = np.full(count + 1, -1, np.int32)
        slots[numbers] = np.arange(len(numbers))
        padded = np.concatenate([vectors, np.zeros((1, vectors.shape[1]), np.float32)])
        return Embeddings(slots[:-1], padded)

    @staticmethod
    def summed(links: Sparse, vectors: Floats) -> "Embeddings":
        """For each row of `links`, the weighted sum of the vectors of its columns."""
        numbers = np.flatnonzero(np.diff(links.indptr))
        return Embeddings.of(links.shape[0], numbers, links[numbers] @ vectors)

    def including(self, numbers: Ints, vectors: Floats) -> "Embeddings":
        """With vectors for some vertices that had none."""
        slots = self.slots.copy()
        slots[numbers] = len(self.vectors) - 1 + np.arange(len(numbers))
        return Embeddings(slots, np.concatenate([self.vectors[:-1], vectors, self.vectors[-1:]]))

    def normalised(self) -> "Embeddings":
        """With vectors of length 1."""
        return Embeddings(self.slots, self.vectors * self._inverse_lengths[:, None])

    def has(self, numbers: Ints) -> Mask:
        return np.asarray(lookup(self.slots, numbers, -1) >= 0)

    def rows(self, numbers: Ints) -> Floats:
        return self.vectors.take(lookup(self.slots, numbers, -1), axis=0)

    def inverse_lengths(self, numbers: Ints) -> Floats:
        return self._inverse_lengths.take(lookup(self.slots, numbers, -1))

    @cached_property
    def _inverse_lengths(self) -> Floats:
        return inverse(np.vecdot(self.vectors, self.vectors), 0.5)

    def dense(self) -> Floats:
        return self.vectors[self.slots]

    def search(self, query: Floats, allowed: Mask, share: float) -> SparseVector:
        """The vertices that score well, of which a `share` is allowed, with their scores."""
        numbers, vectors = self._pool
        scores = vectors @ query
        noise = NOISE * scores.max(initial=0)
        if share < NARROW:
            numbers = np.flatnonzero(allowed)
            scores = self.rows(numbers) @ query
        scores *= scores > noise
        return SparseVector(numbers, scores)

    @cached_property
    def _pool(self) -> tuple[Ints, Floats]:
        lengths = np.vecdot(self.vectors, self.vectors)[self.slots]
        numbers = np.argsort(-lengths, kind="stable")[: min(POOL, np.count_nonzero(lengths))]
        return numbers, np.asfortranarray(self.rows(numbers))
