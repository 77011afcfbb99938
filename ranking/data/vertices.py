"""The vertices of one kind as queries see them: the base's, and what was written since."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from propcache.api import cached_property

from graph.descriptive import is_descriptive
from graph.model import Kind
from graph.snapshot import VERTICES
from graph.sphere import unit_vectors
from ranking.data.arrays import Floats, Ints, Mask, extended
from ranking.data.hypergraph import Hypergraph

Properties = Mapping[str, Any]  # a row of `VERTICES`


@dataclass(frozen=True, eq=False)
class Vertices:
    """New vertices are numbered after the base's, so that nothing is renumbered."""

    graph: Hypergraph
    kind: Kind
    new: Mapping[str, int] = field(default_factory=dict)
    changed: Mapping[int, Properties] = field(default_factory=dict)  # the new ones too
    withdrawn: frozenset[int] = frozenset()

    @cached_property
    def _stored(self) -> pl.DataFrame:
        return self.graph.table(self.kind)

    def __len__(self) -> int:
        return self._stored.height + len(self.new)

    def number(self, id: str) -> int | None:
        """The number of a vertex, even of one that is withdrawn."""
        return self.new[id] if id in self.new else self.graph.number(self.kind, id)

    def find(self, id: str) -> int | None:
        """The number of a vertex that may be shown."""
        number = self.number(id)
        return None if number in self.withdrawn else number

    def numbers(self, ids: Collection[str]) -> Ints:
        """The numbers of those of these ids that are known."""
        if not ids:
            return np.empty(0, np.int64)
        stored = self.graph.numbers(self.kind, pl.Series(list(ids), dtype=pl.String))
        return np.array(
            [*stored[stored >= 0], *(self.new[id] for id in self.new.keys() & ids)], int
        )

    def main_spelling(self, tag: str) -> str:
        """The tag that this spelling is merged into, or else itself."""
        if (number := self.number(tag)) is None or not self.graph.settings.merge_tags:
            return tag
        main = self.properties(number)["variant_of"]
        return tag if main is None or self.number(main) is None else str(main)

    def ids(self, numbers: Iterable[int]) -> list[str]:
        stored = self.graph.ids(self.kind)
        if not self.new:
            return [stored[n] for n in numbers]
        return [stored[n] if n < len(stored) else self.changed[n]["id"] for n in numbers]

    def properties(self, number: int) -> Properties:
        return self.changed.get(number) or self._stored.row(number, named=True)

    def name(self, number: int) -> str | None:
        name: str | None = (
            self.changed[number]["name"] if number in self.changed else self._names[number]
        )
        return name

    def label(self, number: int) -> str:
        """What to call a vertex in a sentence."""
        known = self.properties(number)
        return str(known["name"] or known["title"] or known["id"])

    def column(self, expression: pl.Expr) -> NDArray[Any]:
        """The value of an expression over the columns of `VERTICES`, for every vertex."""
        values = self._stored.select(expression).to_series().to_numpy(writable=True)
        if self.changed:
            values = extended(values, len(self))
            values[list(self.changed)] = self.table(self.changed).select(expression).to_series()
        return values

    def table(self, numbers: Iterable[int]) -> pl.DataFrame:
        """The properties of a few vertices."""
        return pl.DataFrame([self.properties(number) for number in numbers], VERTICES)

    @cached_property
    def visible(self) -> Mask:
        mask = np.ones(len(self), bool)
        mask[list(self.withdrawn)] = False
        return mask

    @cached_property
    def eligible(self) -> Mask:
        """Which may be in a list. A new tag or group is too rare for that until compaction."""
        is_new_eligible = self.kind not in (Kind.TAG, Kind.GROUP)
        graph = self.graph
        stored = graph.suggestible_tags if self.kind is Kind.TAG else graph.eligible(self.kind)
        eligible: Mask = extended(stored, len(self), is_new_eligible)
        return eligible & self.visible

    @cached_property
    def descriptive(self) -> Mask:
        """Which tags say what a photo shows. Until compaction, a new one goes by its text alone."""
        if not self.new:
            return self.graph.descriptive_tags
        new = is_descriptive(pl.Series(list(self.new), dtype=pl.String)).to_numpy()
        return np.concatenate([self.graph.descriptive_tags, new])

    @cached_property
    def positions(self) -> Floats:
        """A unit vector for each vertex, NaN where it has no position or is withdrawn."""
        lat, lon = (self.column(pl.col(axis)) for axis in ("lat", "lon"))
        return unit_vectors(np.where(self.visible, lat, np.nan), lon)

    @cached_property
    def _names(self) -> pl.Series:
        return self._stored["name"]

    def with_properties(self, given: Mapping[str, Properties]) -> Self:
        """With these vertices added or updated. One whose `hidden` is given follows it."""
        new, changed, withdrawn = dict(self.new), dict(self.changed), set(self.withdrawn)
        for id, properties in given.items():
            if (number := self.number(id)) is None:
                number = new[id] = self._stored.height + len(new)
                before: Properties = dict.fromkeys(VERTICES) | {"kind": self.kind.value, "id": id}
            else:
                before = self.properties(number)
            changed[number] = {**before, **properties}
            if "hidden" in properties:
                (withdrawn.add if properties["hidden"] else withdrawn.discard)(number)
        return replace(self, new=new, changed=changed, withdrawn=frozenset(withdrawn))

    def without(self, numbers: Ints | Iterable[int]) -> Self:
        return replace(self, withdrawn=self.withdrawn.union(map(int, numbers)))
