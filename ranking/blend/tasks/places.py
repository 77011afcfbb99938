"""Where an image was taken, and where a user might go."""

from collections.abc import Callable
from functools import partial

import numpy as np

from graph.model import Kind
from graph.sphere import EARTH_RADIUS
from ranking.blend.features import Feature, FeatureSet, QueryContext, asks
from ranking.blend.image_profile import ImageProfile, Similarity, around
from ranking.blend.neighbour_terms import CLOSE, NeighbourVote, near
from ranking.blend.terms import Computed, Direct, Dot, Static, Term, Vote
from ranking.data.arrays import Floats, Ints
from ranking.data.matrices import SparseMatrix
from ranking.data.vectors import SparseVector
from ranking.splits import PROTOCOLS

Photos = Callable[[QueryContext], SparseVector]

FOLLOWED = 24  # photos, around whose very positions a place is looked for
SPREAD = 250  # metres


def _own_by_tags(q: QueryContext, power: float) -> SparseVector:
    """The photographer's other photos. The higher the power, the more the likest count alone."""
    return (q.image.similar_photos(ImageProfile.in_tags) ** power).shares()


def _series(q: QueryContext, power: float = 8, floor: float = 0.01) -> SparseVector:
    """The photographer's photos from about the same time, above all if tagged the same."""
    by_tags = q.image.similar_photos(ImageProfile.in_tags).values
    return q.image.similar_photos(ImageProfile.in_time).times(by_tags**power + floor).shares()


def _same_upload(q: QueryContext) -> SparseVector:
    by_upload = q.image.similar_photos(ImageProfile.in_upload_time).values
    return q.image.similar_photos(ImageProfile.in_time).times(by_upload).shares()


def _placed_alike(q: QueryContext) -> SparseVector:
    alike = q.image.by_tags
    return alike.where(q.items.place_of[alike.indices] >= 0)


def _there(q: QueryContext, photos: SparseVector) -> Term:
    return Vote(photos, q.items.places)


def _tagged_alike_there(q: QueryContext) -> Term:
    alike, phrase = _placed_alike(q), "has {count} similarly tagged photo{s}"
    least = CLOSE[ImageProfile.in_tags]
    return NeighbourVote((alike**4).shares(), q.items.places, alike, least, phrase)


def _own(similarity: Similarity, photos: str, votes: Photos, candidates: int = 0) -> Feature:
    """Where the photographer's other photos were taken. Its words count the similar ones."""

    def term(q: QueryContext) -> Term:
        similar, phrase = q.image.similar_photos(similarity), f"{_who(q)} took {{count}} {photos}"
        return NeighbourVote(votes(q), q.items.places, similar, CLOSE[similarity], phrase)

    reason = f"the same person took {photos.format(s='s')}"
    return Feature("owner", term, reason, candidates=candidates, prior=0.5)


def _usual_places(q: QueryContext) -> Term:
    photos, phrase = q.image.placed_photos, f"{_who(q)} took {{count}} other photo{{s}} there"
    return NeighbourVote(photos.shares(), q.items.places, photos, 0, phrase)


def _who(q: QueryContext) -> str:
    return "you" if q.query.of(Kind.USER) else "the owner"


def _around(q: QueryContext, places: SparseVector) -> Term:
    return Direct(around(q.state, places))


def _around_series(q: QueryContext) -> Term:
    """From the photos' own positions, since one at a cluster's edge speaks for the next too."""
    photos, centres = _series(q).top(FOLLOWED), q.state.vertices(Kind.PLACE).positions
    positions = q.items.positions[photos.indices]

    def score(places: Ints) -> Floats:
        chords = np.sqrt(np.maximum(2 - 2 * positions @ centres[places].T, 0))
        return np.asarray(photos.values @ np.nan_to_num(np.exp(-chords * EARTH_RADIUS / SPREAD)))

    return Computed(score)


def _located_tags(q: QueryContext) -> SparseMatrix:
    """Tags by places, above all the tags that belong to one place."""
    return q.base.places.located(q.items.tags, 2)


def _circumstances(q: QueryContext) -> list[float]:
    """How many photos the day has and how many tags the image, which tell how far to trust each."""
    close = q.image.similar_photos(ImageProfile.in_time).values >= CLOSE[ImageProfile.in_time]
    return [count / (count + 4) for count in (int(close.sum()), len(q.image.tags))]


def _visitors(q: QueryContext, rare: bool = False) -> SparseMatrix:
    return q.interactions.visits.T.damped(0.5, 0.25) if rare else q.interactions.visits.T


