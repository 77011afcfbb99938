"""Reads the small part of the graph that some rows touch, as a snapshot, and writes it back."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from graph.delta import Key
from graph.model import ADDED, FIXED_SIZE, PHOTOS, Kind, Relation
from graph.snapshot import HYPEREDGES, REMOVAL_KEY, REMOVALS, Snapshot
from graph.store import removals, writer
from graph.store.connection import Run
from graph.store.difference import Difference
from graph.store.export import kind_by_labels, numbered_vertices, return_vertices, vertex_frames
from graph.store.nodes import NODE, StoredSnapshot, has_same_contents
from graph.store.statements import as_time, id_forms, microseconds, with_ids

_FIND = " UNION ALL ".join(
    f"""{with_ids("n", kind, f"${kind}")}
    RETURN '{kind}' AS kind, toString(n.id) AS id, id(n) AS node,
        COUNT {{ (n)<-[:HAS_MEMBER]-() }} AS degree"""
    for kind in Kind
)
_VALUES = f"""id(e), labels(e), toFloatOrNull(e.weight), {microseconds("e.at")},
    toStringOrNull(e.origin), {microseconds("e.added")}"""
_MEMBERS = (
    "[(e)-[link:HAS_MEMBER]->(v:Vertex) | [link.source IS NULL OR link.source <> true, id(v)]]"
)
# Of a Membership or a Location, which may be huge, only the members that were asked for are read.
_TOGETHER = f"""
    UNWIND $sought AS sought MATCH (near) WHERE id(near) IN sought[1]
    WITH sought, near, [nodes IN sought[2..] | COLLECT {{
        MATCH (v) WHERE id(v) IN nodes RETURN v }}] AS others
    MATCH (near)<-[:HAS_MEMBER]-(e)
    WITH sought, near, others, e WHERE e:Hyperedge AND sought[0] IN labels(e)
        AND all(nodes IN others WHERE any(v IN nodes WHERE EXISTS {{ (e)-[:HAS_MEMBER]->(v) }}))
    RETURN {_VALUES}, CASE WHEN e:Membership|Location
        THEN [nodes IN sought[1..] | [true, nodes[0]]] ELSE {_MEMBERS} END"""
_DESCRIBING = f"""
    MATCH (image) WHERE id(image) IN $nodes MATCH (image)<-[:HAS_MEMBER]-(e)
    WITH e WHERE e:Hyperedge AND (e:Ownership
        OR (e:Tagging AND e.at IS NULL AND e.origin IN ['images', '{PHOTOS}', '{ADDED}']))
    RETURN {_VALUES}, {_MEMBERS}"""
_VERTICES = f"MATCH (n) WHERE id(n) IN $nodes WITH n {return_vertices('p.vector')}"
_REMOVALS = f"""
    UNWIND $keys AS key MATCH (r:{removals.LABEL} {{key: key}})
    RETURN {", ".join(f"r.{name}" for name in REMOVAL_KEY)}, {microseconds("r.at")}"""
_STAMP = "MATCH (e) WHERE id(e) IN $nodes SET e.added = datetime()"
_MARK_MEMBERS = f"""
    UNWIND $pairs AS pair {with_ids("user", Kind.USER, "pair[0]")}
    WITH pair, user {with_ids("group", Kind.GROUP, "pair[1]")}
    WITH user, group MATCH (group)<-[:HAS_MEMBER]-(e:Membership)
    WITH user, e MATCH (e)-[link:HAS_MEMBER]->(user) WHERE link.origin IS NULL
    SET link.origin = '{ADDED}'"""
_ADDED_MEMBERS = f"""
    MATCH (e:Membership:Hyperedge)-[:HAS_MEMBER {{origin: '{ADDED}'}}]->(user:User:Vertex)
    WITH e, collect(toString(user.id)) AS users MATCH (e)-[:HAS_MEMBER]->(group:Group:Vertex)
    UNWIND users AS user RETURN user, toString(group.id)"""
_ANY_VECTOR = """
    MATCH (p:Image:Vertex) WHERE p.vector IS NOT NULL
    RETURN size([number IN p.vector | 0]) / 4 LIMIT 1"""


@dataclass(frozen=True)
class Wanted:
    """What to read."""

    vertices: Collection[Key]
    # The hyperedges that have this label and at least these members.
    together: Collection[tuple[str, tuple[Key, ...]]] = ()
    described: Collection[Key] = ()  # images, with their owners and own tags


def read_part(run: Run, wanted: Wanted) -> StoredSnapshot:
    """Its `undated` time for taggings is when `add` last wrote one of those that have no `at`."""
    nodes, degrees = _find(run, wanted.vertices)
    sought = [
        [label, *(nodes[key] for key in sorted(members, key=degrees.__getitem__))]
        for label, members in wanted.together
        if all(key in nodes for key in members)
    ]
    images = [node for key in wanted.described for node in nodes.get(key, ())]
    records = run(_TOGETHER, sought=sought) if sought else []
    records += run(_DESCRIBING, nodes=images) if images else []
    values: dict[int, Sequence[Any]] = {}
    members: dict[int, set[tuple[bool, int]]] = {}
    for node, *properties, links in records:
        values[node] = properties
        members.setdefault(node, set()).update(map(tuple, links))
    known = {node for found in nodes.values() for node in found}
    known.update(node for links in members.values() for _, node in links)
    vertices, vertex_nodes = numbered_vertices(vertex_frames(run(_VERTICES, nodes=list(known))))
    row_of = dict(zip(vertex_nodes["node"], vertex_nodes["row"], strict=True))
    hyperedges = []
    for node, (labels, weight, at, origin, _) in sorted(values.items()):
        ordered = sorted((is_later, row_of[n]) for is_later, n in members[node] if n in row_of)
        kind, rows = kind_by_labels(labels), list(dict.fromkeys(row for _, row in ordered))
        if len(rows) > (kind in FIXED_SIZE):
            hyperedges.append((kind, rows, weight, as_time(at), origin, node))
    table = pl.DataFrame(hyperedges, {**HYPEREDGES, "node": NODE}, orient="row")
    added = as_time(max(filter(None, (value[-1] for value in values.values())), default=None))
    undated = {Relation.TAGGING.value: added} if added else {}
    snapshot = Snapshot(vertices, table.drop("node"), undated=undated)
    return StoredSnapshot(snapshot, vertex_nodes, table["node"], pl.Series(dtype=NODE))


def _find(run: Run, keys: Collection[Key]) -> tuple[dict[Key, list[int]], dict[Key, int]]:
    """The nodes of those vertices that are stored, and how many hyperedges each is in."""
    ids: dict[str, list[str | int]] = {kind.value: [] for kind in Kind}
    for kind, id_ in keys:
        ids[kind] += id_forms(id_)
    nodes: dict[Key, list[int]] = {}
    degrees: dict[Key, int] = {}
    for kind, id_, node, degree in run(_FIND, **ids):
        key = Key(Kind(kind), id_)
        nodes.setdefault(key, []).append(node)
        degrees[key] = degrees.get(key, 0) + degree
    return nodes, degrees


def with_removals(
    run: Run, part: StoredSnapshot, subjects: Iterable[Sequence[str | None]]
) -> StoredSnapshot:
    """`part` with the removals that have these values of REMOVAL_KEY."""
    keys = list(set(map(removals.removal_key, subjects)))
    rows = [(*parts, as_time(at)) for *parts, at in (run(_REMOVALS, keys=keys) if keys else ())]
    found = pl.DataFrame(rows, REMOVALS, orient="row").sort(REMOVAL_KEY)
    return replace(part, snapshot=replace(part.snapshot, removals=found))


def is_same(one: StoredSnapshot, other: StoredSnapshot) -> bool:
    return (
        has_same_contents(one.snapshot, other.snapshot)
        and one.vertex_nodes.equals(other.vertex_nodes)
        and one.hyperedge_nodes.equals(other.hyperedge_nodes)
    )


def write_part(run: Run, after: Snapshot, todo: Difference) -> None:
    nodes = writer.write_within(run, after, todo)
    # An owner's tags have no `at`, by which they are known. `added` dates them against an untag.
    own_tags = todo.hyperedges.created.filter(pl.col("at").is_null(), kind=Relation.TAGGING.value)
    if len(own_tags):
        run(_STAMP, nodes=nodes.gather(own_tags["row"]).to_list())


def mark_members(run: Run, memberships: pl.DataFrame) -> None:
    """Give these users' links the origin `add`, as one Membership holds a whole group."""
    if len(memberships):
        pairs = memberships.select("user", "group").iter_rows()
        run(_MARK_MEMBERS, pairs=[list(map(id_forms, pair)) for pair in pairs])


def added_members(run: Run) -> pl.DataFrame:
    """The `user` and `group` of each membership that came through `add`."""
    rows = list(map(tuple, run(_ADDED_MEMBERS)))
    return pl.DataFrame(rows, {"user": pl.String, "group": pl.String}, orient="row")


def vector_length(run: Run) -> int | None:
    """How many numbers the stored embeddings have."""
    return next((length for (length,) in run(_ANY_VECTOR)), None)
