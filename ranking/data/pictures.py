"""What the pictures show: an image-text model's embedding of each, and the nearest to a vector."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from propcache.api import cached_property

from graph.model import Kind
from graph.pictures import PictureTable
from ranking.data.arrays import Floats, Ints, Mask, extended, lookup
from ranking.data.hypergraph import Hypergraph
from ranking.data.vectors import EMPTY, SparseVector
from ranking.data.vertices import Vertices

SAMPLE = 4096  # embeddings that stand for all of a large collection's


class StoredPictures:
    """The embeddings of one hypergraph's images. They are opened at first use."""

    def __init__(self, graph: Hypergraph) -> None:
        self._graph = graph
        self.model = graph.pictures.model

    @cached_property
    def table(self) -> PictureTable:
        return self._graph.pictures.read()

    @cached_property
    def slots(self) -> Ints:
        """Each image's row in the table, or -1."""
        slots = np.full(self._graph.count(Kind.IMAGE) + 1, -1, np.int64)
        slots[self._graph.numbers(Kind.IMAGE, self.table.ids)] = np.arange(len(self.table.ids))
        return slots[:-1]

    @cached_property
    def sample(self) -> Floats:
        slots = self.slots[self.slots >= 0]
        return self.table.vectors[slots[:: len(slots) // SAMPLE + 1]]

    @cached_property
    def mean(self) -> Floats:
        return np.asarray(self.sample.sum(axis=0) / max(len(self.sample), 1))


@dataclass(frozen=True, eq=False)
class Pictures:
    """By image number, over base and overlay. A withdrawn image has no embedding.

    It is false if no picture has been embedded, which it knows without opening anything.
    """

    stored: StoredPictures
    images: Vertices
    recent: Mapping[int, Floats | None] = field(default_factory=dict)  # None takes one away
    recent_model: str = ""

    def __bool__(self) -> bool:
        return bool(self.model)

    @property
    def model(self) -> str:
        """The name under which the model is loaded, to embed a query with."""
        return self.stored.model or self.recent_model

    @cached_property
    def dimensions(self) -> int:
        return int(self._recent[1].shape[1])

    @cached_property
    def embedded(self) -> Mask:
        """Which images have an embedding. It is shared: do not change it."""
        mask: Mask = extended(self.stored.slots >= 0, len(self.images))
        mask[list(self.recent)] = [vector is not None for vector in self.recent.values()]
        return mask & self.images.visible

    @cached_property
    def numbers(self) -> Ints:
        """The images that have an embedding, in order."""
        return np.flatnonzero(self.embedded)

    @property
    def sample(self) -> Floats:
        """An even sample of a few thousand embeddings, for statistics. It lags until compaction."""
        return self.stored.sample if len(self.stored.sample) else self.rows(self.numbers)

    @property
    def mean(self) -> Floats:
        """The mean of `sample`."""
        if len(self.stored.sample):
            return self.stored.mean
        return np.asarray(self.sample.sum(axis=0) / max(len(self.numbers), 1))

    def has(self, numbers: Ints) -> Mask:
        return self.embedded[numbers]

    def rows(self, numbers: Ints) -> Floats:
        """A float32 row of length 1 for each image, or of zeros if it has no embedding."""
        numbers = np.asarray(numbers, np.int64)
        has, slots = self.has(numbers), lookup(self.stored.slots, numbers, -1)
        if not self.recent and has.all():
            return np.asarray(self.stored.table.vectors[slots]).reshape(len(slots), self.dimensions)
        rows = np.zeros((len(numbers), self.dimensions), np.float32)
        recent, vectors = self._recent
        is_recent = has & np.isin(numbers, recent)
        rows[is_recent] = vectors[recent.searchsorted(numbers[is_recent])]
        if (is_stored := has & ~is_recent).any():
            rows[is_stored] = self.stored.table.vectors[slots[is_stored]]
        return rows

    def nearest(self, vector: Floats, k: int, allowed: Mask | None = None) -> SparseVector:
        """The `k` allowed images with the largest inner products, best first, and those products.

        They may be negative. `vector` may be a text's or a picture's, of any length.
        """
        numbers = self.numbers if allowed is None else np.flatnonzero(self.embedded & allowed)
        if not len(numbers):
            return EMPTY
        products = self.rows(numbers) @ vector.astype(np.float32)
        best = np.argsort(-products, kind="stable")[:k]
        return SparseVector(numbers[best], products[best])

    @cached_property
    def _recent(self) -> tuple[Ints, Floats]:
        known = {n: vector for n, vector in sorted(self.recent.items()) if vector is not None}
        none = self.stored.table.vectors[:0]
        return np.array(list(known), np.int64), np.stack([*known.values()]) if known else none

    def applied(self, images: Vertices, model: str, given: Mapping[str, Floats | None]) -> Self:
        """After a write. Another model's embeddings await the next base."""
        if given and self.model in ("", model):
            numbered = {n: v for id, v in given.items() if (n := images.number(id)) is not None}
            return replace(
                self, images=images, recent={**self.recent, **numbered}, recent_model=model
            )
        return self if images is self.images else replace(self, images=images)
