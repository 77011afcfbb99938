"""What is stored beside the hypergraph: RECOMMENDED lists, and users' topics."""

from collections.abc import Iterable
from datetime import datetime

import polars as pl

from graph.model import Kind
from graph.store import mentions
from graph.store.connection import Connection, Run
from graph.store.nodes import StoredSnapshot

OWNERS = 500  # a transaction
TOPIC = "Topic {origin: 'hyperlens'}"  # another application may have topics too
STAMPS = pl.Schema({"kind": pl.String(), "id": pl.String(), "stamp": pl.String()})

# An owner's `listed` is this number as it was when the list was stored.
LINKS = "COUNT { (owner)-[:RECOMMENDED]->() }"
LIST_OWNERS = "MATCH (owner:Vertex&(User|GeoCluster)) WHERE owner.stamp IS NOT NULL"
# The lists of format 1 were not counted, so only a gap in the ranks tells.
HAS_LOST = f"""CASE WHEN owner.listed IS NULL
    THEN EXISTS {{ MATCH (owner)-[r:RECOMMENDED]->(:Vertex) WHERE r.rank > {LINKS} }}
    ELSE owner.listed > {LINKS} END"""
CLOSE_UP = f"""
    SET owner.stamp = '', owner.listed = {LINKS}
    WITH COLLECT {{ MATCH (owner)-[r:RECOMMENDED]->(:Vertex) RETURN r ORDER BY r.rank }} AS rest
    UNWIND range(1, size(rest)) AS rank WITH rank, rest[rank - 1] AS r SET r.rank = rank"""

_OWNER = "UNWIND range(0, size($node) - 1) AS i MATCH (owner) WHERE id(owner) = $node[i]"
# Setting the stamp first locks the owner, so two commands cannot both add a list.
_CLEAR_LISTS = f"""{_OWNER}
    SET owner.stamp = $stamp[i], owner.mentions = $mentions[i]
    WITH owner, i
    CALL (owner) {{ MATCH (owner)-[old:RECOMMENDED]->(:Vertex) DELETE old }}
    SET owner.listed = size($image[i]) + {LINKS}"""
_CREATE_LISTS = f"""{_OWNER}
    UNWIND range(0, size($image[i]) - 1) AS j MATCH (image) WHERE id(image) = $image[i][j]
    CREATE (owner)-[:RECOMMENDED {{
        method: $method, rank: j + 1, score: $score[i][j], reason: $reason[i][j], at: $at
    }}]->(image)"""
_UNLIST = f"""
    MATCH (image) WHERE id(image) IN $nodes
    CALL (image) {{ MATCH (image)<-[link:RECOMMENDED]-(owner:Vertex) DELETE link RETURN owner }}
    WITH DISTINCT owner {CLOSE_UP}"""
_STAMPS = f"""{LIST_OWNERS}
    RETURN collect([owner:User, toStringOrNull(owner.id),
        CASE WHEN {HAS_LOST} THEN '' ELSE toStringOrNull(owner.stamp) END])"""
_REPLACE_TOPICS = f"""{_OWNER}
    SET owner.id = owner.id
    WITH owner, i
    CALL (owner) {{ MATCH (owner)-[:HAS_TOPIC]->(old:{TOPIC}) DETACH DELETE old }}
    UNWIND $topics[i] AS properties
    CREATE (owner)-[:HAS_TOPIC]->(topic:{TOPIC}) SET topic += properties"""
STRAY_TOPICS = f"MATCH (topic:{TOPIC}) WHERE NOT EXISTS {{ (:Vertex)-[:HAS_TOPIC]->(topic) }}"
_DELETE_STRAY_TOPICS = f"{STRAY_TOPICS} DETACH DELETE topic"


def prepare(connection: Connection) -> None:
    """Neo4j commits a name's first use by itself, which would pass for another client's write."""
    known = {key for (key,) in connection.read("CALL db.propertyKeys()")}
    if names := [name for name in ("listed", "mentions") if name not in known]:
        query = "UNWIND $names AS name CALL db.createProperty(name)"
        connection.write(lambda run: run(query, names=names))


def write_lists(
    connection: Connection,
    stored: StoredSnapshot,
    blocks: Iterable[pl.DataFrame],
    method: str,
    at: datetime,
    made_from: pl.DataFrame,
) -> int:
    terms = mentions.Terms(made_from)
    images = dict(nodes_of(stored, Kind.IMAGE).select("id", "node").iter_rows())
    owners = nodes_of(stored, Kind.USER, Kind.PLACE)

    def replace(run: Run, batch: pl.DataFrame) -> int:
        lists = {"reason": None, **batch.drop("kind", "id").to_dict(as_series=False)}
        lists["image"] = [[images.get(image) for image in ids] for ids in batch["image"].to_list()]
        named = [terms.in_any(reasons) for reasons in lists["reason"] or [None] * len(batch)]
        stamps = lists.pop("stamp")
        run(_CLEAR_LISTS, node=lists["node"], image=lists["image"], stamp=stamps, mentions=named)
        run(_CREATE_LISTS, **lists, method=method, at=at)
        return len(batch)

    known = (block.cast({"kind": pl.String}).join(owners, on=["kind", "id"]) for block in blocks)
    batches = (batch for block in known for batch in block.iter_slices(OWNERS))
    return sum(connection.write_each(replace, batches))


def unlist(run: Run, images: pl.Series) -> None:
    """Take these nodes out of every list. The ranks close up, and the list counts as stale."""
    run(_UNLIST, nodes=images.to_list())


def list_stamps(connection: Connection) -> pl.DataFrame:
    [[rows]] = connection.read(_STAMPS)
    named = [(Kind.USER.value if user else Kind.PLACE.value, *rest) for user, *rest in rows]
    return pl.DataFrame(named, STAMPS, orient="row").sort("kind", "id")


def write_topics(connection: Connection, stored: StoredSnapshot, topics: pl.DataFrame) -> None:
    by_user = topics.group_by(id="user").agg(topics=pl.struct(pl.exclude("user")))
    users = nodes_of(stored, Kind.USER).join(by_user, on="id", how="left")

    def replace(run: Run, batch: pl.DataFrame) -> None:
        run(_REPLACE_TOPICS, node=batch["node"].to_list(), topics=batch["topics"].to_list())

    list(connection.write_each(replace, users.iter_slices(OWNERS)))
    connection.write(lambda run: run(_DELETE_STRAY_TOPICS))


def nodes_of(stored: StoredSnapshot, *kinds: Kind) -> pl.DataFrame:
    """The kind, id and node of each vertex of these kinds."""
    best = stored.vertex_nodes.filter(pl.col("row").is_first_distinct())
    vertices = stored.snapshot.vertices.select(pl.col("kind").cast(pl.String), "id")
    return vertices[best["row"]].with_columns(best["node"]).filter(pl.col("kind").is_in(kinds))
