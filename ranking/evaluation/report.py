"""The result of an evaluation, as plain data."""

from dataclasses import dataclass, field
from typing import Any

from ranking.evaluation.outcomes import FEW_QUERIES, Comparison, Estimate, Outcome
from ranking.evaluation.verdict import on_lead, on_one, on_others

__all__ = ["CUTS", "Comparison", "Estimate", "Outcome", "Report"]

CUTS = (1, 2, 5, 8, 10)  # the list lengths of the first paper's table
DEFAULT_METHOD = "blend"
COMPARABLE = ("k", "share", "test")  # runs that differ in these are not one trend


@dataclass(frozen=True)
class Report:
    k: int
    seed: int
    comparisons: tuple[Comparison, ...]
    notes: tuple[str, ...] = ()
    # The rows of the comparable runs in this home, oldest first and this one last.
    history: tuple[dict[str, Any], ...] = field(default=(), compare=False, repr=False)

    @property
    def lead(self) -> Comparison:
        """The comparison that matters most: the first that has enough queries."""
        enough = (each for each in self.comparisons if each.queries >= FEW_QUERIES)
        return next(enough, self.comparisons[0])

    @property
    def verdict(self) -> str:
        """Which method is best, by how much over the floor, and what is a tie."""
        return f"{on_lead(self.lead)} {self.elsewhere}".strip()

    @property
    def elsewhere(self) -> str:
        """The verdict's last sentence: how the default method does on the other protocols."""
        return on_others(self.lead, self.comparisons, DEFAULT_METHOD)

    def watched(self, protocol: str) -> Outcome:
        """The outcome of the default method or, if that did not run, of the best."""
        comparison = self[protocol]
        return (
            comparison[DEFAULT_METHOD] if DEFAULT_METHOD in comparison else comparison.outcomes[0]
        )

    def has_gain(self, protocol: str | None = None) -> bool:
        """Whether the watched method is surely above the floor, by default in the `lead`."""
        return self.watched(protocol or self.lead.protocol).beats_floor

    def trend(self, protocol: str) -> list[dict[str, Any]]:
        """The watched method's rows in the `history`."""
        key = protocol, self.watched(protocol).method
        return [row for row in self.history if (row["protocol"], row["method"]) == key]

    def __getitem__(self, protocol: str) -> Comparison:
        return {comparison.protocol: comparison for comparison in self.comparisons}[protocol]

    def rows(self) -> list[dict[str, Any]]:
        """A flat row for each protocol and method, for JSON and CSV."""
        return [
            {
                "protocol": comparison.protocol,
                "method": outcome.method,
                "floor": comparison.floor,
                "queries": comparison.queries,
                "k": self.k,
                **{name: round(value, 6) for name, value in _measures(outcome).items()},
                "ties_with_best": outcome.ties_with_best,
                "verdict": on_one(comparison),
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
