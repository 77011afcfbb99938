"""The methods by name. Each is imported when it is used."""

from dataclasses import dataclass
from pkgutil import resolve_name

from graph.errors import InputError
from ranking.scoring import Context, Method, Scorer, Task

_WALKS = (Task.IMAGES, Task.TAGS, Task.FRIENDS, Task.GROUPS, Task.PLACE)


@dataclass(frozen=True)
class Entry:
    where: str
    tasks: tuple[Task, ...]
    per_owner: int = 0  # the default cap on one owner's images; 0 is none


METHODS = {
    "blend": Entry("ranking.blend.method:blend", (*_WALKS, Task.SEARCH), per_owner=2),
    "irh": Entry("ranking.solvers.methods:irh", _WALKS),
    "irh1": Entry("ranking.solvers.methods:irh1", tuple(t for t in _WALKS if t is not Task.GROUPS)),
    "qgso": Entry("ranking.solvers.methods:qgso", _WALKS),
    "hosvd": Entry("ranking.search.methods:hosvd", (Task.SEARCH, Task.TAGS)),
    "rmtf": Entry("ranking.search.methods:rmtf", (Task.SEARCH, Task.TAGS)),
    "plain": Entry("ranking.search.methods:plain", (Task.SEARCH,)),
    "popular": Entry("ranking.popular:popular", _WALKS),
    "visual": Entry("ranking.similar:visual", (Task.SIMILAR,)),
}


def methods_for(task: Task) -> list[str]:
    return [name for name, entry in METHODS.items() if task in entry.tasks]


def check_method(name: str, task: Task) -> None:
    if name not in methods_for(task):
        raise InputError(f"'{name}' is no method here. Choose from {', '.join(methods_for(task))}.")


def scorer(name: str, context: Context, task: Task) -> Scorer:
    """Build the method `name` for a task, training it if need be."""
    check_method(name, task)
    method: Method = resolve_name(METHODS[name].where)
    return method(context, task)
