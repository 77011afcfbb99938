"""The collection as the matrices that signals walk over. A relation that it lacks is all zeros."""

from collections.abc import Callable

import numpy as np

from graph.model import Kind, Relation
from ranking.arrays import Floats, Sparse
from ranking.blend.matrices import binary, damped, inverse, powered, scaled, unit, with_values
from ranking.blend.recipe import per_graph
from ranking.scoring import Context
from ranking.similar import likeness

USER, IMAGE, GROUP, PLACE, TAG = Kind.USER, Kind.IMAGE, Kind.GROUP, Kind.PLACE, Kind.TAG

Links = Callable[[Context], Sparse]


@per_graph
def _weighted(context: Context, relation: Relation, rows: Kind, columns: Kind) -> Sparse:
    """Weights may be long-tailed and in any unit, so the usual one becomes 1 and others logs."""
    links = context.graph.links(relation, rows, columns)
    return (
        with_values(links, np.log2(1 + links.data / np.median(links.data))) if links.nnz else links
    )


def favorites(context: Context) -> Sparse:
    """Users by images."""
    return _weighted(context, Relation.FAVORITE, USER, IMAGE)


def fans(context: Context) -> Sparse:
    """Images by users."""
    return _weighted(context, Relation.FAVORITE, IMAGE, USER)


@per_graph
def uploads(context: Context) -> Sparse:
    """Users by images."""
    return owners(context).T.tocsr()


@per_graph
def owners(context: Context) -> Sparse:
    """Images by users."""
    return binary(context.graph.links(Relation.OWNERSHIP, IMAGE, USER))


@per_graph
def taggers(context: Context) -> Sparse:
    """Images by the users other than their owner who tagged them."""
    tagged = binary(context.graph.links(Relation.TAGGING, IMAGE, USER))
    return tagged - tagged.multiply(owners(context))


@per_graph
def interests(context: Context) -> Sparse:
    """Users by the images that they favoured or, less tellingly, tagged or took."""
    return favorites(context).maximum((taggers(context) + owners(context)).T.tocsr() / 2)


def friendships(context: Context) -> Sparse:
    return _weighted(context, Relation.FRIENDSHIP, USER, USER)


def follows(context: Context) -> Sparse:
    """Users by whom they follow."""
    return _weighted(context, Relation.FOLLOW, USER, USER)


@per_graph
def contacts(context: Context) -> Sparse:
    """Users by their friends and by whom they follow."""
    return friendships(context).maximum(follows(context))


@per_graph
def admirers(context: Context) -> Sparse:
    """Users by their friends and followers."""
    return contacts(context).T.tocsr()


@per_graph
def memberships(context: Context) -> Sparse:
    """Users by groups."""
    return binary(context.graph.links(Relation.MEMBERSHIP, USER, GROUP))


@per_graph
def locations(context: Context) -> Sparse:
    """Images by places."""
    return binary(context.graph.links(Relation.LOCATION, IMAGE, PLACE))


@per_graph
def visits(context: Context) -> Sparse:
    """Users by the places where they took photos."""
    return binary(uploads(context) @ locations(context))


def tag_counts(context: Context) -> Sparse:
    """Images by tags."""
    return context.graph.links(Relation.TAGGING, IMAGE, TAG)


def tag_habits(context: Context) -> Sparse:
    """Users by how often they gave each tag."""
    return context.graph.links(Relation.TAGGING, USER, TAG)


@per_graph
def tag_rarity(context: Context) -> Floats:
    """Inverse document frequency."""
    counts = tag_counts(context)
    uses = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.log1p(inverse(uses) * int(counts.shape[0]))


@per_graph
def image_tags(context: Context) -> Sparse:
    """Images by tags, as TF-IDF rows of length 1."""
    return unit(scaled(powered(tag_counts(context), 0.7), columns=tag_rarity(context)))


@per_graph
def user_tags(context: Context) -> Sparse:
    """Users by tags, as rows of length 1."""
    return unit(damped(powered(tag_habits(context), 0.5), columns=0.3))


@per_graph
def transposed(context: Context, links: Links) -> Sparse:
    return links(context).T.tocsr()


@per_graph
def eased(context: Context, links: Links, rows: float, columns: float) -> Sparse:
    """The links, damped by these powers of their rows' and columns' sums."""
    return damped(links(context), rows, columns)


def looks(context: Context) -> Sparse:
    """Images by their look-alikes."""
    return likeness(context.graph)
