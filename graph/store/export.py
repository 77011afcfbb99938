"""Reading the whole collection from Neo4j, whoever wrote it.

Each query takes a range of node ids and returns a few flat lists: a record for each row would
cost thirty times as much, and one list of everything would be bounded by the server's heap.
"""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import NamedTuple

import neo4j
import numpy as np
import polars as pl
from numpy.typing import NDArray

from graph.model import DIRECTED, FIXED_SIZE, LARGEST_WEIGHT, Kind, Relation
from graph.progress import note, step
from graph.snapshot import HYPEREDGES, REMOVAL_KEY, REMOVALS, TIME, UNREAD, VERTICES, Snapshot
from graph.store.connection import SESSIONS, Connection
from graph.store.nodes import NODE, StoredSnapshot
from graph.store.removals import LABEL as REMOVAL
from graph.store.schema import read_header, with_header
from graph.store.statements import IS_HIDDEN, kind_of, microseconds
from graph.threads import overlapped

CHUNK = 50_000  # node ids a query
TEXTS = ("name", "title", "description", "url", "path", "license", "origin")
_NODE_BITS = 40  # a link travels as one number: its hyperedge's place in the chunk, and its member


def _degrees(axis: str) -> str:
    return f"""CASE WHEN p.location IS :: POINT NOT NULL THEN
        CASE WHEN p.location.srid IN [4326, 4979] THEN p.location.{axis} END END"""


# Each column, the property that it comes from, and its value for the node `p`.
_VERTEX = {
    **{name: (name, f"toStringOrNull(p.{name})") for name in ("id", *TEXTS)},
    "views": ("views", "CASE WHEN toIntegerOrNull(p.views) >= 0 THEN toIntegerOrNull(p.views) END"),
    "taken": ("taken", microseconds("p.taken")),
    "uploaded": ("uploaded", microseconds("p.uploaded")),
    "hidden": ("hidden", IS_HIDDEN),
    "lat": ("location", _degrees("y")),
    "lon": ("location", _degrees("x")),
    "picture_key": ("picture_embedding", "toStringOrNull(p.picture_key)"),
}


def return_vertices(vector: str) -> str:
    """Cypher that returns the nodes `n` for `vertex_frames`, with this value as each vector."""
    lists = ", ".join(
        f"CASE WHEN '{key}' IN keys THEN [p IN nodes | {value}] END AS {column}"
        for column, (key, value) in (_VERTEX | {"vector": ("vector", vector)}).items()
    )
    return f"""
        WITH {kind_of("n")} AS kind, keys(n) AS keys, collect(n) AS nodes
        RETURN kind, NOT 'key' IN keys AS keyless, [p IN nodes | id(p)] AS node, {lists}"""


_TIMES = dict.fromkeys(["taken", "uploaded"], pl.Int64())
_NODES = pl.Schema({**VERTICES, **_TIMES, "node": NODE, "keyless": pl.Boolean()})
_GROUPS = pl.Schema({"kind": pl.String(), "origin": pl.String(), "node": pl.List(NODE)})
_VALUES = pl.Schema({"node": NODE, "weight": pl.Float64(), "at": pl.Int64()})

_CHUNKS = "MATCH (n:{}) RETURN DISTINCT id(n) / $size * $size"
_CHUNK = "MATCH (n) WHERE id(n) IN range($start, $start + $size - 1) WITH n WHERE n:"
_VERTICES = f"{_CHUNK}Vertex {return_vertices('$unread')}"
_VARIANTS = """
    MATCH (v:Tag:Vertex)-[:VARIANT_OF]->(main:Tag:Vertex)
    WITH v, min(toStringOrNull(main.id)) AS main WHERE main IS NOT NULL
    RETURN collect(id(v)) AS node, collect(main) AS variant_of"""
_HYPEREDGES = f"{_CHUNK}Hyperedge RETURN labels(n), n.origin, collect(id(n))"
_WEIGHTS = f"""{_CHUNK}Hyperedge AND (n.weight IS NOT NULL OR n.at IS NOT NULL)
    WITH collect(n) AS nodes
    RETURN [p IN nodes | id(p)] AS node, [p IN nodes | toFloatOrNull(p.weight)] AS weight,
        [p IN nodes | {microseconds("p.at")}] AS at"""
