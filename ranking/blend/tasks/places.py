"""Where an image was taken, and where a user might go."""

from functools import partial

from graph.model import Kind
from ranking.blend.features import Feature, FeatureSet, QueryContext, asks
from ranking.blend.image_profile import ImageProfile, around
from ranking.blend.terms import Direct, Dot, Static, Term, Vote
from ranking.data.matrices import SparseMatrix
from ranking.data.vectors import SparseVector
from ranking.splits import PROTOCOLS


def _own_by_tags(q: QueryContext, power: float) -> SparseVector:
    """The photographer's other photos. The higher the power, the more the likest count alone."""
    return (q.image.similar_photos(ImageProfile.in_tags) ** power).shares()


def _series(q: QueryContext) -> SparseVector:
    """The photographer's photos from about the same time, above all if tagged the same."""
    by_tags = q.image.similar_photos(ImageProfile.in_tags).values
    return q.image.similar_photos(ImageProfile.in_time).times(by_tags**8 + 0.01).shares()


def _tagged_alike(q: QueryContext, power: float) -> SparseVector:
    alike = q.image.by_tags
    return (alike.where(q.items.place_of[alike.indices] >= 0) ** power).shares()


def _there(q: QueryContext, photos: SparseVector) -> Term:
    return Vote(photos, q.items.places)


def _near(q: QueryContext, photos: SparseVector) -> Term:
    return Direct(around(q.state, q.items.places.sum_rows(photos)))


def _visitors(q: QueryContext, rare: bool = False) -> SparseMatrix:
    return q.interactions.visits.T.damped(0.5, 0.25) if rare else q.interactions.visits.T


_tags = partial(
    Feature,
    "tags",
    reason="photos there are tagged alike",
    template="photos there are tagged {names} too",
    via=Kind.TAG,
    prior=0.5,
)
_twins = partial(Feature, "tags", reason="photos with like tags were taken there")
_owner = partial(Feature, "owner", reason="its owner took like photos there", prior=0.5)
_then = partial(_owner, reason="its owner took photos there around that time")
_nearby = partial(Feature, "surroundings", candidates=20, prior=0.3)
_popularity = partial(Feature, "popularity")
_SIZE = (
    _popularity(lambda q: Static(q.statistics.row_sums(_visitors(q))), "many people go there"),
    _popularity(lambda q: Static(q.statistics.popularity(Kind.PLACE)), "has many photos"),
)

_TAKEN = (
    Feature(
        "position",
        lambda q: _there(q, q.image.images),
        "its position is there",
        candidates=10,
        steers=True,
    ),
    _tags(
        lambda q: Vote(q.image.of(q.items.tfidf), q.base.places.located(q.items.tags)),
        candidates=30,
    ),
    _tags(lambda q: Vote(q.image.of(q.items.tfidf), q.base.places.located(q.items.tags, 2))),
    _tags(lambda q: Vote(q.image.of(q.items.tfidf), q.base.places.tags.T)),
    _twins(lambda q: _there(q, _tagged_alike(q, 4)), candidates=20),
    _twins(lambda q: _there(q, _tagged_alike(q, 16))),
    _owner(
        lambda q: _there(q, q.image.placed_photos.shares()),
        reason="its owner took other photos there",
        candidates=20,
    ),
    _owner(lambda q: _there(q, _own_by_tags(q, 4))),
    _owner(lambda q: _there(q, _own_by_tags(q, 20)), candidates=20),
    _then(lambda q: _there(q, q.image.similar_photos(ImageProfile.in_time)), candidates=20),
    _then(lambda q: _there(q, _series(q))),
    _nearby(lambda q: _near(q, _series(q)), "its owner was nearby around that time"),
    _nearby(lambda q: _near(q, _own_by_tags(q, 20)), "its owner took like photos nearby"),
    _nearby(lambda q: _near(q, _tagged_alike(q, 16)), "photos with like tags were taken nearby"),
    Feature(
        "time",
        lambda q: Vote(q.image.of(q.items.day), q.base.places.located(q.items.day)),
        "photos were taken there that day",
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
    _nearby(lambda q: _near(q, q.history.uploads), "near the places that you photographed"),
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
    ),
    FeatureSet(
        "visits",
        _NEXT,
        lambda q: not q.query.of(Kind.IMAGE),
        PROTOCOLS["visits"],
        history=lambda q: len(q.history.visits),
    ),
)
