"""Solves a batch of queries in panels, and again with more care those that need it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import ModuleType

import numpy as np
from scipy.sparse import eye_array

from graph.errors import HyperlensError
from graph.model import Kind, Relation
from graph.threads import overlapped
from ranking.data.arrays import Floats, Mask, row
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Query
from ranking.data.state import State
from ranking.data.vectors import EMPTY, SparseVector
from ranking.solvers import plain
from ranking.solvers.laplacian import Laplacian
from ranking.solvers.recent import new_adjacency
from ranking.solvers.solution import Solution

# The solvers get each score right relative to itself, down to a floor.
FLOOR = 1e-10
WELL_ABOVE_FLOOR = 1e-8
LOWEST_FLOOR = 1e-130  # its square is still a floating-point number

# In cells of L: what a query costs at least, and the work that repays importing Numba.
OVERHEAD = 50_000
WORTH_COMPILED = 6_000_000


@dataclass(frozen=True, eq=False)
class Column:
    """One query's part of a solution, and the Laplacian's factor times its f."""

    f: Floats
    hubs: Floats
    damping: float
    converged: bool


@dataclass(frozen=True, eq=False)
class Problem:
    """A solver on a hypergraph, and the kind of vertex that it ranks."""

    state: State
    without: tuple[Relation, ...]
    laplacian: Laplacian
    target: Kind
    solver: Callable[[ModuleType, Floats, float], Solution]
    all_positive: bool  # whether each vertex that is connected to a query scores above 0
    threads: int | None = None

    @property
    def graph(self) -> Hypergraph:
        return self.state.graph

    def solve(
        self, queries: Sequence[Query], allowed: Sequence[Mask], k: int
    ) -> tuple[Floats, list[Column]]:
        """A row of scores for the base's vertices, and a column, for each query."""
        values, columns = self._in_panels(self._fastest(len(queries)), queries, FLOOR)
        for i, query in enumerate(queries):
            if not self._is_settled(query, columns[i], values[i], allowed[i][: values.shape[1]], k):
                values = values.astype(np.float64, copy=False)
                (values[i],), (columns[i],) = self._in_panels(plain, [query], LOWEST_FLOOR)
                if not columns[i].converged:
                    raise HyperlensError("The solver did not converge. Try a larger `theta=`.")
                values[i, values[i] < LOWEST_FLOOR] = 0
                if self.all_positive:
                    values[i] = np.maximum(values[i], LOWEST_FLOOR * self.connected(query))
        return values, columns

    def connected(self, query: Query) -> Mask:
        """Which vertices of the ranked kind a path joins to the query."""
        labels = self.laplacian.components
        starts = [vertex for kind in Kind for vertex in self._starts(query, kind)]
        starts += self._recent(query).indices.tolist()
        return np.isin(labels[self.graph.span(self.target)], labels[starts])

    def query_vectors(self, ops: ModuleType, queries: Sequence[Query]) -> Floats:
        """y: the sum over a query's vertices q of 1 at q, and A(q, v) at each v of another kind."""
        matrix = self.laplacian.matrix
        y: Floats = ops.panel(len(self.laplacian.roots))
        for kind in (kind for kind in Kind if any(query.of(kind) for query in queries)):
            span = self.graph.span(kind)
            own, hubs = y[span].copy(), ops.panel(matrix.factor.shape[0])
            for i, query in enumerate(queries):
                for vertex in self._starts(query, kind):
                    own[vertex - span.start, i] += 1
                    others, cells = row(matrix.direct, vertex)
                    y[:, i][others] -= cells  # off the diagonal, A = −L
                    edges, cells = row(matrix.back, vertex)
                    hubs[:, i][edges] += cells
            if hubs.any():
                ops.products(eye_array(len(y), format="csr"), y, matrix.back, hubs, out=y)
            y[span] = own
        for i, query in enumerate(queries):
            recent = self._recent(query)
            y[recent.indices, i] = np.maximum(y[recent.indices, i] + recent.values, 0)
        return y

    def adjacency(self, kind: Kind, number: int) -> SparseVector:
        """What the links that are newer than the Laplacian add to a vertex's row of A."""
        return new_adjacency(self.state, self.laplacian.roots, self.without, kind, number)

    def _recent(self, query: Query) -> SparseVector:
        return sum((self.adjacency(kind, n) for kind in Kind for n in query.of(kind)), EMPTY)

    def _fastest(self, queries: int) -> ModuleType:
        work = queries * (self.laplacian.matrix.direct.nnz + OVERHEAD)
        if queries < 4 or work < WORTH_COMPILED:  # a panel costs as much as a few single queries
            return plain
        from ranking.solvers import kernels  # Numba takes longer to import than a query

        return kernels

    def _in_panels(
        self, ops: ModuleType, queries: Sequence[Query], floor: float
    ) -> tuple[Floats, list[Column]]:
        values = np.empty((len(queries), self.graph.count(self.target)), ops.PRECISION.dtype)
        factor = self.laplacian.matrix.factor

        def solve(start: int) -> list[Column]:
            rows = slice(start, start + ops.COLUMNS)
            solution = self.solver(ops, self.query_vectors(ops, queries[rows]), floor)
            hubs = ops.panel(factor.shape[0])
            ops.product(factor, solution.f, hubs)
            ops.transpose(solution.f[self.graph.span(self.target)], values[rows])
            return list(map(Column, solution.f.T, hubs.T, solution.damping, solution.converged))

        starts = range(0, len(queries), ops.COLUMNS)
        panels = (
            overlapped(solve, starts, self.threads or ops.THREADS)
            if len(starts) > 1
            else map(solve, starts)
        )
        return values, [column for panel in panels for column in panel][: len(queries)]

    def _is_settled(
        self, query: Query, column: Column, values: Floats, allowed: Mask, k: int
    ) -> bool:
        """Whether the best k allowed scores are all known, however small they are."""
        if not column.converged:
            return False
        known = np.count_nonzero((values > WELL_ABOVE_FLOOR) & allowed)
        if known >= k or np.isinf(column.damping):
            return True
        return bool(known >= np.count_nonzero(self.connected(query) & allowed))

    def _starts(self, query: Query, kind: Kind) -> list[int]:
        """The query's vertices of one kind, but for those in no hyperedge of the Laplacian."""
        span = self.graph.span(kind)
        rows = (span.start + number for number in query.of(kind))
        return [row for row in rows if row < span.stop and self.laplacian.roots[row] > 0]
