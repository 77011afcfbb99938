"""Writing a difference, in an order after which a killed load can simply be run again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graph.errors import HyperlensError
from graph.model import DIRECTED, Kind, Relation
from graph.progress import step
from graph.snapshot import Snapshot
from graph.store.connection import Connection, Run
from graph.store.difference import Difference, Rows
from graph.store.export import TEXTS
from graph.store.nodes import NODE, StoredSnapshot
from graph.store.results import TOPIC, unlist
from graph.store.schema import write_header

BATCH = 15_000  # members a statement. A row counts as three at least
INLINE = 3  # members that are linked in the clause that creates their hyperedge

# Nodes are matched by id with no label, or an empty database's statistics suggest a label scan.
_EACH = "UNWIND range(0, $count - 1) AS i"
_KEY = "$kind[i] + ':' + $id[i]"
_VERTEX = {
    **{name: f"${name}[i]" for name in (*TEXTS, "views", "hidden", "vector")},
    "taken": "datetime($taken[i])",
    "uploaded": "datetime($uploaded[i])",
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
    {_EACH} MATCH (v) WHERE id(v) = $node[i]
    CALL (v) {{ MATCH (v)-[old:VARIANT_OF]->(:Tag:Vertex) DELETE old }}
    MATCH (main) WHERE id(main) = $main[i] CREATE (v)-[:VARIANT_OF]->(main)"""
_DELETE_VERTICES = f"""
    MATCH (v) WHERE id(v) IN $node
    CALL (v) {{ MATCH (v)-[:HAS_TOPIC]->(topic:{TOPIC}) DETACH DELETE topic }}
    WITH v, [(v)<-[:HAS_MEMBER]-(e:Hyperedge) | e] AS hyperedges DETACH DELETE v
    WITH hyperedges UNWIND hyperedges AS e
    WITH DISTINCT e WHERE NOT EXISTS {{ (e)-[:HAS_MEMBER]->() }} DETACH DELETE e"""
_SET_HYPEREDGES = f"{_EACH} MATCH (e) WHERE id(e) = $node[i] SET e += {_HYPEREDGE}"
_JOIN = f"""
    {_EACH} MATCH (e), (v) WHERE id(e) = $node[i] AND id(v) = $member[i]
    CREATE (e)-[:HAS_MEMBER]->(v)"""
_LEAVE = f"""
    {_EACH} MATCH (e) WHERE id(e) = $node[i]
    CALL (e, i) {{ MATCH (e)-[link:HAS_MEMBER]->(v) WHERE id(v) IN $members[i] DELETE link }}"""
_DELETE_HYPEREDGES = "MATCH (e) WHERE id(e) IN $node DETACH DELETE e"

Job = Callable[[Run, pl.DataFrame], None]


