"""What an `add` has done."""

from dataclasses import dataclass, field
from typing import NamedTuple

from graph.delta import Delta


@dataclass(frozen=True)
class AddReport:
    """The counts are of vertices and hyperedges by kind. A repeated call counts nothing."""

    created: dict[str, int] = field(default_factory=dict)
    changed: dict[str, int] = field(default_factory=dict)
    deleted: dict[str, int] = field(default_factory=dict)
    withheld: int = 0  # the rows that were left out for naming what is private or forgotten
    notes: tuple[str, ...] = ()


class Outcome(NamedTuple):
    report: AddReport
    delta: Delta  # how what the rows name now stands, whether or not this call changed it
    sequence: int  # the journal's last number afterwards
    is_entry: bool  # whether the delta is the journal's entry of that number
