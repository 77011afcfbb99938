"""How the methods stand on each protocol, from the rows of a report or of a home's history."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from ranking.evaluation.outcomes import FEW_QUERIES
from ranking.evaluation.report import COMPARABLE, DEFAULT_METHOD

Row = Mapping[str, Any]
TREND = 30  # the latest runs that a trend shows


@dataclass(frozen=True)
class Standing:
    """The latest run of one protocol."""

    rows: list[Row]  # one for each method, the best first
    trend: list[Row]  # the watched method's row in each comparable run, oldest first

    @property
    def best(self) -> Row:
        return self.rows[0]

    @property
    def verdict(self) -> str:
        """A row that an earlier version kept says nothing of ties."""
        return self.best.get("verdict") or f"{self.best['method']} scored highest."

    def role(self, row: Row) -> str:
        """What a method's score means beside the others': best, tie, floor or nothing."""
        is_clear = self.best["gain_low"] > 0
        if row is self.best and is_clear:
            return "best"
        if row["method"] == row["floor"]:
            return "floor"
        return "tie" if row.get("ties_with_best") and self.best["ndcg"] else ""


def standings(rows: Iterable[Row]) -> list[Standing]:
    """One for each protocol. The first is the latest run's first that has enough queries."""
    runs: dict[str, list[list[Row]]] = {}
    for (*_, protocol), alike in groupby(rows, _run):
        some = list(alike)
        methods = len({row["method"] for row in some})  # two runs may end in one second
        runs.setdefault(protocol, []).extend(
            some[start : start + methods] for start in range(0, len(some), methods)
        )
    found = [_standing(each) for each in runs.values()]
    found.sort(key=lambda each: each.best["queries"] < FEW_QUERIES)
    return sorted(found, key=lambda each: each.best.get("at", ""), reverse=True)


def _run(row: Row) -> tuple[Any, ...]:
    return tuple(row.get(key) for key in ("at", "seed", *COMPARABLE, "protocol"))


def _standing(runs: list[list[Row]]) -> Standing:
    latest = runs[-1]
    watched = next((row for row in latest if row["method"] == DEFAULT_METHOD), latest[0])
    keys = ("method", *COMPARABLE)
    alike = [row for run in runs for row in run if all(row.get(k) == watched.get(k) for k in keys)]
    return Standing(latest, alike[-TREND:])
