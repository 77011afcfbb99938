"""What the pictures show: an image-text model's embedding of each, and the nearest to a vector."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl
from propcache.api import cached_property

from graph.model import Kind
from ranking.data import primitives
from ranking.data.arrays import Floats, Ints, Mask, extended, lookup
from ranking.data.hypergraph import Hypergraph
from ranking.data.picture_table import PictureTable
from ranking.data.vectors import EMPTY, SparseVector
from ranking.data.vertices import Vertices

SAMPLE = 4096  # embeddings that stand for all of a large collection's
_SPARE, _SPARE_EACH = 1000, 5  # candidates of the index, in all and for each that is asked for
_NARROW = 0.01  # of the embeddings: if a filter allows no more, all that it allows are scored
_ROUNDING = 1e-5
_COUNTED = 40  # of the sampled scores, that lie above the cut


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
        rows = self.table.keys.to_frame("picture_key").with_row_index().unique("picture_key")
        images = self._graph.table(Kind.IMAGE).select("picture_key")
        found = images.join(rows, "picture_key", "left", maintain_order="left")["index"]
        return found.cast(pl.Int64).fill_null(-1).to_numpy()

    @cached_property
    def embedded(self) -> Mask:
        return self.slots >= 0

    @cached_property
    def images(self) -> Ints:
        """Each row's image, or -1."""
        images = np.full(len(self.table.keys), -1, np.int64)
        images[self.slots[self.embedded]] = np.flatnonzero(self.embedded)
        return images

    def candidates(self, vector: Floats, k: int, wanted: Mask, effort: float) -> Ints:
        """A few of the `wanted` images, among which are very likely the `k` nearest."""
        table, count = self.table, k + int(effort * (_SPARE + _SPARE_EACH * k))
        total = np.count_nonzero(wanted)
        if total <= k:
            return np.flatnonzero(wanted)
        if total > max(2 * count, len(table.keys) * _NARROW) and table.index:
            images = self._best(table.index.estimates(vector, effort < 1), count, k, wanted)
        else:
            images = np.flatnonzero(wanted)
        if 2 * len(images) > len(table.keys):
            products = (table.vectors @ vector)[self.slots[images]]
        else:
            products = primitives.backend.rough_products(table.vectors, self.slots[images], vector)
        rounding = _ROUNDING * np.linalg.norm(vector)
        return images.compress(products >= np.partition(products, -k)[-k] - rounding)

    def _best(self, scores: Floats, count: int, k: int, wanted: Mask) -> Ints:
        """The best `count` or so by their rows' scores. A sample tells the cut, without a sort."""
        rank, (images, rows) = min(count, _COUNTED), self._shuffled
        taken = len(images) * rank // count
        sampled = scores[rows[:taken][wanted[images[:taken]]]]
        if rank < len(sampled):
            images = self.images[np.flatnonzero(scores >= np.partition(sampled, -rank)[-rank])]
            if len(found := images[wanted[images] & (images >= 0)]) > max(count // 2, k):
                return found
        images = np.flatnonzero(wanted)
        return images[np.argpartition(scores[self.slots[images]], -count)[-count:]]

    @cached_property
    def _shuffled(self) -> tuple[Ints, Ints]:
        """The embedded images and their rows. Every nth would follow any pattern in their ids."""
        images = np.random.default_rng(0).permutation(np.flatnonzero(self.embedded))
        return images, self.slots[images]

    @cached_property
    def sample(self) -> Floats:
        slots = self.slots[self.embedded]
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
        mask: Mask = extended(self.stored.embedded, len(self.images))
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

    def nearest(
        self, vector: Floats, k: int, allowed: Mask | None = None, effort: float = 1
    ) -> SparseVector:
        """The `k` allowed images with the largest inner products, best first, and those products.

        They may be negative. `vector` may be a text's or a picture's, of any length. In a large
        collection a few may be missed, and more at an `effort` below 1, which takes less time
        and suits pictures alone.
        """
        wanted = self.embedded.copy() if allowed is None else self.embedded & allowed
        if k <= 0 or not wanted.any():
            return EMPTY
        vector, (recent, _) = vector.astype(np.float32), self._recent
        recent = recent[wanted[recent]]
        wanted[recent] = False
        stored = self.stored.candidates(vector, k, wanted[: len(self.stored.slots)], effort)
        numbers = np.concatenate([stored, recent])
        products = np.vecdot(self.rows(numbers), vector)
        best = np.lexsort((numbers, -products))[:k]
        return SparseVector(numbers[best], products[best])

    @cached_property
    def _recent(self) -> tuple[Ints, Floats]:
        known = {n: vector for n, vector in sorted(self.recent.items()) if vector is not None}
        none = self.stored.table.vectors[:0]
        return np.array(list(known), np.int64), np.stack([*known.values()]) if known else none

    def applied(self, images: Vertices, model: str, given: Mapping[str, Floats | None]) -> Self:
        """After a write. Another model's embeddings await the next base."""
        chosen = self.model or images.graph.settings.vision_model or model
        if given and model == chosen:
            numbered = {n: v for id, v in given.items() if (n := images.number(id)) is not None}
            return replace(
                self, images=images, recent={**self.recent, **numbered}, recent_model=model
            )
        return self if images is self.images else replace(self, images=images)
