"""The one step from scores to lists: filter, round, cap and take the top k."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graph.errors import InputError
from graph.model import Kind, Relation
from ranking.arrays import Floats, Ints, Mask, row
from ranking.candidates import nearby, returnable, strike, strike_seen
from ranking.hypergraph import Hypergraph
from ranking.scoring import Query, Scores, Task, indicator
from ranking.similar import likeness

NEAR_DUPLICATE = 0.5  # of the strongest visual link in the collection


@dataclass(frozen=True, eq=False)
class Selection:
    """How lists are cut. What is None follows the task or the method."""

    k: int = 10
    among: Mask | None = None
    within: float | None = None  # km
    include_seen: bool | None = None
    per_owner: int | None = None

    def __post_init__(self) -> None:
        if self.k < 1:
            raise InputError("-k must be at least 1.")
        if self.per_owner is not None and self.per_owner < 0:
            raise InputError("--per-owner must be 0, for no cap, or more.")
        if self.within is not None and not self.within >= 0:
            raise InputError("--within must be a distance in km, 0 or more.")

    def allowed(self, graph: Hypergraph, task: Task, queries: Sequence[Query]) -> Mask:
        """A row for each query: which vertices it may return."""
        base = returnable(graph, task.target)
        allowed = np.tile(base if self.among is None else base & self.among, (len(queries), 1))
        if self.within is not None:
            for i, query in enumerate(queries):
                allowed[i] &= nearby(graph, task.target, query, self.within)
        if not (task is Task.SEARCH if self.include_seen is None else self.include_seen):
            strike_seen(graph, task, queries, allowed)
        if task is Task.FRIENDS:
            strike(allowed, indicator(graph, queries, Kind.USER))
        return allowed


def select(
    graph: Hypergraph, scores: Scores, index: int, allowed: Mask, k: int, per_owner: int
) -> tuple[Ints, Floats]:
    """The list of one row of scores. Images that the cap holds back come last, if at all."""
    if isinstance(scores.values, np.ndarray):
        columns, values = None, scores.values[index] * allowed
    else:
        columns, stored = row(scores.values, index)
        values = stored * allowed[columns]
    depth = 4 * k if per_owner else k
    while True:
        numbers, rounded = _best(columns, values, depth, scores.digits)
        if not per_owner:
            return numbers, rounded
        taken, held_back = _spread(graph, numbers.tolist(), k, per_owner)
        if len(taken) == k or len(numbers) < depth:
            order = np.array((taken + held_back)[:k], np.intp)
            if scores.tiers:
                order = order[np.argsort(-scores.tiers(index, numbers[order]), kind="stable")]
            return numbers[order], rounded[order]
        depth *= 8


def near_duplicates(graph: Hypergraph, a: int, b: int) -> bool:
    """Whether two images look much alike, or have one owner, one place and the same tags."""
    others, weights = row(likeness(graph), a)
    if len(others) and (weights[others == b] >= NEAR_DUPLICATE).any():
        return True
    if not (graph.owners[a] == graph.owners[b] >= 0 and graph.places[a] == graph.places[b]):
        return False
    tags = graph.links(Relation.TAGGING, Kind.IMAGE, Kind.TAG)
    own = row(tags, a)[0]
    return len(own) > 0 and np.array_equal(own, row(tags, b)[0])


def _best(columns: Ints | None, values: Floats, depth: int, digits: int) -> tuple[Ints, Floats]:
    """The `depth` best positive values after rounding, with equal ones in the order of ids."""
    cut = np.partition(values, -depth)[-depth] if len(values) > depth else 0
    # Rounding moves a value by a twentieth at most, so nothing lower can tie with the cut.
    shortlist = np.flatnonzero(values > max(0.9 * cut, 0))
    numbers = shortlist if columns is None else columns[shortlist]
    rounded = _round(values[shortlist].astype(np.float64), digits)
    order = np.lexsort((numbers, -rounded))[:depth]
    return numbers[order], rounded[order]


def _round(values: Floats, digits: int) -> Floats:
    """To `digits` significant digits of the largest value, and to two of its own at least."""
    exponents = np.floor(np.log10(values))
    decimals = np.maximum(digits - 1 - exponents.max(initial=-np.inf), 1 - exponents)
    up, down = 10 ** np.maximum(decimals, 0), 10 ** np.maximum(-decimals, 0)
    return np.asarray(np.rint(values * up / down) * down / up)


def _spread(
    graph: Hypergraph, images: list[int], k: int, per_owner: int
) -> tuple[list[int], list[int]]:
    """The positions of up to k images that make a varied list, and of those passed over."""
    taken: list[int] = []
    alike: list[int] = []
    over_cap: list[int] = []
    shown: Counter[int] = Counter()
    for position, owner in enumerate(graph.owners[images].tolist()):
        if owner >= 0 and shown[owner] >= per_owner:
            over_cap.append(position)
            continue
        shown[owner] += 1
        repeats = taken and near_duplicates(graph, images[taken[-1]], images[position])
        (alike if repeats else taken).append(position)
        if len(taken) == k:
            break
    return taken, alike + over_cap
