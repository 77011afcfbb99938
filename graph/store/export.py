"""Reading the whole collection from Neo4j, whoever wrote it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, Self

import numpy as np
import polars as pl

from graph.model import DIRECTED, Kind, Relation
from graph.progress import note, step
from graph.snapshot import HYPEREDGES, KIND, TIME, VERTICES, Snapshot
from graph.store.connection import Connection, overlapped
from graph.store.schema import header, read_header, with_header

CHUNK = 100_000  # node ids a query, so that the server's heap bounds no collection
NODE = pl.Int64()
TEXTS = ("name", "title", "url", "path", "license", "origin")


@dataclass(frozen=True, eq=False)
class Export:
    """A snapshot, and which nodes it was read from.

    Neo4j reuses the id of a deleted node, so these are good only for the bookmark of the export.
    """

    snapshot: Snapshot
    vertex_nodes: pl.DataFrame  # row, node. Made by hand, a vertex can have several: the best first
    hyperedge_nodes: pl.Series
    remnants: pl.Series  # loaded hyperedges that lost a member that they need

    def ordered(self) -> Self:
        """With its hyperedges in an order that depends on contents alone, and a fingerprint."""
        hyperedges = self.snapshot.hyperedges
        keys = hyperedges.select("kind", first=pl.col("members").list.first()).with_columns(
            digest=hyperedges.hash_rows()
        )
        order = keys.select(pl.arg_sort_by("kind", "first", "digest")).to_series()
        digest = sha256(repr(header(replace(self.snapshot, unfinished=False))).encode())
        digest.update(self.snapshot.vertices.hash_rows().to_numpy().data)
        digest.update(keys["digest"].gather(order).to_numpy().data)
        snapshot = replace(
            self.snapshot, hyperedges=hyperedges[order], fingerprint=digest.hexdigest()
        )
        return replace(self, snapshot=snapshot, hyperedge_nodes=self.hyperedge_nodes.gather(order))


def _microseconds(value: str) -> str:
    """Cypher for any date or time, and for the milliseconds that `timestamp()` gives."""
    return f"""[t IN [CASE
        WHEN {value} IS :: ZONED DATETIME THEN {value}
        WHEN {value} IS :: LOCAL DATETIME THEN datetime({{datetime: {value}, timezone: 'UTC'}})
        WHEN {value} IS :: DATE THEN datetime({{date: {value}, timezone: 'UTC'}})
        WHEN {value} IS :: INTEGER THEN datetime({{epochMillis: {value}}}) END]
        WHERE 0 < t.year < 10000 | t.epochSeconds * 1000000 + t.microsecond][0]"""


def _degrees(axis: str) -> str:
    return f"""CASE WHEN v.location IS :: POINT THEN
        CASE WHEN v.location.crs STARTS WITH 'wgs' THEN v.location.{axis} END END"""


_VERTEX_COLUMNS = {
    "node": "id(v)",
    "kind": f"CASE {' '.join(f'WHEN v:{kind.label} THEN {kind.value!r}' for kind in Kind)} END",
    "id": "toStringOrNull(v.id)",
    "keyless": "v.key IS NULL",
    **{name: f"toStringOrNull(v.{name})" for name in TEXTS},
    "views": "toIntegerOrNull(v.views)",
    "taken": _microseconds("v.taken"),
    "hidden": "toBooleanOrNull(v.hidden)",
    "lat": _degrees("latitude"),
    "lon": _degrees("longitude"),
    "vector": "v.vector",
}
_CHUNKS = "MATCH (n:{}) RETURN DISTINCT id(n) / $size * $size"
_VERTICES = f"""
    MATCH (v:Vertex) WHERE id(v) IN range($start, $start + $size - 1)
    RETURN collect([{", ".join(_VERTEX_COLUMNS.values())}])"""
_VARIANTS = """
    MATCH (v:Tag:Vertex)-[:VARIANT_OF]->(main:Tag:Vertex)
    RETURN collect([id(v), toStringOrNull(main.id)])"""
_HYPEREDGES = f"""
    MATCH (e:Hyperedge) WHERE id(e) IN range($start, $start + $size - 1)
    RETURN labels(e), toStringOrNull(e.origin), collect(id(e)),
        collect(CASE WHEN e.weight IS NOT NULL OR e.at IS NOT NULL
            THEN [id(e), toFloatOrNull(e.weight), {_microseconds("e.at")}] END)"""
_LINKS = """
    MATCH (e:Hyperedge)-[:HAS_MEMBER]->(v) WHERE id(e) IN range($start, $start + $size - 1)
    RETURN collect(id(e)), collect(id(v))"""
_SOURCES = f"""
    MATCH (e:{"|".join(relation.label for relation in DIRECTED)})-[:HAS_MEMBER {{source: true}}]->(v)
    RETURN collect(id(e)), collect(id(v))"""


def export(connection: Connection, bookmark: str) -> Export:
    """Read everything that was written up to `bookmark`, and perhaps some of what came after."""
    # Neo4j reuses no id that is freed while an older transaction is open. So with this one held,
    # a link cannot be joined to the wrong node, even where writes never pause.
    with connection.session(after=bookmark) as session, session.begin_transaction(timeout=0) as pin:
        pin.run("RETURN 1").consume()
        stored = read_header(connection)
        with step("Reading the graph"):
            chunks = _chunks(connection, "Hyperedge")
            hyperedges = _hyperedges(_read(connection, _HYPEREDGES, chunks))
            links = _links(_read(connection, _LINKS, chunks))
            sources = _links(connection.read(_SOURCES))
            nodes = _read(connection, _VERTICES, _chunks(connection, "Vertex"))
            vertices, vertex_nodes = _vertices(nodes, connection.read(_VARIANTS)[0][0])
    members = _members(links, sources, vertex_nodes)
    hyperedges = hyperedges.join(members, on="node", how="left")
    whole = _is_whole(vertices)
    remnants = hyperedges.filter(
        ~whole, pl.col("origin").is_not_null(), pl.col("kind").is_in([*map(str, Relation)])
    )
    hyperedges = hyperedges.filter(whole)
    snapshot = with_header(Snapshot(vertices, hyperedges.select(HYPEREDGES.names())), stored)
    return Export(snapshot, vertex_nodes, hyperedges["node"], remnants["node"]).ordered()


def _chunks(connection: Connection, label: str) -> list[int]:
    return [start for (start,) in connection.read(_CHUNKS.format(label), size=CHUNK)]


def _read(connection: Connection, query: str, chunks: list[int]) -> Iterable[Any]:
    for records in overlapped(lambda s: connection.read(query, start=s, size=CHUNK), chunks):
        yield from records


def _vertices(records: Iterable[Any], variants: list[Any]) -> tuple[pl.DataFrame, pl.DataFrame]:
    types = {**VERTICES, "node": NODE, "keyless": pl.Boolean(), "taken": pl.Int64()}
    schema = pl.Schema({name: types[name] for name in _VERTEX_COLUMNS})
    parts = [pl.DataFrame(rows, schema, orient="row", strict=False) for (rows,) in records]
    mains = pl.DataFrame(variants, {"node": NODE, "variant_of": pl.String}, orient="row")
    nodes = (
        pl.concat([schema.to_frame(), *parts])
        .drop_nulls(["kind", "id"])
        .join(mains.group_by("node").min(), on="node", how="left")
        .sort("kind", "id", "keyless", "node")
        .with_columns(pl.col("taken").cast(TIME), row=pl.struct("kind", "id").rle_id())
    )
    vertices = nodes.filter(pl.col("row").is_first_distinct()).select(VERTICES.names())
    return vertices.cast({"kind": KIND}), nodes.select(pl.col("row").cast(pl.UInt32), "node")


def _hyperedges(records: Iterable[Any]) -> pl.DataFrame:
    kinds = [pl.DataFrame(schema={"node": NODE, "kind": pl.String, "origin": pl.String})]
    schema = pl.Schema({"node": NODE, "weight": pl.Float64(), "at": pl.Int64()})
    values = [schema.to_frame()]
    for labels, origin, nodes, rows in records:
        constants = {"kind": pl.lit(_kind(labels)), "origin": pl.lit(origin, pl.String)}
        kinds.append(pl.DataFrame({"node": nodes}, {"node": NODE}).with_columns(**constants))
        values.append(pl.DataFrame(rows, schema, orient="row"))
    known = pl.concat(values)
    unusable = ~pl.col("weight").is_finite() | (pl.col("weight") < 0)
    if count := known.filter(unusable).height:
        note(f"{count:,} hyperedges have a weight that is negative or not finite. It counts as 0.")
    known = known.with_columns(
        pl.col("at").cast(TIME), weight=pl.when(unusable).then(0.0).otherwise("weight")
    )
    return pl.concat(kinds).join(known, on="node", how="left")


def _kind(labels: list[str]) -> str:
    ours = (relation.value for relation in Relation if relation.label in labels)
    return next(ours, min(set(labels) - {"Hyperedge"}, default="Hyperedge"))


def _links(records: Iterable[Any]) -> pl.DataFrame:
    schema = pl.Schema({"node": NODE, "member": NODE})
    parts = [pl.DataFrame(list(record), schema, orient="col") for record in records]
    return pl.concat([schema.to_frame(), *parts])


def _members(links: pl.DataFrame, sources: pl.DataFrame, nodes: pl.DataFrame) -> pl.DataFrame:
    """The rows of each hyperedge's members: once each, its source first, the others ascending."""
    return (
        links.join(sources.with_columns(later=False), on=["node", "member"], how="left")
        .join(nodes.rename({"node": "member"}), on="member")
        .sort("node", pl.col("later").fill_null(True), "row")
        .group_by("node")
        .agg(members=pl.col("row").unique(maintain_order=True))
    )


def _is_whole(vertices: pl.DataFrame) -> pl.Expr:
    """Whether a hyperedge still says something, after a DETACH DELETE may have taken members."""
    kind, members = pl.col("kind"), pl.col("members")
    sizes = np.bincount(vertices["kind"].to_physical(), minlength=len(Kind))
    images, first_tag = int(sizes[0]), int(sizes[:-1].sum())
    pairs = [str(r) for r in Relation if r not in (Relation.MEMBERSHIP, Relation.LOCATION)]
    # Images are numbered first, and tags last.
    tags_an_image = (members.list.first() < images) & (members.list.last() >= first_tag)
    loaded_tagging = (kind == Relation.TAGGING.value) & pl.col("origin").is_not_null()
    enough = members.list.len() > kind.is_in(pairs).cast(pl.UInt32)
    return (enough & (tags_an_image | ~loaded_tagging)).fill_null(False)
