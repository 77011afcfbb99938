"""The result of an evaluation, as plain data."""

from dataclasses import dataclass
from typing import NamedTuple

CUTS = (1, 2, 5, 8, 10)  # the list lengths of the first paper's table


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


@dataclass(frozen=True)
class Report:
    k: int
    seed: int
    comparisons: tuple[Comparison, ...]
    notes: tuple[str, ...] = ()

    def __getitem__(self, protocol: str) -> Comparison:
        return {comparison.protocol: comparison for comparison in self.comparisons}[protocol]

    def rows(self) -> list[dict[str, str | float]]:
        """A flat row for each protocol and method, for JSON and CSV."""
        return [
            {
                "protocol": comparison.protocol,
                "method": outcome.method,
                "floor": comparison.floor,
                "queries": comparison.queries,
                "k": self.k,
                **{name: round(value, 6) for name, value in _measures(outcome).items()},
            }
            for comparison in self.comparisons
            for outcome in comparison.outcomes
        ]


def _measures(outcome: Outcome) -> dict[str, float]:
    curves = {"f1": outcome.f1, "precision": outcome.precision, "recall": outcome.recall}
    return {
        **dict(zip(("ndcg", "ndcg_low", "ndcg_high"), outcome.ndcg, strict=True)),
        **dict(zip(("gain", "gain_low", "gain_high"), outcome.gain, strict=True)),
        "hits@1": outcome.hits_at_1,
        "coverage": outcome.coverage,
        **{f"{name}@{cut}": curve[cut - 1] for name, curve in curves.items() for cut in CUTS},
    }
