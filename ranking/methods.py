"""The methods, and the tasks that each can do."""

from functools import partial

from graph.errors import InputError
from ranking import baselines
from ranking.blend.candidates import PER_OWNER
from ranking.blend.method import blend
from ranking.data.query import Task
from ranking.feeds import charts
from ranking.lists.scores import Method, one_by_one
from ranking.search.methods import by_tensor, plain
from ranking.search.tensor_model import HOSVD, RMTF
from ranking.solvers.methods import irh, irh1, qgso

_GRAPH_TASKS = (Task.IMAGES, Task.TAGS, Task.FRIENDS, Task.GROUPS, Task.PLACE)

BLEND = Method("blend", blend, (*_GRAPH_TASKS, Task.SEARCH), PER_OWNER)
# What answers while the models that a method needs are still being trained.
UNTRAINED_BLEND = Method("blend", partial(blend, trained=False), BLEND.tasks, PER_OWNER)
POPULAR = Method("popular", one_by_one(baselines.popular), _GRAPH_TASKS)
METHODS = (
    BLEND,
    Method("irh", irh, _GRAPH_TASKS),
    Method("irh1", irh1, tuple(task for task in _GRAPH_TASKS if task is not Task.GROUPS)),
    Method("qgso", qgso, _GRAPH_TASKS),
    Method("hosvd", one_by_one(partial(by_tensor, HOSVD)), (Task.SEARCH, Task.TAGS)),
    Method("rmtf", one_by_one(partial(by_tensor, RMTF)), (Task.SEARCH, Task.TAGS)),
    Method("plain", one_by_one(plain), (Task.SEARCH,)),
    POPULAR,
    Method("visual", one_by_one(baselines.visual), (Task.SIMILAR,)),
)
TRENDING = Method("trending", one_by_one(charts.trending), (Task.IMAGES,), PER_OWNER, is_chart=True)
LATEST = Method("latest", one_by_one(charts.latest), (Task.IMAGES,), is_chart=True)
# These foretell what comes next in time, which hiding a random part of a collection cannot judge.
CHARTS = (TRENDING, LATEST)


def methods_for(task: Task) -> dict[str, Method]:
    """The methods that `evaluate` can compare at a task."""
    return {method.name: method for method in METHODS if task in method.tasks}


def method_named(name: str, task: Task) -> Method:
    known = {method.name: method for method in (*METHODS, *CHARTS) if task in method.tasks}
    if name not in known:
        raise InputError(f"'{name}' is no method here. Choose from {', '.join(known)}.")
    return known[name]
