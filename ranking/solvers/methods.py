"""IRH, IRH1 and QGSO as methods. Geo-IRH is IRH asked with a place."""

from collections.abc import Collection, Sequence

import numpy as np

from graph.errors import InputError
from graph.model import SOCIAL, Kind, Relation
from ranking.arrays import Mask
from ranking.scoring import Context, Query, Scorer, Scores, Task, Why
from ranking.solvers.irh import THETA, Irh
from ranking.solvers.laplacian import Laplacian
from ranking.solvers.panels import Problem
from ranking.solvers.qgso import GAMMA, Qgso

DIGITS = 5


def irh(context: Context, task: Task, without: Collection[Relation] = ()) -> Scorer:
    """Equation 2, over all kinds of hyperedge but those in `without`."""
    graph, theta = context.graph, _positive("--theta", context.tuning.theta) or THETA
    laplacian = Laplacian.of(graph, without)
    solver = Irh.of(laplacian, graph.span(Kind.IMAGE), theta)
    return _scorer(Problem(graph, laplacian, task.target, solver.solve))


def irh1(context: Context, task: Task) -> Scorer:
    return irh(context, task, without=SOCIAL)


def qgso(context: Context, task: Task) -> Scorer:
    graph, laplacian = context.graph, Laplacian.of(context.graph)
    gamma = GAMMA | dict(context.tuning.gamma or {})
    solver = Qgso(
        laplacian,
        blocks=[graph.span(kind) for kind in Kind],
        gamma=np.array([_positive("--gamma", gamma[kind]) for kind in Kind], float),
        theta=_positive("--theta", context.tuning.theta),
        ranked=list(Kind).index(task.target),
    )
    return _scorer(Problem(graph, laplacian, task.target, solver.solve))


def _scorer(problem: Problem) -> Scorer:
    def score(queries: Sequence[Query], allowed: Mask, k: int) -> Scores:
        solved = problem.solve(queries, allowed, k)
        return Scores(solved.values, lambda _, chosen: [Why("related")] * len(chosen), None, DIGITS)

    return score


def _positive(option: str, value: float | None) -> float | None:
    if value is not None and not 0 < value < np.inf:
        raise InputError(f"{option} must be a number above 0, not {value}.")
    return value
