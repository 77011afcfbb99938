"""The base of a state: one hypergraph, and by name the matrices that queries need of it."""

import numpy as np
from propcache.api import cached_property

from graph.model import Kind, Relation
from ranking.data.arrays import Ints, Mask, mask_of
from ranking.data.feed_index import StoredFeedIndex
from ranking.data.hypergraph import Hypergraph
from ranking.data.interactions import Interactions
from ranking.data.item_features import ItemFeatures
from ranking.data.pictures import StoredPictures
from ranking.data.place_profiles import PlaceProfiles
from ranking.data.statistics import Statistics
from ranking.data.tag_statistics import TagStatistics


class Base:
    """Each matrix is built at first use and never changes, so threads may share a base."""

    def __init__(self, graph: Hypergraph) -> None:
        self.graph = graph
        self.items = ItemFeatures(graph)
        self.interactions = Interactions(graph, self.items)
        self.tags = TagStatistics(graph, self.items)
        self.places = PlaceProfiles(graph, self.items)
        self.statistics = Statistics(graph, self.items, self.interactions)
        self.feed_index = StoredFeedIndex(graph, self.statistics)
        self.pictures = StoredPictures(graph)

    @cached_property
    def in_other_hyperedges(self) -> Mask:
        """Which users are in a hyperedge of a kind that only IRH and QGSO read."""
        graph = self.graph
        others = graph.members[np.flatnonzero(~graph.of_kind(*Relation))]
        return mask_of(graph.vertices.height, others.indices)[graph.span(Kind.USER)]

    @cached_property
    def in_laplacian(self) -> Mask:
        """Which users are in a hyperedge that passes the paper's filters."""
        members, _ = self.graph.incidence()
        return mask_of(self.graph.vertices.height, members.indices)[self.graph.span(Kind.USER)]

    @cached_property
    def activity(self) -> Ints:
        """How many hyperedges each user is in."""
        degrees = np.bincount(self.graph.members.indices, minlength=self.graph.vertices.height)
        return degrees[self.graph.span(Kind.USER)]
