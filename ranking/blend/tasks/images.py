"""Images for any mix of users, places, images and tags. Each part of a query adds its recipe."""

from functools import partial

import numpy as np

from graph.model import Kind
from ranking.arrays import Floats, Sparse
from ranking.blend import comparing, evidence, traits
from ranking.blend.comparing import of_subjects
from ranking.blend.evidence import Links, image_tags, locations, transposed
from ranking.blend.matrices import damped, powered, scaled, unit, walk
from ranking.blend.recipe import Block, Recipe, Signal, asked, asks, constant, per_block, per_graph
from ranking.blend.tasks.favorites import FAVORITES
from ranking.blend.tasks.uploads import UPLOADS
from ranking.holdout import PROTOCOLS
from ranking.popular import popularity
from ranking.scoring import Context

places, tags = partial(asked, kind=Kind.PLACE), partial(asked, kind=Kind.TAG)


@per_graph
def _appeal(context: Context) -> Floats:
    return popularity(context.graph, Kind.IMAGE)


@per_graph
def _by_appeal(context: Context, links: Links) -> Sparse:
    return scaled(links(context), _appeal(context))


@per_block
def _surroundings(block: Block) -> Floats:
    return comparing.around(block.context, places(block))


@per_block
def _related_tags(block: Block) -> Sparse:
    vectors = image_tags(block.context)
    tagged = walk(tags(block), transposed(block.context, image_tags), np.ones(len(block.queries)))
    return unit(tagged @ vectors)


@per_graph
def _spread(context: Context, trait: Links) -> Sparse:
    """Places by the values of a trait: how much of each value is found at each place."""
    return damped(powered(transposed(context, locations) @ trait(context), 0.5), columns=1)


def _typical(name: str, trait: Links, reason: str, nominates: int = 0) -> Signal:
    @per_block
    def through(block: Block) -> Sparse:
        return places(block) @ _spread(block.context, trait)

    return Signal(name, through, trait, reason, nominates=nominates, prior=0.3)


POPULAR = constant("popularity", _appeal, "popular", prior=1)

AT_PLACE = (
    Signal("place", places, locations, "taken here", "taken at {names}", Kind.PLACE, steers=True),
    Signal(
        "place",
        _surroundings,
        partial(_by_appeal, links=locations),
        "taken nearby",
        "taken nearby, at {names}",
        Kind.PLACE,
        nominates=60,
        prior=2,
    ),
)
TYPICAL = (
    _typical("tags", image_tags, "has tags that are typical of the place", nominates=100),
    _typical("tags", traits.tag_sets, "tagged just like photos of the place"),
    _typical("photographer", evidence.owners, "by someone who photographs the place", nominates=50),
    _typical("time", traits.outings, "from a day that its owner spent at the place", nominates=50),
    _typical("looks", comparing.looks, "looks like photos of the place", nominates=30),
)
WITH_TAG = (
    Signal(
        "tag", tags, traits.tags, "has the tag", "tagged {names}", Kind.TAG, prior=6, steers=True
    ),
    Signal(
        "tag", tags, partial(_by_appeal, links=image_tags), "has the tag", nominates=100, prior=1
    ),
    Signal(
        "related tags",
        _related_tags,
        image_tags,
        "has related tags",
        "has the related tags {names}",
        Kind.TAG,
        nominates=40,
        prior=1,
    ),
    POPULAR,
)


def _alike(name: str, vectors: Links, reason: str, prior: float, **more: object) -> Signal:
    return Signal(
        name,
        partial(of_subjects, vectors=vectors),
        vectors,
        reason,
        nominates=50,
        prior=prior,
        **more,
    )  # type: ignore[arg-type]


LIKE_IMAGE = (
    Signal(
        "looks", comparing.subjects, comparing.looks, "looks like the image", nominates=50, prior=4
    ),
    _alike(
        "shared tags",
        image_tags,
        "tagged like the image",
        6,
        says="tagged {names} like the image",
        via=Kind.TAG,
    ),
    _alike("audience", comparing.audiences, "liked or taken by the same people as the image", 3),
    _alike("nearness", traits.STREET, "taken close to the image", 1),
    _alike("nearness", traits.QUARTER, "taken near the image", 0.5),
    _alike("nearness", locations, "taken at the image's place", 0.5),
    POPULAR,
)

RECIPES = (
    FAVORITES,
    UPLOADS,
    Recipe("a place", AT_PLACE, asks(Kind.PLACE)),
    Recipe("geo", TYPICAL, lambda _, query: set(query.vertices) == {Kind.PLACE}, PROTOCOLS["geo"]),
    Recipe("a tag", WITH_TAG, asks(Kind.TAG)),
    Recipe("an image", LIKE_IMAGE, asks(Kind.IMAGE)),
)
