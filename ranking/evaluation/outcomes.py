"""How the methods did on one protocol, as plain data."""

from dataclasses import dataclass
from typing import NamedTuple

FEW_QUERIES = 30  # fewer cannot tell methods apart


class Estimate(NamedTuple):
    """A mean over queries, with its 95% bootstrap interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Outcome:
    """How one method did. The curves have a value for each list length, from 1."""

    method: str
    ndcg: Estimate
    gain: Estimate  # in NDCG over the floor, paired by query
    coverage: float  # the share of the candidates that is in anyone's list
    precision: tuple[float, ...]
    recall: tuple[float, ...]
    f1: tuple[float, ...]
    ties_with_best: bool = False  # the interval of its paired difference from the best holds 0

    @property
    def beats_floor(self) -> bool:
        return self.gain.low > 0

    @property
    def hits_at_1(self) -> float:
        return self.precision[0]


@dataclass(frozen=True)
class Comparison:
    """The methods on one protocol, the best first."""

    protocol: str
    about: str  # what is asked for
    floor: str  # the method that any other should beat
    queries: int  # how many were asked
    possible: int  # how many there are
    outcomes: tuple[Outcome, ...]

    def __getitem__(self, method: str) -> Outcome:
        return {outcome.method: outcome for outcome in self.outcomes}[method]

    def __contains__(self, method: str) -> bool:
        return any(outcome.method == method for outcome in self.outcomes)
