"""The people who matter to a query's users. Each circle is a matrix of queries by users."""

import numpy as np

from graph.model import Kind
from ranking.arrays import Floats, Ints, Sparse, row_numbers
from ranking.blend import evidence, taste
from ranking.blend.evidence import Links, eased
from ranking.blend.matrices import product, with_values
from ranking.blend.recipe import Block, asked, per_block


@per_block
def mine(block: Block, links: Links) -> Sparse:
    """The rows of the queries' users."""
    return asked(block, Kind.USER) @ links(block.context)


def how_many(block: Block, links: Links) -> Ints:
    return np.asarray(np.diff(mine(block, links).indptr))


def friends(block: Block) -> Sparse:
    return mine(block, evidence.friendships)


def followed(block: Block) -> Sparse:
    return mine(block, evidence.follows)


def contacts(block: Block) -> Sparse:
    return mine(block, evidence.contacts)


def admirers(block: Block) -> Sparse:
    return mine(block, evidence.admirers)


@per_block
def close_contacts(block: Block) -> Sparse:
    """Contacts, by how like the user's their taste is."""
    known = contacts(block)
    return with_values(known, kindred(block)[row_numbers(known), known.indices].clip(0))


@per_block
def contacts_of_contacts(block: Block) -> Floats:
    return _others(block, product(contacts(block), eased(block.context, evidence.admirers, 0, 0.5)))


@per_block
def sharing(block: Block, links: Links, power: float = 1.0) -> Floats:
    """Those linked to the same things, the rarer the better. A power favours the closest."""
    if power != 1:
        return np.asarray(sharing(block, links=links) ** power)
    own = asked(block, Kind.USER) @ eased(block.context, links, 0.5, 0.5)
    return _others(block, product(own, eased(block.context, links, 0.5, 0)))


@per_block
def kindred(block: Block) -> Floats:
    return _others(block, taste.kindred(block))


def _others(block: Block, weights: Floats) -> Floats:
    users = asked(block, Kind.USER)
    weights[row_numbers(users), users.indices] = 0
    return weights
