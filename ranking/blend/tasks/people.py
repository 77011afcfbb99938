"""Friends and groups for a user."""

from functools import partial

from graph.model import Kind, Relation
from ranking.arrays import Floats, Sparse
from ranking.blend import circles, evidence, taste
from ranking.blend.circles import how_many, mine, sharing
from ranking.blend.evidence import Links, admirers, contacts, eased, memberships, transposed
from ranking.blend.matrices import product, unit
from ranking.blend.recipe import Block, Recipe, Signal, asks, constant, per_block, per_graph
from ranking.holdout import PROTOCOLS, Split
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context

_members = partial(transposed, links=memberships)
_leanings = partial(taste.leanings, name="fine")


def _hide_contacts(graph: Hypergraph, seed: int) -> Split:
    protocol = PROTOCOLS["friends" if graph.of_kind(Relation.FRIENDSHIP).any() else "follows"]
    return protocol(graph, seed, share=0.1)


def _eased(links: Links, rows: float, columns: float) -> Links:
    return partial(eased, links=links, rows=rows, columns=columns)


def _in_common(name: str, links: Links, reason: str, says: str, via: Kind | None = None) -> Signal:
    onto = _eased(links, 0.5, 0.25)
    return Signal(name, partial(mine, links=onto), onto, reason, says, via, nominates=30, prior=0.5)


@per_graph
def _liked_owners(context: Context) -> Sparse:
    """Users by the owners of the photos that they favoured."""
    return evidence.favorites(context) @ evidence.owners(context)


@per_block
def _contacts_tastes(block: Block) -> Floats:
    likes = eased(block.context, evidence.interests, 0.5, 0.25)
    return product(unit(circles.contacts(block) @ likes), likes)


@per_graph
def _group_tags(context: Context) -> Sparse:
    return unit(_members(context) @ evidence.user_tags(context))


_shared = partial(
    Signal,
    "shared contacts",
    reason="known to your contacts",
    says="known to {stops} of your contacts ({names})",
    via=Kind.USER,
)
_circle = partial(Signal, "wider circle", reason="in your wider circle", prior=0.2)
_taste = partial(Signal, "taste", reason="has a taste like yours", prior=0.2)
_known = partial(Signal, "taste", reason="known to people with a taste like yours", prior=0.2)
_direct = partial(Signal, onto=None, nominates=40, prior=1)
_liking_owners = partial(transposed, links=_liked_owners)

_FRIENDS = (
    _shared(circles.contacts, _eased(admirers, 0, 0.3), nominates=100, prior=1),
    _shared(circles.contacts, _eased(admirers, 0.5, 1)),
    _shared(circles.close_contacts, _eased(admirers, 0, 0.5)),
    _circle(partial(sharing, links=contacts), None),
    _circle(partial(sharing, links=admirers), None),
    _circle(partial(sharing, links=contacts), _eased(admirers, 0, 0.5), nominates=50),
    _circle(partial(sharing, links=contacts, power=2), _eased(admirers, 0.5, 0.5)),
    _direct("follows", circles.admirers, reason="follows you"),
    _direct("follows", circles.followed, reason="you follow them"),
    _direct("photos", partial(mine, links=_liked_owners), reason="you favoured their photos"),
    _direct("photos", partial(mine, links=_liking_owners), reason="favoured your photos"),
    _in_common(
        "taste",
        evidence.interests,
        "likes your kind of photo",
        "likes {stops:photo/photos} that you do",
    ),
    _taste(circles.kindred, None),
    _taste(taste.communities, taste.in_communities),
    _known(taste.bearings, partial(taste.with_bearings, links=admirers)),
    _taste(_leanings, partial(taste.factors, name="fine", kind=Kind.USER), nominates=50),
    _taste(_contacts_tastes, None, reason="has a taste like your contacts'"),
    _known(circles.kindred, _eased(admirers, 0, 0.5), nominates=50),
    _known(partial(sharing, links=evidence.interests, power=2), _eased(admirers, 0.5, 0.5)),
    _in_common(
        "tags", evidence.user_tags, "uses your tags", "also uses the tags {names}", Kind.TAG
    ),
    _in_common("groups", memberships, "is in your groups", "is also in {names}", Kind.GROUP),
    _in_common(
        "places", evidence.visits, "goes to your places", "also went to {names}", Kind.PLACE
    ),
    constant("popularity", lambda context: admirers(context).sum(axis=1), "has many contacts"),
    constant("popularity", lambda context: evidence.interests(context).sum(axis=1), "is active"),
)

_joined = partial(
    Signal,
    "contacts",
    reason="joined by your contacts",
    says="joined by {stops} of your contacts ({names})",
    via=Kind.USER,
)
_mates = partial(
    Signal,
    "groups",
    reason="joined by people from your groups",
    says="has {stops:member/members} from your groups",
    prior=0.5,
)
_kin = partial(Signal, "taste", reason="joined by people with a taste like yours", prior=0.3)
_locals = partial(Signal, "places", reason="joined by people who photograph your places", prior=0.3)
_tags = partial(
    Signal,
    "tags",
    reason="its members use your tags",
    says="its members also use the tags {names}",
    via=Kind.TAG,
)

_GROUPS = (
    _joined(circles.contacts, _members, nominates=50, prior=1),
    _mates(partial(sharing, links=memberships), _members, nominates=50),
    _mates(partial(sharing, links=memberships, power=2), _eased(_members, 0.5, 0.25), nominates=30),
    _kin(circles.kindred, _members, nominates=40),
    _kin(taste.bearings, partial(taste.with_bearings, links=_members)),
    _kin(_leanings, partial(taste.factors, name="fine", kind=Kind.GROUP), nominates=40),
    _locals(partial(sharing, links=evidence.visits), _eased(_members, 0.5, 0.25), nominates=30),
    _tags(partial(mine, links=evidence.user_tags), _group_tags, nominates=50, prior=1),
    constant("popularity", lambda context: _members(context).sum(axis=1), "has many members"),
)

_for_user = partial(Recipe, applies=asks(Kind.USER))
FRIENDS = (
    _for_user("friends", _FRIENDS, hide=_hide_contacts, history=partial(how_many, links=contacts)),
)
GROUPS = (
    _for_user(
        "groups", _GROUPS, hide=PROTOCOLS["groups"], history=partial(how_many, links=memberships)
    ),
)