_LINK = f"RETURN collect((id(n) - $start) * {2**_NODE_BITS} + id(v))"
_LINKS = f"{_CHUNK}Hyperedge MATCH (n)-[:HAS_MEMBER]->(v) {_LINK}"
_SOURCES = f"""{_CHUNK}{"|".join(relation.label for relation in DIRECTED)}
    MATCH (n)-[:HAS_MEMBER {{source: true}}]->(v) {_LINK}"""
_REMOVALS = f"""{_CHUNK}{REMOVAL} WITH collect(n) AS nodes
    RETURN {", ".join(f"[p IN nodes | p.{name}] AS {name}" for name in REMOVAL_KEY)},
        [p IN nodes | {microseconds("p.at")}] AS at"""


class _Chunk(NamedTuple):
    start: int
    hyperedges: pl.DataFrame  # all columns but the members
    links: NDArray[np.int64]
    is_source: NDArray[np.bool_]


def export(connection: Connection, bookmark: str) -> StoredSnapshot:
    """Read everything that was written up to `bookmark`, and perhaps some of what came after."""
    with connection.pinned(bookmark), step("Reading the graph"):
        header = read_header(connection)
        # Hyperedges before vertices: one that is written meanwhile must not seem to lack members.
        starts = _starts(connection, "Hyperedge")
        chunks = list(
            overlapped(lambda start: _read_hyperedges(connection, start), starts, SESSIONS)
        )
        vertices, vertex_nodes = _read_vertices(connection)
        removals = _read_removals(connection)
    nodes = vertex_nodes["node"].to_numpy()
    rows = np.zeros(nodes.max(initial=0) + 2, np.uint32)  # counted from 1: 0 is no vertex of ours
    rows[nodes] = vertex_nodes["row"].to_numpy() + 1
    parts = overlapped(lambda chunk: _with_members(chunk, rows), chunks)
    none = HYPEREDGES.to_frame().with_columns(node=pl.lit(None, NODE))
    hyperedges = _with_usable_weights(pl.concat([none, *parts], rechunk=True))
    whole = hyperedges.select(_is_whole(vertices)).to_series()
    ours = pl.col("origin").is_not_null() & pl.col("kind").is_in([*map(str, Relation)])
    remnants, hyperedges = hyperedges.filter(~whole).filter(ours), hyperedges.filter(whole)
    snapshot = with_header(Snapshot(vertices, hyperedges.drop("node"), removals=removals), header)
    return StoredSnapshot(snapshot, vertex_nodes, hyperedges["node"], remnants["node"]).ordered()


def _starts(connection: Connection, label: str) -> list[int]:
    return [start for (start,) in connection.read(_CHUNKS.format(label), size=CHUNK)]


