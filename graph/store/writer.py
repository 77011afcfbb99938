"""Writing a difference, in an order after which a killed load can simply be run again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graph.errors import HyperlensError
from graph.model import DIRECTED, Kind, Relation
from graph.pictures import KEY
from graph.progress import step
from graph.snapshot import Snapshot
from graph.store import deleting
from graph.store.connection import Connection, Run
from graph.store.difference import Difference, Rows
from graph.store.export import TEXTS
from graph.store.nodes import NODE, StoredSnapshot
from graph.store.removals import delete_removals, put_removals
from graph.store.schema import write_header
from graph.store.statements import EACH, EACH_UNTOUCHED, as_read, lists

BATCH = 15_000  # members a statement. A row counts as three at least
AT_ONCE = 60_000  # members, up to which all geoclusters change in one transaction
INLINE = 3  # members that are linked in the clause that creates their hyperedge

# Nodes are matched by id with no label, or an empty database's statistics suggest a label scan.
_KEY = "$kind[i] + ':' + $id[i]"
_VERTEX = {
    **{name: f"${name}[i]" for name in (*TEXTS, "views", "hidden", "vector")},
    "taken": "datetime($taken[i])",
    "uploaded": "datetime($uploaded[i])",
    "location": "point({latitude: $lat[i], longitude: $lon[i]})",
}
_HYPEREDGE = "{weight: $weight[i], at: datetime($at[i]), origin: $origin[i]}"

_FREE_KEYS = f"""
    {EACH} MATCH (v:Vertex {{key: {_KEY}}})
    WHERE v:{"|".join(kind.label for kind in Kind)} REMOVE v.key"""
_CREATE_VERTICES = f"""
    {EACH} CREATE (v:Vertex:$($label) {{key: {_KEY}, id: $id[i],
        {", ".join(f"{name}: {value}" for name, value in _VERTEX.items())}}})
    RETURN collect(id(v))"""
_SET_VARIANTS = f"""
    {EACH} MATCH (v) WHERE id(v) = $node[i]
    CALL (v) {{ MATCH (v)-[old:VARIANT_OF]->(:Tag:Vertex) DELETE old }}
    MATCH (main) WHERE id(main) = $main[i] CREATE (v)-[:VARIANT_OF]->(main)"""
# An update can only take these away. They are written beside it, a few at a time.
_REMOVE_EMBEDDINGS = f"""
    {EACH} MATCH (v) WHERE id(v) = $node[i] REMOVE v.picture_key, v.picture_embedding"""
_SET_HYPEREDGES = f"{EACH_UNTOUCHED} SET e += {_HYPEREDGE}"
_JOIN = f"""
    {EACH} MATCH (e), (v) WHERE id(e) = $node[i] AND id(v) = $member[i]
    CREATE (e)-[:HAS_MEMBER]->(v)"""
_LEAVE = f"""
    {EACH} MATCH (e) WHERE id(e) = $node[i]
    CALL (e, i) {{ MATCH (e)-[link:HAS_MEMBER]->(v) WHERE id(v) IN $members[i] DELETE link }}"""

Job = Callable[[Run, pl.DataFrame], None]


def write(
    connection: Connection, before: StoredSnapshot, after: Snapshot, todo: Difference, derived: bool
) -> StoredSnapshot:
    """Store `after`, and give what an export would now read.

    A hyperedge is created with its members in one transaction. The hashes of the forgotten come
    first and their vertices go last, so a `forget` that was killed can be seen and finished.
    A change to what is `derived` alone leaves nothing unfinished, as the next one makes it good.
    """
    v, e = todo.vertices, todo.hyperedges
    writer = _Writer(v, _nodes(len(after.vertices), v), _nodes(len(after.hyperedges), e))
    old_hyperedges, old_vertices = deleting.deletions(before, after, todo)
    is_place = pl.col("kind") == Kind.PLACE.value
    remnants = before.remnants.to_frame("node").with_columns(kind=pl.lit("remnant"))
    plan: list[tuple[Job, pl.DataFrame]] = [
        (writer.create_vertices, v.created),
        (_change_vertices, v.changed),
        (writer.set_variants, _respelled(after.vertices, v)),
        (put_removals, todo.new_removals),
        (writer.create_hyperedges, e.created),
        (writer.change_hyperedges, e.changed),
        (deleting.delete_hyperedges, old_hyperedges),
        (deleting.delete_remnants, remnants),
        (delete_removals, todo.old_removals),
        (deleting.delete_vertices, old_vertices.filter(is_place)),
    ]
    # The next load reasons from the geoclusters, so they change together if the heap allows.
    of_places = pl.col("kind").cast(pl.String).is_in([Kind.PLACE.value, Relation.LOCATION.value])
    places = [(job, rows.filter(of_places)) for job, rows in plan]
    others = [(job, rows.remove(of_places)) for job, rows in plan]
    at_once = sum(_sizes(rows).sum() for _, rows in places) <= AT_ONCE

    def write_places(run: Run) -> None:
        for job, rows in places:
            for batch in _batches(rows):
                job(run, batch)

    if not derived:
        connection.write(lambda run: write_header(run, replace(after, unfinished=True)))
    total = sum(len(rows) for _, rows in plan) + len(old_vertices.remove(is_place))
    with step("Writing the graph", total) as advance:
        for job, rows in others if at_once else others + places:
            batches = list(_batches(rows))
            for batch, _ in zip(batches, connection.write_each(job, batches), strict=True):
                advance(len(batch))
        if at_once:
            connection.write(write_places)
        for kind in (Kind.TAG, Kind.GROUP, Kind.IMAGE, Kind.USER):
            of_kind = old_vertices.filter(kind=kind.value)
            for batch in of_kind.iter_slices(deleting.VERTICES_AT_ONCE):
                deleting.delete_batch(connection, batch)
                advance(len(batch))
        if not derived:
            connection.write(lambda run: write_header(run, after))
    created = v.created.select("row", node=writer.vertex_nodes[v.created["row"].to_numpy()])
    return StoredSnapshot(
        after,
        pl.concat([v.kept, created]),
        pl.Series(writer.hyperedge_nodes),
        pl.Series(dtype=NODE),
    ).ordered()


def write_within(run: Run, after: Snapshot, todo: Difference) -> pl.Series:
    """Store a small difference, which deletes no vertex, in the caller's transaction.

    The result is the node of each hyperedge of `after`.
    """
    v, e = todo.vertices, todo.hyperedges
    writer = _Writer(v, _nodes(len(after.vertices), v), _nodes(len(after.hyperedges), e), True)
    plan: list[tuple[Job, pl.DataFrame]] = [
        (writer.create_vertices, v.created),
        (_change_vertices, v.changed),
        (put_removals, todo.new_removals),
        (writer.create_hyperedges, e.created),
        (writer.change_hyperedges, e.changed),
        (deleting.delete_hyperedges, e.deleted),
        (delete_removals, todo.old_removals),
    ]
    for job, rows in plan:
        for batch in _batches(rows):
            job(run, batch)
    return pl.Series(writer.hyperedge_nodes)


@dataclass(frozen=True)
class _Writer:
    """The jobs that need or learn the node of a row."""

    vertices: Rows
    vertex_nodes: NDArray[np.int64]
    hyperedge_nodes: NDArray[np.int64]
    is_partial: bool = False  # the graph holds more vertices than these

    def create_vertices(self, run: Run, rows: pl.DataFrame) -> None:
        # A vertex whose id was changed by hand still has its old key.
        if self.is_partial or len(self.vertices.kept):
            run(_FREE_KEYS, **lists(rows.select("kind", "id")))
        [[nodes]] = run(_CREATE_VERTICES, label=Kind(rows["kind"][0]).label, **lists(rows))
        self.vertex_nodes[rows["row"].to_numpy()] = nodes

    def set_variants(self, run: Run, rows: pl.DataFrame) -> None:
        nodes = pl.Series(self.vertex_nodes)
        pairs = {"node": nodes.gather(rows["row"]), "main": nodes.gather(rows["main"])}
        run(_SET_VARIANTS, **lists(pl.DataFrame(pairs)))

    def create_hyperedges(self, run: Run, rows: pl.DataFrame) -> None:
        kind, members = rows["kind"][0], pl.col("members").list
        label = Relation(kind).label if kind in list(Relation) else kind
        inline = rows.with_columns(size=members.len().clip(upper_bound=INLINE))
        for (size,), part in inline.partition_by("size", as_dict=True).items():
            firsts = [self.vertex_nodes[part["members"].list.get(n)].tolist() for n in range(size)]
            columns = lists(part.select("weight", "at", "origin"))
            query = _creation(size, directed=kind in DIRECTED)
            [[nodes]] = run(query, label=label, members=firsts, **columns)
            if len(nodes) < len(part):
                raise HyperlensError("Another client deleted a vertex meanwhile. Run this again.")
            self.hyperedge_nodes[part["row"].to_numpy()] = nodes
        large = rows.filter(members.len() > INLINE)
        nodes = self.hyperedge_nodes[large["row"].to_numpy()]
        self._join(run, large.select(members.slice(INLINE), node=nodes))

    def change_hyperedges(self, run: Run, rows: pl.DataFrame) -> None:
        old = pl.col("was").struct
        values = rows.select("node", "weight", "at", "origin", *as_read(old["at"], old["origin"]))
        run(_SET_HYPEREDGES, **lists(values))
        now, was = pl.col("members"), old["members"]
        self._join(run, rows.select("node", members=now.list.set_difference(was)))
        leaving = (
            rows.select("node", row=was.list.set_difference(now))
            .explode("row")
            .join(self.vertices.kept.rename({"node": "members"}), on="row")
            .group_by("node")
            .agg("members")
        )
        if len(leaving):
            run(_LEAVE, **lists(leaving))

    def _join(self, run: Run, rows: pl.DataFrame) -> None:
        if len(links := rows.explode("members").drop_nulls()):
            members = self.vertex_nodes[links["members"].to_numpy()]
            run(_JOIN, **lists(links.select("node", member=members)))


def _creation(size: int, directed: bool) -> str:
    """Cypher for hyperedges of `size` members. It is faster than unwinding a list for each."""
    matches = (f"MATCH (v{n}) WHERE id(v{n}) = $members[{n}][i]" for n in range(size))
    links = (
        f"(e)-[:HAS_MEMBER{' {source: true}' * (directed and n == 0)}]->(v{n})" for n in range(size)
    )
    return f"""
        {EACH} {" ".join(matches)}
        CREATE (e:Hyperedge:$($label) {_HYPEREDGE}), {", ".join(links)}
        RETURN collect(id(e))"""


def _change_vertices(run: Run, rows: pl.DataFrame) -> None:
    """Set only what differs, so that the rest stays as it may have been typed by hand."""
    for name, value in _VERTEX.items():
        columns = ["lat", "lon"] if name == "location" else [name]
        differs = pl.any_horizontal(pl.col(c).ne_missing(pl.col("was").struct[c]) for c in columns)
        if len(changed := rows.filter(differs).select("node", *columns)):
            query = f"{EACH} MATCH (v) WHERE id(v) = $node[i] SET v.{name} = {value}"
            run(query, **lists(changed))
    if len(unseen := rows.filter(KEY.is_null(), pl.col("was").struct["picture_key"].is_not_null())):
        run(_REMOVE_EMBEDDINGS, **lists(unseen.select("node")))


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
        ends = np.flatnonzero(np.diff(np.cumsum(_sizes(part)) // BATCH)) + 1
        for start, stop in zip([0, *ends], [*ends, len(part)], strict=True):
            yield part[start:stop]


def _sizes(rows: pl.DataFrame) -> NDArray[np.int64]:
    """What each row counts for in a transaction."""
    sizes = rows["members"].list.len().clip(3) if "members" in rows else np.full(len(rows), 3)
    return np.asarray(sizes, np.int64)
