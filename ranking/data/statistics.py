"""Numbers that describe a vertex whoever asks: how popular, how recent, how unusual."""

import numpy as np
from propcache.api import cached_property

from graph.model import Kind, Relation
from ranking.data.arrays import Floats, Ints
from ranking.data.hypergraph import Hypergraph
from ranking.data.interactions import Interactions
from ranking.data.item_features import ItemFeatures
from ranking.data.matrices import SparseMatrix

NOTABLE = 0.8  # of the vertices lie below one that is called popular, recent or the like
# For each kind, the links that make a vertex popular, and the kind at their other end.
COUNTED = {
    Kind.IMAGE: ((Relation.FAVORITE,), Kind.USER),
    Kind.USER: ((Relation.FRIENDSHIP, Relation.FOLLOW), Kind.USER),
    Kind.GROUP: ((Relation.MEMBERSHIP,), Kind.USER),
    Kind.PLACE: ((Relation.LOCATION,), Kind.IMAGE),
    Kind.TAG: ((Relation.TAGGING,), Kind.IMAGE),
}


class Statistic:
    """A value for each vertex of one kind."""

    def __init__(self, values: Floats | Ints) -> None:
        self.values = np.asarray(values, np.float32)

    @cached_property
    def notable(self) -> float:
        return float(np.quantile(self.values, NOTABLE)) if len(self.values) else 0.0


class Statistics:
    def __init__(self, graph: Hypergraph, items: ItemFeatures, interactions: Interactions) -> None:
        self._graph, self._items, self._interactions = graph, items, interactions
        self._popularity: dict[Kind, Statistic] = {}
        self._row_sums: dict[SparseMatrix, Statistic] = {}

    def popularity(self, kind: Kind) -> Statistic:
        """Favorites, friends and followers, members, photos or uses: a count for each vertex."""
        if kind not in self._popularity:
            relations, other = COUNTED[kind]
            counts = sum(self._graph.links(each, other, kind).sum(axis=0) for each in relations)
            if kind is Kind.IMAGE:
                # Views and tags add less than one favorite, so they only break its ties.
                tags = np.bincount(self._graph.taggings.image, minlength=len(self.views.values))
                attention = np.log1p(self.views.values + tags + 1.0)
                counts = counts + attention / (attention.max(initial=0) + 1)
            self._popularity[kind] = Statistic(np.asarray(counts))
        return self._popularity[kind]

    def row_sums(self, matrix: SparseMatrix) -> Statistic:
        if (matrix := matrix.base) not in self._row_sums:
            self._row_sums[matrix] = Statistic(matrix.csr.sum(axis=1))
        return self._row_sums[matrix]

    @cached_property
    def views(self) -> Statistic:
        """The count that an image came with, and the views that were logged."""
        given = self._graph.table(Kind.IMAGE)["views"].fill_null(0).clip(0).to_numpy()
        return Statistic(
            given + self._graph.links(Relation.VIEW, Kind.USER, Kind.IMAGE).sum(axis=0)
        )

    @cached_property
    def recency(self) -> Statistic:
        """Age counts back from the latest photos but a few, so that no stray date decides it."""
        days = self._items.days
        known = np.sort(days[~np.isnan(days)])
        latest = known[-min(2 + len(known) // 1000, len(known))] if len(known) else 0
        return Statistic(np.nan_to_num(1 / (30 + np.maximum(latest - days, 0))))

    @cached_property
    def tag_users(self) -> Statistic:
        return Statistic(self._interactions.tag_roots.T.row_lengths)
