"""The few ways in which a snapshot changes: vertices and hyperedges come, go or are updated."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graph.model import ADDED, FIXED_SIZE, PHOTOS, Kind, Relation
from graph.snapshot import HYPEREDGES, VERTICES, Snapshot, members_as, positions_of
from loaders.tables import conform

Ints = NDArray[Any]
Mask = NDArray[np.bool_]
KEY = ["kind", "members"]

VISUAL = ("sift", "embeddings")  # the origins of derived Similarity hyperedges
# These yield to a table that gives the same hyperedge, so that it outlives their withdrawing it.
_YIELDING = ("images", PHOTOS, *VISUAL)


def span(snapshot: Snapshot, kind: Kind) -> slice:
    """The rows of the vertices of one kind."""
    kinds, number = snapshot.vertices["kind"].to_physical(), list(Kind).index(kind)
    return slice(kinds.search_sorted(number, "left"), kinds.search_sorted(number, "right"))


def rows_of(snapshot: Snapshot, kind: Kind, ids: pl.Series) -> pl.Series:
    """The row of each id among the vertices, or null."""
    rows = span(snapshot, kind)
    found: pl.Series = positions_of(ids, snapshot.vertices["id"][rows]) + rows.start
    return found.alias(ids.name)


def ids_at(snapshot: Snapshot, rows: Ints) -> pl.Series:
    """The id in each row of the vertices, or null for a negative row."""
    return snapshot.vertices["id"].gather(pl.Series(rows).cast(pl.UInt32, strict=False))


def flat(hyperedges: pl.DataFrame) -> tuple[Ints, Ints]:
    """The hyperedge and the vertex of each membership."""
    members = hyperedges["members"]
    edges = np.repeat(np.arange(len(members), dtype=np.int32), members.list.len().to_numpy())
    return edges, members.explode().to_numpy()


def member_of_kind(snapshot: Snapshot, hyperedges: pl.DataFrame, kind: Kind) -> Ints:
    """Each hyperedge's member of this kind, or -1."""
    edges, members = flat(hyperedges)
    wanted = _is_within(members, span(snapshot, kind))
    found = np.full(hyperedges.height, -1, np.int64)
    found[edges[wanted]] = members[wanted]
    return found


def owners_of(snapshot: Snapshot, among: Mask) -> Ints:
    """For each vertex, its owner by the Ownerships `among` the hyperedges, or -1."""
    edges = snapshot.hyperedges.filter(among & of_relation(snapshot, Relation.OWNERSHIP))
    images, users = (member_of_kind(snapshot, edges, k) for k in (Kind.IMAGE, Kind.USER))
    owners = np.full(snapshot.vertices.height, -1)
    owners[images[images >= 0]] = users[images >= 0]
    return owners


def taggings(snapshot: Snapshot) -> tuple[Ints, Ints, Ints]:
    """The image, user or -1, and tag of each Tagging that has both ends."""
    members = snapshot.hyperedges["members"].list
    image, user, tag = (
        members.get(i, null_on_oob=True).fill_null(0).to_numpy() for i in (0, 1, -1)
    )
    kept = of_relation(snapshot, Relation.TAGGING)
    kept &= _is_within(image, span(snapshot, Kind.IMAGE)) & _is_within(
        tag, span(snapshot, Kind.TAG)
    )
    image, user, tag = (rows[kept].astype(np.int32) for rows in (image, user, tag))
    return image, np.where(_is_within(user, span(snapshot, Kind.USER)), user, -1), tag


def _is_within(rows: Ints, bounds: slice) -> Mask:
    return np.asarray((rows >= bounds.start) & (rows < bounds.stop))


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


def in_use(snapshot: Snapshot, hyperedges: pl.DataFrame) -> Mask:
    """Which vertices are members of these hyperedges."""
    return mask(snapshot, hyperedges["members"].explode())


def add_vertices(snapshot: Snapshot, new: pl.DataFrame) -> Snapshot:
    """Put vertices that are not there yet in their sorted places."""
    if new.is_empty():
        return snapshot
    new, old = conform(new, VERTICES).sort("kind", "id"), snapshot.vertices
    places = []
    for kind in Kind:
        rows = span(snapshot, kind)
        places.append(old["id"][rows].search_sorted(new.filter(kind=kind.value)["id"]) + rows.start)
    before = pl.concat(places).cast(pl.Int64).to_numpy()
    order = np.insert(np.arange(old.height), before, np.arange(new.height) + old.height)
    hyperedges = _renumber(
        snapshot.hyperedges, np.flatnonzero(order < old.height).astype(np.uint32)
    )
    return replace(snapshot, vertices=pl.concat([old, new])[order], hyperedges=hyperedges)


def drop_vertices(snapshot: Snapshot, gone: Mask) -> Snapshot:
    if not gone.any():
        return snapshot
    hyperedges = _renumber(
        without_members(snapshot, gone), (np.cumsum(~gone) - 1).astype(np.uint32)
    )
    return replace(snapshot, vertices=snapshot.vertices.filter(~gone), hyperedges=hyperedges)


