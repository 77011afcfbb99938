"""What is stored beside the hypergraph: RECOMMENDED lists, and users' topics."""

from collections.abc import Iterable
from datetime import datetime

import polars as pl

from graph.model import Kind
from graph.store.connection import Connection, Run
from graph.store.nodes import StoredSnapshot

OWNERS = 500  # a transaction
TOPIC = "Topic {origin: 'hyperlens'}"  # another application may have topics too
STAMPS = pl.Schema({"kind": pl.String(), "id": pl.String(), "stamp": pl.String()})

_OWNER = "UNWIND range(0, size($node) - 1) AS i MATCH (owner) WHERE id(owner) = $node[i]"
# Setting the stamp first locks the owner, so two commands cannot both add a list.
_CLEAR_LISTS = f"""{_OWNER}
    SET owner.stamp = $stamp[i]
    WITH owner
    CALL (owner) {{ MATCH (owner)-[old:RECOMMENDED]->(:Vertex) DELETE old }}"""
_CREATE_LISTS = f"""{_OWNER}
    UNWIND range(0, size($image[i]) - 1) AS j MATCH (image) WHERE id(image) = $image[i][j]
    CREATE (owner)-[:RECOMMENDED {{
        method: $method, rank: j + 1, score: $score[i][j], reason: $reason[i][j], at: $at
    }}]->(image)"""
_UNLIST = """
    MATCH (image) WHERE id(image) IN $nodes
    CALL (image) { MATCH (image)<-[link:RECOMMENDED]-(owner:Vertex) DELETE link RETURN owner }
    WITH DISTINCT owner SET owner.stamp = ''
    WITH COLLECT { MATCH (owner)-[r:RECOMMENDED]->(:Vertex) RETURN r ORDER BY r.rank } AS rest
    UNWIND range(1, size(rest)) AS rank WITH rank, rest[rank - 1] AS r SET r.rank = rank"""
_STAMPS = """
    MATCH (v:Vertex&(User|GeoCluster)) WHERE v.stamp IS NOT NULL
    RETURN collect([v:User, toStringOrNull(v.id), toStringOrNull(v.stamp)])"""
_REPLACE_TOPICS = f"""{_OWNER}
    SET owner.id = owner.id
    WITH owner, i
    CALL (owner) {{ MATCH (owner)-[:HAS_TOPIC]->(old:{TOPIC}) DETACH DELETE old }}
    UNWIND $topics[i] AS properties
    CREATE (owner)-[:HAS_TOPIC]->(topic:{TOPIC}) SET topic += properties"""
_DELETE_STRAY_TOPICS = f"""
    MATCH (topic:{TOPIC}) WHERE NOT EXISTS {{ (:Vertex)-[:HAS_TOPIC]->(topic) }}
    DETACH DELETE topic"""


def write_lists(
    connection: Connection,
    stored: StoredSnapshot,
    blocks: Iterable[pl.DataFrame],
    method: str,
    at: datetime,
) -> int:
    images = dict(_nodes(stored, Kind.IMAGE).select("id", "node").iter_rows())
    owners = _nodes(stored, Kind.USER, Kind.PLACE)

    def replace(run: Run, batch: pl.DataFrame) -> int:
        lists = {"reason": None, **batch.drop("kind", "id").to_dict(as_series=False)}
        run(_CLEAR_LISTS, node=lists["node"], stamp=lists.pop("stamp"))
        lists["image"] = [[images.get(image) for image in ids] for ids in batch["image"].to_list()]
        run(_CREATE_LISTS, **lists, method=method, at=at)
        return len(batch)

    known = (block.cast({"kind": pl.String}).join(owners, on=["kind", "id"]) for block in blocks)
    batches = (batch for block in known for batch in block.iter_slices(OWNERS))
    return sum(connection.write_each(replace, batches))


def unlist(run: Run, images: pl.Series) -> None:
    """Take these nodes out of every list. The ranks close up, and the list counts as stale."""
    run(_UNLIST, nodes=images.to_list())


def unlist_hidden(connection: Connection, stored: StoredSnapshot) -> None:
    hidden = stored.snapshot.vertices["hidden"].arg_true()
    if len(hidden):
        nodes = stored.vertex_nodes.filter(pl.col("row").is_in(hidden.implode()))["node"]
        connection.write(lambda run: unlist(run, nodes))


def list_stamps(connection: Connection) -> pl.DataFrame:
    [[rows]] = connection.read(_STAMPS)
    named = [(Kind.USER.value if user else Kind.PLACE.value, *rest) for user, *rest in rows]
    return pl.DataFrame(named, STAMPS, orient="row").sort("kind", "id")


def write_topics(connection: Connection, stored: StoredSnapshot, topics: pl.DataFrame) -> None:
    by_user = topics.group_by(id="user").agg(topics=pl.struct(pl.exclude("user")))
    users = _nodes(stored, Kind.USER).join(by_user, on="id", how="left")

    def replace(run: Run, batch: pl.DataFrame) -> None:
        run(_REPLACE_TOPICS, node=batch["node"].to_list(), topics=batch["topics"].to_list())

    list(connection.write_each(replace, users.iter_slices(OWNERS)))
    connection.write(lambda run: run(_DELETE_STRAY_TOPICS))


def _nodes(stored: StoredSnapshot, *kinds: Kind) -> pl.DataFrame:
    """The kind, id and node of each vertex of these kinds."""
    best = stored.vertex_nodes.filter(pl.col("row").is_first_distinct())
    vertices = stored.snapshot.vertices.select(pl.col("kind").cast(pl.String), "id")
    return vertices[best["row"]].with_columns(best["node"]).filter(pl.col("kind").is_in(kinds))