_tags = partial(
    Feature,
    "tags",
    reason="photos there are tagged alike",
    template="photos there are tagged {names}",
    via=Kind.TAG,
    prior=0.5,
)
_ALIKE, _THEN = "similarly tagged photo{s} there", "photo{s} there within a day of it"
_nearby = partial(Feature, "surroundings", candidates=20, prior=0.3)
_popularity = partial(Feature, "popularity")
_SIZE = (
    _popularity(lambda q: Static(q.statistics.row_sums(_visitors(q))), "draws many photographers"),
    _popularity(lambda q: Static(q.statistics.popularity(Kind.PLACE)), "often photographed"),
)

_TAKEN = (
    Feature(
        "position",
        lambda q: _there(q, q.image.images),
        "its position is there",
        candidates=10,
        steers=True,
    ),
    _tags(lambda q: Vote(q.image.tags, _located_tags(q)), candidates=30),
    _tags(lambda q: Vote(q.image.tags, q.base.places.tags.T), candidates=10),
    Feature("tags", _tagged_alike_there, "has similarly tagged photos", candidates=20),
    Feature("owner", _usual_places, "the same person took photos there", candidates=20, prior=0.5),
    _own(ImageProfile.in_tags, _ALIKE, lambda q: _own_by_tags(q, 20), candidates=20),
    _own(ImageProfile.in_time, _THEN, lambda q: q.image.similar_photos(ImageProfile.in_time), 20),
    _own(ImageProfile.in_time, _THEN, lambda q: _series(q, 30, 1e-6)),
    _own(ImageProfile.in_time, _THEN, _same_upload),
    _nearby(_around_series, "near the same outing", candidates=0, silent=True),
    _nearby(
        lambda q: near(
            q.state, q.items.places.sum_rows(_series(q)), f"a place that {_who(q)} photographed"
        ),
        "near a place that the same person photographed",
    ),
    _nearby(
        lambda q: _around(q, q.items.places.sum_rows((_placed_alike(q) ** 16).shares())),
        "near similarly tagged photos",
        silent=True,
    ),
    _nearby(
        lambda q: _around(q, _located_tags(q).sum_rows(q.image.tags)),
        "near where its tags belong",
        silent=True,
    ),
    Feature(
        "time",
        lambda q: Vote(q.image.of(q.items.day), q.base.places.located(q.items.day)),
        "photographed within a day of it",
        silent=True,
    ),
    Feature(
        "looks",
        lambda q: _there(q, q.image.of(q.items.looks)),
        "photos that look like it were taken there",
        "looks like {names}, taken there",
        Kind.IMAGE,
        candidates=20,
        prior=2,
    ),
    Feature(
        "audience",
        lambda q: _there(q, q.image.by_audience),
        "the same people like photos from there",
        candidates=10,
        prior=0.3,
    ),
    *_SIZE,
)

_alike = partial(
    Feature,
    "places",
    reason="photographed by people who go where you go",
    template="photographed by {count:person/people} who went where you did",
    prior=0.5,
)

_NEXT = (
    _alike(lambda q: Dot(q.user.by_visits, _visitors(q)), candidates=40),
    _alike(lambda q: Dot(q.user.by_visits**2, _visitors(q, rare=True)), candidates=30),
    _nearby(
        lambda q: near(
            q.state, q.items.places.sum_rows(q.history.uploads), "a place that you photographed"
        ),
        "near the places that you photographed",
    ),
    Feature(
        "contacts",
        lambda q: Vote(q.history.contacts, q.interactions.visits),
        "photographed by your contacts",
        "photographed by {count} of your contacts ({names})",
        Kind.USER,
        candidates=40,
        prior=1,
    ),
    Feature(
        "groups",
        lambda q: Dot(q.user.by_groups, _visitors(q, rare=True)),
        "photographed by members of your groups",
        candidates=30,
        prior=0.5,
    ),
    Feature(
        "favorites",
        lambda q: _there(q, q.history.favorites),
        "favorites of yours were taken there",
        "you favoured {count:photo/photos} from there",
        candidates=40,
        prior=1,
    ),
    _tags(
        lambda q: Dot(q.user.upload_counts(q.items.tfidf).unit(), q.base.places.tags), candidates=40
    ),
    *_SIZE,
)

FEATURE_SETS = (
    FeatureSet(
        "place",
        _TAKEN,
        asks(Kind.IMAGE),
        PROTOCOLS["place"],
        history=lambda q: len(q.image.placed_photos),
        circumstances=_circumstances,
        decay=0.5,
    ),
    FeatureSet(
        "visits",
        _NEXT,
        lambda q: not q.query.of(Kind.IMAGE),
        PROTOCOLS["visits"],
        history=lambda q: len(q.history.visits),
    ),
)
