"""The hypergraph Laplacian L = I − A, in a form that is quick to multiply by."""

from collections.abc import Collection
from dataclasses import dataclass
from types import ModuleType
from typing import Self

import numpy as np
from propcache.api import cached_property
from scipy.sparse import block_array, csr_array, eye_array

from graph.model import Relation
from ranking.data.arrays import Floats, Ints, Sparse
from ranking.data.hypergraph import Hypergraph

LONGEST_EXPANDED = 4  # a row of k cells becomes k² when multiplied out


@dataclass(frozen=True, eq=False)
class FactoredMatrix:
    """The symmetric matrix `direct − factorᵀ factor`, which would be huge if formed."""

    direct: Sparse
    factor: Sparse

    @classmethod
    def of(cls, matrix: Sparse, rows: Sparse) -> Self:
        """`matrix − rowsᵀ rows`, with the short rows multiplied out and the long ones kept."""
        lengths = np.diff(rows.indptr)
        kept = np.flatnonzero(lengths > LONGEST_EXPANDED)
        # In order of length, the processor can foresee where each row ends.
        long = rows[kept[np.argsort(lengths[kept], kind="stable")]]
        short = rows[lengths <= LONGEST_EXPANDED]
        direct = (matrix - short.T @ short).tocsr()
        direct.sort_indices()  # so that twins add the same numbers in the same order
        return cls(direct, long)

    @cached_property
    def back(self) -> Sparse:
        """−factorᵀ"""
        return -self.factor.T.tocsr()

    @cached_property
    def column_lengths(self) -> Ints:
        return np.bincount(self.factor.indices, minlength=self.factor.shape[1])


@dataclass(frozen=True, eq=False)
class Laplacian:
    """L, whose factor has a row for each large hyperedge, and the roots of the vertex degrees."""

    matrix: FactoredMatrix
    roots: Floats

    @classmethod
    def of(cls, graph: Hypergraph, without: Collection[Relation] = ()) -> Self:
        edges, roots = normalised(*graph.incidence(without))
        return cls(FactoredMatrix.of(eye_array(len(roots), format="csr"), edges), roots)

    def apply(self, ops: ModuleType, x: Floats, out: Floats) -> None:
        hubs = ops.panel(self.matrix.factor.shape[0])
        ops.product(self.matrix.factor, x, hubs)
        ops.products(self.matrix.direct, x, self.matrix.back, hubs, out)

    @cached_property
    def components(self) -> Ints:
        """A label for each vertex, equal for those that a path joins."""
        from scipy.sparse.csgraph import connected_components  # slow, and seldom needed

        links = block_array([[self.matrix.direct, self.matrix.back], [self.matrix.factor, None]])
        labels: Ints = connected_components(links, directed=False)[1]
        return labels[: len(self.roots)]


def normalised(members: Sparse, weights: Floats) -> tuple[Sparse, Floats]:
    """G = W^½ De^-½ Hᵀ Dv^-½, so that A = GᵀG, and the diagonal of Dv^½."""
    sizes = np.diff(members.indptr)
    roots = np.sqrt(weights @ members)
    data = np.repeat(np.sqrt(weights / np.maximum(sizes, 1)), sizes) / roots[members.indices]
    return csr_array((data, members.indices, members.indptr), shape=members.shape), roots
