"""Writing a difference, in an order after which a killed load can simply be run again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graph.model import DIRECTED, Kind, Relation
from graph.progress import step
from graph.snapshot import Snapshot
from graph.store.connection import Connection, Run
from graph.store.difference import GONE, Difference, Rows
from graph.store.export import NODE, TEXTS, Export
from graph.store.results import TOPIC, unlist
from graph.store.schema import write_header

BATCH = 15_000  # members a statement, or three for each row that has none

_EACH = "UNWIND range(0, $count - 1) AS i"
_KEY = "$kind[i] + ':' + $id[i]"
_VERTEX = {
    **{name: f"${name}[i]" for name in (*TEXTS, "views", "hidden", "vector")},
    "taken": "datetime($taken[i])",
    "location": "point({latitude: $lat[i], longitude: $lon[i]})",
}
_HYPEREDGE = "{weight: $weight[i], at: datetime($at[i]), origin: $origin[i]}"

_FREE_KEYS = f"""
    {_EACH} MATCH (v:Vertex {{key: {_KEY}}})
    WHERE v:{"|".join(kind.label for kind in Kind)} REMOVE v.key"""
_CREATE_VERTICES = f"""
    {_EACH} CREATE (v:Vertex:$($label) {{key: {_KEY}, id: $id[i],
        {", ".join(f"{name}: {value}" for name, value in _VERTEX.items())}}})
    RETURN collect(id(v))"""
_SET_VARIANTS = f"""
    {_EACH} MATCH (v:Tag:Vertex) WHERE id(v) = $node[i]
    CALL (v) {{ MATCH (v)-[old:VARIANT_OF]->(:Tag:Vertex) DELETE old }}
    MATCH (main:Tag:Vertex) WHERE id(main) = $main[i] CREATE (v)-[:VARIANT_OF]->(main)"""
_DELETE_VERTICES = f"""
    MATCH (v:Vertex) WHERE id(v) IN $node
    CALL (v) {{ MATCH (v)-[:HAS_TOPIC]->(topic:{TOPIC}) DETACH DELETE topic }}
    OPTIONAL MATCH (v)<-[:HAS_MEMBER]-(e:Hyperedge) DETACH DELETE v
    WITH DISTINCT e WHERE NOT EXISTS {{ (e)-[:HAS_MEMBER]->() }} DETACH DELETE e"""
_CREATE_HYPEREDGES = f"""
    {_EACH} CREATE (e:Hyperedge:$($label) {_HYPEREDGE})
    WITH e, $members[i] AS members
    CALL (e, members) {{
        UNWIND members AS member MATCH (v:Vertex) WHERE id(v) = member
        CREATE (e)-[:HAS_MEMBER {{source: CASE WHEN $directed AND member = members[0] THEN true END}}]->(v)
    }}
    RETURN collect(id(e))"""
_SET_HYPEREDGES = f"{_EACH} MATCH (e:Hyperedge) WHERE id(e) = $node[i] SET e += {_HYPEREDGE}"
_BOTH = f"{_EACH} MATCH (e:Hyperedge), (v:Vertex) WHERE id(e) = $node[i] AND id(v) = $member[i]"
_JOIN = f"{_BOTH} CREATE (e)-[:HAS_MEMBER]->(v)"
_LEAVE = f"{_BOTH} MATCH (e)-[link:HAS_MEMBER]->(v) DELETE link"
_DELETE_HYPEREDGES = "MATCH (e:Hyperedge) WHERE id(e) IN $node DETACH DELETE e"

Job = Callable[[Run, pl.DataFrame], None]


def write(connection: Connection, before: Export, after: Snapshot, todo: Difference) -> Export:
    """Store `after`, and give what an export would now read.

    A hyperedge is created with its members in one transaction. What the next load or `forget`
    reasons from changes in the last transaction, all at once: the geoclusters, who owned an
    image, and which vertices are no more.
    """
    v, e = todo.vertices, todo.hyperedges
    writer = _Writer(v, _nodes(len(after.vertices), v), _nodes(len(after.hyperedges), e))
    place = pl.col("kind") == Kind.PLACE.value
    location = pl.col("kind") == Relation.LOCATION.value
    ownership = pl.col("kind") == Relation.OWNERSHIP.value
    remnants = before.remnants.to_frame("node").with_columns(kind=pl.lit("remnant"))
    # Each job, its rows, and those of them that wait for the last transaction.
    plan: list[tuple[Job, pl.DataFrame, pl.Expr]] = [
        (writer.create_vertices, v.created, place),
        (_change_vertices, v.changed, place),
        (writer.set_variants, _respelled(after.vertices, v), pl.lit(False)),
        (writer.create_hyperedges, e.created, location),
        (writer.change_hyperedges, e.changed, location),
        (_delete_hyperedges, pl.concat([e.deleted, remnants]), location | ownership),
        (_delete_vertices, v.deleted, pl.lit(True)),
    ]

    def finish(run: Run) -> None:
        for job, rows, last in plan:
            for batch in _batches(rows.filter(last)):
                job(run, batch)
        write_header(run, after)

    connection.write(lambda run: write_header(run, replace(after, unfinished=True)))
    with step("Writing the graph", sum(len(rows) for _, rows, _ in plan)) as advance:
        for job, rows, last in plan:
            batches = list(_batches(rows.filter(~last)))
            for batch, _ in zip(batches, connection.write_each(job, batches), strict=True):
                advance(len(batch))
        connection.write(finish)
    created = v.created.select("row", node=writer.vertex_nodes[v.created["row"].to_numpy()])
    return Export(
        after,
        pl.concat([v.kept, created]),
        pl.Series(writer.hyperedge_nodes),
        pl.Series(dtype=NODE),
    ).ordered()


@dataclass(frozen=True)
class _Writer:
    """The jobs that need or learn the node of a row."""

    vertices: Rows
    vertex_nodes: NDArray[np.int64]
    hyperedge_nodes: NDArray[np.int64]

    def create_vertices(self, run: Run, rows: pl.DataFrame) -> None:
        if len(self.vertices.kept):  # a vertex whose id was changed by hand still has its old key
            run(_FREE_KEYS, **_lists(rows.select("kind", "id")))
        [[nodes]] = run(_CREATE_VERTICES, label=Kind(rows["kind"][0]).label, **_lists(rows))
        self.vertex_nodes[rows["row"].to_numpy()] = nodes

    def set_variants(self, run: Run, rows: pl.DataFrame) -> None:
        nodes = pl.Series(self.vertex_nodes)
        pairs = {"node": nodes.gather(rows["row"]), "main": nodes.gather(rows["main"])}
        run(_SET_VARIANTS, **_lists(pl.DataFrame(pairs)))

    def create_hyperedges(self, run: Run, rows: pl.DataFrame) -> None:
        kind = rows["kind"][0]
        label = Relation(kind).label if kind in list(Relation) else kind
        nodes_of_members = pl.lit(pl.Series(self.vertex_nodes)).gather(pl.element())
        columns = rows.select(
            "weight", "at", "origin", pl.col("members").list.eval(nodes_of_members)
        )
        [[nodes]] = run(
            _CREATE_HYPEREDGES, label=label, directed=kind in DIRECTED, **_lists(columns)
        )
        self.hyperedge_nodes[rows["row"].to_numpy()] = nodes

    def change_hyperedges(self, run: Run, rows: pl.DataFrame) -> None:
        run(_SET_HYPEREDGES, **_lists(rows.select("node", "weight", "at", "origin")))
        now, was = pl.col("members"), pl.col("was").struct["members"]
        joining = rows.select("node", row=now.list.set_difference(was)).explode("row").drop_nulls()
        leaving = rows.select("node", row=was.list.set_difference(now)).explode("row").drop_nulls()
        if len(joining):
            members = self.vertex_nodes[joining["row"].to_numpy()]
            run(_JOIN, **_lists(joining.select("node", member=members)))
        if len(leaving := leaving.filter(pl.col("row") != GONE)):
            members = self.vertices.kept.rename({"node": "member"})
            run(_LEAVE, **_lists(leaving.join(members, on="row").drop("row")))


def _change_vertices(run: Run, rows: pl.DataFrame) -> None:
    """Set only what differs, so that the rest stays as it may have been typed by hand."""
    for name, value in _VERTEX.items():
        columns = ["lat", "lon"] if name == "location" else [name]
        differs = pl.any_horizontal(pl.col(c).ne_missing(pl.col("was").struct[c]) for c in columns)
        if len(changed := rows.filter(differs).select("node", *columns)):
            query = f"{_EACH} MATCH (v:Vertex) WHERE id(v) = $node[i] SET v.{name} = {value}"
            run(query, **_lists(changed))


def _delete_hyperedges(run: Run, rows: pl.DataFrame) -> None:
    run(_DELETE_HYPEREDGES, node=rows["node"].to_list())


def _delete_vertices(run: Run, rows: pl.DataFrame) -> None:
    if rows["kind"][0] == Kind.IMAGE:
        unlist(run, rows["node"])
    run(_DELETE_VERTICES, node=rows["node"].to_list())


def _nodes(count: int, rows: Rows) -> NDArray[np.int64]:
    nodes = np.full(count, -1, np.int64)
    best = rows.kept.filter(pl.col("row").is_first_distinct())
    nodes[best["row"].to_numpy()] = best["node"].to_numpy()
    return nodes


def _respelled(vertices: pl.DataFrame, rows: Rows) -> pl.DataFrame:
    """The tags whose main spelling is new: kind, row, and the main one's row or null."""
    spelling = pl.col("variant_of")
    changed = rows.changed.filter(spelling.ne_missing(pl.col("was").struct["variant_of"]))
    tags = vertices.with_row_index("main").filter(kind=Kind.TAG.value)
    return (
        pl.concat([rows.created.drop_nulls("variant_of"), changed.select(rows.created.columns)])
        .join(tags.select("main", variant_of="id"), on="variant_of", how="left")
        .select("kind", "row", "main")
    )


def _batches(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Slices that hold one kind each."""
    for part in rows.partition_by("kind"):
        sizes = part["members"].list.len().clip(3) if "members" in part else np.full(len(part), 3)
        ends = np.flatnonzero(np.diff(np.cumsum(np.asarray(sizes)) // BATCH)) + 1
        for start, stop in zip([0, *ends], [*ends, len(part)], strict=True):
            yield part[start:stop]


def _lists(rows: pl.DataFrame) -> dict[str, Any]:
    """A parameter for each column. Parallel lists are far cheaper to send and read than maps."""
    texts = rows.with_columns(pl.col(pl.Datetime).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ"))
    lists = {c.name: c.to_list() if c.null_count() < len(c) else None for c in texts}
    return {"count": len(rows), **lists}
