"""Finds the images that any client has hidden or deleted, without reading them all.

The server counts and sums the node ids of the shown images, in ranges of ids. Only a range whose
figures have changed is read.
"""

from collections.abc import Collection

import polars as pl

from graph.model import Kind
from graph.store.connection import Run
from graph.store.nodes import NODE, StoredSnapshot
from graph.store.results import nodes_of
from graph.store.statements import IS_HIDDEN

_RANGE = 1024  # node ids
_SUMS = f"""
    WITH id(p) / {_RANGE} AS n, count(*) AS count, sum(id(p)) AS sum
    RETURN collect([n, count, sum])"""
_ALL = f"MATCH (p:Image:Vertex) {_SUMS}"
# Each of these comparisons can use the index, which `IS NOT NULL` would read whole.
_HIDDEN = f"""
    MATCH (p:Image) WHERE p.hidden = true OR p.hidden > 0 OR p.hidden < 0 OR p.hidden >= ''
    WITH p WHERE p:Vertex AND {IS_HIDDEN} {_SUMS}"""
_SHOWN = f"""
    UNWIND $ranges AS n MATCH (p) WHERE id(p) IN range(n * {_RANGE}, (n + 1) * {_RANGE} - 1)
    WITH p WHERE p:Image:Vertex AND NOT coalesce({IS_HIDDEN}, false)
    RETURN collect(id(p)), collect(coalesce(toStringOrNull(p.id), ''))"""
_IN_RANGE = pl.col("node") // _RANGE


class ShownImages:
    def __init__(self, stored: StoredSnapshot) -> None:
        images = stored.snapshot.vertices.filter(kind=Kind.IMAGE.value)
        hidden = images.filter("hidden")["id"].implode()
        self._known = nodes_of(stored, Kind.IMAGE).remove(pl.col("id").is_in(hidden)).drop("kind")
        self._sums = _sums_of(self._known)
        self.expected: set[str] = set()

    def expect(self, images: Collection[str]) -> None:
        """These are said to be shown. Each is reported as gone if the next look lacks it."""
        self.expected.update(images)

    def gone(self, run: Run) -> list[str]:
        """The images that were shown at the last look, and are not now."""
        sums = {n: (count, total) for n, count, total in run(_ALL)[0][0]}
        for n, count, total in run(_HIDDEN)[0][0]:
            every = sums.get(n, (0, 0))
            sums[n] = every[0] - count, every[1] - total
        sums = {n: figures for n, figures in sums.items() if figures != (0, 0)}
        changed = [n for n in sums.keys() | self._sums if sums.get(n) != self._sums.get(n)]
        doubtful = pl.Series(list(self.expected), dtype=pl.String)
        if changed:
            [[nodes, ids]] = run(_SHOWN, ranges=changed)
            now = pl.DataFrame({"id": ids, "node": nodes}, {"id": pl.String, "node": NODE})
            doubtful = doubtful.append(self._known.filter(_IN_RANGE.is_in(changed))["id"])
            self._known = pl.concat([self._known.remove(_IN_RANGE.is_in(changed)), now])
            # The sums of what was read, as a write may have come between the queries.
            self._sums = {n: self._sums[n] for n in self._sums.keys() - changed} | _sums_of(now)
        self.expected = set()
        if doubtful.is_empty():
            return []
        found = self._known["id"].filter(self._known["id"].is_in(doubtful.implode()))
        return sorted(set(doubtful) - {*found, ""})


def _sums_of(images: pl.DataFrame) -> dict[int, tuple[int, int]]:
    sums = images.group_by(_IN_RANGE).agg(count=pl.len(), sum=pl.col("node").sum())
    return {n: (count, total) for n, count, total in sums.iter_rows()}
