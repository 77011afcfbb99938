"""What follows from a query's images: their photographer, and their similarity to other images."""

from collections.abc import Callable

import numpy as np
from propcache.api import cached_property

from graph.model import Kind
from graph.sphere import EARTH_RADIUS
from ranking.data.arrays import Floats, Ints
from ranking.data.history import History
from ranking.data.matrices import SparseMatrix
from ranking.data.query import Query
from ranking.data.state import State
from ranking.data.vectors import EMPTY, SparseVector

MAIN_PLACES = 16
NEIGHBOURS = 2_000
EARLIER = 0.6  # what an image of a session weighs beside the next one
SESSION = 20  # images; earlier ones would weigh next to nothing

Similarity = Callable[["ImageProfile", Ints], Floats]  # of some images to the query's


class ImageProfile:
    def __init__(self, query: Query, history: History) -> None:
        self._history, self._state, self._items = history, history.state, history.state.items
        self.images = _weighted_images(query)
        self._posts: dict[Similarity, SparseVector] = {}
        self._photos: dict[Similarity, SparseVector] = {}

    def of(self, feature: SparseMatrix) -> SparseVector:
        """The sum of an item feature over the query's images."""
        return feature.sum_rows(self.images)

    @cached_property
    def photographer(self) -> History:
        """The query's users, or if it has none the owners of its images."""
        if len(self._history.users):
            return self._history
        return History(self._state, tuple(self.of(self._items.owners).indices.tolist()))

    # Item-based nearest neighbours

    def _neighbours(self, vectors: SparseMatrix) -> SparseVector:
        cosines = vectors.T.sum_top_rows(self.of(vectors).unit())
        return cosines.without(self.images.indices)

    @cached_property
    def by_tags(self) -> SparseVector:
        return self._neighbours(self._items.tfidf).top(NEIGHBOURS)

    @cached_property
    def by_audience(self) -> SparseVector:
        return self._neighbours(self._state.base.interactions.audiences).top(NEIGHBOURS)

    # The photographer's other work, weighted by its similarity to the query's images

    @cached_property
    def posts(self) -> SparseVector:
        return self._state.base.tags.posts.by_user.sum_rows(
            SparseVector.of(self.photographer.users)
        )

    def similar_posts(self, similarity: Similarity) -> SparseVector:
        if similarity not in self._posts:
            images = self._state.base.tags.posts.images[self.posts.indices]
            self._posts[similarity] = self.posts.times(similarity(self, images))
        return self._posts[similarity]

    @cached_property
    def placed_photos(self) -> SparseVector:
        photos = self.photographer.uploads.without(self.images.indices)
        return photos.where(self._items.place_of[photos.indices] >= 0)

    def similar_photos(self, similarity: Similarity) -> SparseVector:
        if similarity not in self._photos:
            photos = self.placed_photos
            self._photos[similarity] = photos.times(similarity(self, photos.indices))
        return self._photos[similarity]

    # Similarities

    def in_tags(self, images: Ints) -> Floats:
        return self._cosines(self._items.tfidf, images)

    def in_audience(self, images: Ints) -> Floats:
        return self._cosines(self._state.base.interactions.audiences, images)

    def in_time(self, images: Ints) -> Floats:
        """1 at the same moment, and a half at an hour apart."""
        return self._closeness(self._items.days[:, None], images, 24)

    def in_space(self, images: Ints) -> Floats:
        """1 at the same spot, and a half at 50 metres apart."""
        return self._closeness(self._items.positions, images, EARTH_RADIUS / 50)

    def _cosines(self, vectors: SparseMatrix, images: Ints) -> Floats:
        return vectors.dot_rows(images, self.of(vectors).unit())

    def _closeness(self, points: Floats, images: Ints, scale: float) -> Floats:
        if not len(self.images):
            return np.zeros(len(images), np.float32)
        gaps = points[images] - points[self.images.indices[-1]]
        return np.asarray(np.nan_to_num(1 / (1 + scale * np.sqrt(np.vecdot(gaps, gaps)))))


def _weighted_images(query: Query) -> SparseVector:
    """In a session the last image weighs 1 and earlier ones less. Otherwise each weighs 1."""
    if not (session := query.session[-SESSION:]):
        return SparseVector.of(query.of(Kind.IMAGE))
    return SparseVector.of(session, EARLIER ** np.arange(len(session))[::-1])


def around(state: State, places: SparseVector) -> SparseVector:
    """Weights of places, spread to their surroundings: to a half at a kilometre."""
    if not len(main := places.top(MAIN_PLACES)):
        return EMPTY
    centres = state.vertices(Kind.PLACE).positions
    chords = np.sqrt(np.maximum(2 - 2 * centres[main.indices] @ centres.T, 0))
    spread = main.values @ np.nan_to_num(1 / (1 + chords * (EARTH_RADIUS / 1000)))
    return SparseVector.of(np.arange(len(spread)), spread)
