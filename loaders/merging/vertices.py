"""Makes a vertex for each id in the tables, and gives it the properties that they hold."""

from collections.abc import Collection

import polars as pl

from graph.model import DROPPED, DROPPED_HIDDEN, PHOTOS, Kind
from graph.snapshot import Snapshot
from loaders.edits import add_vertices, rows_of, set_properties
from loaders.tables import COLUMNS, KINDS, MENTIONED, REQUIRED, Frames, id_columns, members_of

# For each table that describes vertices: its id column, and the properties that it holds.
DESCRIPTIONS = {
    name: (REQUIRED[name][0], [c for c in COLUMNS[name] if c in Snapshot().vertices.columns])
    for name in ("images", "users", "groups")
}
_IN_A_PHOTO = ("title", "description", "taken", "lat", "lon")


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


def describe(snapshot: Snapshot, frames: Frames, synced: Collection[str] = ()) -> Snapshot:
    """Set properties. An empty cell erases only what its own origin gave, if that is `synced`."""
    for name, (key, columns) in DESCRIPTIONS.items():
        given = frames[name]
        rows = rows_of(snapshot, KINDS[key], given[key])
        stored = snapshot.vertices[rows]
        is_photo = given["origin"] == PHOTOS
        is_unclaimed = stored["origin"].is_in([MENTIONED, DROPPED, DROPPED_HIDDEN])
        claims = (is_unclaimed | (is_photo & (stored["origin"] == name))).fill_null(False)
        origin = given["origin"].zip_with(claims, stored["origin"])
        is_whole = given["origin"].is_in(list(synced)) & origin.eq_missing(given["origin"])
        # An image that a sync dropped is shown again once it is listed again.
        was_dropped = stored["origin"].eq_missing(DROPPED)
        stored = stored.with_columns(pl.when(~was_dropped).then("hidden"))
        values = [origin]
        for column in columns:
            is_given = pl.col(column).is_not_null().any().over("origin")
            has_column = given.with_columns(is_given)[column] if synced else is_whole
            erases = is_whole & (has_column | (is_photo & (column in _IN_A_PHOTO)))
            kept = given[column].fill_null(stored[column])
            values.append(kept if column == "hidden" else given[column].zip_with(erases, kept))
        snapshot = set_properties(snapshot, rows, pl.DataFrame(values))
    return snapshot
