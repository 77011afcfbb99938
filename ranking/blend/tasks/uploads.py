"""Images for a user who has no favorites, learned from telling whose photos are whose."""

from functools import partial

import numpy as np

from graph.model import Kind
from ranking.blend.features import Feature, FeatureSet, QueryContext
from ranking.blend.terms import Dot, Static, Term
from ranking.blend.user_profile import PHOTOS
from ranking.data.arrays import lookup
from ranking.data.matrices import SparseMatrix
from ranking.data.vectors import SparseVector
from ranking.splits import PROTOCOLS


def _distinctive(q: QueryContext, feature: SparseMatrix) -> SparseVector:
    """The values of a feature among the user's photos, by how few other users have them."""
    counts = q.user.upload_counts(feature)
    owners = lookup(q.items.owner_counts(feature), counts.indices)
    return SparseVector(counts.indices, np.sqrt(counts.values) / np.maximum(owners, 1))


def _shared(q: QueryContext, feature: SparseMatrix) -> Term:
    return Dot(_distinctive(q, feature), feature)


def _usual(q: QueryContext, feature: SparseMatrix) -> SparseVector:
    """The share of the user's photos that have each value."""
    return q.user.upload_counts(feature) * (1 / max(len(q.history.uploads), 1))


def _surprising_tags(q: QueryContext) -> Term:
    """The log of how much more the user gives each tag than others do."""
    counts, owners = q.user.upload_counts(q.items.tags), q.items.owner_counts(q.items.tags)
    lifts = counts.values * float(owners.sum()) / (10 * lookup(owners, counts.indices).clip(1))
    return Dot(SparseVector(counts.indices, np.log1p(lifts)), q.items.tags)


def _tag_profile(q: QueryContext) -> Term:
    return Dot(q.user.upload_counts(q.items.distinctive_tags).unit(), q.items.distinctive_tags)


def _contacts_tags(q: QueryContext) -> Term:
    if not len(q.history.contacts):
        return Term()
    tags = q.interactions.user_tags.sum_rows(q.history.contacts).unit()
    return Dot(tags, q.items.distinctive_tags)


_tags = partial(
    Feature,
    "tags",
    reason="tagged like your photos",
    template="tagged {names} like {alike} of yours",
    via=Kind.TAG,
    basis=lambda q: q.history.uploads,
    prior=0.5,
)
_places, _time = (partial(Feature, name, prior=0.3) for name in ("places", "time"))

# Photos by people the user knows, and like those that the user knows.
KNOWN = (
    Feature(
        "looks",
        lambda q: Dot(q.history.interests.sample(PHOTOS), q.items.looks),
        "looks like photos you like",
        "looks like {names}",
        Kind.IMAGE,
        candidates=30,
        prior=1,
    ),
    Feature(
        "contacts",
        lambda q: Dot(q.history.contacts, q.items.owners),
        "by a contact of yours",
        "by your contact {names}",
        Kind.USER,
        candidates=40,
        prior=2,
    ),
    Feature(
        "groups",
        lambda q: Dot(q.user.by_groups, q.items.owners),
        "by a member of your groups",
        candidates=30,
        prior=1,
    ),
)

FEATURES = (
    _tags(_tag_profile, candidates=100),
    _tags(lambda q: Dot(_distinctive(q, q.items.tags), q.items.tag_shares), candidates=40),
    _tags(_surprising_tags),
    _tags(lambda q: Dot(_usual(q, q.items.tags) ** 2, q.items.tags)),
    _tags(lambda q: Dot(q.user.upload_counts(q.items.tags).binary(), q.items.tag_shares)),
    Feature(
        "tags",
        lambda q: _shared(q, q.items.tag_set),
        "tagged just like one of your photos",
        prior=0.3,
    ),
    Feature("tags", lambda q: Static(q.statistics.unclaimed), "is not from another's series"),
    Feature("tags", lambda q: Static(q.statistics.unusual_tags), "has unusual tags"),
    Feature(
        "tagging habit",
        lambda q: Dot(_usual(q, q.items.tag_number), q.items.tag_number),
        "has about as many tags as your photos",
    ),
    _places(lambda q: _shared(q, q.items.spot), "taken at the spot of one of your photos"),
    _places(lambda q: _shared(q, q.items.street), "taken close to your photos", candidates=40),
    _places(lambda q: _shared(q, q.items.quarter), "taken near your photos", candidates=30),
    _places(lambda q: _shared(q, q.items.region), "taken in the region of your photos"),
    _time(lambda q: _shared(q, q.items.day), "taken within a day of one of yours"),
    _time(lambda q: _shared(q, q.items.week), "taken within days of one of yours", candidates=40),
    _time(
        lambda q: _shared(q, q.items.month), "taken within a month of one of yours", candidates=30
    ),
    _time(lambda q: _shared(q, q.items.year), "taken within a year of one of yours"),
    *KNOWN,
    Feature(
        "contacts' tags",
        _contacts_tags,
        "has tags that your contacts use",
        "tagged {names}, which your contacts use",
        Kind.TAG,
        candidates=30,
        prior=0.5,
    ),
)


def _applies(q: QueryContext) -> bool:
    """To all users where nobody has favorites, and elsewhere to those with only uploads."""
    if not q.base.graph.sizes[q.base.graph.liking]:
        return bool(q.query.of(Kind.USER))
    return len(q.history.uploads) > 0 and not len(q.history.favorites)


def _is_dated(q: QueryContext) -> bool:
    return _applies(q) and q.base.graph.vertices["taken"].count() > 0


UPLOADS = FeatureSet(
    "uploads", FEATURES, _applies, PROTOCOLS["uploads"], history=lambda q: len(q.history.uploads)
)
# A date tells whose photo it is better than a subject does, but people want their subjects.
SUBJECTS = FeatureSet("subjects", (_tags(_tag_profile, prior=4),), _is_dated)
