"""The people who matter to a query's users. Each circle is a matrix of queries by users."""

from collections.abc import Callable

import numpy as np

from graph.model import Kind
from ranking.arrays import Floats, Sparse, row_numbers
from ranking.blend import evidence, taste
from ranking.blend.evidence import Links, eased
from ranking.blend.matrices import Matrix, product
from ranking.blend.recipe import Block, asked, per_block


@per_block
def mine(block: Block, links: Links) -> Sparse:
    """The rows of the queries' users."""
    return asked(block, Kind.USER) @ links(block.context)


def friends(block: Block) -> Sparse:
    return mine(block, evidence.friendships)


def followed(block: Block) -> Sparse:
    return mine(block, evidence.follows)


def contacts(block: Block) -> Sparse:
    return mine(block, evidence.contacts)


def admirers(block: Block) -> Sparse:
    return mine(block, evidence.admirers)


@per_block
def sharing(block: Block, links: Links, power: float = 1.0) -> Floats:
    """Those linked to the same things, the rarer the better. A power favours the closest."""
    if power != 1:
        return np.asarray(sharing(block, links) ** power)
    cosines = product(
        asked(block, Kind.USER) @ eased(block.context, links, 0.5, 0.5),
        eased(block.context, links, 0.5, 0),
    )
    return _others(block, cosines)


@per_block
def contacts_of(block: Block, circle: Callable[[Block], Matrix], damping: float = 0.5) -> Floats:
    """The friends of a circle and whom it follows. Those with many count for less."""
    return _others(
        block, product(circle(block), eased(block.context, evidence.admirers, 0, damping))
    )


@per_block
def kindred(block: Block) -> Floats:
    return _others(block, taste.kindred(block))


@per_block
def community(block: Block) -> Floats:
    return _others(block, taste.community(block))


def _others(block: Block, weights: Floats) -> Floats:
    users = asked(block, Kind.USER)
    weights[row_numbers(users), users.indices] = 0
    return weights
