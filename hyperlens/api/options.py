"""The options that every verb that ranks shares."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date

from graph.errors import InputError
from graph.model import Kind
from graph.progress import note
from hyperlens.api import values
from ranking.candidates import Filters
from ranking.hypergraph import Hypergraph
from ranking.scoring import Tuning
from ranking.selection import Selection


@dataclass(frozen=True)
class Options:
    """Each is the command line's option of the same name."""

    method: str = "blend"
    k: int = 10
    among: values.Source | Iterable[str] | None = None
    exclude: values.Source | Iterable[str] | None = None
    with_tag: values.Ids = None
    within: float | None = None
    since: str | date | None = None
    until: str | date | None = None
    include_seen: bool | None = None
    per_owner: int | None = None
    explain: bool = False
    theta: float | None = None
    gamma: values.Numbers | Mapping[str, float] | None = None
    summary: bool = False
    compare: bool = False  # fill `Answer.own`, as a gallery needs

    def selection(self, graph: Hypergraph, kind: Kind) -> Selection:
        filters = Filters(
            None if self.among is None else values.listed_ids(self.among),
            () if self.exclude is None else values.listed_ids(self.exclude),
            values.ids(self.with_tag),
            values.moment(self.since, "--since"),
            values.moment(self.until, "--until", end=True),
        )
        among = None if filters == Filters() else filters.mask(graph, kind)
        return Selection(self.k, among, self.within, self.include_seen, self.per_owner)

    def tuning(self) -> Tuning:
        if self.theta is not None and not 0 < self.theta < math.inf:
            raise InputError("--theta must be above 0.")
        if self.theta is not None and self.method not in ("irh", "irh1", "qgso"):
            note("--theta is a parameter of --method irh, irh1 and qgso.")
        if self.gamma is not None and self.method != "qgso":
            note("--gamma is a parameter of --method qgso.")
        return Tuning(self.theta, None if self.gamma is None else values.gamma(self.gamma))
