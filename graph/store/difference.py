"""What must be written to turn one snapshot into another. No database is involved."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graph.model import Kind, Relation
from graph.snapshot import REMOVAL_KEY, Snapshot, members_as
from graph.store.nodes import StoredSnapshot

# Such a hyperedge is known by its one vertex of this kind, and its other members come and go.
ANCHORS = {Relation.MEMBERSHIP: Kind.GROUP, Relation.LOCATION: Kind.PLACE}
GONE = 2**32 - 1  # the row of a deleted vertex


@dataclass(frozen=True)
class Changes:
    """How many vertices and hyperedges of each kind an update touched."""

    created: dict[str, int] = field(default_factory=dict)
    changed: dict[str, int] = field(default_factory=dict)
    deleted: dict[str, int] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.created or self.changed or self.deleted)


@dataclass(frozen=True, eq=False)
class Rows:
    """The fate of one table's rows. `row` counts in the new table, and `node` is Neo4j's id."""

    kept: pl.DataFrame  # row, node: all that stay, changed or not
    created: pl.DataFrame  # row, the columns
    changed: pl.DataFrame  # row, node, the columns, and `was`: the old ones as a struct
    deleted: pl.DataFrame  # node, kind, and `id` or else `members`, `at` and `origin`


@dataclass(frozen=True, eq=False)
class Difference:
    vertices: Rows
    hyperedges: Rows
    new_removals: pl.DataFrame  # those with a new time too
    old_removals: pl.DataFrame

    def counts(self) -> Changes:
        def count(*tables: pl.DataFrame) -> dict[str, int]:
            kinds = pl.concat(table["kind"].cast(pl.String) for table in tables)
            return dict(kinds.value_counts().sort("kind").iter_rows())

        v, e = self.vertices, self.hyperedges
        return Changes(
            count(v.created, e.created), count(v.changed, e.changed), count(v.deleted, e.deleted)
        )


def difference(before: StoredSnapshot, after: Snapshot) -> Difference:
    old, new = before.snapshot.vertices, after.vertices.with_row_index("row")
    rows = old.select("kind", "id").join(
        new.select("kind", "id", "row"), on=["kind", "id"], how="left", maintain_order="left"
    )["row"]
    removals = before.snapshot.removals
    return Difference(
        _vertices(before, new, rows),
        _hyperedges(before, after, rows),
        after.removals.join(removals, removals.columns, "anti", nulls_equal=True),
        removals.join(after.removals, REMOVAL_KEY, "anti", nulls_equal=True),
    )


def _vertices(before: StoredSnapshot, new: pl.DataFrame, rows: pl.Series) -> Rows:
    old = before.snapshot.vertices
    old_rows, nodes = before.vertex_nodes["row"], before.vertex_nodes["node"]
    fates = pl.DataFrame([rows.gather(old_rows), nodes, old_rows.alias("old")])
    kept, deleted = fates.drop_nulls("row"), fates.filter(pl.col("row").is_null())
    differ = kept.filter(
        old.hash_rows().gather(kept["old"]) != new.drop("row").hash_rows().gather(kept["row"])
    )
    return Rows(
        kept.drop("old"),
        new.join(kept, on="row", how="anti", maintain_order="left"),
        new[differ["row"]].with_columns(differ["node"], old[differ["old"]].to_struct("was")),
        deleted.select("node", *old.select("kind", "id")[deleted["old"]]),
    )


def _hyperedges(before: StoredSnapshot, after: Snapshot, rows: pl.Series) -> Rows:
    old, new = before.snapshot.hyperedges, after.hyperedges
    if not rows.equals(pl.int_range(len(rows), dtype=pl.UInt32, eager=True)):
        old = old.with_columns(members_as(rows.fill_null(GONE)))
    same, gone, fresh = _pair(old.hash_rows(), new.hash_rows())
    nodes = before.hyperedge_nodes.alias("node")
    kept = pl.DataFrame([same["new"].alias("row"), nodes.gather(same["old"])])
    old, nodes = old[gone], nodes.gather(gone)
    new = new[fresh].with_columns(row=fresh)
    alike, gone, fresh = _pair(_identity(old, after.vertices), _identity(new, after.vertices))
    changed = new[alike["new"]].with_columns(
        nodes.gather(alike["old"]), old[alike["old"]].to_struct("was")
    )
    return Rows(
        pl.concat([kept, changed.select("row", "node")]),
        new[fresh],
        changed,
        pl.DataFrame([nodes.gather(gone), *old.select("kind", "members", "at", "origin")[gone]]),
    )


def _identity(hyperedges: pl.DataFrame, vertices: pl.DataFrame) -> pl.Series:
    """A hash of what makes a hyperedge the same one after a change."""
    members = identity = pl.col("members")
    for relation, kind in ANCHORS.items():
        if (hyperedges["kind"] == relation.value).any():
            rows = (vertices["kind"] == kind.value).arg_true()
            anchor = members.list.filter(pl.element().is_between(rows.min(), rows.max()))
            anchored = (pl.col("kind") == relation.value) & (anchor.list.len() > 0)
            identity = pl.when(anchored).then(anchor).otherwise(identity)
    return hyperedges.select("kind", identity).hash_rows()


def _pair(old: pl.Series, new: pl.Series) -> tuple[pl.DataFrame, pl.Series, pl.Series]:
    """Match equal hashes one to one: the pairs of positions, and those left on each side."""
    (old_hashes, old_at), (new_hashes, new_at) = _distinct(old), _distinct(new)
    found = np.searchsorted(new_hashes, old_hashes)
    stays = np.append(new_hashes, np.uint64(0))[found] == old_hashes
    partners, came = found[stays], np.ones(len(new), bool)
    came[partners] = False
    pairs = pl.DataFrame({"old": old_at[stays], "new": new_at[partners]})
    return pairs, pl.Series(old_at[~stays]).sort(), pl.Series(new_at[came]).sort()


def _distinct(hashes: pl.Series) -> tuple[NDArray[np.uint64], NDArray[np.uint32]]:
    """The hashes in order, with the nth repeat of one raised by n, and where each stood."""
    order = np.argsort(hashes.to_numpy())
    ascending, places = hashes.to_numpy()[order], np.arange(len(order), dtype=np.uint64)
    is_first = np.diff(ascending, prepend=~ascending[:1]) != 0
    return ascending + places - np.maximum.accumulate(places * is_first), order.astype(np.uint32)
