"""Images for a user who has no favorites, learned from telling whose photos are whose."""

from functools import partial

import numpy as np

from graph.model import Kind, Relation
from ranking.arrays import Floats, Sparse, row
from ranking.blend import circles, evidence, traits
from ranking.blend.circles import mine
from ranking.blend.evidence import Links, owners
from ranking.blend.matrices import binary, damped, inverse, powered, scaled, unit, with_values
from ranking.blend.recipe import Block, Recipe, Signal, constant, per_block, per_graph
from ranking.holdout import PROTOCOLS
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context, Query

uploaded = partial(mine, links=evidence.uploads)


@per_graph
def _users_with(context: Context, trait: Links) -> Floats:
    """For each value of a trait, how many users have a photo with it."""
    having = evidence.uploads(context) @ trait(context)
    return np.bincount(having.indices, minlength=having.shape[1]).astype(np.float32)


@per_block
def _counts(block: Block, trait: Links) -> Sparse:
    return uploaded(block) @ trait(block.context)


@per_block
def _peculiar(block: Block, trait: Links) -> Sparse:
    """The values among the user's photos, by how few other users have them."""
    return scaled(
        powered(_counts(block, trait), 0.5), columns=inverse(_users_with(block.context, trait))
    )


@per_block
def _usual(block: Block, trait: Links, power: float = 1) -> Sparse:
    """The share of the user's photos that have each value."""
    return powered(scaled(_counts(block, trait), inverse(uploaded(block).sum(axis=1))), power)


@per_block
def _surprising(block: Block) -> Sparse:
    """The log of how much more the user gives each tag than others do."""
    counts, users = _counts(block, traits.tags), _users_with(block.context, traits.tags)
    return with_values(counts, np.log1p(counts.data * users.sum() / (10 * users[counts.indices])))


@per_graph
def _telling_tags(context: Context) -> Sparse:
    return unit(
        scaled(traits.tags(context), columns=inverse(1 + _users_with(context, traits.tags), 0.5))
    )


@per_graph
def _tag_shares(context: Context) -> Sparse:
    return damped(traits.tags(context), rows=1)


@per_block
def _tag_profile(block: Block) -> Sparse:
    return unit(_counts(block, _telling_tags))


@per_block
def _contacts_tags(block: Block) -> Sparse:
    return unit(circles.contacts(block) @ evidence.user_tags(block.context))


def _shared(name: str, trait: Links, reason: str, nominates: int = 0) -> Signal:
    through = partial(_peculiar, trait=trait)
    return Signal(name, through, trait, reason, nominates=nominates, prior=0.3)


def _unclaimed(context: Context) -> Floats:
    """Whether an image has a set of tags that no known owner has given a photo."""
    return np.asarray(traits.tag_sets(context) @ (_users_with(context, traits.tag_sets) == 0))


def _unusual(context: Context) -> Floats:
    return np.asarray(_tag_shares(context) @ inverse(_users_with(context, traits.tags)))


_tags = partial(
    Signal,
    "tags",
    reason="tagged like your photos",
    says="tagged {names} like {alike} of yours",
    via=Kind.TAG,
    basis=uploaded,
    prior=0.5,
)
_habit = partial(Signal, "tagging habit", reason="has about as many tags as your photos")
_looks = partial(
    Signal, "looks", reason="looks like photos you like", says="looks like {names}", via=Kind.IMAGE
)
_by_contact = partial(
    Signal,
    "contacts",
    reason="by a contact of yours",
    says="by your contact {names}",
    via=Kind.USER,
)
_in_groups = partial(Signal, "groups", reason="by a member of your groups")
_contacts_use = partial(
    Signal,
    "contacts' tags",
    reason="has tags that your contacts use",
    says="tagged {names}, which your contacts use",
    via=Kind.TAG,
)

# Photos by people the user knows, and like those that the user knows.
KNOWN = (
    _looks(partial(mine, links=evidence.interests), evidence.looks, nominates=30, prior=1),
    _by_contact(circles.contacts, owners, nominates=40, prior=2),
    _in_groups(partial(circles.sharing, links=evidence.memberships), owners, nominates=30, prior=1),
)
SIGNALS = (
    _tags(_tag_profile, _telling_tags, nominates=100),
    _tags(partial(_peculiar, trait=traits.tags), _tag_shares, nominates=40),
    _tags(_surprising, traits.tags),
    _tags(partial(_usual, trait=traits.tags, power=2), traits.tags),
    _tags(lambda block: binary(_counts(block, traits.tags)), _tag_shares),
    _shared("tags", traits.tag_sets, "tagged just like one of your photos"),
    constant("tags", _unclaimed, "is not from another's series"),
    constant("tags", _unusual, "has unusual tags"),
    _habit(partial(_usual, trait=traits.tag_numbers), traits.tag_numbers),
    _shared("places", traits.SPOT, "taken at the spot of one of your photos"),
    _shared("places", traits.STREET, "taken close to your photos", nominates=40),
    _shared("places", traits.QUARTER, "taken near your photos", nominates=30),
    _shared("places", traits.REGION, "taken in the region of your photos"),
    _shared("time", traits.DAY, "taken within a day of one of yours"),
    _shared("time", traits.WEEK, "taken within days of one of yours", nominates=40),
    _shared("time", traits.MONTH, "taken within a month of one of yours", nominates=30),
    _shared("time", traits.YEAR, "taken within a year of one of yours"),
    *KNOWN,
    _contacts_use(_contacts_tags, _telling_tags, nominates=30, prior=0.5),
)


def _applies(graph: Hypergraph, query: Query) -> bool:
    """To all users where nobody has favorites, and elsewhere to those with only uploads."""

    def has(user: int, relation: Relation) -> bool:
        return len(row(graph.links(relation, Kind.USER, Kind.IMAGE), user)[0]) > 0

    users = query.of(Kind.USER)
    if not graph.of_kind(Relation.FAVORITE).any():
        return bool(users)
    return any(has(user, Relation.OWNERSHIP) and not has(user, Relation.FAVORITE) for user in users)


def _is_dated(graph: Hypergraph, query: Query) -> bool:
    return graph.vertices["taken"].null_count() < graph.vertices.height and _applies(graph, query)


_history = partial(circles.how_many, links=evidence.uploads)
UPLOADS = Recipe("uploads", SIGNALS, _applies, PROTOCOLS["uploads"], history=_history)
# A date tells whose photo it is better than a subject does, but people want their subjects.
SUBJECTS = Recipe("subjects", (_tags(_tag_profile, _telling_tags, prior=4),), _is_dated)
