"""Where an image was taken, and where a user might go."""

from collections.abc import Callable
from functools import partial

import numpy as np

from graph.model import Kind
from ranking.arrays import Floats, Sparse, row_numbers
from ranking.blend import circles, comparing, evidence, traits
from ranking.blend.circles import mine, sharing
from ranking.blend.comparing import Comparison, neighbours, of_subjects, photographers
from ranking.blend.evidence import Links, eased, image_tags, locations, transposed, visits
from ranking.blend.matrices import (
    Matrix,
    binary,
    damped,
    one_hot,
    powered,
    scaled,
    unit,
    with_values,
)
from ranking.blend.recipe import Block, Recipe, Signal, asks, constant, per_block, per_graph
from ranking.holdout import PROTOCOLS
from ranking.scoring import Context

photos, visitors = partial(transposed, links=locations), partial(transposed, links=visits)


@per_block
def _own_photos(block: Block, compare: Comparison | None = None) -> Sparse:
    """The photographer's other photos that have a place, by their likeness to the image."""
    if compare is None:
        own = photographers(block) @ _located_uploads(block.context)
        return own - own.multiply(comparing.subjects(block))
    own = _own_photos(block)
    return with_values(own, compare(block, row_numbers(own), own.indices))


@per_graph
def _located_uploads(context: Context) -> Sparse:
    located = scaled(evidence.uploads(context), columns=context.graph.places >= 0)
    located.eliminate_zeros()
    return located


@per_block
def _votes(block: Block, compare: Comparison | None, power: float) -> Sparse:
    return damped(powered(_own_photos(block, compare), power), rows=1)


@per_block
def _series(block: Block) -> Sparse:
    by_time, by_tags = (
        _own_photos(block, compare) for compare in (comparing.in_time, comparing.in_tags)
    )
    return damped(with_values(by_time, by_time.data * (0.01 + by_tags.data**8)), rows=1)


@per_block
def _tagged_alike(block: Block, power: float) -> Sparse:
    alike = scaled(neighbours(block, image_tags), columns=block.graph.places >= 0)
    return damped(powered(alike, power), rows=1)


@per_graph
def _where(context: Context, trait: Links, power: float) -> Sparse:
    """Places by the values of a trait: the share of each value's photographers at each place."""
    pairs = one_hot(
        context.graph.owners.astype(np.int64) * context.graph.count(Kind.PLACE)
        + context.graph.places,
        context.graph.places >= 0,
    )
    by_visit = powered(pairs.T.tocsr() @ trait(context), 0.25)
    counts = (binary(photos(context) @ pairs) @ by_visit).tocsr()
    return powered(scaled(counts, columns=1 / (counts.sum(axis=0) + 1)), power)


@per_graph
def _place_tags(context: Context) -> Sparse:
    return unit(
        scaled(
            powered(photos(context) @ traits.tags(context), 0.5),
            columns=evidence.tag_rarity(context),
        )
    )


def _own(through: Callable[[Block], Sparse], like: str, nominates: int = 0) -> Signal:
    return Signal(
        "owner's photos",
        through,
        photos,
        f"its owner took {like} there",
        nominates=nominates,
        prior=0.5,
    )


def _around(through: Callable[[Block], Sparse], reason: str) -> Signal:
    @per_block
    def spread(block: Block) -> Floats:
        return comparing.around(block.context, through(block) @ locations(block.context))

    return Signal("surroundings", spread, None, reason, nominates=20, prior=0.3)


def _by_tag(onto: Links, nominates: int = 0) -> Signal:
    through = partial(of_subjects, vectors=image_tags)
    return Signal(
        "tags",
        through,
        onto,
        "photos there have its tags",
        "photos there are tagged {names}",
        Kind.TAG,
        nominates=nominates,
        prior=0.5,
    )


