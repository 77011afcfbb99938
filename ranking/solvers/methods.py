"""IRH, IRH1 and QGSO as methods. Geo-IRH is IRH asked with a place."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from graph.model import SOCIAL, Kind, Relation
from ranking.lists.scores import Request, Scores
from ranking.solvers.batch_solver import Problem
from ranking.solvers.explanation import Explainer
from ranking.solvers.irh import THETA
from ranking.solvers.prepared import IrhSpec, LaplacianSpec
from ranking.solvers.qgso import GAMMA, Qgso

DIGITS = 5
NEW = "This query is newer than the last compaction, so IRH answers it for now."
HELD = "At this ϑ, QGSO scores only what is linked to the query itself. Try a smaller `theta=`."


def irh(requests: Sequence[Request], without: tuple[Relation, ...] = ()) -> Iterator[Scores]:
    """Equation 2, over all kinds of hyperedge but those in `without`."""
    state, target, parameters = requests[0].state, requests[0].task.target, requests[0].parameters
    laplacian = state.models[LaplacianSpec(without)]
    solver = state.models[IrhSpec(without, parameters.theta or THETA)]
    problem = Problem(state, without, laplacian, target, solver.solve, True, parameters.threads)
    return _scores(problem, requests)


def irh1(requests: Sequence[Request]) -> Iterator[Scores]:
    return irh(requests, without=SOCIAL)


def qgso(requests: Sequence[Request]) -> Iterator[Scores]:
    """Equation 3. Its thresholds rest on the query's own vertices, so IRH answers for new ones."""
    known, new = ([r for r in requests if _is_new(r) is wanted] for wanted in (False, True))
    solved, walked = _qgso(known) if known else iter(()), irh(new) if new else iter(())
    return (replace(next(walked), note=NEW) if _is_new(r) else next(solved) for r in requests)


def _is_new(request: Request) -> bool:
    count = request.state.graph.count
    return any(n >= count(kind) for kind in Kind for n in request.query.of(kind))


def _qgso(requests: Sequence[Request]) -> Iterator[Scores]:
    state, target, parameters = requests[0].state, requests[0].task.target, requests[0].parameters
    gamma = GAMMA | dict(parameters.gamma or {})
    solver = Qgso(
        theta=parameters.theta,
        gamma=np.array([gamma[kind] for kind in Kind], float),
        laplacian=state.models[LaplacianSpec()],
        blocks=[state.graph.span(kind) for kind in Kind],
        ranked=list(Kind).index(target),
    )
    problem = Problem(state, (), solver.laplacian, target, solver.solve, False, parameters.threads)
    return _scores(problem, requests)


def _scores(problem: Problem, requests: Sequence[Request]) -> Iterator[Scores]:
    queries, allowed = [r.query for r in requests], [r.allowed for r in requests]
    rows, columns = problem.solve(queries, allowed, requests[0].k)
    target = problem.target
    new = [problem.adjacency(target, n) for n in problem.state.vertices(target).new.values()]
    for request, values, column in zip(requests, rows, columns, strict=True):
        is_held = (
            np.isinf(column.damping) and (problem.connected(request.query) > (values > 0)).any()
        )
        if new:
            brought = [links.values @ column.f[links.indices] for links in new]
            values = np.append(values, np.array(brought) / (1 + column.damping))
        explainer = Explainer(problem, request, column)
        reasons = explainer.reasons if target is Kind.IMAGE else None
        yield Scores(None, values, explainer.explain, reasons, DIGITS, HELD if is_held else None)
