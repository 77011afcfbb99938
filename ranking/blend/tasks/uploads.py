"""Images for a user who has no favorites, learned from telling whose photos are whose."""

from functools import partial

import numpy as np

from graph.model import Kind, Relation
from ranking.arrays import Floats, Sparse
from ranking.blend import circles, comparing, evidence, traits
from ranking.blend.circles import mine
from ranking.blend.evidence import Links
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


def _tagged(through: object, onto: Links, nominates: int = 0) -> Signal:
    reason, says = "tagged like your photos", "tagged {names} like {alike} of yours"
    return Signal("tags", through, onto, reason, says, Kind.TAG, uploaded, nominates, prior=0.5)  # type: ignore[arg-type]


def _shared(name: str, trait: Links, reason: str, nominates: int = 0, prior: float = 0.3) -> Signal:
    return Signal(
        name, partial(_peculiar, trait=trait), trait, reason, nominates=nominates, prior=prior
    )


def _claimed(trait: Links, context: Context) -> Floats:
    return trait(context) @ np.sign(_users_with(context, trait))


SIGNALS = (
    _tagged(_tag_profile, _telling_tags, nominates=100),
    _tagged(partial(_peculiar, trait=traits.tags), _tag_shares, nominates=40),
    _tagged(_surprising, traits.tags),
    _tagged(partial(_usual, trait=traits.tags, power=2), traits.tags),
    _tagged(lambda block: binary(_counts(block, traits.tags)), _tag_shares),
    _shared("tags", traits.tag_sets, "tagged just like one of your photos"),
    Signal(
        "tags",
        partial(_usual, trait=traits.tag_numbers),
        traits.tag_numbers,
        "has about as many tags as your photos",
    ),
    constant("tags", partial(_claimed, traits.tag_sets), "has a much used set of tags"),
    constant(
        "tags", lambda c: _tag_shares(c) @ inverse(_users_with(c, traits.tags)), "has unusual tags"
    ),
    _shared("places", traits.SPOT, "taken at the spot of one of your photos"),
    _shared("places", traits.STREET, "taken close to your photos", nominates=40),
    _shared("places", traits.QUARTER, "taken near your photos", nominates=30),
    _shared("places", traits.REGION, "taken in the region of your photos"),
    _shared("time", traits.DAY, "taken within a day of one of yours", prior=0),
    _shared("time", traits.WEEK, "taken within days of one of yours", nominates=40, prior=0),
    _shared("time", traits.MONTH, "taken within a month of one of yours", nominates=30, prior=0),
    _shared("time", traits.YEAR, "taken within a year of one of yours", prior=0),
    Signal(
        "looks",
        partial(mine, links=evidence.interests),
        comparing.looks,
        "looks like your photos",
        "looks like {names}",
        Kind.IMAGE,
        nominates=30,
        prior=1,
    ),
    Signal(
        "photographer",
        circles.contacts,
        evidence.owners,
        "by one of your contacts",
        "by your contact {names}",
        Kind.USER,
        nominates=40,
        prior=2,
    ),
    Signal(
        "groups",
        partial(circles.sharing, links=evidence.memberships),
        evidence.owners,
        "by a member of your groups",
        nominates=30,
        prior=1,
    ),
    Signal(
        "contacts' tags",
        _contacts_tags,
        _telling_tags,
        "has tags that your contacts use",
        "tagged {names}, which your contacts use",
        Kind.TAG,
        nominates=30,
        prior=0.5,
    ),
)


def _applies(graph: Hypergraph, query: Query) -> bool:
    users = list(query.of(Kind.USER))
    if not users or not graph.of_kind(Relation.FAVORITE).any():
        return bool(users)
    favorites, uploads = (
        graph.links(r, Kind.USER, Kind.IMAGE).indptr
        for r in (Relation.FAVORITE, Relation.OWNERSHIP)
    )
    return any(favorites[u] == favorites[u + 1] and uploads[u] < uploads[u + 1] for u in users)


UPLOADS = Recipe(
    "uploads",
    SIGNALS,
    _applies,
    PROTOCOLS["uploads"],
    history=lambda block: np.diff(uploaded(block).indptr),
)
