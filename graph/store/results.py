"""What is stored beside the hypergraph: RECOMMENDED lists, and users' topics."""

from collections.abc import Iterable, Iterator
from datetime import datetime

import polars as pl

from graph.model import Kind
from graph.store.connection import Connection, Run
from graph.store.export import Export

OWNERS = 500  # a transaction
TOPIC = "Topic {origin: 'hyperlens'}"  # another application may have topics too
STAMPS = pl.Schema({"kind": pl.String(), "id": pl.String(), "stamp": pl.String()})

# No lock is held here, so a node is checked to be still the vertex that it was.
_OWNER = """
    UNWIND range(0, size($node) - 1) AS i
    MATCH (owner:Vertex) WHERE id(owner) = $node[i] AND toStringOrNull(owner.id) = $id[i]"""
# Setting the stamp first locks the owner, so two commands cannot both add a list.
_REPLACE_LISTS = f"""{_OWNER}
    SET owner.stamp = $stamp[i]
    WITH owner, i
    CALL (owner) {{ MATCH (owner)-[old:RECOMMENDED]->(:Vertex) DELETE old }}
    UNWIND range(0, size($image[i]) - 1) AS j
    MATCH (image:Image) WHERE id(image) = $image_node[i][j]
        AND toStringOrNull(image.id) = $image[i][j] AND NOT coalesce(image.hidden = true, false)
    CREATE (owner)-[:RECOMMENDED {{
        method: $method, rank: j + 1, score: $score[i][j], reason: $reason[i][j], at: $at
    }}]->(image)"""
_UNLIST = """
    MATCH (image:Vertex)<-[link:RECOMMENDED]-(owner:Vertex) WHERE id(image) IN $nodes
    DELETE link
    WITH DISTINCT owner SET owner.stamp = ''
    WITH owner, COLLECT { MATCH (owner)-[r:RECOMMENDED]->(:Vertex) RETURN r ORDER BY r.rank } AS rest
    FOREACH (i IN range(0, size(rest) - 1) | FOREACH (r IN [rest[i]] | SET r.rank = i + 1))"""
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
    stored: Export,
    blocks: Iterable[pl.DataFrame],
    method: str,
    at: datetime,
) -> int:
    nodes = _nodes(stored)
    images = dict(nodes.filter(kind=Kind.IMAGE.value).select("id", "node").iter_rows())
    owners = nodes.filter(pl.col("kind") != Kind.IMAGE.value)

    def batches() -> Iterator[pl.DataFrame]:
        for block in blocks:
            known = block.cast({"kind": pl.String}).join(owners, on=["kind", "id"])
            yield from known.iter_slices(OWNERS)

    def replace(run: Run, batch: pl.DataFrame) -> int:
        lists = {"reason": None, **batch.to_dict(as_series=False)}
        image_nodes = [[images.get(image) for image in ids] for ids in batch["image"].to_list()]
        run(_REPLACE_LISTS, **lists, image_node=image_nodes, method=method, at=at)
        return len(batch)

    return sum(connection.write_each(replace, batches()))


def unlist(run: Run, images: pl.Series) -> None:
    """Take these nodes out of every list. The ranks close up, and the list counts as stale."""
    run(_UNLIST, nodes=images.to_list())


def unlist_hidden(connection: Connection, stored: Export) -> None:
    hidden = stored.snapshot.vertices["hidden"].arg_true()
    if len(hidden):
        nodes = stored.vertex_nodes.filter(pl.col("row").is_in(hidden.implode()))["node"]
        connection.write(lambda run: unlist(run, nodes))


def list_stamps(connection: Connection) -> pl.DataFrame:
    [[rows]] = connection.read(_STAMPS)
    named = [(Kind.USER.value if user else Kind.PLACE.value, *rest) for user, *rest in rows]
    return pl.DataFrame(named, STAMPS, orient="row").sort("kind", "id")


def write_topics(connection: Connection, stored: Export, topics: pl.DataFrame) -> None:
    by_user = topics.group_by(id="user").agg(topics=pl.struct(pl.exclude("user")))
    users = _nodes(stored).filter(kind=Kind.USER.value).join(by_user, on="id", how="left")

    def replace(run: Run, batch: pl.DataFrame) -> None:
        run(_REPLACE_TOPICS, **batch.to_dict(as_series=False))

    list(connection.write_each(replace, users.iter_slices(OWNERS)))
    connection.write(lambda run: run(_DELETE_STRAY_TOPICS))


def _nodes(stored: Export) -> pl.DataFrame:
    """The kind, id and node of each vertex."""
    best = stored.vertex_nodes.filter(pl.col("row").is_first_distinct())
    vertices = stored.snapshot.vertices.select(pl.col("kind").cast(pl.String), "id")
    return vertices[best["row"]].with_columns(best["node"])