_SIZE = (
    constant(
        "popularity", lambda context: visitors(context).sum(axis=1), "many people photograph it"
    ),
    constant("popularity", lambda context: photos(context).sum(axis=1), "has many photos"),
)
_TAKEN = (
    Signal(
        "position",
        partial(of_subjects, vectors=locations),
        None,
        "its position is there",
        nominates=10,
        steers=True,
    ),
    _by_tag(partial(_where, trait=traits.tags, power=1), nominates=30),
    _by_tag(partial(_where, trait=traits.tags, power=2)),
    _by_tag(_place_tags),
    Signal(
        "tags",
        partial(_tagged_alike, power=4),
        photos,
        "photos with like tags were taken there",
        nominates=20,
    ),
    Signal(
        "tags", partial(_tagged_alike, power=16), photos, "photos with like tags were taken there"
    ),
    _own(partial(_votes, compare=None, power=1), "other photos", nominates=20),
    _own(partial(_votes, compare=comparing.in_tags, power=4), "photos with like tags"),
    _own(
        partial(_votes, compare=comparing.in_tags, power=20), "photos with like tags", nominates=20
    ),
    _own(
        partial(_votes, compare=comparing.in_time, power=1), "photos around that time", nominates=20
    ),
    _own(partial(_own_photos, compare=comparing.in_time), "photos around that time"),
    _own(_series, "like photos around that time"),
    _around(_series, "its owner was nearby around that time"),
    _around(partial(_tagged_alike, power=16), "photos with like tags were taken nearby"),
    Signal(
        "time",
        partial(of_subjects, vectors=traits.DAY),
        partial(_where, trait=traits.DAY, power=1),
        "photos were taken there that day",
    ),
    Signal(
        "looks",
        partial(of_subjects, vectors=comparing.looks),
        photos,
        "photos that look like it were taken there",
        "looks like {names}, taken there",
        Kind.IMAGE,
        nominates=20,
        prior=2,
    ),
    Signal(
        "audience",
        partial(neighbours, vectors=comparing.audiences),
        photos,
        "the same people like photos from there",
        nominates=10,
        prior=0.3,
    ),
    *_SIZE,
)


def _visited_by(name: str, circle: Callable[[Block], Matrix], who: str, rows: float = 0) -> Signal:
    onto = partial(eased, links=visitors, rows=rows, columns=0.25)
    return Signal(
        name,
        circle,
        onto,
        f"photographed by people {who}",
        f"photographed by {{stops:person/people}} {who}",
        nominates=40,
        prior=0.5,
    )


_NEXT = (
    _visited_by("places", partial(sharing, links=visits), "who go where you go"),
    _visited_by("places", partial(sharing, links=visits, power=2), "who go where you go", rows=0.5),
    _around(partial(mine, links=evidence.uploads), "near the places that you photographed"),
    Signal(
        "contacts",
        circles.contacts,
        visitors,
        "photographed by your contacts",
        "photographed by {stops} of your contacts ({names})",
        Kind.USER,
        nominates=40,
        prior=1,
    ),
    _visited_by(
        "groups", partial(sharing, links=evidence.memberships), "from your groups", rows=0.5
    ),
    Signal(
        "favorites",
        partial(mine, links=evidence.favorites),
        photos,
        "your favorites were taken there",
        "{stops} of your favorites came from there",
        nominates=40,
        prior=1,
    ),
    Signal(
        "tags",
        partial(mine, links=evidence.user_tags),
        _place_tags,
        "photos there have your tags",
        "photos there are tagged {names}, like yours",
        Kind.TAG,
        nominates=40,
        prior=1,
    ),
    *_SIZE,
)

RECIPES = (
    Recipe(
        "place",
        _TAKEN,
        asks(Kind.IMAGE),
        PROTOCOLS["place"],
        history=lambda block: np.diff(_own_photos(block).indptr),
    ),
    Recipe(
        "visits",
        _NEXT,
        lambda _, query: not query.of(Kind.IMAGE),
        PROTOCOLS["visits"],
        history=lambda block: np.diff(mine(block, visits).indptr),
    ),
)
