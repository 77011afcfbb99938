"""How like a search's own picture, or its images, the collection's pictures are."""

import numpy as np

from graph.model import Kind
from graph.pictures import unit
from ranking.data.arrays import Floats, Ints
from ranking.data.query import Query
from ranking.data.state import State
from ranking.data.vectors import SparseVector

ALIKE, VERY_ALIKE = 0.65, 0.75  # cosines. Two pictures drawn at random have about 0.55
CENTRED = 0.8  # of the collection's mean is taken away. With all, one picture would leave nothing
SCALE = 20.0  # log-odds for a cosine of 1 after that


class Example:
    """By embeddings, or if it has none by SIFT matches, which know only the same object again."""

    def __init__(self, state: State, query: Query) -> None:
        self.own = np.array(query.of(Kind.IMAGE), np.int64)
        pictures, self._look_alikes = state.pictures, query.look_alikes
        embedded = self.own[pictures.has(self.own)] if pictures else self.own[:0]
        others = SparseVector.of(np.setdiff1d(self.own, embedded))
        self._look_alikes += state.items.looks.sum_rows(others)
        vectors = [] if query.picture is None else [query.picture]
        vectors += [*pictures.rows(embedded)] if len(embedded) else []
        self._vectors = np.array(vectors)
        self.weights: Floats | None = None
        if vectors:
            self._centre = CENTRED * pictures.mean
            self.weights = SCALE * unit(self._vectors.mean(axis=0) - self._centre)

    @property
    def look_alikes(self) -> Ints:
        return self._look_alikes.indices

    def score(self, images: Ints, rows: Floats) -> Floats:
        matched = self._look_alikes.at(images)
        scores = np.where(matched > 0, SCALE * (1 + matched) / 2, 0)
        if self.weights is None:
            return scores
        return np.maximum(scores, unit(rows - self._centre) @ self.weights * rows.any(axis=1))

    def levels(self, images: Ints, rows: Floats) -> Ints:
        """2 for a picture much like it, 1 for one a little like it, and 0 for the others."""
        levels: Ints = 2 * (self._look_alikes.at(images) > 0)
        if self.weights is None:
            return levels
        cosines = (rows @ self._vectors.T).max(axis=1)
        return np.asarray(np.maximum(levels, np.searchsorted([ALIKE, VERY_ALIKE], cosines)))
