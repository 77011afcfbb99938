"""Says where a score comes from.

At a vertex i, `L f + λ (f − y) = 0` makes f(i) a multiple of `λ y(i) + Σ A(i, j) f(j)` over the
other vertices j. The first term is the query's own share, and the sum splits over i's hyperedges.
"""

from dataclasses import dataclass

import numpy as np

from graph.model import Kind
from graph.text import at_place
from ranking.data.arrays import Floats, Ints, row
from ranking.lists.filters import nameable
from ranking.lists.naming import NAMED, is_telling, label, labels
from ranking.lists.scores import Explanation, Request
from ranking.solvers import plain
from ranking.solvers.batch_solver import Column, Problem
from ranking.solvers.prepared import HyperedgesSpec
from ranking.solvers.wording import NAMED_BY, OTHERWISE, phrase

SAID = 3  # shares in a sentence
WORTH_SAYING = 0.1  # of the score
QUERY = "query"
NEW = "newly linked to related photos and people"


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
            if kind := NAMED_BY.get(relation):
                credit = (flows[some] @ members[some].sign())[self.problem.graph.span(kind)]
                stops = np.flatnonzero(credit > 0)
                stops = stops[np.argsort(-credit[stops], kind="stable")]
                through[relation] = (kind, self._worth_naming(kind, stops))
        return self._explanation(amounts, through)

    def _worth_naming(self, kind: Kind, numbers: Ints) -> Ints:
        request = self.request
        numbers = numbers[nameable(kind, numbers, request.history)]
        if kind is not Kind.TAG:
            return numbers
        is_asked = np.isin(numbers, request.query.of(kind))
        return numbers[is_telling(request.state, numbers) | is_asked]

    def _explanation(
        self, amounts: dict[str, float], through: dict[str, tuple[Kind, Ints]]
    ) -> Explanation:
        total = sum(amounts.values())
        order = sorted(amounts, key=lambda name: -amounts[name])
        shares = {name: float(amounts[name] / total) for name in order if amounts[name] > 0}
        phrases, ids, target = [], {}, self.problem.target
        for name in (name for name in order[:SAID] if shares.get(name, 0) >= WORTH_SAYING):
            names: dict[int, str] = {}
            if name in through and len(through[name][1]):
                (kind, stops), state = through[name], self.request.state
                names = labels(state, kind, stops)
                ids[name] = state.vertices(kind).ids(names or stops[:NAMED].tolist())
            phrases.append(phrase(target, name, ", ".join(names.values())))
        text = "; ".join(filter(None, phrases)) or OTHERWISE[target]
        return Explanation(text, shares, {"through": ids})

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
            strongest = others[first_tag:][np.argsort(-flows[first_tag:], kind="stable")]
            named = self._worth_naming(Kind.TAG, strongest - tags.start)
            names = list(labels(self.request.state, Kind.TAG, named).values())
            # A tagging also leads to its tagger, whose share is about as large.
            tagged = f"tagged {names[0]}" if names else "has related tags"
            amounts[tagged] = 2 * flows[first_tag:].sum()
        for hub, cell in zip(*row(matrix.back, image), strict=True):
            last = int(matrix.factor.indices[matrix.factor.indptr[hub + 1] - 1])
            amounts[self._in_hub(last)] = -cell * (column.hubs[hub] + cell * column.f[image])
        return max(amounts, key=amounts.__getitem__)

    def _in_hub(self, last: int) -> str:
        """The words for a large hyperedge, which is a place's if that is its `last` member."""
        places = self.problem.graph.span(Kind.PLACE)
        if not places.start <= last < places.stop:
            return "in a related set"
        name = label(self.request.state, Kind.PLACE, last - places.start)
        return f"taken {at_place(name)}" if name else "taken at a related place"
