"""What follows from a query's images: their photographer, and their similarity to other images."""

from collections.abc import Callable

import numpy as np
from propcache.api import cached_property

from graph.model import Kind
from graph.pictures import unit
from graph.sphere import EARTH_RADIUS
from ranking.data.arrays import Floats, Ints, Mask, mask_of
from ranking.data.history import History
from ranking.data.matrices import SparseMatrix
from ranking.data.query import Query
from ranking.data.state import State
from ranking.data.tag_statistics import KEYPHRASE
from ranking.data.vectors import EMPTY, SparseVector

MAIN_PLACES = 16
NEIGHBOURS = 2_000
EARLIER = 0.6  # what an image of a session weighs beside the next one
SESSION = 20  # images; earlier ones would weigh next to nothing
LOOK_ALIKES = 40
# The cosine of two embeddings less their mean, from which a reader sees one kind of subject.
LOOKS_ALIKE = 0.4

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

    # Tags, and captions in their place

    def as_tags(self, mentions: SparseVector) -> SparseVector:
        """Tags that a caption names, by how often those who write that word also give the tag."""
        if not len(mentions):
            return mentions
        return mentions.scaled(self._state.base.tags.keyphraseness, KEYPHRASE)

    @cached_property
    def implied_tags(self) -> SparseVector:
        """What the captions of images with few tags add, as a vector of length 1."""
        return self.as_tags(self.of(self._items.implied_tags)).unit()

    @cached_property
    def tags(self) -> SparseVector:
        """The TF-IDF of the images' tags and implied tags, with length 1."""
        return (self.of(self._items.tfidf).unit() + self.implied_tags).unit()

    # Item-based nearest neighbours

    def _neighbours(self, own: SparseVector, vectors: SparseMatrix) -> SparseVector:
        return vectors.T.sum_top_rows(own).without(self.images.indices).top(NEIGHBOURS)

    @cached_property
    def by_tags(self) -> SparseVector:
        return self._neighbours(self.tags, self._items.tfidf)

    @cached_property
    def by_audience(self) -> SparseVector:
        return self._neighbours(self._audience, self._state.base.interactions.audiences)

    @cached_property
    def pictures(self) -> Floats:
        """The embeddings of those of the images that have one."""
        pictures, images = self._state.pictures, self.images.indices
        return pictures.rows(images[pictures.has(images)]) if pictures else np.empty((0, 0))

    def by_looks(self, allowed: Mask) -> SparseVector:
        """The other allowed images that show much the same, with their centred cosines."""
        if not len(self.pictures):
            return EMPTY
        pictures = self._state.pictures
        own = unit(self.pictures.mean(axis=0) - pictures.mean)
        near = pictures.nearest(own, LOOK_ALIKES, allowed).without(self.images.indices).indices
        cosines = SparseVector(near, unit(pictures.rows(near) - pictures.mean) @ own)
        return cosines.where(cosines.values > 0)

    @cached_property
    def tagged_look_alikes(self) -> SparseVector:
        return self.by_looks(self._items.is_tagged)

    @cached_property
    def placed_look_alikes(self) -> SparseVector:
        return self.by_looks(self._items.place_of >= 0)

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
        return self._items.tfidf.dot_rows(images, self.tags)

    def in_audience(self, images: Ints) -> Floats:
        return self._state.base.interactions.audiences.dot_rows(images, self._audience)

    def in_looks(self, images: Ints) -> Floats:
        """0 for all but the likest few."""
        return self.by_looks(mask_of(len(self._state.vertices(Kind.IMAGE)), images)).at(images)

    def in_time(self, images: Ints) -> Floats:
        """1 at the same moment, and a half at an hour apart."""
        return self._closeness(self._items.days[:, None], images, 24)

    def in_upload_time(self, images: Ints) -> Floats:
        return self._closeness(self._items.upload_days[:, None], images, 24)

    def in_space(self, images: Ints) -> Floats:
        """1 at the same spot, and a half at 50 metres apart."""
        return self._closeness(self._items.positions, images, EARTH_RADIUS / 50)

    @cached_property
    def _audience(self) -> SparseVector:
        return self.of(self._state.base.interactions.audiences).unit()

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


def sharpened(cosines: SparseVector, sharpness: float = 10) -> SparseVector:
    """Votes from centred cosines. They add up to nearly 1 only if some voter is close."""
    votes = np.expm1(sharpness * cosines.values)
    doubt = np.expm1(sharpness * LOOKS_ALIKE)
    return SparseVector.of(cosines.indices, votes / (votes.sum() + doubt))


def around(state: State, places: SparseVector) -> SparseVector:
    """Weights of places, spread to their surroundings: to a half at a kilometre."""
    if not len(main := places.top(MAIN_PLACES)):
        return EMPTY
    centres = state.vertices(Kind.PLACE).positions
    chords = np.sqrt(np.maximum(2 - 2 * centres[main.indices] @ centres.T, 0))
    spread = main.values @ np.nan_to_num(1 / (1 + chords * (EARTH_RADIUS / 1000)))
    return SparseVector.of(np.arange(len(spread)), spread)
