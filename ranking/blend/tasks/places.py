"""Where an image was taken, and where a user might go."""

from collections.abc import Callable
from functools import partial

import numpy as np

from graph.model import Kind
from ranking.arrays import Floats, Ints, Sparse, row_numbers
from ranking.blend import circles, comparing, evidence, traits
from ranking.blend.circles import how_many, mine, sharing
from ranking.blend.comparing import Comparison, in_tags, in_time, of_subjects
from ranking.blend.evidence import Links, eased, image_tags, locations, transposed, visits
from ranking.blend.matrices import binary, damped, one_hot, powered, scaled, unit, with_values
from ranking.blend.recipe import Block, Recipe, Signal, asks, constant, per_block, per_graph
from ranking.holdout import PROTOCOLS, hiding
from ranking.scoring import Context, Query

Images = Callable[[Block], Sparse]

_photos, _visitors = partial(transposed, links=locations), partial(transposed, links=visits)


@per_block
def _own(block: Block) -> Sparse:
    """The photographer's other photos that have a place."""
    own = comparing.photographers(block) @ evidence.uploads(block.context)
    own = scaled(own, columns=block.graph.places >= 0)
    return own - own.multiply(comparing.subjects(block))


@per_block
def _own_alike(block: Block, compare: Comparison) -> Sparse:
    own = _own(block)
    return with_values(own, compare(block, row_numbers(own), own.indices))


@per_block
def _series(block: Block) -> Sparse:
    """The photographer's photos from about the same time, above all if tagged the same."""
    by_time, by_tags = _own_alike(block, compare=in_time), _own_alike(block, compare=in_tags)
    return damped(by_time.multiply(powered(by_tags, 8)) + by_time / 100, rows=1)


def _tagged_alike(block: Block) -> Sparse:
    return scaled(comparing.neighbours(block, image_tags), columns=block.graph.places >= 0)


def _votes(images: Images, power: float) -> Images:
    return per_block(lambda block: damped(powered(images(block), power), rows=1))


def _around(images: Images) -> Callable[[Block], Floats]:
    def spread(block: Block) -> Floats:
        return comparing.around(block.context, images(block) @ locations(block.context))

    return per_block(spread)


@per_graph
def _where(context: Context, trait: Links, power: float = 1) -> Sparse:
    """Places by the values of a trait: where each is found. One owner's series counts as a few."""
    graph = context.graph
    stays = one_hot(hiding.pair_keys(graph.owners, graph.places), graph.places >= 0)
    counts = binary(_photos(context) @ stays) @ powered(stays.T.tocsr() @ trait(context), 0.25)
    return powered(scaled(counts, columns=1 / (counts.sum(axis=0) + 1)), power)


@per_graph
def _place_tags(context: Context) -> Sparse:
    return unit(powered(_photos(context) @ image_tags(context), 0.7))


def _history(block: Block) -> Ints:
    return np.asarray(np.diff(_own(block).indptr))


_position = partial(Signal, "position", reason="its position is there", steers=True)
_tags = partial(
    Signal,
    "tags",
    reason="photos there are tagged alike",
    says="photos there are tagged {names} too",
    via=Kind.TAG,
    prior=0.5,
)
_twins = partial(Signal, "tags", onto=_photos, reason="photos with like tags were taken there")
_owner = partial(
    Signal, "owner", onto=_photos, reason="its owner took like photos there", prior=0.5
)
_then = partial(_owner, reason="its owner took photos there around that time")
_nearby = partial(Signal, "surroundings", onto=None, nominates=20, prior=0.3)
_day = partial(Signal, "time", reason="photos were taken there that day")
_looks = partial(
    Signal,
    "looks",
    reason="photos that look like it were taken there",
    says="looks like {names}, taken there",
    via=Kind.IMAGE,
)
_audience = partial(Signal, "audience", reason="the same people like photos from there", prior=0.3)
_its_tags = partial(of_subjects, vectors=image_tags)
_by_tags, _by_time = partial(_own_alike, compare=in_tags), partial(_own_alike, compare=in_time)

_SIZE = (
    constant("popularity", lambda context: _visitors(context).sum(axis=1), "many people go there"),
    constant("popularity", lambda context: _photos(context).sum(axis=1), "has many photos"),
)
_TAKEN = (
    _position(partial(of_subjects, vectors=locations), None, nominates=10),
    _tags(_its_tags, partial(_where, trait=traits.tags), nominates=30),
    _tags(_its_tags, partial(_where, trait=traits.tags, power=2)),
    _tags(_its_tags, _place_tags),
    _twins(_votes(_tagged_alike, 4), nominates=20),
    _twins(_votes(_tagged_alike, 16)),
    _owner(_votes(_own, 1), reason="its owner took other photos there", nominates=20),
    _owner(_votes(_by_tags, 4)),
    _owner(_votes(_by_tags, 20), nominates=20),
    _then(_by_time, nominates=20),
    _then(_series),
    _nearby(_around(_series), reason="its owner was nearby around that time"),
    _nearby(_around(_votes(_by_tags, 20)), reason="its owner took like photos nearby"),
    _nearby(_around(_votes(_tagged_alike, 16)), reason="photos with like tags were taken nearby"),
    _day(partial(of_subjects, vectors=traits.DAY), partial(_where, trait=traits.DAY)),
    _looks(partial(of_subjects, vectors=evidence.looks), _photos, nominates=20, prior=2),
    _audience(partial(comparing.neighbours, vectors=comparing.audiences), _photos, nominates=10),
    *_SIZE,
)

_alike = partial(
    Signal,
    "places",
    reason="photographed by people who go where you go",
    says="photographed by {stops:person/people} who went where you did",
    prior=0.5,
)
_contacts = partial(
    Signal,
    "contacts",
    reason="photographed by your contacts",
    says="photographed by {stops} of your contacts ({names})",
    via=Kind.USER,
)
_groups = partial(Signal, "groups", reason="photographed by members of your groups", prior=0.5)
_favorites = partial(
    Signal,
    "favorites",
    reason="favorites of yours were taken there",
    says="you favoured {stops:photo/photos} from there",
)
_rare_visitors = partial(eased, links=_visitors, rows=0.5, columns=0.25)
_uploaded = partial(mine, links=evidence.uploads)
_own_tags = per_block(lambda block: unit(_uploaded(block) @ image_tags(block.context)))

_NEXT = (
    _alike(partial(sharing, links=visits), _visitors, nominates=40),
    _alike(partial(sharing, links=visits, power=2), _rare_visitors, nominates=30),
    _nearby(_around(_uploaded), reason="near the places that you photographed"),
    _contacts(circles.contacts, _visitors, nominates=40, prior=1),
    _groups(partial(sharing, links=evidence.memberships), _rare_visitors, nominates=30),
    _favorites(partial(mine, links=evidence.favorites), _photos, nominates=40, prior=1),
    _tags(_own_tags, _place_tags, nominates=40),
    *_SIZE,
)


def _of_users(_: object, query: Query) -> bool:
    return not query.of(Kind.IMAGE)


RECIPES = (
    Recipe("place", _TAKEN, asks(Kind.IMAGE), PROTOCOLS["place"], history=_history),
    Recipe(
        "visits", _NEXT, _of_users, PROTOCOLS["visits"], history=partial(how_many, links=visits)
    ),
)
