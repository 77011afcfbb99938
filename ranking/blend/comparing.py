"""How a query's images compare with others: in tags, audience, looks, time and position."""

from collections.abc import Callable

import numpy as np

from graph.model import Kind
from graph.sphere import EARTH_RADIUS
from ranking.arrays import Floats, Ints, Sparse, row, row_numbers
from ranking.blend import evidence, traits
from ranking.blend.matrices import best, damped, product, unit, walk
from ranking.blend.recipe import Block, asked, per_block, per_graph
from ranking.scoring import Context

MAIN_PLACES = 16

# From a block, some of its rows and an image for each, to how alike that image and the query are.
Comparison = Callable[[Block, Ints, Ints], Floats]


def subjects(block: Block) -> Sparse:
    return asked(block, Kind.IMAGE)


@per_block
def of_subjects(block: Block, vectors: evidence.Links) -> Sparse:
    """The rows of the queries' images."""
    return subjects(block) @ vectors(block.context)


@per_block
def photographers(block: Block) -> Sparse:
    """Queries by users: each query's users, or if it has none the owners of its images."""
    users = asked(block, Kind.USER)
    unnamed = np.diff(users.indptr)[:, None] == 0
    return users + of_subjects(block, evidence.owners).multiply(unnamed).tocsr()


@per_graph
def audiences(context: Context) -> Sparse:
    """Images by the users who favoured or tagged them, as rows of length 1."""
    liked = evidence.fans(context).maximum(evidence.taggers(context) / 2)
    return unit(damped(liked, columns=0.25))


@per_block
def neighbours(block: Block, vectors: evidence.Links) -> Sparse:
    """Queries by the other images, with the cosines of their vectors."""
    onward = evidence.transposed(block.context, vectors)
    cosines = walk(unit(of_subjects(block, vectors)), onward, np.ones(len(block.queries)))
    return cosines - cosines.multiply(subjects(block))


def around(context: Context, places: Sparse) -> Floats:
    """Rows over places, spread to their surroundings: to a half at a kilometre."""
    centres = context.graph.positions(Kind.PLACE)
    spread = np.zeros(places.shape, np.float32)
    for i, near in enumerate(spread):
        own, weights = row(places, i)
        main = best(weights, MAIN_PLACES)
        chords = np.sqrt(np.maximum(2 - 2 * centres[own[main]] @ centres.T, 0))
        near[:] = weights[main] @ np.nan_to_num(1 / (1 + chords * (EARTH_RADIUS / 1000)))
    return spread


def in_vectors(vectors: evidence.Links) -> Comparison:
    def compare(block: Block, rows: Ints, images: Ints) -> Floats:
        distinct, columns = np.unique(images, return_inverse=True)
        cosines = product(unit(of_subjects(block, vectors)), vectors(block.context)[distinct])
        return cosines[rows, columns]

    return compare


def in_time(block: Block, rows: Ints, images: Ints) -> Floats:
    """1 at the same moment, and a half at an hour apart."""
    return _closeness(block, traits.days(block.context)[:, None] * 24, rows, images)


def in_space(block: Block, rows: Ints, images: Ints) -> Floats:
    """1 at the same spot, and a half at 50 metres apart."""
    return _closeness(block, block.graph.positions(Kind.IMAGE) * (EARTH_RADIUS / 50), rows, images)


def _closeness(block: Block, points: Floats, rows: Ints, images: Ints) -> Floats:
    own = np.full((len(block.queries), points.shape[1]), np.nan)
    own[row_numbers(subjects(block))] = points[subjects(block).indices]
    return np.asarray(np.nan_to_num(1 / (1 + np.linalg.norm(own[rows] - points[images], axis=1))))


in_tags, in_audience = in_vectors(evidence.image_tags), in_vectors(audiences)
