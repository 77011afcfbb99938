"""What users did and whom they know, as matrices. A relation that is lacking is all zeros."""

import numpy as np
from propcache.api import cached_property
from scipy.sparse import diags_array

from graph.model import Kind, Relation
from ranking.data.arrays import Floats, Sparse
from ranking.data.hypergraph import Hypergraph
from ranking.data.item_features import ItemFeatures
from ranking.data.matrices import SparseMatrix
from ranking.data.weighting import binary, damped, powered, unit_rows, with_values

USER, IMAGE, GROUP, TAG = Kind.USER, Kind.IMAGE, Kind.GROUP, Kind.TAG

# What these say of a user's interest in an image or a person, beside a favorite or a contact.
HANDLED, VIEWED, FOLLOWED_BY = 0.5, 0.25, 0.25
COMMON_TAGS = 0.3  # the power of its use that a tag is damped by


class Interactions:
    """The base's matrices, built at first use. `History` has a query's own current rows."""

    def __init__(self, graph: Hypergraph, items: ItemFeatures) -> None:
        self.graph, self._items = graph, items
        self._medians: dict[Relation, float] = {}

    def confidence(self, relation: Relation, weights: Floats) -> Floats:
        """Weights may be long-tailed and in any unit, so they count by logs, the median as 1."""
        if relation not in self._medians:
            stored = self.graph.weights[self.graph.of_kind(relation)]
            self._medians[relation] = float(np.median(stored[stored > 0])) if stored.any() else 1.0
        return np.log2(1 + weights / np.float64(self._medians[relation])).astype(np.float32)

    def _confidences(self, relation: Relation, columns: Kind) -> SparseMatrix:
        links = self.graph.links(relation, USER, columns)
        return SparseMatrix(with_values(links, self.confidence(relation, links.data)))

    # Users and images

    @cached_property
    def favorites(self) -> SparseMatrix:
        """Users by images."""
        return self._confidences(self.graph.liking, IMAGE)

    @cached_property
    def fans(self) -> SparseMatrix:
        """Images by the users who favoured them."""
        return self.favorites.T

    @cached_property
    def taggers(self) -> SparseMatrix:
        """Images by the users other than their owner who tagged them."""
        tagged = binary(self.graph.links(Relation.TAGGING, IMAGE, USER))
        return SparseMatrix(tagged - tagged.multiply(self._items.owners.csr))

    @cached_property
    def interests(self) -> SparseMatrix:
        """Users by the images that they favoured or, less tellingly, took, tagged or viewed."""
        handled = (self.taggers.csr + self._items.owners.csr).T.tocsr() * HANDLED
        viewed = binary(self.graph.links(Relation.VIEW, USER, IMAGE)) * VIEWED
        return SparseMatrix(self.favorites.csr.maximum(handled).maximum(viewed))

    @cached_property
    def audiences(self) -> SparseMatrix:
        """Images by the users who favoured or tagged them, as rows of length 1."""
        liked = self.fans.csr.maximum(self.taggers.csr * HANDLED)
        return SparseMatrix(unit_rows(damped(liked, columns=0.25)))

    # Users and users

    @cached_property
    def contacts(self) -> SparseMatrix:
        """Users by their friends and by whom they follow."""
        friends, follows = (
            self._confidences(relation, USER).csr
            for relation in (Relation.FRIENDSHIP, Relation.FOLLOW)
        )
        return SparseMatrix(friends.maximum(follows))

    @cached_property
    def followers(self) -> SparseMatrix:
        """Users by their friends and followers."""
        return self.contacts.T

    @cached_property
    def circles(self) -> SparseMatrix:
        """Users by their contacts, their followers and themselves, so that friends overlap."""
        others: Sparse = self.contacts.csr + self.followers.csr * FOLLOWED_BY
        return SparseMatrix((others + diags_array(np.sign(others.sum(axis=1)))).tocsr())

    # Users and groups, places and tags

    @cached_property
    def memberships(self) -> SparseMatrix:
        """Users by groups."""
        return SparseMatrix(binary(self.graph.links(Relation.MEMBERSHIP, USER, GROUP)))

    @cached_property
    def visits(self) -> SparseMatrix:
        """Users by the places where they took photos."""
        return SparseMatrix(binary(self._items.owners.T.csr @ self._items.places.csr))

    @cached_property
    def tag_roots(self) -> SparseMatrix:
        """Users by the square root of how often they gave each tag."""
        return SparseMatrix(powered(self.graph.links(Relation.TAGGING, USER, TAG), 0.5))

    @cached_property
    def user_tags(self) -> SparseMatrix:
        """Users by tags, as rows of length 1 in which common tags count for less."""
        return SparseMatrix(unit_rows(damped(self.tag_roots.csr, columns=COMMON_TAGS)))

    @cached_property
    def group_tags(self) -> SparseMatrix:
        """Groups by their members' tags, as rows of length 1."""
        return SparseMatrix(unit_rows(self.memberships.T.csr @ self.user_tags.csr))
