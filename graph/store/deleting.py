"""Deletes vertices and hyperedges, but none that an application has used since they were read."""

import polars as pl

from graph.errors import HyperlensError
from graph.model import DROPPED, DROPPED_HIDDEN, FIXED_SIZE, Kind, Relation
from graph.snapshot import Snapshot, digests
from graph.store.connection import Connection, Run, violates_constraint
from graph.store.difference import Difference
from graph.store.nodes import StoredSnapshot
from graph.store.results import TOPIC, unlist
from graph.store.statements import EACH, EACH_UNTOUCHED, IS_HIDDEN, as_read, lists

VERTICES_AT_ONCE = 1000  # each takes its stored list, its topics and its Ownership with it
_ATTEMPTS = 5

_NEW_LINK = """
    (v)<-[:HAS_MEMBER]-(e:Hyperedge)-[:HAS_MEMBER]->(:Vertex) WHERE NOT id(e) IN $holders[i]"""
_IN_USE = f"""
    {EACH} MATCH (v) WHERE id(v) = $node[i] AND NOT $is_forgotten[i] AND EXISTS {{ {_NEW_LINK} }}
    RETURN collect(id(v))"""
_MARK_DROPPED = f"""
    MATCH (p) WHERE id(p) IN $node
    SET p.origin = CASE WHEN {IS_HIDDEN} THEN '{DROPPED_HIDDEN}' ELSE '{DROPPED}' END
    SET p.hidden = true"""
# A plain DELETE fails if a link arrives after the check, where DETACH would take it along.
_DELETE_VERTICES = f"""
    {EACH} MATCH (v) WHERE id(v) = $node[i]
    CALL (v) {{ MATCH (v)-[:HAS_TOPIC]->(topic:{TOPIC}) DETACH DELETE topic }}
    CALL (v, i) {{
        MATCH (v)<-[link:HAS_MEMBER]-(e:Hyperedge)
        WHERE $is_forgotten[i] OR id(e) IN $holders[i]
            OR NOT EXISTS {{ (e)-[:HAS_MEMBER]->(other:Vertex) WHERE other <> v }}
        DELETE link
        WITH DISTINCT e
        WHERE e:{"|".join(relation.label for relation in FIXED_SIZE)}
            OR NOT EXISTS {{ (e)-[:HAS_MEMBER]->() }}
        DETACH DELETE e
    }}
    CALL (v) {{
        MATCH (v)-[link]-(other) WHERE NOT (link:HAS_MEMBER AND other:Hyperedge) DELETE link
    }}
    DELETE v"""


def deletions(
    before: StoredSnapshot, after: Snapshot, todo: Difference
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The hyperedges to delete, and the vertices, each with the `holders` that it will still have.

    An Ownership goes only with its image, so that `forget` can find every image that is stored.
    """
    hyperedges, vertices = todo.hyperedges.deleted, todo.vertices.deleted
    holders = pl.DataFrame(schema={"node": pl.Int64, "holder": pl.Int64})
    if len(vertices):
        owning = hyperedges.filter(kind=Relation.OWNERSHIP.value)["node"]
        links = (
            before.snapshot.hyperedges.select(row="members", holder=before.hyperedge_nodes)
            .filter(
                pl.col("holder").is_in(owning.append(todo.hyperedges.changed["node"]).implode())
            )
            .explode("row")
            .join(before.vertex_nodes, "row")
            .join(vertices, "node")
        )
        of_images = links.filter(pl.col("holder").is_in(owning.implode()), kind=Kind.IMAGE.value)
        deferred = of_images["holder"].implode()
        hyperedges = hyperedges.remove(pl.col("node").is_in(deferred))
        # The Ownership of an image that is spared must keep its owner too.
        is_owner = (pl.col("kind") == Kind.USER.value) & pl.col("holder").is_in(deferred)
        holders = links.remove(is_owner).select("node", "holder")
    is_forgotten = [
        bool(after.forgotten) and digests(kind, [id_])[0] in after.forgotten
        for kind, id_ in vertices.select("kind", "id").iter_rows()
    ]
    vertices = vertices.with_columns(is_forgotten=pl.Series(is_forgotten, dtype=pl.Boolean))
    vertices = vertices.join(holders.group_by("node").agg(holders="holder"), "node", "left")
    return hyperedges, vertices.with_columns(pl.col("holders").fill_null([]))


def delete_hyperedges(run: Run, rows: pl.DataFrame) -> None:
    known = rows.select("node", *as_read(pl.col("at"), pl.col("origin")))
    run(f"{EACH_UNTOUCHED} DETACH DELETE e", **lists(known))


def delete_remnants(run: Run, rows: pl.DataFrame) -> None:
    run("MATCH (e) WHERE id(e) IN $node DETACH DELETE e", node=rows["node"].to_list())


def delete_vertices(run: Run, rows: pl.DataFrame) -> None:
    """One that a new hyperedge names stays, unless it is forgotten. Such an image is hidden."""
    of_images = rows["kind"][0] == Kind.IMAGE
    rows = rows.select("node", "is_forgotten", "holders")
    [[in_use]] = run(_IN_USE, **lists(rows))
    if of_images:
        unlist(run, rows["node"])
        run(_MARK_DROPPED, node=in_use)
    run(_DELETE_VERTICES, **lists(rows.remove(pl.col("node").is_in(in_use))))


def delete_batch(connection: Connection, rows: pl.DataFrame) -> None:
    """Delete vertices in one transaction, and again if an application links one meanwhile."""
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            connection.write(lambda run: delete_vertices(run, rows))
            return
        except HyperlensError as error:
            if not (attempts_left and violates_constraint(error)):
                raise
