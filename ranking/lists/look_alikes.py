"""What embeddings tell a list: what repeats, what each interest gets, and what looks like what."""

import numpy as np

from graph.model import Kind, Relation
from ranking.data.arrays import Floats, Ints, Mask
from ranking.data.history import History
from ranking.data.state import State
from ranking.data.vectors import SparseVector
from ranking.lists.filters import nameable
from ranking.lists.naming import NAMED, label
from ranking.lists.scores import Scores

REPEAT, BURST = 0.95, 0.9  # the cosine at which a picture repeats anyone's, and its own owner's
COMPARED = 100  # of the latest pictures in a list
RESERVED = 0.7  # of a list's places, which the interests share by their strength
UNWANTED = 0.2  # the aversion with which an image is given none of those
LIKE_YOURS = "looks like photos you like"

Words = tuple[str, list[str]]  # and the ids that they stand for


class Repeats:
    """The pictures of a list so far. Without embeddings, none repeats another."""

    def __init__(self, state: State) -> None:
        self._pictures, self._owner_of = state.pictures, state.items.owner_of
        self._images: list[int] = []
        self._rows: list[Floats] = []

    def original(self, image: int) -> int | None:
        """The picture that this one repeats. If there is none, it joins the list."""
        if not self._pictures:
            return None
        (row,), owner = self._pictures.rows(np.array([image])), self._owner_of[image]
        if earlier := self._images[-COMPARED:]:
            is_own = (self._owner_of[earlier] == owner) & (owner >= 0)
            excess = np.array(self._rows[-COMPARED:]) @ row - np.where(is_own, BURST, REPEAT)
            if excess.max() >= 0:
                return earlier[int(excess.argmax())]
        self._images.append(image)
        self._rows.append(row)
        return None


def for_each_interest(history: History, scores: Scores, allowed: Mask, k: int) -> Ints:
    """The best images of each of the users' main interests, so that one does not fill the list."""
    images, none = scores.numbers, np.empty(0, np.int64)
    if images is None or not history.state.pictures or not (taste := history.liked_pictures):
        return none
    members, shares = taste.main_interests(images)
    if len(shares) < 2:
        return none
    values = scores.values * (allowed[images] & (history.aversion(images) < UNWANTED))
    best = (
        SparseVector.of(images, values * own).top(int(RESERVED * share * k)).indices
        for own, share in zip(members, shares, strict=True)
    )
    return np.unique(np.concatenate([none, *best]))


def like_own_photos(history: History, target: int) -> Words:
    """Names the users' photo that an image looks most like, or else counts those that it does."""
    state, taste = history.state, history.liked_pictures
    likeness = taste.likeness(np.array([target]))
    order = np.argsort(-likeness.centred[:, 0], kind="stable")
    alike = taste.images[order[likeness.same_kind[order, 0]]]
    alike = alike[nameable(Kind.IMAGE, alike, history)]
    # No reason says who viewed what.
    favorites = history.links(Relation.FAVORITE, Kind.IMAGE)
    for own, did, whose in (
        (favorites, "favoured", "your favorites"),
        (history.uploads, "took", "your photos"),
        (history.tagged, "tagged", "the photos you tagged"),
    ):
        if len(images := alike[np.isin(alike, own.indices)]):
            return _naming(state, images, did, whose)
    return LIKE_YOURS, []


def _naming(state: State, images: Ints, did: str, whose: str) -> Words:
    ids = state.vertices(Kind.IMAGE).ids(best := images[:NAMED].tolist())
    for image, id_ in zip(best, ids, strict=True):
        if title := label(state, Kind.IMAGE, image):
            return f"looks like “{title}”, which you {did}", [id_]
    return f"looks like {'one' if len(images) == 1 else 'several'} of {whose}", ids
