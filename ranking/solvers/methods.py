"""IRH, IRH1 and QGSO as methods. Geo-IRH is IRH asked with a place."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from graph.errors import InputError
from graph.model import SOCIAL, Kind, Relation
from ranking.arrays import Mask
from ranking.scoring import Context, Query, Scorer, Scores, Task
from ranking.solvers.explanation import Account
from ranking.solvers.irh import THETA, Irh
from ranking.solvers.laplacian import Laplacian
from ranking.solvers.panels import Problem
from ranking.solvers.prepared import prepared
from ranking.solvers.qgso import GAMMA, Qgso

DIGITS = 5
HELD = "At this ϑ, QGSO scores only what is linked to the query itself. Try a smaller --theta."


def irh(context: Context, task: Task, without: Collection[Relation] = ()) -> Scorer:
    """Equation 2, over all kinds of hyperedge but those in `without`."""
    graph, theta = context.graph, _positive("--theta", context.tuning.theta) or THETA
    laplacian = _laplacian(context, without)
    build = partial(Irh.of, laplacian, graph.span(Kind.IMAGE), theta)
    solver = prepared(context, _name("irh", without), Irh, build) if theta == THETA else build()
    return _scorer(Problem(graph, laplacian, task.target, solver.solve, all_positive=True), without)


def irh1(context: Context, task: Task) -> Scorer:
    return irh(context, task, without=SOCIAL)


def qgso(context: Context, task: Task) -> Scorer:
    graph, gamma = context.graph, GAMMA | dict(context.tuning.gamma or {})
    solver = Qgso(
        theta=_positive("--theta", context.tuning.theta),
        gamma=np.array([_positive("--gamma", gamma[kind]) for kind in Kind], float),
        laplacian=_laplacian(context),
        blocks=[graph.span(kind) for kind in Kind],
        ranked=list(Kind).index(task.target),
    )
    return _scorer(Problem(graph, solver.laplacian, task.target, solver.solve, all_positive=False))


def _scorer(problem: Problem, without: Collection[Relation] = ()) -> Scorer:
    def score(queries: Sequence[Query], allowed: Mask, k: int) -> Scores:
        values, columns = problem.solve(queries, allowed, k)
        account = Account(problem, without, queries, columns)
        reasons = account.reasons if problem.target is Kind.IMAGE else None
        held = [i for i, column in enumerate(columns) if np.isinf(column.damping)]
        notes = {i: HELD for i in held if (problem.connected(queries[i]) > (values[i] > 0)).any()}
        return Scores(values, account.explain, reasons, DIGITS, notes)

    return score


def _laplacian(context: Context, without: Collection[Relation] = ()) -> Laplacian:
    build = partial(Laplacian.of, context.graph, without)
    return prepared(context, _name("laplacian", without), Laplacian, build)


def _name(name: str, without: Collection[Relation]) -> str:
    return "-no-".join([name, *sorted(without)])


def _positive(option: str, value: float | None) -> float | None:
    if value is not None and not 0 < value < np.inf:
        raise InputError(f"{option} must be a number above 0, not {value}.")
    return value
