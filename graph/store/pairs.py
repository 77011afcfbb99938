"""Changes what is stored between one user and one target, in a single statement.

The statement is a compare-and-set. It is given what the caller believes is stored, and writes only
if that is so; otherwise it answers with what is stored. Most events find nothing, as was believed.
"""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from graph.delta import Delta, Key
from graph.model import Kind, Relation
from graph.store import journal
from graph.store.connection import Connection, Run
from graph.store.removals import LABEL as REMOVAL
from graph.store.removals import removal_key
from graph.store.rules import DIGEST
from graph.store.statements import IS_HIDDEN, id_forms, microseconds, with_ids


class Pair(NamedTuple):
    user: Key
    target: Key
    relations: tuple[Relation, ...]  # a Favorite and a Dislike are read and changed together


class Edge(NamedTuple):
    node: int
    relation: str
    weight: float | None
    at: int | None  # microseconds
    origin: str | None


class Facts(NamedTuple):
    """What is stored of a pair."""

    digest: str | None  # of the rules
    users: list[bool]  # for each node of the user, whether it is hidden
    targets: list[bool]
    edges: list[Edge]
    removals: list[tuple[str, int | None]]  # each with its relation and its time


@dataclass
class Edits:
    new_vertices: dict[str, str] = field(default_factory=dict)  # 'user' or 'target', to its origin
    created: Edge | None = None
    changed: list[Edge] = field(default_factory=list)
    deleted: list[Edge] = field(default_factory=list)
    new_removals: dict[Relation, int | None] = field(default_factory=dict)
    old_removals: list[Relation] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(vars(self).values())


def compare_and_set(
    run: Run, pair: Pair, believed: Facts, edits: Edits, delta: Delta | None
) -> tuple[int, Facts] | None:
    """The journal's last number, and the facts as they were. None if there is no journal yet.

    The edits were made, and any delta is in the journal, if those facts are the `believed` ones.
    """
    removals = {relation: _removal(pair, relation) for relation in pair.relations}
    given: dict[str, Any] = {
        "user": id_forms(pair.user.id),
        "target": id_forms(pair.target.id),
        "labels": [relation.label for relation in pair.relations],
        "removals": [removal["key"] for removal in removals.values()],
    }
    if edits:
        given |= {
            "believed": _plain(believed),
            "delta": None if delta is None else journal.encode(delta),
            "new_vertices": edits.new_vertices,
            "created": edits.created
            and [Relation(edits.created.relation).label, *edits.created[2:]],
            "changed": _plain(edits.changed),
            "deleted": [edge.node for edge in edits.deleted],
            "new_removals": [removals[r] | {"at": at} for r, at in edits.new_removals.items()],
            "old_removals": [removals[relation]["key"] for relation in edits.old_removals],
        }
    # Neo4j plans a statement anew for each shape of its parameters, but does not look into a map.
    for sequence, facts in run(_statement(pair.target.kind), given=given):
        digest, users, targets, edges, removed = facts
        edges, removed = [Edge(*edge) for edge in edges], list(map(tuple, removed))
        return sequence, Facts(digest, users, targets, edges, removed)
    return None


def plan_ahead(connection: Connection) -> None:
    """Have Neo4j plan the statements, which takes it far longer than running them."""
    for target in (Kind.IMAGE, Kind.USER):
        connection.write_once(_statement(target), given={})  # it names nobody, and writes nothing


def _plain(value: Any) -> Any:
    """The driver does not send named tuples."""
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def _removal(pair: Pair, relation: Relation) -> dict[str, Any]:
    is_image = pair.target.kind is Kind.IMAGE
    image, other = (pair.target.id, None) if is_image else (None, pair.target.id)
    parts = {"kind": relation.value, "user": pair.user.id, "image": image, "other": other}
    return {**parts, "key": removal_key([*parts.values(), None])}


def _time(value: str) -> str:
    return f"datetime({{epochSeconds: 0}}) + duration({{microseconds: {value}}})"


