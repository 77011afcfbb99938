"""Friends and groups for a user."""

from functools import partial

from graph.model import Kind, Relation
from ranking.blend.features import Feature, FeatureSet, QueryContext, asks
from ranking.blend.latent_factors import FINE
from ranking.blend.terms import Direct, Dot, Static, Term, Vote
from ranking.blend.user_profile import PHOTOS
from ranking.data.hypergraph import Hypergraph
from ranking.data.matrices import SparseMatrix
from ranking.data.vectors import SparseVector
from ranking.splits import PROTOCOLS, Split


def _split_contacts(graph: Hypergraph, seed: int) -> Split:
    protocol = PROTOCOLS["friends" if graph.sizes[Relation.FRIENDSHIP] else "follows"]
    return protocol(graph, seed, share=0.1)


def _known_to(q: QueryContext, people: SparseVector, rows: float, columns: float) -> Term:
    """Whom some people know, damped by the target's popularity and by how many they know."""
    return Dot(people, q.interactions.followers.damped(rows, columns))


def _in_common(own: SparseVector, links: SparseMatrix) -> Term:
    return Dot(links.damp(own.sample(PHOTOS), 0.5, 0.25), links.damped(0.5, 0.25))


def _close_contacts(q: QueryContext) -> SparseVector:
    """Contacts, by how like the user's their taste is."""
    known = q.history.contacts.indices
    return SparseVector(known, q.user.ease_of_users().score(known).clip(0))


def _contacts_tastes(q: QueryContext) -> Term:
    likes = q.interactions.interests.damped(0.5, 0.25)
    return Dot(likes.sum_rows(q.history.contacts).unit(), likes)


def _members(q: QueryContext, rows: float = 0, columns: float = 0) -> SparseMatrix:
    members = q.interactions.memberships.T
    return members.damped(rows, columns) if rows or columns else members


_shared = partial(
    Feature,
    "shared contacts",
    reason="known to your contacts",
    template="known to {count} of your contacts ({names})",
    via=Kind.USER,
)
_circle = partial(Feature, "wider circle", reason="in your wider circle", prior=0.2)
_taste = partial(Feature, "taste", reason="has tastes or contacts like yours", prior=0.2)
_known = partial(Feature, "taste", reason="known to people like you", prior=0.2)
_direct = partial(Feature, candidates=40, prior=1)
_common = partial(Feature, candidates=30, prior=0.5)
_popularity = partial(Feature, "popularity")

_FRIENDS = (
    _shared(lambda q: _known_to(q, q.history.contacts, 0, 0.3), candidates=100, prior=1),
    _shared(lambda q: _known_to(q, q.history.contacts, 0.5, 1)),
    _shared(lambda q: _known_to(q, _close_contacts(q), 0, 0.5)),
    _circle(lambda q: Direct(q.user.by_contacts)),
    _circle(lambda q: Direct(q.user.by_followers)),
    _circle(lambda q: _known_to(q, q.user.by_contacts, 0, 0.5), candidates=50),
    _circle(lambda q: _known_to(q, q.user.by_contacts**2, 0.5, 0.5)),
    _direct("follows", lambda q: Direct(q.history.followers), "follows you"),
    _direct("follows", lambda q: Direct(q.history.follows), "you follow them"),
    _direct(
        "photos", lambda q: Vote(q.history.favorites, q.items.owners), "you favoured their photos"
    ),
    _direct(
        "photos", lambda q: Vote(q.history.uploads, q.interactions.fans), "favoured your photos"
    ),
    _common(
        "taste",
        lambda q: _in_common(q.history.interests, q.interactions.interests),
        "cares for photos that you do",
        "shares your interest in {count:photo/photos}",
    ),
    _taste(lambda q: q.user.ease_of_users()),
    _taste(lambda q: q.user.spectral()),
    _known(lambda q: q.user.spectral_cosine(q.interactions.followers)),
    _taste(lambda q: q.user.als(FINE, Kind.USER), candidates=50),
    _taste(_contacts_tastes, reason="cares for photos that your contacts do"),
    _known(lambda q: q.user.ease(q.interactions.followers.damped(0, 0.5)), candidates=50),
    _known(lambda q: _known_to(q, q.user.by_interests**2, 0.5, 0.5)),
    _common(
        "tags",
        lambda q: _in_common(q.history.tags, q.interactions.user_tags),
        "uses your tags",
        "also uses the tags {names}",
        Kind.TAG,
    ),
    _common(
        "groups",
        lambda q: _in_common(q.history.groups, q.interactions.memberships),
        "is in your groups",
        "is also in {names}",
        Kind.GROUP,
    ),
    _common(
        "places",
        lambda q: _in_common(q.history.visits, q.interactions.visits),
        "photographs places that you do",
        "also takes photos at {names}",
        Kind.PLACE,
    ),
    _popularity(
        lambda q: Static(q.statistics.row_sums(q.interactions.followers)), "has many contacts"
    ),
    _popularity(
        lambda q: Static(q.statistics.row_sums(q.interactions.interests)), "is very active"
    ),
)

_mates = partial(
    Feature,
    "groups",
    reason="joined by people from your groups",
    template="has {count:member/members} from your groups",
    prior=0.5,
)
_kin = partial(Feature, "taste", reason="joined by people like you", prior=0.3)

_GROUPS = (
    Feature(
        "contacts",
        lambda q: Vote(q.history.contacts, q.interactions.memberships),
        "joined by your contacts",
        "joined by {count} of your contacts ({names})",
        Kind.USER,
        candidates=50,
        prior=1,
    ),
    _mates(lambda q: Vote(q.user.by_groups, q.interactions.memberships), candidates=50),
    _mates(lambda q: Dot(q.user.by_groups**2, _members(q, 0.5, 0.25)), candidates=30),
    _kin(lambda q: q.user.ease(_members(q)), candidates=40),
    _kin(lambda q: q.user.spectral_cosine(_members(q))),
    _kin(lambda q: q.user.als(FINE, Kind.GROUP), candidates=40),
    Feature(
        "places",
        lambda q: Dot(q.user.by_visits, _members(q, 0.5, 0.25)),
        "joined by people who photograph your places",
        candidates=30,
        prior=0.3,
    ),
    Feature(
        "tags",
        lambda q: Dot(q.history.tags, q.interactions.group_tags),
        "its members use your tags",
        "its members also use the tags {names}",
        Kind.TAG,
        candidates=50,
        prior=1,
    ),
    _popularity(lambda q: Static(q.statistics.row_sums(_members(q))), "has many members"),
)

FRIENDS = FeatureSet(
    "friends",
    _FRIENDS,
    asks(Kind.USER),
    _split_contacts,
    history=lambda q: len(q.history.contacts),
    decay=1.5,
)
GROUPS = FeatureSet(
    "groups", _GROUPS, asks(Kind.USER), PROTOCOLS["groups"], history=lambda q: len(q.history.groups)
)
