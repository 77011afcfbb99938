"""What a method is: a function from requests to scores that can be explained."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from graph.errors import InputError
from graph.model import Kind
from ranking.data.arrays import Floats, Ints, Mask
from ranking.data.history import History
from ranking.data.query import Query, Task
from ranking.data.state import State


@dataclass(frozen=True)
class SolverParameters:
    """The parameters of IRH and QGSO that a person may set."""

    theta: float | None = None
    gamma: Mapping[Kind, float] | None = None
    threads: int | None = None  # for a batch; by default as many as Numba has

    def __post_init__(self) -> None:
        if self.theta is not None and not 0 < self.theta < math.inf:
            raise InputError("`theta=` must be above 0.")
        if not all(0 < weight < math.inf for weight in (self.gamma or {}).values()):
            raise InputError("Each weight of `gamma=` must be above 0.")


@dataclass(frozen=True, eq=False)
class Request:
    """One query, with all that a method needs to score it."""

    state: State
    task: Task
    query: Query
    history: History
    allowed: Mask  # a method need score only these; selection applies the mask in any case
    k: int
    parameters: SolverParameters = field(default_factory=SolverParameters)
    per_owner: int = 0  # the cap on one owner's images that selection will apply; 0 is none
    now: float = math.inf  # the present, in days since 1970


@dataclass(frozen=True)
class Explanation:
    """Why a result is there: in words, and as each feature's share of its score."""

    text: str
    shares: Mapping[str, float] = field(default_factory=dict)
    details: Mapping[str, object] = field(default_factory=dict)  # more keys for the JSON


@dataclass(frozen=True, eq=False)
class Scores:
    """A request's scores for some vertices of its task's kind. Only positive ones count.

    The functions take the chosen vertices: `explain` gives whole explanations, and `reasons`
    short ones that are cheap and name no person.
    """

    numbers: Ints | None  # None if there is a value for every vertex
    values: Floats
    explain: Callable[[Ints], list[Explanation]]
    reasons: Callable[[Ints], list[str]] | None = None
    digits: int = 6  # how many significant digits of the best score are right
    note: str | None = None
    tiers: Callable[[Ints], Ints] | None = None  # no cap lifts a result over a higher tier
    corrected: str | None = None  # what was searched for, if that is not what was typed
    method: str | None = None  # what gave them, if the method that was asked could not


# The requests of one call share their state, task and parameters, so a solver can batch them.
Scorer = Callable[[Sequence[Request]], Iterable[Scores]]


@dataclass(frozen=True)
class Method:
    name: str
    score: Scorer
    tasks: tuple[Task, ...]
    per_owner: int = 0  # the default cap on one owner's images; 0 is none
    is_chart: bool = False  # it orders images alike for everyone, so places and tags only filter


def one_by_one(score: Callable[[Request], Scores]) -> Scorer:
    """A scorer that gains nothing from batching."""
    return lambda requests: map(score, requests)


def explained_alike(text: str, feature: str) -> Callable[[Ints], list[Explanation]]:
    """For scores that are one feature and nothing else."""
    return lambda chosen: [Explanation(text, {feature: 1.0})] * len(chosen)
