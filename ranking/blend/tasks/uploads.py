"""Images for a user who has no favorites, learned from telling whose days are whose."""

from functools import partial

import numpy as np

from graph.model import Kind
from graph.sphere import metres
from ranking.blend import picture_terms
from ranking.blend.features import Feature, FeatureSet, QueryContext
from ranking.blend.subject_terms import same_subject, worded
from ranking.blend.terms import Dot, Term
from ranking.blend.user_profile import PHOTOS
from ranking.data.arrays import Floats, Ints, lookup
from ranking.data.hypergraph import Hypergraph
from ranking.data.matrices import SparseMatrix
from ranking.data.vectors import SparseVector
from ranking.splits import PROTOCOLS, Split
from ranking.splits.series import on_other_trips

FOLDS = 16  # a fold asks each user once, and the hidden layer needs some hundreds of examples
LATER_TRIPS = 0.25  # of the hidden days
OCCASION = 3, 5_000  # days and metres, within which two photos may show the same event
SPECIFIC = 0.02  # of the photos: a tag that is on fewer names a subject no better


def _counts(q: QueryContext, feature: SparseMatrix) -> SparseVector:
    """A feature's sum over the user's photos. The same camera or year is no shared interest."""
    counts = q.user.upload_counts(feature)
    return worded(q, counts) if feature is q.items.tags else counts


def _distinctive(q: QueryContext, feature: SparseMatrix) -> SparseVector:
    """The values of a feature among the user's photos, by how few other users have them."""
    counts = _counts(q, feature)
    owners = lookup(q.items.owner_counts(feature), counts.indices)
    return SparseVector(counts.indices, np.sqrt(counts.values) / np.maximum(owners, 1))


def _shared(q: QueryContext, feature: SparseMatrix) -> Term:
    return Dot(_distinctive(q, feature), feature)


def _usual(q: QueryContext, feature: SparseMatrix) -> SparseVector:
    """The share of the user's photos that have each value."""
    return _counts(q, feature) * (1 / max(len(q.history.uploads), 1))


def _surprising_tags(q: QueryContext) -> Term:
    """The log of how much more the user gives each tag than others do."""
    counts, owners = _counts(q, q.items.tags), q.items.owner_counts(q.items.tags)
    lifts = counts.values * float(owners.sum()) / (10 * lookup(owners, counts.indices).clip(1))
    return Dot(SparseVector(counts.indices, np.log1p(lifts)), q.items.tags)


def _tag_profile(q: QueryContext) -> Term:
    tags = q.items.distinctive_tags
    return Dot(worded(q, q.user.upload_counts(tags)).unit(), tags)


def _implied(q: QueryContext) -> SparseVector:
    """The tags that the captions of the user's sparsely tagged photos name."""
    return q.image.as_tags(q.user.upload_counts(q.items.implied_tags))


def _subjects(q: QueryContext) -> SparseVector:
    """The user's tags, in which those that are on much of the collection all but vanish."""
    tags = worded(q, q.user.upload_counts(q.items.tfidf) + _implied(q))
    rarity = -np.log(lookup(q.base.tags.shares, tags.indices).clip(SPECIFIC, 0.99))
    return (tags**0.7).times(rarity**3).unit()


def _on_subject(q: QueryContext) -> Term:
    return same_subject(q, _subjects(q))


class _SameOccasion(Term):
    """1 on a day on which the user took a photo, and a half on the day before or after."""

    def __init__(self, q: QueryContext) -> None:
        self._items, self._own = q.items, q.history.uploads.sample(PHOTOS).indices

    def score(self, targets: Ints) -> Floats:
        own, days = np.sort(self._items.days[self._own]), self._items.days[targets]
        own = np.concatenate([[-np.inf], own[~np.isnan(own)], [np.inf]])
        after = own.searchsorted(days).clip(max=len(own) - 1)
        gaps = np.minimum(own[after] - days, days - own[after - 1])
        return np.asarray(np.nan_to_num(1 / (1 + gaps)))

    def words(self, target: int) -> tuple[str, list[str]]:
        """A date alone is a coincidence, and not worth saying."""
        days, positions = self._items.days, self._items.positions
        then = self._own[abs(days[self._own] - days[target]) <= OCCASION[0]]
        is_near = metres(positions[then], positions[target]) <= OCCASION[1]
        return "taken within days of one of your photos" * bool(is_near.any()), []


