"""Runs any method on a batch of queries: filter, score, and select the top k."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from graph.model import Kind
from ranking.data.arrays import Floats, Ints, lookup
from ranking.data.history import History
from ranking.data.query import Query, Task
from ranking.data.state import State
from ranking.data.timelines import day_of
from ranking.feeds.fresh import with_new_uploads
from ranking.lists.filters import on_subject
from ranking.lists.look_alikes import for_each_interest
from ranking.lists.scores import Explanation, Method, Request, Scores, SolverParameters
from ranking.lists.selection import Selection, select
from ranking.methods import BLEND, POPULAR, TRENDING

BATCH = 128  # queries: enough to fill the solvers' panels on several threads
_STAND_INS = {POPULAR.name: "the most popular", TRENDING.name: "trending"}


@dataclass(frozen=True, eq=False)
class RankedList:
    """One query's list, which can still say why."""

    numbers: Ints
    values: Floats
    scorer: Method
    scores: Scores
    request: Request

    @property
    def method(self) -> str:
        return self.scores.method or self.scorer.name

    @property
    def note(self) -> str | None:
        return self.scores.note

    def explain(self) -> list[Explanation]:
        return self.scores.explain(self.numbers) if len(self.numbers) else []

    def reasons(self) -> list[str | None]:
        if self.scores.reasons is None or not len(self.numbers):
            return [None] * len(self.numbers)
        return list(self.scores.reasons(self.numbers))

    def has_more(self) -> bool:
        """Whether a next page would have any result."""
        if len(self.numbers) < self.request.k:
            return False
        if _count_results(self.scores, self.request) > len(self.numbers):
            return True
        # A method may have scored no more than the list needs, so it is asked for one more.
        rest = replace(self.request, allowed=self.request.allowed.copy(), k=1)
        rest.allowed[self.numbers] = False
        if self.scores.numbers is None or not rest.allowed.any():
            return _count_results(self.scores, rest) > 0
        (scores,) = self.scorer.score([rest])
        return _count_results(scores, rest) > 0


def _count_results(scores: Scores, request: Request) -> int:
    allowed = request.allowed if scores.numbers is None else request.allowed.take(scores.numbers)
    return int(np.count_nonzero((scores.values > 0) & allowed))


@dataclass(frozen=True, eq=False)
class Ranker:
    """It reads the state and nothing else, and raises `MissingModel` if that lacks a model."""

    task: Task
    method: Method = BLEND
    selection: Selection = field(default_factory=Selection)
    parameters: SolverParameters = field(default_factory=SolverParameters)

    def rank(self, state: State, queries: Sequence[Query]) -> list[RankedList]:
        """A list for each of up to about `BATCH` queries."""
        requests = [self.request(state, query) for query in queries]
        scored = [request for request in requests if not self._is_cold(request)]
        scores = dict(zip(scored, self.method.score(scored), strict=True)) if scored else {}
        return [self._list(request, scores.get(request)) for request in requests]

    def request(self, state: State, query: Query) -> Request:
        selection, history = self.selection, History(state, query.of(Kind.USER))
        allowed = selection.allowed(self.task, query, history)
        if self.method.is_chart and (query.of(Kind.TAG) or query.of(Kind.PLACE)):
            allowed &= on_subject(state, query, by_place=selection.within is None)
        k = min(selection.length, max(len(allowed), 1))
        is_visitor = not query.vertices and self._is_personal(query)
        usual = (TRENDING if is_visitor else self.method).per_owner
        cap = usual if selection.per_owner is None else selection.per_owner
        cap *= self.task.target is Kind.IMAGE
        now = day_of(selection.now) if selection.now else math.inf
        return Request(state, self.task, query, history, allowed, k, self.parameters, cap, now)

    def keeps_places(self, query: Query) -> bool:
        """Whether this query's list has places for new uploads."""
        is_default = self.task is Task.IMAGES and self.method.name == BLEND.name
        return is_default and bool(self.selection.fresh and query.of(Kind.USER))

    def _is_personal(self, query: Query) -> bool:
        is_for_all = self.method is POPULAR or self.method.is_chart
        can_fall_back = not is_for_all and self.task in POPULAR.tasks
        return can_fall_back and (query.is_only(Kind.USER) or not query.vertices)

    def _is_cold(self, request: Request) -> bool:
        return self._is_personal(request.query) and request.history.is_empty

    def _list(self, request: Request, scores: Scores | None) -> RankedList:
        if scores is not None:
            ranked = self._selected(request, self.method, scores)
            if len(ranked.numbers) or not self._is_personal(request.query):
                return ranked
            if lookup(request.state.base.in_laplacian, request.history.users).any():
                return ranked
        method = self._for_newcomers(request)
        (scores,) = method.score([request])
        lack = "no history yet" if request.history.is_empty else "no history that leads to a result"
        is_named = request.query.vertices or request.query.stranger
        note = f"This user has {lack}, so these are {_STAND_INS[method.name]}."
        return self._selected(request, method, replace(scores, note=note if is_named else None))

    def _for_newcomers(self, request: Request) -> Method:
        """What answers a visitor, or a user of whom nothing is known."""
        if self.task is not Task.IMAGES:
            return POPULAR
        if not request.query.vertices:
            return TRENDING
        if self.method.name != BLEND.name or self.selection.now is None:
            return POPULAR
        trend = request.state.overlay.feed_index.trend(request.now)
        return POPULAR if trend.as_of is None else TRENDING

    def _selected(self, request: Request, method: Method, scores: Scores) -> RankedList:
        state, cap = request.state, request.per_owner
        reserved = None
        if (
            cap
            and method.name == BLEND.name
            and self.task is Task.IMAGES
            and request.query.is_only(Kind.USER)
        ):
            reserved = for_each_interest(request.history, scores, request.allowed, request.k)
        numbers, values = select(state, scores, request.allowed, request.k, cap, reserved)
        if self.keeps_places(request.query) and not request.history.is_empty:
            numbers, values, scores = with_new_uploads(
                request, numbers, values, scores, self.selection.fresh, self.selection.start
            )
        return RankedList(numbers, values, method, scores, request)