def write(
    connection: Connection, before: StoredSnapshot, after: Snapshot, todo: Difference
) -> StoredSnapshot:
    """Store `after`, and give what an export would now read.

    A hyperedge is created with its members in one transaction. What the next load or `forget`
    reasons from changes in the last transaction, all at once: the geoclusters, who owned an
    image, and which vertices are no more. So does a group, as a member may be one of those.
    """
    v, e = todo.vertices, todo.hyperedges
    writer = _Writer(v, _nodes(len(after.vertices), v), _nodes(len(after.hyperedges), e))
    place = pl.col("kind") == Kind.PLACE.value
    location = pl.col("kind") == Relation.LOCATION.value
    membership = pl.col("kind") == Relation.MEMBERSHIP.value
    ownership = pl.col("kind") == Relation.OWNERSHIP.value
    remnants = before.remnants.to_frame("node").with_columns(kind=pl.lit("remnant"))
    # Each job, its rows, and those of them that wait for the last transaction.
    plan: list[tuple[Job, pl.DataFrame, pl.Expr]] = [
        (writer.create_vertices, v.created, place),
        (_change_vertices, v.changed, place),
        (writer.set_variants, _respelled(after.vertices, v), pl.lit(False)),
        (writer.create_hyperedges, e.created, location),
        (writer.change_hyperedges, e.changed, location | membership),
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
    return StoredSnapshot(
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
        kind, members = rows["kind"][0], pl.col("members").list
        label = Relation(kind).label if kind in list(Relation) else kind
        inline = rows.with_columns(size=members.len().clip(upper_bound=INLINE))
        for (size,), part in inline.partition_by("size", as_dict=True).items():
            firsts = [self.vertex_nodes[part["members"].list.get(n)].tolist() for n in range(size)]
            columns = _lists(part.select("weight", "at", "origin"))
            query = _creation(size, directed=kind in DIRECTED)
            [[nodes]] = run(query, label=label, members=firsts, **columns)
            if len(nodes) < len(part):
                raise HyperlensError("Another client deleted a vertex meanwhile. Run this again.")
            self.hyperedge_nodes[part["row"].to_numpy()] = nodes
        large = rows.filter(members.len() > INLINE)
        nodes = self.hyperedge_nodes[large["row"].to_numpy()]
        self._join(run, large.select(members.slice(INLINE), node=nodes))

    def change_hyperedges(self, run: Run, rows: pl.DataFrame) -> None:
        run(_SET_HYPEREDGES, **_lists(rows.select("node", "weight", "at", "origin")))
        now, was = pl.col("members"), pl.col("was").struct["members"]
        self._join(run, rows.select("node", members=now.list.set_difference(was)))
        leaving = (
            rows.select("node", row=was.list.set_difference(now))
            .explode("row")
            .join(self.vertices.kept.rename({"node": "members"}), on="row")
            .group_by("node")
            .agg("members")
        )
        if len(leaving):
            run(_LEAVE, **_lists(leaving))

    def _join(self, run: Run, rows: pl.DataFrame) -> None:
        if len(links := rows.explode("members").drop_nulls()):
            members = self.vertex_nodes[links["members"].to_numpy()]
            run(_JOIN, **_lists(links.select("node", member=members)))


def _creation(size: int, directed: bool) -> str:
    """Cypher for hyperedges of `size` members. It is faster than unwinding a list for each."""
    matches = (f"MATCH (v{n}) WHERE id(v{n}) = $members[{n}][i]" for n in range(size))
    links = (
        f"(e)-[:HAS_MEMBER{' {source: true}' * (directed and n == 0)}]->(v{n})" for n in range(size)
    )
    return f"""
        {_EACH} {" ".join(matches)}
        CREATE (e:Hyperedge:$($label) {_HYPEREDGE}), {", ".join(links)}
        RETURN collect(id(e))"""


def _change_vertices(run: Run, rows: pl.DataFrame) -> None:
    """Set only what differs, so that the rest stays as it may have been typed by hand."""
    for name, value in _VERTEX.items():
        columns = ["lat", "lon"] if name == "location" else [name]
        differs = pl.any_horizontal(pl.col(c).ne_missing(pl.col("was").struct[c]) for c in columns)
        if len(changed := rows.filter(differs).select("node", *columns)):
            query = f"{_EACH} MATCH (v) WHERE id(v) = $node[i] SET v.{name} = {value}"
            run(query, **_lists(changed))


def _delete_hyperedges(run: Run, rows: pl.DataFrame) -> None:
    run(_DELETE_HYPEREDGES, node=rows["node"].to_list())


def _delete_vertices(run: Run, rows: pl.DataFrame) -> None:
    if rows["kind"][0] == Kind.IMAGE:
        unlist(run, rows["node"])
    run(_DELETE_VERTICES, node=rows["node"].to_list())


def _nodes(count: int, rows: Rows) -> NDArray[np.int64]:
    nodes = np.full(count, -1, np.int64)
    # Backwards, so that of a vertex's several nodes the first stays.
    nodes[rows.kept["row"].to_numpy()[::-1]] = rows.kept["node"].to_numpy()[::-1]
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
