"""The history of a home's evaluations. It holds scores and counts, and nothing of any user."""

import json
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from graph.home import Home

if TYPE_CHECKING:
    from ranking.evaluation import Report

_KEPT = (
    *("protocol", "method", "floor", "queries", "k", "ndcg", "ndcg_low", "ndcg_high"),
    *("gain", "gain_low", "gain_high", "ties_with_best", "verdict"),
)


def history(home: Home) -> list[dict[str, Any]]:
    """A row for each run, protocol and method, oldest first."""
    rows = []
    with suppress(FileNotFoundError):
        for line in home.evaluations.read_bytes().splitlines():
            with suppress(ValueError):  # a line that a killed command left unfinished
                rows.append(json.loads(line))
    return rows


def recorded(home: Home, report: "Report", share: float | None, has_test: bool) -> "Report":
    """Add a report to the history, and give it the runs that it can be compared with."""
    from ranking.evaluation.report import COMPARABLE  # slow to import, and `history` needs none

    at = datetime.now(UTC).isoformat(timespec="seconds")
    run = {"at": at, "seed": report.seed, "share": share, "test": has_test}
    rows = [run | {key: row[key] for key in _KEPT} for row in report.rows()]
    try:
        with home.locked():
            home.evaluations.touch(0o600)
            with home.evaluations.open("a+b") as file:
                file.seek(max(file.tell() - 1, 0))
                ending = b"" if file.read() in (b"", b"\n") else b"\n"
                file.write(ending + "".join(f"{json.dumps(row)}\n" for row in rows).encode())
        past = history(home)
    except OSError as error:
        lack = f"The history in {home.evaluations} cannot be kept: {error.strerror}."
        return replace(report, notes=(*report.notes, lack))
    alike = (row for row in past if all(row.get(key) == rows[0][key] for key in COMPARABLE))
    return replace(report, history=tuple(alike))
