"""What the photos of each geocluster have in common."""

import numpy as np
from propcache.api import cached_property

from graph.model import Kind
from ranking.data.arrays import pair_keys, sparse
from ranking.data.hypergraph import Hypergraph
from ranking.data.item_features import ItemFeatures
from ranking.data.matrices import SparseMatrix
from ranking.data.weighting import binary, damped, powered, scaled, unit_rows


class PlaceProfiles:
    def __init__(self, graph: Hypergraph, items: ItemFeatures) -> None:
        self._graph, self._items = graph, items
        self._typical: dict[SparseMatrix, SparseMatrix] = {}
        self._located: dict[tuple[SparseMatrix, float], SparseMatrix] = {}

    @cached_property
    def tags(self) -> SparseMatrix:
        """Places by tags, as rows of length 1."""
        summed = self._items.places.T.csr @ self._items.tfidf.csr
        return SparseMatrix(unit_rows(powered(summed, 0.7)))

    def typical(self, feature: SparseMatrix) -> SparseMatrix:
        """Places by the columns of an item feature: how much of each is found at each place."""
        if (feature := feature.base) not in self._typical:
            summed = powered(self._items.places.T.csr @ feature.csr, 0.5)
            self._typical[feature] = SparseMatrix(damped(summed, columns=1))
        return self._typical[feature]

    def located(self, feature: SparseMatrix, power: float = 1) -> SparseMatrix:
        """The columns of an item feature by places. One owner's series there counts as a few."""
        if (key := (feature.base, power)) not in self._located:
            if power != 1:
                self._located[key] = SparseMatrix(powered(self.located(feature).csr, power))
            else:
                visits, places = self._visits
                counts = powered(feature.base.T.csr @ visits.csr, 0.25) @ places.csr
                self._located[key] = SparseMatrix(scaled(counts, 1 / (counts.sum(axis=1) + 1)))
        return self._located[key]

    @cached_property
    def _visits(self) -> tuple[SparseMatrix, SparseMatrix]:
        """Images by visits, which are pairs of an owner and a place, and visits by places."""
        owners, places = self._items.owner_of, self._items.place_of
        images = np.flatnonzero(places >= 0)
        pairs, visit = np.unique(pair_keys(owners, places)[images], return_inverse=True)
        shape = (len(pairs), self._graph.count(Kind.PLACE))
        return (
            SparseMatrix(sparse(images, visit, (len(places), len(pairs)))),
            SparseMatrix(binary(sparse(visit, places[images], shape))),
        )
