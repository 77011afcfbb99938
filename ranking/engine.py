"""Runs any method on any number of queries, a block at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from graph.model import Kind
from ranking import methods
from ranking.arrays import Floats, Ints, Mask
from ranking.scoring import Context, Query, Scorer, Scores, Task, Why
from ranking.selection import Selection, select

BLOCK = 128


@dataclass(frozen=True, eq=False)
class Ranked:
    """One query's list, which can still say why."""

    numbers: Ints
    values: Floats
    method: str
    note: str | None
    scores: Scores
    row: int

    def explain(self) -> list[Why]:
        return self.scores.explain(self.row, self.numbers) if len(self.numbers) else []

    def reasons(self) -> list[str | None]:
        if self.scores.reasons is None or not len(self.numbers):
            return [None] * len(self.numbers)
        return list(self.scores.reasons(self.row, self.numbers))


@dataclass(frozen=True, eq=False)
class Ranker:
    context: Context
    task: Task
    method: str = "blend"

    @classmethod
    def given(cls, context: Context, task: Task, method: str, scorer: Scorer) -> Self:
        """A ranker over scores that come from elsewhere."""
        ranker = cls(context, task, method)
        vars(ranker)["scorer"] = scorer
        return ranker

    @cached_property
    def scorer(self) -> Scorer:
        return methods.scorer(self.method, self.context, self.task)

    def top(self, queries: Sequence[Query], selection: Selection) -> list[tuple[Ints, Floats]]:
        return [(ranked.numbers, ranked.values) for ranked in self.rank(queries, selection)]

    def rank(self, queries: Sequence[Query], selection: Selection) -> Iterator[Ranked]:
        if selection.per_owner is None and self.method in methods.METHODS:
            selection = replace(selection, per_owner=methods.METHODS[self.method].per_owner)
        for start in range(0, len(queries), BLOCK):
            block = queries[start : start + BLOCK]
            for query, ranked in zip(block, self._block(block, selection), strict=True):
                lost = self._lacks_history(query, found=len(ranked.numbers) > 0)
                yield self._popular_for(query, selection) if lost else ranked

    def _block(self, queries: Sequence[Query], selection: Selection) -> Iterator[Ranked]:
        graph = self.context.graph
        allowed = selection.allowed(graph, self.task, queries)
        k = min(selection.k, max(allowed.shape[1], 1))
        scores = self.scorer(queries, allowed, k)
        per_owner = (selection.per_owner or 0) if self.task.target is Kind.IMAGE else 0
        for i in range(len(queries)):
            numbers, values = select(graph, scores, i, allowed[i], k, per_owner)
            yield Ranked(numbers, values, self.method, scores.notes.get(i), scores, i)

    def _lacks_history(self, query: Query, found: bool) -> bool:
        """Whether the query is only of users who are in no hyperedge that the method could use."""
        asked = {kind for kind in Kind if query.of(kind)}
        if asked != {Kind.USER} or self.task is Task.SEARCH or self.method == "popular":
            return False
        linked = self._linked if found else self._linked_after_filters
        return not linked[list(query.of(Kind.USER))].any()

    def _popular_for(self, query: Query, selection: Selection) -> Ranked:
        ranked = next(self._popular._block([query], selection))
        return replace(ranked, note="This user has no history yet, so these are the most popular.")

    @cached_property
    def _popular(self) -> "Ranker":
        return Ranker(self.context, self.task, "popular")

    @cached_property
    def _linked(self) -> Mask:
        return self._users_among(self.context.graph.members.indices)

    @cached_property
    def _linked_after_filters(self) -> Mask:
        return self._users_among(self.context.graph.incidence()[0].indices)

    def _users_among(self, vertices: Ints) -> Mask:
        present = np.zeros(self.context.graph.vertices.height, bool)
        present[vertices] = True
        return present[self.context.graph.span(Kind.USER)]
