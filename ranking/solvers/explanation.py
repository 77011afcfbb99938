"""Says where a score comes from.

At a vertex i, `L f + λ (f − y) = 0` makes f(i) a multiple of `λ y(i) + Σ A(i, j) f(j)` over the
other vertices j. The first term is the query's own share, and the sum splits over i's hyperedges.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from graph.model import Kind, Relation
from ranking.data.arrays import Floats, Ints, row
from ranking.lists.filters import nameable
from ranking.lists.scores import Explanation, Request
from ranking.solvers import plain
from ranking.solvers.batch_solver import Column, Problem
from ranking.solvers.prepared import HyperedgesSpec

SAID = 3  # shares in a sentence, and names for a share
WORTH_SAYING = 0.05
QUERY = "query"
NEW = "newly linked to related photos and people"

# The words for each share, and the kind of member that is named with it.
_THROUGH: dict[str, tuple[str, Kind | None]] = {
    QUERY: ("its own link to the query", None),
    Relation.FRIENDSHIP: ("friends", Kind.USER),
    Relation.MEMBERSHIP: ("groups", Kind.GROUP),
    Relation.OWNERSHIP: ("ownership", Kind.USER),
    Relation.LOCATION: ("places", Kind.PLACE),
    Relation.TAGGING: ("taggings", Kind.TAG),
    Relation.SIMILARITY: ("photos that look alike", None),
    Relation.FAVORITE: ("favorites", Kind.USER),
    Relation.FOLLOW: ("follows", Kind.USER),
}


@dataclass(frozen=True, eq=False)
class Explainer:
    """One solved query."""

    problem: Problem
    request: Request
    column: Column

    def explain(self, chosen: Ints) -> list[Explanation]:
        column = self.column
        if np.isinf(column.damping):
            return [self._explanation({QUERY: 1.0}, {})] * len(chosen)
        own = column.damping * self.problem.query_vectors(plain, [self.request.query])[:, 0]
        f = column.f.astype(np.float64)
        return [
            Explanation(NEW, {"new links": 1.0}) if at is None else self._explain(at, f, own[at])
            for at in self._vertices(chosen)
        ]

    def reasons(self, chosen: Ints) -> list[str]:
        """For each image, the kind of neighbour that gives it most, and the tag or the place."""
        return [
            NEW if at is None else self._reason(at, self.column) for at in self._vertices(chosen)
        ]

    def _vertices(self, chosen: Ints) -> list[int | None]:
        """The row of each in the Laplacian, unless it is newer than that."""
        span = self.problem.graph.span(self.problem.target)
        return [at if (at := span.start + i) < span.stop else None for i in chosen.tolist()]

    def _explain(self, vertex: int, f: Floats, own: float) -> Explanation:
        edges, by_vertex, kinds = self.request.state.models[HyperedgesSpec(self.problem.without)]
        numbers, cells = row(by_vertex, vertex)
        members, relations = edges[numbers], kinds.gather(numbers).to_numpy()
        members.data[members.indices == vertex] = 0
        flows = cells * np.maximum(members @ f, 0)
        amounts, through = {QUERY: own}, {}
        for relation in np.unique(relations).tolist():
            some = relations == relation
            amounts[relation] = flows[some].sum()
            if kind := _THROUGH.get(relation, ("", None))[1]:
                credit = (flows[some] @ members[some].sign())[self.problem.graph.span(kind)]
                stops = np.flatnonzero(credit > 0)
                stops = stops[nameable(kind, stops, self.request.history)]
                best = stops[np.argsort(-credit[stops], kind="stable")[:SAID]]
                through[relation] = self.problem.graph.table(kind)[best]
        return self._explanation(amounts, through)

    def _explanation(
        self, amounts: dict[str, float], through: dict[str, pl.DataFrame]
    ) -> Explanation:
        total = sum(amounts.values())
        order = sorted(amounts, key=lambda name: -amounts[name])
        shares = {name: float(amounts[name] / total) for name in order if amounts[name] > 0}
        phrases, ids = [], {}
        for name in (name for name in order[:SAID] if shares.get(name, 0) >= WORTH_SAYING):
            phrase = f"{shares[name]:.0%} through {_THROUGH.get(name, (name,))[0]}"
            if name in through and (stops := through[name]).height:
                ids[name] = stops["id"].to_list()
                phrase += f" ({', '.join(stops['name'].fill_null(stops['id']))})"
            phrases.append(phrase)
        return Explanation("; ".join(phrases) or "distantly linked", shares, {"through": ids})

    def _reason(self, image: int, column: Column) -> str:
        graph, matrix = self.problem.graph, self.problem.laplacian.matrix
        others, cells = row(matrix.direct, image)
        flows = np.maximum(-cells * column.f[others], 0)  # the diagonal alone is positive
        users, tags = graph.span(Kind.USER), graph.span(Kind.TAG)
        first_user, past_users, first_tag = others.searchsorted(
            (users.start, users.stop, tags.start)
        )
        amounts = {
            "linked to related photos": flows[:first_user].sum(),
            "linked to related people": flows[first_user:past_users].sum(),
        }
        if first_tag < len(others):
            tag = others[first_tag + flows[first_tag:].argmax()]
            amounts[f"tagged {self._name(tag)}"] = flows[first_tag:].sum()
        for hub, cell in zip(*row(matrix.back, image), strict=True):
            # A large hyperedge is a place's if that is its last member.
            last = matrix.factor.indices[matrix.factor.indptr[hub + 1] - 1]
            is_place = graph.span(Kind.PLACE).start <= last < graph.span(Kind.PLACE).stop
            reason = f"taken at {self._name(last)}" if is_place else "in a related set"
            amounts[reason] = -cell * (column.hubs[hub] + cell * column.f[image])
        return max(amounts, key=amounts.__getitem__)

    def _name(self, vertex: int) -> str:
        graph = self.problem.graph
        kind = Kind.TAG if vertex >= graph.span(Kind.TAG).start else Kind.PLACE
        vertices, number = self.request.state.vertices(kind), int(vertex) - graph.span(kind).start
        return vertices.name(number) or vertices.ids([number])[0]
