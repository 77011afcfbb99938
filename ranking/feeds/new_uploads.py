"""Which images are new, and how well each of them fits a user."""

from dataclasses import dataclass

import numpy as np
from propcache.api import cached_property

from graph.model import Kind
from graph.text import at_place
from ranking.data.arrays import Floats, Ints, lookup
from ranking.data.history import History
from ranking.data.sorted_map import SortedMap
from ranking.data.state import State
from ranking.data.tagger import TAGGER, is_no_praise
from ranking.data.timelines import CLOCK_ERROR
from ranking.data.vectors import EMPTY, SparseVector
from ranking.lists.filters import nameable
from ranking.lists.look_alikes import LIKE_YOURS, like_own_photos
from ranking.lists.naming import is_telling, label, labels
from ranking.lists.scores import Explanation

NEW_FOR = 7  # days
ESTABLISHED = 3  # favorites, with which an image is no longer new
SAMPLE = 400  # new uploads that one query considers
PROFILE = 60  # of a user's images, which show their subjects
FEW = 0.25  # of a collection: if more was taken in its last week, that week is nothing new
CONTACT = 0.6  # the fit of an image by a friend or by someone who is followed
LEAST_FIT, NEAR_BEST = 0.15, 0.2  # an image must reach this fit, and this share of the best one's
MAIN_INTERESTS = 1.5  # the power of an interest's strength, so that a chance favorite is none
AVERSION = 1.5  # what looking like the user's dislikes takes from a fit


