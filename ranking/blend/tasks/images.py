"""Images for any mix of users, places, images and tags. Each part of a query adds its recipe."""

from functools import partial

import numpy as np

from graph.model import Kind
from ranking.arrays import Floats, Sparse
from ranking.blend import comparing, evidence, traits
from ranking.blend.evidence import Links, image_tags, locations, looks, transposed
from ranking.blend.matrices import damped, powered, scaled, unit, walk
from ranking.blend.recipe import Block, Recipe, Signal, asked, asks, constant, per_block, per_graph
from ranking.blend.tasks.favorites import FAVORITES
from ranking.blend.tasks.uploads import SUBJECTS, UPLOADS
from ranking.holdout import PROTOCOLS
from ranking.popular import popularity
from ranking.scoring import Context, Query

_places, _tags = partial(asked, kind=Kind.PLACE), partial(asked, kind=Kind.TAG)


@per_graph
def _appeal(context: Context) -> Floats:
    return popularity(context.graph, Kind.IMAGE)


@per_graph
def _by_appeal(context: Context, links: Links) -> Sparse:
    return scaled(links(context), _appeal(context))


@per_block
def _surroundings(block: Block) -> Floats:
    places = _places(block)
    return np.where(places.toarray(), 0, comparing.around(block.context, places))


@per_block
def _related_tags(block: Block) -> Sparse:
    """The other tags of the images that have the query's."""
    tags = _tags(block)
    tagged = walk(tags, transposed(block.context, image_tags), np.ones(len(block.queries)))
    profiles = tagged @ image_tags(block.context)
    return unit(profiles - profiles.multiply(tags))


@per_graph
def _spread(context: Context, trait: Links) -> Sparse:
    """Places by the values of a trait: how much of each value is found at each place."""
    return damped(powered(transposed(context, locations) @ trait(context), 0.5), columns=1)


def _typical(name: str, trait: Links, reason: str, nominates: int = 0) -> Signal:
    through = per_block(lambda block: _places(block) @ _spread(block.context, trait))
    return Signal(name, through, trait, reason, nominates=nominates, prior=0.3)


def _alike(name: str, vectors: Links, reason: str, prior: float, says: str | None = None) -> Signal:
    through, via = partial(comparing.of_subjects, vectors=vectors), Kind.TAG if says else None
    return Signal(name, through, vectors, reason, says, via, nominates=50, prior=prior)


def _of_places(_: object, query: Query) -> bool:
    return [kind for kind in Kind if query.of(kind)] == [Kind.PLACE]


_at = partial(Signal, "place", reason="taken at the place", says="taken at {names}", via=Kind.PLACE)
_near = partial(_at, reason="taken nearby", says="taken nearby, at {names}")
_tagged = partial(Signal, "tag", reason="has the tag", says="tagged {names}", via=Kind.TAG)
_related = partial(
    Signal, "related tags", reason="has related tags", says="related by {names}", via=Kind.TAG
)
_popular_at = partial(_by_appeal, links=locations)
_POPULAR = constant("popularity", _appeal, "popular", prior=1)

_AT_PLACE = (
    _at(_places, _popular_at, nominates=60, prior=1, steers=True),
    _near(_surroundings, _popular_at, nominates=40, prior=2),
)
_TYPICAL = (
    Signal("popularity", _places, _popular_at, "one of the place's most popular", prior=8),
    _typical("tags", image_tags, "has tags that are typical of the place", nominates=100),
    _typical("tags", traits.tag_sets, "tagged just like photos of the place"),
    _typical("photographer", evidence.owners, "by someone who photographs the place", nominates=50),
    _typical("time", traits.outings, "from a day that its owner spent at the place", nominates=50),
    _typical("looks", looks, "looks like photos of the place", nominates=30),
)
_WITH_TAG = (
    _tagged(_tags, traits.tags, prior=10, steers=True),
    _tagged(_tags, partial(_by_appeal, links=image_tags), nominates=100, prior=1),
    _related(_related_tags, image_tags, nominates=40, prior=1),
    _POPULAR,
)
_LIKE_IMAGE = (
    Signal("looks", comparing.subjects, looks, "looks like the image", nominates=50, prior=4),
    _alike("its tags", image_tags, "tagged like the image", 6, "tagged {names} like the image"),
    _alike("audience", comparing.audiences, "liked by the same people as the image", 3),
    _alike("nearness", traits.STREET, "taken close to the image", 1),
    _alike("nearness", traits.QUARTER, "taken near the image", 0.5),
    _alike("nearness", locations, "taken at the image's place", 0.5),
    _POPULAR,
)

RECIPES = (
    FAVORITES,
    UPLOADS,
    SUBJECTS,
    Recipe("at a place", _AT_PLACE, asks(Kind.PLACE)),
    Recipe("geo", _TYPICAL, _of_places, PROTOCOLS["geo"]),
    Recipe("with a tag", _WITH_TAG, asks(Kind.TAG)),
    Recipe("like an image", _LIKE_IMAGE, asks(Kind.IMAGE)),
)
