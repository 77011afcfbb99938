"""Makes a vertex for each id in the tables, and gives it the properties that they hold."""

import polars as pl

from graph.model import Kind
from graph.snapshot import Snapshot
from loaders.edits import add_vertices, rows_of, set_properties
from loaders.tables import COLUMNS, KINDS, REQUIRED, Frames, id_columns, members_of

# A vertex's origin is the table that describes it, or this if only relations name it.
MENTIONED = "mentioned"

# For each table that describes vertices: its id column, and the properties that it holds.
DESCRIPTIONS = {
    name: (REQUIRED[name][0], [c for c in COLUMNS[name] if c in Snapshot().vertices.columns])
    for name in ("images", "users", "groups")
}


def named(frames: Frames, kind: Kind) -> pl.Series:
    """The distinct ids of one kind that the tables name anywhere."""
    columns = [f[c].unique() for f in frames.values() for c in id_columns(f) if KINDS[c] is kind]
    members = members_of(frames["hyperedges"]).filter(kind=kind.value)["id"]
    return pl.concat([members, *columns]).unique().drop_nulls()


def add_missing(snapshot: Snapshot, frames: Frames, saved: pl.DataFrame) -> Snapshot:
    """Add the `saved` vertices of an export, and a bare one for every other new id."""
    parts = []
    for kind in Kind:
        ids = named(frames, kind).to_frame().with_columns(origin=pl.lit(MENTIONED))
        ids = ids.with_columns(kind=pl.lit(kind.value, saved["kind"].dtype))
        whole = saved.filter(kind=kind.value)
        given = pl.concat([whole, ids.join(whole, "id", "anti")], how="diagonal")
        parts.append(given.filter(rows_of(snapshot, kind, given["id"]).is_null()))
    return add_vertices(snapshot, pl.concat(parts))


def describe(snapshot: Snapshot, frames: Frames, whole: bool) -> Snapshot:
    """Set properties. Empty cells erase nothing, unless the tables are the `whole` collection."""
    for name, (key, columns) in DESCRIPTIONS.items():
        given = frames[name]
        rows = rows_of(snapshot, KINDS[key], given[key])
        stored = snapshot.vertices[rows]
        values = [
            given[c] if whole and c != "hidden" else given[c].fill_null(stored[c])
            for c in columns
            if given[c].count()
        ]
        origin = stored["origin"].replace(MENTIONED, name)
        snapshot = set_properties(snapshot, rows, pl.DataFrame([origin, *values]))
    return snapshot
