"""Friends and groups for a user."""

from collections.abc import Callable
from functools import partial

import numpy as np

from graph.model import Kind, Relation
from ranking.arrays import Floats, Sparse
from ranking.blend import circles, evidence, taste
from ranking.blend.circles import mine, sharing
from ranking.blend.evidence import Links, admirers, contacts, eased, memberships, transposed
from ranking.blend.matrices import Matrix, product, unit
from ranking.blend.recipe import Block, Recipe, Signal, asks, constant, per_block, per_graph
from ranking.holdout import PROTOCOLS, Split
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context

members = partial(transposed, links=memberships)


def _hide_contacts(graph: Hypergraph, seed: int) -> Split:
    return PROTOCOLS["friends" if graph.of_kind(Relation.FRIENDSHIP).any() else "follows"](
        graph, seed, 0.1
    )


@per_graph
def _admiration(context: Context) -> Sparse:
    """Users by the owners of the photos that they favoured or tagged."""
    return evidence.interests(context) @ evidence.owners(context)


def _in_common(
    name: str, links: Links, reason: str, says: str, via: Kind | None, nominates: int = 30
) -> Signal:
    onto = partial(eased, links=links, rows=0.5, columns=0.25)
    return Signal(
        name, partial(mine, links=onto), onto, reason, says, via, nominates=nominates, prior=0.5
    )


def _known_to(
    name: str, circle: Callable[[Block], Matrix], reason: str, rows: float = 0, nominates: int = 0
) -> Signal:
    onto = partial(eased, links=admirers, rows=rows, columns=0.5)
    return Signal(name, circle, onto, reason, nominates=nominates, prior=0.2)


def _factors(name: str, kind: Kind) -> Signal:
    onto = partial(taste.factors, name="fine", kind=kind)
    return Signal(name, partial(taste.leanings, name="fine"), onto, "fits your tastes and contacts")


@per_block
def _close_contacts(block: Block) -> Sparse:
    return circles.contacts(block).multiply(np.maximum(circles.kindred(block), 0)).tocsr()


@per_block
def _contacts_tastes(block: Block) -> Floats:
    likes = eased(block.context, evidence.interests, 0.5, 0.25)
    return product(unit(circles.contacts(block) @ likes), likes)


_SHARED, _WIDER = "known to your contacts", "in your wider circle"
_ALIKE = "known to people with a taste like yours"
_FRIENDS = (
    Signal(
        "shared contacts",
        circles.contacts,
        partial(eased, links=admirers, rows=0, columns=0.3),
        _SHARED,
        "known to {stops} of your contacts ({names})",
        Kind.USER,
        nominates=100,
        prior=1,
    ),
    Signal(
        "shared contacts",
        circles.contacts,
        partial(eased, links=admirers, rows=0.5, columns=1),
        _SHARED,
    ),
    _known_to("shared contacts", _close_contacts, _SHARED),
    Signal(
        "shared contacts", partial(sharing, links=contacts), None, "has contacts in common with you"
    ),
    Signal(
        "shared contacts", partial(sharing, links=admirers), None, "known to the same people as you"
    ),
    _known_to("wider circle", partial(sharing, links=contacts), _WIDER, nominates=50),
    _known_to("wider circle", partial(sharing, links=contacts, power=2), _WIDER, rows=0.5),
    Signal("follows", circles.admirers, None, "follows you", nominates=50, prior=1),
    Signal("follows", circles.followed, None, "you follow them", nominates=50, prior=1),
    _in_common(
        "taste",
        evidence.interests,
        "likes the same photos",
        "likes {stops} of the same photos",
        None,
    ),
    Signal("taste", circles.kindred, None, "has a taste like yours", nominates=50, prior=0.3),
    Signal("taste", circles.community, None, "has a taste like yours"),
    Signal("taste", _contacts_tastes, None, "has a taste like your contacts'"),
    _factors("taste", Kind.USER),
    _known_to("taste", circles.kindred, _ALIKE, nominates=50),
    _known_to("taste", partial(sharing, links=evidence.interests, power=2), _ALIKE, rows=0.5),
    Signal(
        "photos",
        partial(mine, links=_admiration),
        None,
        "you liked their photos",
        nominates=30,
        prior=1,
    ),
    Signal(
        "photos",
        partial(mine, links=partial(transposed, links=_admiration)),
        None,
        "liked your photos",
        nominates=30,
        prior=1,
    ),
    _in_common(
        "tags", evidence.user_tags, "uses the same tags", "also uses the tags {names}", Kind.TAG
    ),
    _in_common("groups", memberships, "is in your groups", "is also in {names}", Kind.GROUP),
    _in_common(
        "places",
        evidence.visits,
        "photographs the same places",
        "also photographed {names}",
        Kind.PLACE,
    ),
    constant("popularity", lambda context: admirers(context).sum(axis=1), "has many contacts"),
    constant("popularity", lambda context: evidence.interests(context).sum(axis=1), "is active"),
)


def _joined_by(name: str, circle: Callable[[Block], Matrix], who: str, rows: float = 0) -> Signal:
    onto = partial(eased, links=members, rows=rows, columns=0.25)
    return Signal(
        name,
        circle,
        onto,
        f"joined by people {who}",
        f"has {{stops:member/members}} {who}",
        nominates=40,
        prior=0.5,
    )


@per_graph
def _group_tags(context: Context) -> Sparse:
    return unit(members(context) @ evidence.user_tags(context))


_GROUPS = (
    Signal(
        "contacts",
        circles.contacts,
        members,
        "joined by your contacts",
        "joined by {stops} of your contacts ({names})",
        Kind.USER,
        nominates=50,
        prior=1,
    ),
    _joined_by("groups", partial(sharing, links=memberships), "from your groups"),
    _joined_by(
        "groups", partial(sharing, links=memberships, power=2), "from your groups", rows=0.5
    ),
    _joined_by("taste", circles.kindred, "with a taste like yours"),
    _joined_by("taste", circles.community, "with a taste like yours", rows=0.5),
    _factors("taste", Kind.GROUP),
    _joined_by(
        "places", partial(sharing, links=evidence.visits), "who photograph your places", rows=0.5
    ),
    Signal(
        "tags",
        partial(mine, links=evidence.user_tags),
        _group_tags,
        "its members use your tags",
        "its members also use the tags {names}",
        Kind.TAG,
        nominates=50,
        prior=1,
    ),
    constant("popularity", lambda context: members(context).sum(axis=1), "has many members"),
)


def _count(links: Links) -> Callable[[Block], Floats]:
    return lambda block: np.diff(mine(block, links).indptr)


FRIENDS = (Recipe("friends", _FRIENDS, asks(Kind.USER), _hide_contacts, history=_count(contacts)),)
GROUPS = (
    Recipe("groups", _GROUPS, asks(Kind.USER), PROTOCOLS["groups"], history=_count(memberships)),
)