def _contacts_tags(q: QueryContext) -> Term:
    if not len(q.history.contacts):
        return Term()
    tags = q.interactions.user_tags.sum_rows(q.history.contacts).unit()
    return Dot(tags, q.items.distinctive_tags)


_tags = partial(
    Feature,
    "tags",
    reason="tagged like your photos",
    template="tagged {names} like {alike} of your photos",
    via=Kind.TAG,
    basis=lambda q: q.history.uploads,
    prior=0.5,
)
_also = partial(_tags, silent=True)  # the first names the more telling tags
_captions, _places, _time = (
    partial(Feature, name, prior=0.3) for name in ("captions", "places", "time")
)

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
    _tags(_on_subject, candidates=60),
    _also(_tag_profile, candidates=60),
    _also(lambda q: Dot(_distinctive(q, q.items.tags), q.items.tag_shares), candidates=40),
    _also(_surprising_tags),
    _also(lambda q: Dot(_usual(q, q.items.tags) ** 2, q.items.tags)),
    _also(lambda q: Dot(_counts(q, q.items.tags).binary(), q.items.tag_shares)),
    _also(lambda q: _shared(q, q.items.tag_set), prior=0.3),
    Feature(
        "tagging habit",
        lambda q: Dot(_usual(q, q.items.tag_number), q.items.tag_number),
        "tagged as fully as your photos",
        silent=True,
    ),
    _captions(
        lambda q: Dot(_implied(q), q.items.tfidf),
        "tagged with words from your captions",
        "tagged {names}, as in your captions",
        Kind.TAG,
    ),
    _captions(
        lambda q: Dot(_subjects(q), q.items.implied_tags),
        "its caption mentions your subjects",
        "its caption mentions {names}",
        Kind.TAG,
    ),
    _captions(
        lambda q: Dot(q.user.upload_counts(q.items.caption_words).unit(), q.items.caption_words),
        "its caption shares words with yours",
        candidates=40,
    ),
    _places(lambda q: _shared(q, q.items.spot), "taken on a spot where you took one"),
    _places(lambda q: _shared(q, q.items.street), "taken close to your photos", candidates=40),
    _places(lambda q: _shared(q, q.items.quarter), "taken near your photos", candidates=30),
    _places(lambda q: _shared(q, q.items.region), "taken in your region", silent=True),
    _time(lambda q: _shared(q, q.items.day), "from your days", silent=True),
    _time(lambda q: _shared(q, q.items.week), "from your weeks", candidates=80, silent=True),
    _time(lambda q: _shared(q, q.items.month), "from your months", candidates=60, silent=True),
    _time(lambda q: _shared(q, q.items.year), "from your years", candidates=40, silent=True),
    _time(_SameOccasion, "taken around the time of your photos", prior=0),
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


def _split(graph: Hypergraph, seed: int) -> Split:
    """Whole days are hidden. Where everyone made one trip, dates alone would still find them."""
    return on_other_trips(graph, PROTOCOLS["uploads-days"](graph, seed), LATER_TRIPS, seed + 1)


def _applies(q: QueryContext) -> bool:
    """To all users where nobody has favorites, and elsewhere to those with only uploads."""
    if not q.base.graph.sizes[q.base.graph.liking]:
        return bool(q.query.of(Kind.USER))
    return len(q.history.uploads) > 0 and not len(q.history.favorites)


UPLOADS = FeatureSet(
    "uploads",
    FEATURES,
    _applies,
    _split,
    history=lambda q: len(q.history.uploads),
    folds=FOLDS,
    decay=1.5,
    picture_features=picture_terms.OF_A_USER,
)
# The other days of a trip tell whose photo it is better than a subject does, but people want
# their subjects.
SUBJECTS = FeatureSet(
    "subjects",
    (_tags(_on_subject, prior=2),),
    _applies,
    picture_features=(picture_terms.main(picture_terms.liked, prior=4, candidates=0),),
)