def without_members(snapshot: Snapshot, gone: Mask) -> pl.DataFrame:
    """The hyperedges once these vertices go. Only those of no fixed size outlive a member."""
    is_hit = holding(snapshot.hyperedges, gone)
    fixed = [relation.value for relation in FIXED_SIZE]
    staying = pl.int_range(len(gone), dtype=pl.UInt32, eager=True).set(pl.Series(gone), None)
    shrunk = (
        snapshot.hyperedges.filter(is_hit, ~pl.col("kind").is_in(fixed))
        .with_columns(members_as(staying).list.drop_nulls())
        .filter(pl.col("members").list.len() > 1)
    )
    return pl.concat([snapshot.hyperedges.filter(~is_hit), shrunk])


def _renumber(hyperedges: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    return hyperedges.with_columns(members_as(pl.Series(rows)))


def set_properties(snapshot: Snapshot, rows: pl.Series | Ints, values: pl.DataFrame) -> Snapshot:
    """Give the vertices in `rows` the columns of `values`, nulls included."""
    if values.equals(snapshot.vertices.select(values.columns)[rows]):
        return snapshot
    source = np.arange(snapshot.vertices.height)
    source[np.asarray(rows)] = np.arange(values.height) + snapshot.vertices.height
    old = snapshot.vertices.select(values.columns)
    new = pl.concat([old, values.cast(old.schema)])[source]
    return replace(snapshot, vertices=snapshot.vertices.with_columns(new))


def put_hyperedges(snapshot: Snapshot, given: pl.DataFrame, stale: Mask | None = None) -> Snapshot:
    """Add distinct hyperedges, and remove the `stale` ones that are not among them.

    One that is there already keeps its row, and takes the `weight` and `at` that are given,
    unless its own `at` is later.
    """
    given = conform(given, HYPEREDGES)
    stale = np.zeros(snapshot.hyperedges.height, bool) if stale is None else stale
    stored = snapshot.hyperedges.with_row_index().with_columns(stale=stale)
    found = _match(snapshot, given, stored)
    known = found.drop_nulls("index")
    is_later = (pl.col("at") > pl.col("at_stored")).fill_null(False)
    is_earlier = (pl.col("at") < pl.col("at_stored")).fill_null(False)
    # No load takes over what an application wrote, or a later sync would remove it.
    was_loaded = (pl.col("origin_stored") != ADDED).fill_null(False)
    renews = is_later | pl.col("origin_stored").is_in(_YIELDING) | (pl.col("origin") == ADDED)
    takes_origin = pl.col("stale") | (was_loaded & ~is_earlier & renews)
    updates = known.select(
        *(
            pl.when(pl.col("stale") | is_later)
            .then(name)
            .when(is_earlier)
            .then(f"{name}_stored")
            .otherwise(pl.coalesce(name, f"{name}_stored"))
            for name in ("weight", "at")
        ),
        pl.when(takes_origin).then("origin").otherwise("origin_stored"),
    )
    hyperedges = snapshot.hyperedges.with_columns(
        stored[column.name].clone().scatter(known["index"], column)
        for column in updates
        if not column.equals(known[f"{column.name}_stored"])
    )
    kept = ~stale
    kept[known["index"].to_numpy()] = True
    new = found.filter(pl.col("index").is_null()).select(HYPEREDGES.names())
    return replace(snapshot, hyperedges=pl.concat([hyperedges.filter(kept), new]))


def _match(snapshot: Snapshot, given: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """`given` beside the stored hyperedge of the same kind and members, if there is one."""
    # A small addition is compared only with the hyperedges that begin as one of its own does.
    begins = mask(snapshot, given["members"].list.first())
    near = stored.filter(begins[stored["members"].list.first().fill_null(0).to_numpy()])
    return given.join(near, KEY, "left", suffix="_stored", maintain_order="left")


def from_origins(snapshot: Snapshot, *origins: str) -> Mask:
    """Which hyperedges came from these tables or steps."""
    return snapshot.hyperedges["origin"].is_in(origins).fill_null(False).to_numpy(writable=True)


def vertices_from(snapshot: Snapshot, *origins: str) -> Mask:
    """Which vertices came from these tables or sources."""
    return snapshot.vertices["origin"].is_in(origins).fill_null(False).to_numpy(writable=True)


def of_ids(snapshot: Snapshot, kind: Kind, ids: pl.Series) -> Mask:
    """Which vertices have these ids."""
    return mask(snapshot, rows_of(snapshot, kind, ids))


def of_relation(snapshot: Snapshot, *relations: Relation) -> Mask:
    is_one = pl.any_horizontal(False, *(pl.col("kind") == r.value for r in relations))
    found = snapshot.hyperedges.with_columns(is_one.fill_null(False).alias("found"))["found"]
    return found.to_numpy(writable=True)


def member_lists(keys: Ints, members: Ints) -> pl.DataFrame:
    """Each `key` with its distinct `members`, both ascending."""
    pairs = np.sort(keys.astype(np.int64) << 32 | members.astype(np.int64))
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    frame = pl.DataFrame({"key": pairs >> 32, "members": pairs.astype(np.uint32)})
    return frame.group_by("key", maintain_order=True).agg("members")