def _frame(record: neo4j.Record, schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """A record's lists as columns. A single value is repeated, and one of a wrong type is null."""
    lists = {name: record[name] for name in schema if isinstance(record.get(name), list)}
    frame = pl.DataFrame(lists, {name: schema[name] for name in lists}, strict=False)
    return frame.select(
        name if name in lists else pl.lit(record.get(name), dtype).alias(name)
        for name, dtype in schema.items()
    )


def _read_vertices(connection: Connection) -> tuple[pl.DataFrame, pl.DataFrame]:
    def read(start: int) -> list[pl.DataFrame]:
        return vertex_frames(connection.read(_VERTICES, start=start, size=CHUNK, unread=UNREAD))

    parts = chain.from_iterable(overlapped(read, _starts(connection, "Vertex"), SESSIONS))
    mains = _frame(connection.read(_VARIANTS)[0], {"node": NODE, "variant_of": pl.String()})
    return numbered_vertices(parts, mains)


def vertex_frames(records: Iterable[neo4j.Record]) -> list[pl.DataFrame]:
    """The records of `return_vertices` as tables."""
    return [_frame(record, _NODES) for record in records]


def numbered_vertices(
    parts: Iterable[pl.DataFrame], mains: pl.DataFrame | None = None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The table of vertices, and the `row` in it of each `node`."""
    nodes = pl.concat([_NODES.to_frame(), *parts]).drop_nulls(["kind", "id"])
    if mains is not None:
        nodes = nodes.update(mains, on="node")
    nodes = nodes.sort("kind", "id", "keyless", "node")
    is_new = pl.any_horizontal(pl.col("kind", "id").ne_missing(pl.col("kind", "id").shift()))
    vertices = nodes.filter(is_new).select(VERTICES.names()).cast(VERTICES)
    return vertices, nodes.select(row=is_new.cum_sum() - 1, node="node")


def _read_removals(connection: Connection) -> pl.DataFrame:
    parts = (
        _frame(connection.read(_REMOVALS, start=start, size=CHUNK)[0], {**REMOVALS, "at": NODE})
        for start in _starts(connection, REMOVAL)
    )
    removals = pl.concat([REMOVALS.to_frame(), *(part.cast(REMOVALS) for part in parts)])
    return removals.sort(REMOVAL_KEY)


def _read_hyperedges(connection: Connection, start: int) -> _Chunk:
    def read(query: str) -> list[neo4j.Record]:
        return connection.read(query, start=start, size=CHUNK)

    groups = read(_HYPEREDGES)
    kinds = [kind_by_labels(labels) for labels, _, _ in groups]
    origins = [origin if isinstance(origin, str) else None for _, origin, _ in groups]
    nodes = [pl.Series(nodes, dtype=NODE) for _, _, nodes in groups]
    hyperedges = (
        pl.DataFrame([kinds, origins, nodes], _GROUPS, orient="col")
        .explode("node")
        .join(_frame(read(_WEIGHTS)[0], _VALUES).cast({"at": TIME}), on="node", how="left")
    )
    links = np.array(read(_LINKS)[0][0], np.int64)
    sources = read(_SOURCES)[0][0] if any(kind in DIRECTED for kind in kinds) else []
    return _Chunk(start, hyperedges, links, np.isin(links, sources))


def kind_by_labels(labels: list[str]) -> str:
    ours = (relation.value for relation in Relation if relation.label in labels)
    return next(ours, min(set(labels) - {"Hyperedge"}, default="Hyperedge"))


def _with_members(chunk: _Chunk, rows: NDArray[np.uint32]) -> pl.DataFrame:
    """Give each hyperedge its members' rows: once each, its source first, the others ascending."""
    row = rows.take(chunk.links & (2**_NODE_BITS - 1), mode="clip")
    links = (chunk.links >> _NODE_BITS << 33 | row)[row > 0]
    is_later = ~np.isin(links, links[chunk.is_source[row > 0]])
    links = np.sort(links | is_later.astype(np.int64) << 32)
    links = links[np.diff(links, prepend=-1) > 0]
    members = (
        pl.DataFrame({"node": (links >> 33) + chunk.start, "members": links.astype(np.uint32) - 1})
        .set_sorted("node")
        .group_by("node")
        .agg("members")
    )
    return chunk.hyperedges.join(members, on="node", how="left").select(*HYPEREDGES, "node")


def _with_usable_weights(hyperedges: pl.DataFrame) -> pl.DataFrame:
    unusable = ~hyperedges["weight"].is_finite() | (hyperedges["weight"] < 0)
    if count := unusable.sum():
        note(f"{count:,} hyperedges have a weight that is negative or not finite. It counts as 0.")
    bounded = pl.col("weight").clip(upper_bound=LARGEST_WEIGHT)
    return hyperedges.with_columns(weight=pl.when(unusable).then(0.0).otherwise(bounded))


def _is_whole(vertices: pl.DataFrame) -> pl.Expr:
    """Whether a hyperedge still says something, after a DETACH DELETE may have taken members."""
    kind, members = pl.col("kind"), pl.col("members").list
    images, tags = ((vertices["kind"] == k.value).sum() for k in (Kind.IMAGE, Kind.TAG))
    pairs = [relation.value for relation in FIXED_SIZE]
    # Images are numbered first, and tags last.
    tags_an_image = (members.first() < images) & (members.last() >= len(vertices) - tags)
    loaded_tagging = (kind == Relation.TAGGING.value) & pl.col("origin").is_not_null()
    enough = members.len() > kind.is_in(pairs).cast(pl.UInt32)
    return (enough & (tags_an_image | ~loaded_tagging)).fill_null(False)
