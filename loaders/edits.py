"""The few ways in which a snapshot changes: vertices and hyperedges come, go or are updated."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graph.model import Kind
from graph.snapshot import HYPEREDGES, VERTICES, Snapshot

Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
KEY = ["kind", "members"]


def conform(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """`frame` with exactly the columns of `schema`. Those that it lacks are null."""
    absent = (pl.lit(None).alias(name) for name in schema if name not in frame.columns)
    return frame.with_columns(absent).select(schema.names()).cast(schema).head(frame.height)


def span(snapshot: Snapshot, kind: Kind) -> slice:
    """The rows of the vertices of one kind."""
    kinds, number = snapshot.vertices["kind"].to_physical(), list(Kind).index(kind)
    return slice(kinds.search_sorted(number, "left"), kinds.search_sorted(number, "right"))


def rows_of(snapshot: Snapshot, kind: Kind, ids: pl.Series) -> pl.Series:
    """The row of each id among the vertices, or null."""
    rows = span(snapshot, kind)
    known = snapshot.vertices[rows].select("id").with_row_index("row", rows.start)
    found = ids.cast(pl.String).to_frame("id").join(known, "id", "left", maintain_order="left")
    return found["row"].alias(ids.name)


def flat(hyperedges: pl.DataFrame) -> tuple[Ints, Ints]:
    """The hyperedge and the vertex of each membership."""
    members = hyperedges["members"]
    edges = np.repeat(np.arange(len(members), dtype=np.int32), members.list.len().to_numpy())
    return edges, members.explode().drop_nulls().to_numpy()


def member_of_kind(snapshot: Snapshot, hyperedges: pl.DataFrame, kind: Kind) -> Ints:
    """Each hyperedge's member of this kind, or -1."""
    edges, members = flat(hyperedges)
    rows = span(snapshot, kind)
    wanted = (members >= rows.start) & (members < rows.stop)
    found = np.full(hyperedges.height, -1, np.int64)
    found[edges[wanted]] = members[wanted]
    return found


def holding(hyperedges: pl.DataFrame, vertices: Mask) -> Mask:
    """Which hyperedges have one of these vertices as a member."""
    edges, members = flat(hyperedges)
    found = np.zeros(hyperedges.height, bool)
    found[edges[vertices[members]]] = True
    return found


def mask(snapshot: Snapshot, rows: pl.Series | Ints) -> Mask:
    """Rows of the vertices as a mask over them."""
    marked = np.zeros(snapshot.vertices.height, bool)
    marked[rows.drop_nulls().to_numpy() if isinstance(rows, pl.Series) else rows] = True
    return marked


def add_vertices(snapshot: Snapshot, new: pl.DataFrame) -> Snapshot:
    """Put vertices that are not there yet in their sorted places."""
    if new.is_empty():
        return snapshot
    both = pl.concat([snapshot.vertices, conform(new, VERTICES)])
    order = both.select(pl.arg_sort_by("kind", "id")).to_series()
    rows = np.empty(both.height, np.uint32)
    rows[order.to_numpy()] = np.arange(both.height)
    return replace(snapshot, vertices=both[order], hyperedges=_renumber(snapshot.hyperedges, rows))


def drop_vertices(snapshot: Snapshot, gone: Mask) -> Snapshot:
    """Remove vertices, with every hyperedge that holds one."""
    if not gone.any():
        return snapshot
    hyperedges = snapshot.hyperedges.filter(~holding(snapshot.hyperedges, gone))
    rows = (np.cumsum(~gone) - 1).astype(np.uint32)
    return replace(
        snapshot, vertices=snapshot.vertices.filter(~gone), hyperedges=_renumber(hyperedges, rows)
    )


def _renumber(hyperedges: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    new = pl.element().map_batches(
        lambda old: pl.Series(rows[old.to_numpy()]), pl.UInt32, is_elementwise=True
    )
    return hyperedges.with_columns(pl.col("members").list.eval(new))


def set_properties(snapshot: Snapshot, rows: pl.Series | Ints, values: pl.DataFrame) -> Snapshot:
    """Give the vertices in `rows` the columns of `values`, nulls included."""
    if values.is_empty():
        return snapshot
    source = np.arange(snapshot.vertices.height)
    source[np.asarray(rows)] = np.arange(values.height) + snapshot.vertices.height
    old = snapshot.vertices.select(values.columns)
    new = pl.concat([old, values.cast(old.schema)])[source]
    return replace(snapshot, vertices=snapshot.vertices.with_columns(new))


def put_hyperedges(
    snapshot: Snapshot, given: pl.DataFrame, replacing: Collection[str] = ()
) -> Snapshot:
    """Add hyperedges, and remove the others that came from the origins in `replacing`.

    One that is there already keeps its row and its origin, and takes the `weight` and `at` given.
    """
    stored = snapshot.hyperedges.with_row_index()
    given = conform(given, HYPEREDGES)
    if given.is_empty() and not replacing:
        return snapshot
    # A small addition is compared only with the hyperedges that begin as one of its own does.
    begins = mask(snapshot, given["members"].list.first())
    near = stored.filter(begins[stored["members"].list.first().fill_null(0).to_numpy()])
    found = given.join(near, KEY, "left", suffix="_stored", maintain_order="left")
    known = found.drop_nulls("index")
    replaced = pl.col("origin").is_in(list(replacing)).fill_null(False)
    renewed = pl.col("origin_stored").is_in(list(replacing)).fill_null(False)
    updates = known.select(
        *(
            pl.when(renewed).then(name).otherwise(pl.coalesce(name, f"{name}_stored"))
            for name in ("weight", "at")
        ),
        pl.when(renewed).then("origin").otherwise("origin_stored"),
    )
    kept = stored.with_columns(
        stored[column.name].clone().scatter(known["index"], column)
        for column in updates
        if not column.equals(known[f"{column.name}_stored"])
    )
    if replacing:
        kept = kept.filter(~replaced | pl.col("index").is_in(known["index"].implode()))
    new = found.filter(pl.col("index").is_null()).select(HYPEREDGES.names())
    return replace(snapshot, hyperedges=pl.concat([kept.drop("index"), new], rechunk=True))
