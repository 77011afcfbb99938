"""Runs any method on a batch of queries: filter, score, and select the top k."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from graph.model import Kind
from ranking.data.arrays import Floats, Ints, lookup
from ranking.data.history import History
from ranking.data.query import Query, Task
from ranking.data.state import State
from ranking.lists.scores import Explanation, Method, Request, Scores, SolverParameters
from ranking.lists.selection import Selection, select
from ranking.methods import BLEND, POPULAR

BATCH = 128  # queries: enough to fill the solvers' panels on several threads
NO_HISTORY = "This user has no history yet, so these are the most popular."


@dataclass(frozen=True, eq=False)
class RankedList:
    """One query's list, which can still say why."""

    numbers: Ints
    values: Floats
    method: str
    scores: Scores

    @property
    def note(self) -> str | None:
        return self.scores.note

    def explain(self) -> list[Explanation]:
        return self.scores.explain(self.numbers) if len(self.numbers) else []

    def reasons(self) -> list[str | None]:
        if self.scores.reasons is None or not len(self.numbers):
            return [None] * len(self.numbers)
        return list(self.scores.reasons(self.numbers))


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
        history = History(state, query.of(Kind.USER))
        allowed = self.selection.allowed(self.task, query, history)
        k = min(self.selection.k, max(len(allowed), 1))
        return Request(state, self.task, query, history, allowed, k, self.parameters)

    def _is_personal(self, query: Query) -> bool:
        can_fall_back = self.method is not POPULAR and self.task in POPULAR.tasks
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
        (popular,) = POPULAR.score([request])
        note = NO_HISTORY if request.query.vertices or request.query.stranger else None
        return self._selected(request, POPULAR, replace(popular, note=note))

    def _selected(self, request: Request, method: Method, scores: Scores) -> RankedList:
        cap = (
            self.method.per_owner if self.selection.per_owner is None else self.selection.per_owner
        )
        cap *= self.task.target is Kind.IMAGE
        numbers, values = select(request.state.items, scores, request.allowed, request.k, cap)
        return RankedList(numbers, values, method.name, scores)
