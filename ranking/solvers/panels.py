"""Solves a block of queries in panels, and again with more care those that need it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from types import ModuleType

import numpy as np
from scipy.sparse import eye_array

from graph.errors import HyperlensError
from graph.model import Kind
from ranking.arrays import Floats, Mask, row
from ranking.hypergraph import Hypergraph
from ranking.scoring import Query
from ranking.solvers import plain
from ranking.solvers.laplacian import Laplacian
from ranking.solvers.solution import Solution

# A score well above the floor is right relative to itself. Squares of the lowest floor are still
# floating-point numbers.
FLOOR, LOWEST_FLOOR, WELL_ABOVE = 1e-10, 1e-130, 100


@dataclass(frozen=True, eq=False)
class Solved:
    """The scores of a block, and for each query its solution and its column there."""

    values: Floats
    columns: list[tuple[Solution, int]]


@dataclass(frozen=True, eq=False)
class Problem:
    graph: Hypergraph
    laplacian: Laplacian
    target: Kind
    solver: Callable[[ModuleType, Floats, float], Solution]

    def solve(self, queries: Sequence[Query], allowed: Mask, k: int) -> Solved:
        solved = self._solve(self._fastest(len(queries)), queries, FLOOR)
        for i, query in enumerate(queries):
            if not self._settled(query, solved, i, allowed[i], k):
                again = self._solve(plain, [query], LOWEST_FLOOR)
                if not again.columns[0][0].converged.all():
                    raise HyperlensError("The solver did not converge. Try a larger --theta.")
                values = solved.values.astype(np.float64, copy=False)
                values[i], solved.columns[i] = again.values[0], again.columns[0]
                solved = Solved(values, solved.columns)
        return solved

    def connected(self, query: Query) -> Mask:
        """Which vertices of the ranked kind a path joins to the query."""
        labels = self.laplacian.components
        starts = [vertex for kind in Kind for vertex in self._starts(query, kind)]
        return np.isin(labels[self.graph.span(self.target)], labels[starts])

    def _fastest(self, queries: int) -> ModuleType:
        """The kernels, if the work repays importing Numba. Any query costs some 50,000 cells."""
        if queries < 4 or queries * (self.laplacian.matrix.direct.nnz + 50_000) < 6_000_000:
            return plain
        from ranking.solvers import kernels

        return kernels

    def _solve(self, ops: ModuleType, queries: Sequence[Query], floor: float) -> Solved:
        values = np.empty((len(queries), self.graph.count(self.target)), ops.PRECISION.dtype)

        def solve_panel(start: int) -> Solution:
            rows = slice(start, start + ops.COLUMNS)
            solution = self.solver(ops, self._query_vectors(ops, queries[rows]), floor)
            ops.transpose(solution.f[self.graph.span(self.target)], values[rows])
            return solution

        with ThreadPoolExecutor(ops.THREADS) as pool:
            solutions = list(pool.map(solve_panel, range(0, len(queries), ops.COLUMNS)))
        columns = [(solution, column) for solution in solutions for column in range(ops.COLUMNS)]
        return Solved(values, columns[: len(queries)])

    def _query_vectors(self, ops: ModuleType, queries: Sequence[Query]) -> Floats:
        """y: 1 at each vertex q of a query, and A(q, v) at the vertices of other kinds."""
        matrix, y = self.laplacian.matrix, ops.panel(len(self.laplacian.roots))
        for kind in (kind for kind in Kind if any(query.of(kind) for query in queries)):
            own, hubs = y[self.graph.span(kind)].copy(), ops.panel(matrix.factor.shape[0])
            for column, query in enumerate(queries):
                for vertex in self._starts(query, kind):
                    own[vertex - self.graph.span(kind).start, column] += 1
                    for panel, cells in ((y, matrix.direct), (hubs, matrix.back)):
                        others, values = row(cells, vertex)
                        panel[:, column][others] += values if panel is hubs else -values
            if hubs.any():
                ops.products(eye_array(len(y), format="csr"), y, matrix.back, hubs, out=y)
            y[self.graph.span(kind)] = own
        return y

    def _starts(self, query: Query, kind: Kind) -> list[int]:
        vertices = (self.graph.span(kind).start + number for number in query.of(kind))
        return [vertex for vertex in vertices if self.laplacian.roots[vertex] > 0]

    def _settled(self, query: Query, solved: Solved, row: int, allowed: Mask, k: int) -> bool:
        """Whether the best k allowed scores are all known, however small they are."""
        solution, column = solved.columns[row]
        if not solution.converged[column]:
            return False
        known = np.count_nonzero((solved.values[row] > WELL_ABOVE * FLOOR) & allowed)
        if known >= k or np.isinf(solution.damping[column]):
            return True
        return bool(known >= np.count_nonzero(self.connected(query) & allowed))