def new_uploads(state: State, now: float, turn: int = 0) -> Ints:
    """The images that were uploaded in the last week and have few favorites.

    Of very many it gives a sample, and each `turn` another. An image without `uploaded` is new if
    it was taken within a week of the collection's latest image.
    """
    index, horizon = state.overlay.feed_index, now + CLOCK_ERROR
    both = (index.stored.dates, index.dates)
    parts = [dates.by_uploaded.between(now - NEW_FOR, horizon) for dates in both]
    if state.graph.sizes[state.graph.liking]:  # elsewhere, old images have no head start
        last = max(each.latest(horizon) for d in both for each in (d.by_uploaded, d.by_taken))
        taken = [dates.by_taken.between(last - NEW_FOR, horizon) for dates in both]
        if sum(map(len, taken)) <= FEW * len(state.vertices(Kind.IMAGE)):
            parts += taken
    if not (count := sum(map(len, parts))):
        return parts[0]
    stride = -(-count // SAMPLE)
    sampled = [part[turn % stride :: stride] for part in parts]
    stored = np.concatenate(sampled[::2])
    images = np.concatenate([stored[~index.dates.taken.has(stored)], *sampled[1::2]])
    return images[index.favorites(images) < ESTABLISHED]


@dataclass(frozen=True, eq=False)
class Fit:
    """How well images fit a user, by what is known of them before anyone has seen them."""

    history: History

    def best(self, images: Ints) -> SparseVector:
        """Those of these images that fit, each with its fit, which is 1 at most."""
        fits = np.minimum(sum(self._parts(images).values(), np.zeros(len(images), np.float32)), 1)
        least = max(LEAST_FIT, NEAR_BEST * fits.max(initial=0))
        return SparseVector.of(images, fits).where(fits >= least)

    def _parts(self, images: Ints) -> dict[str, Floats]:
        items = self.history.state.items
        parts = {
            "tags": items.tags.dot_rows(images, self._tags),
            "places": self._places.get(items.place_of.take(images), 0),
            "photographer": self._owners.get(items.owner_of.take(images), 0),
            "looks": items.looks.dot_rows(images, self.history.interests),
        }
        if self.history.state.pictures:
            parts["looks"] = parts["looks"] + self._by_picture(images, parts["tags"])
        return parts

    def _by_picture(self, images: Ints, by_tags: Floats) -> Floats:
        """Only what the tags have not said, so that a photo does as well without them."""
        against = AVERSION * self.history.aversion(images)
        if not (taste := self.history.liked_pictures):
            return -against
        fits = taste.by_interest(images, MAIN_INTERESTS) * (taste.nearest(images) > 0)
        return np.asarray((fits - by_tags.clip(0)).clip(0) - against)

    @cached_property
    def _liked(self) -> SparseVector:
        """Each of the user's images with its share of them. A dislike's share is negative."""
        liked, disliked = self.history.interests.sample(PROFILE), self.history.dislikes
        if len(disliked):
            liked = liked.without(disliked.indices) + disliked.sample(PROFILE) * -1
        return liked * (1 / (float(np.abs(liked.values).sum()) + 1e-30))

    @cached_property
    def _tags(self) -> SparseVector:
        """The user's main tag has 1. A tag that is just as common elsewhere has little."""
        state = self.history.state
        own = state.items.tags.sum_rows(self._liked)
        usual = lookup(state.items.base.tag_frequencies, own.indices) / len(state.items.owner_of)
        weights = SparseVector.of(own.indices, own.values - np.clip(own.values * 0.95, 0, usual))
        if (peak := weights.values.max(initial=0)) <= 0:
            return EMPTY
        # Squared, so that several tags that the user met by chance do not add up to a subject.
        return weights.times(np.abs(weights.values) / peak**2)

    @cached_property
    def _places(self) -> SortedMap:
        """By how much a place's share of the user's images exceeds its share of all images."""
        state = self.history.state
        own = _totals(state.items.place_of.take(self._liked.indices), self._liked.values)
        sizes = lookup(state.base.statistics.popularity(Kind.PLACE).values, own.keys)
        return SortedMap(own.keys, (own.values - sizes / len(state.items.owner_of)).clip(0))

    @cached_property
    def _owners(self) -> SortedMap:
        contacts, liked = self.history.contacts.indices, self._liked
        owners = np.concatenate([self.history.state.items.owner_of.take(liked.indices), contacts])
        return _totals(owners, np.concatenate([liked.values, np.full(len(contacts), CONTACT)]))

    def explain(self, image: int) -> Explanation:
        fits = {name: float(fit[0]) for name, fit in self._parts(np.array([image])).items()}
        names = sorted((name for name in fits if fits[name] > 0), key=lambda name: -fits[name])
        shares = {name: fits[name] / sum(fits[name] for name in names) for name in names}
        phrases = [self._phrase(name, image) for name in names if shares[name] >= 0.2]
        text = "; ".join([novelty(self.history.state, image), *filter(None, phrases)])
        return Explanation(text, shares, {"fresh": True})

    def _phrase(self, part: str, image: int) -> str | None:
        state = self.history.state
        if part == "tags":
            own = state.items.tags.row(image)
            tags = own.times(self._tags.at(own.indices)).top(len(own)).indices
            tags = tags[nameable(Kind.TAG, tags, self.history) & is_telling(state, tags)]
            if TAGGER in state.models:  # a list must be explained before it is trained too
                tags = tags[is_no_praise(state)[tags]]
            names = ", ".join(labels(state, Kind.TAG, tags).values())
            return f"tagged {names} like photos you like" if names else None
        if part == "places":
            if place := label(state, Kind.PLACE, int(state.items.place_of[image])):
                return f"taken {at_place(place)} like photos you like"
            return "taken where photos you like were"
        if part == "photographer":
            name = label(state, Kind.USER, owner := int(state.items.owner_of[image]))
            if owner in self.history.contacts.indices:
                return f"by your contact {name}" if name else "by a contact of yours"
            return f"by {name}, whose work you like" if name else "by someone whose work you like"
        return like_own_photos(self.history, image)[0] if state.pictures else LIKE_YOURS


def novelty(state: State, image: int) -> str:
    """In what way an image is new, in words that name nobody."""
    is_uploaded = state.vertices(Kind.IMAGE).properties(image)["uploaded"] is not None
    return "a new upload" if is_uploaded else "one of the latest photos"


def _totals(keys: Ints, weights: Floats) -> SortedMap:
    """The sum of the weights of each key other than -1."""
    order = keys.argsort()[np.count_nonzero(keys < 0) :]
    keys = keys[order]
    (starts,) = np.concatenate([keys[:1] >= 0, keys[1:] != keys[:-1]]).nonzero()
    return SortedMap(keys[starts], np.add.reduceat(weights[order], starts))