def _new_vertex(end: str, kind: Kind) -> str:
    return f"""CALL () {{
        UNWIND $given.new_vertices.{end} AS origin WITH origin, $given.{end}[0] AS id
        CREATE (v:Vertex:{kind.label} {{key: '{kind}:' + id, id: id, origin: origin}})
        RETURN collect(v)[0] AS new_{end} }}"""


@cache
def _statement(target: Kind) -> str:
    """It seeks the pair's hyperedges from the end that has fewer of them."""
    is_directed = target is Kind.USER
    is_source = "AND EXISTS { (e)-[:HAS_MEMBER {source: true}]->(user) }" * is_directed
    return f"""{journal.PASS_GATE}
    WITH gate MATCH {journal.HEAD}
    WITH head, COLLECT {{ {with_ids("p", Kind.USER, "$given.user")} RETURN p }} AS users,
        COLLECT {{ {with_ids("p", target, "$given.target")} RETURN p }} AS targets
    WITH head, users, targets, users[0] AS user, targets[0] AS target
    WITH *, CASE WHEN COUNT {{ (user)<-[:HAS_MEMBER]-() }} < COUNT {{ (target)<-[:HAS_MEMBER]-() }}
        THEN [user, target] ELSE [target, user] END AS ends
    WITH *, ends[0] AS near, ends[1] AS far
    WITH head, user, target, [
        {DIGEST},
        [p IN users | coalesce({IS_HIDDEN}, false)],
        [p IN targets | coalesce({IS_HIDDEN}, false)],
        COLLECT {{
            MATCH (near)<-[:HAS_MEMBER]-(e)
            WITH e, [label IN labels(e) WHERE label IN $given.labels][0] AS label
            WHERE label IS NOT NULL AND EXISTS {{ (e)-[:HAS_MEMBER]->(far) }} {is_source}
            RETURN [id(e), toLower(label), toFloatOrNull(e.weight), {microseconds("e.at")},
                toStringOrNull(e.origin)] ORDER BY id(e) }},
        COLLECT {{
            UNWIND $given.removals AS key MATCH (r:{REMOVAL} {{key: key}})
            RETURN [r.kind, {microseconds("r.at")}] }}
    ] AS facts
    CALL (head, user, target, facts) {{
        // DISTINCT takes two nulls for the same, which = does not.
        WITH head, user, target
        WHERE COUNT {{ UNWIND [facts, $given.believed] AS either RETURN DISTINCT either }} = 1
        {_new_vertex("user", Kind.USER)} {_new_vertex("target", target)}
        CALL (user, target, new_user, new_target) {{
            WITH coalesce(user, new_user) AS source, coalesce(target, new_target) AS other,
                $given.created AS edge WHERE edge IS NOT NULL
            CREATE (e:Hyperedge:$(edge[0])
                    {{weight: edge[1], at: {_time("edge[2]")}, origin: edge[3]}}),
                (e)-[:HAS_MEMBER{" {source: true}" * is_directed}]->(source),
                (e)-[:HAS_MEMBER]->(other) }}
        CALL () {{
            UNWIND $given.changed AS edge MATCH (e) WHERE id(e) = edge[0]
            SET e.weight = edge[2], e.at = {_time("edge[3]")}, e.origin = edge[4] }}
        CALL () {{ MATCH (e) WHERE id(e) IN $given.deleted DETACH DELETE e }}
        CALL () {{
            UNWIND $given.new_removals AS removal MERGE (r:{REMOVAL} {{key: removal.key}})
            SET r += removal, r.at = {_time("removal.at")} }}
        CALL () {{ UNWIND $given.old_removals AS key MATCH (r:{REMOVAL} {{key: key}}) DELETE r }}
        WITH head WHERE $given.delta IS NOT NULL
        {journal.appending("$given.delta")}
    }}
    RETURN head.sequence, facts"""
