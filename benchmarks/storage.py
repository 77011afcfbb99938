"""Writing, reading and storing lists, against the usual Cypher for each.

The collection is generated, with a million taggings. Each way of writing gets a new server with
the same settings and indexes, and the same vertices and hyperedges, prepared before the clock
starts. The whole `load` also reads, cleans and clusters, and is set against MERGE's writing alone.

| job | the usual way | ours |
|---|---|---|
| write | 5,000 maps a transaction, MERGE on keys | CREATE from parallel lists, several sessions |
| export | a record for each vertex and each link | flat lists, built into a snapshot; best of 3 |
| store lists | a transaction for each user, on a sample | 500 users a transaction |

Both exports read the same values. Lists have ten images, and replace lists that are already stored.
"""

import sys
import time

import numpy as np
import polars as pl
from neo4j import GraphDatabase

from benchmarks.generated import million
from benchmarks.harness import HYPERLENS, Page, run, scratch_home, seconds, verdict
from graph.home import Home
from graph.model import Kind
from graph.snapshot import Snapshot, members_as
from graph.store import Store, address
from graph.store.connection import Connection
from graph.store.export import export
from loaders.merge import merge
from loaders.sources import read

BATCH = 5_000
SAMPLE = 2_000  # users whose lists are stored one by one

MERGE_VERTICES = """
    UNWIND $rows AS row MERGE (v:Vertex:{} {{key: row.key}})
    SET v += row.properties, v.location = point({{latitude: row.lat, longitude: row.lon}})"""
MERGE_HYPEREDGES = """
    UNWIND $rows AS row MERGE (e:Hyperedge:{} {{key: row.key}}) SET e += row.properties
    WITH e, row UNWIND row.members AS member MATCH (v:Vertex {{key: member}})
    MERGE (e)-[:HAS_MEMBER]->(v)"""
READ_VERTICES = "MATCH (v:Vertex) RETURN id(v), labels(v), properties(v)"
READ_LINKS = """
    MATCH (e:Hyperedge)-[link:HAS_MEMBER]->(v:Vertex)
    RETURN id(e), labels(e), e.weight, e.at, e.origin, link.source, id(v)"""
STORE_LIST = """
    MATCH (u:User {id: $id})
    CALL (u) { MATCH (u)-[old:RECOMMENDED]->() DELETE old }
    UNWIND range(0, size($image) - 1) AS i MATCH (image:Image {id: $image[i]})
    CREATE (u)-[:RECOMMENDED {method: 'irh', rank: i + 1, score: $score[i], at: datetime()}]
        ->(image)"""


def driver(home):
    to = address(Home.at(home))
    auth = (to.username, to.password)
    return GraphDatabase.driver(to.uri, auth=auth, notifications_min_severity="OFF")


def merge_statements(snapshot):
    key = pl.format("{}:{}", "kind", "id")
    properties = pl.struct("id", "name", "title", "views", "origin")
    vertices = snapshot.vertices.select("kind", "lat", "lon", key=key, properties=properties)
    hyperedges = snapshot.hyperedges.select(
        "kind",
        members_as(vertices["key"]),
        key=pl.format("{}:{}", "kind", pl.col("members").hash()),
        properties=pl.struct("weight", "origin"),
    )
    for (kind,), rows in vertices.partition_by("kind", as_dict=True).items():
        for batch in rows.drop("kind").iter_slices(BATCH):
            yield MERGE_VERTICES.format(Kind(kind).label), batch.to_dicts()
    for (kind,), rows in hyperedges.partition_by("kind", as_dict=True).items():
        for batch in rows.drop("kind").iter_slices(BATCH):
            yield MERGE_HYPEREDGES.format(kind.capitalize()), batch.to_dicts()


def usual_write(home, snapshot):
    with Store(Home.at(home)) as store, driver(home) as usual:
        store.update(lambda empty: empty)
        store.cypher("CREATE CONSTRAINT FOR (e:Hyperedge) REQUIRE e.key IS UNIQUE", write=True)
        total = 0.0
        for query, rows in merge_statements(snapshot):
            start = time.perf_counter()
            usual.execute_query(query, rows=rows, database_="neo4j")
            total += time.perf_counter() - start
    return total


def export_times(home):
    connection = Connection(address(Home.at(home)))
    ours = seconds(lambda: export(connection, connection.bookmark()), repeat=3)
    connection.close()
    with driver(home) as usual, usual.session(database="neo4j") as session:
        queries = (READ_VERTICES, READ_LINKS)
        return seconds(lambda: [sum(1 for _ in session.run(q)) for q in queries]), ours


def list_times(store, home):
    """Seconds for a thousand lists."""
    vertices = store.snapshot().vertices
    users, images = (vertices.filter(kind=kind)["id"] for kind in ("user", "image"))
    drawn = np.random.default_rng(0).integers(len(images), size=10 * len(users))
    lists = users.to_frame().with_columns(
        kind=pl.lit("user"),
        image=images.gather(drawn).reshape((-1, 10)).arr.to_list(),
        score=[1 / rank for rank in range(1, 11)],
        stamp=pl.lit(""),
    )
    store.write_lists([lists], "irh")
    ours = seconds(lambda: store.write_lists([lists], "irh")) / len(lists)
    sample = lists.head(SAMPLE).select("id", "image", "score").to_dicts()
    with driver(home) as usual:
        taken = seconds(
            lambda: [usual.execute_query(STORE_LIST, row, database_="neo4j") for row in sample]
        )
    return 1000 * taken / len(sample), 1000 * ours


def main(quick):
    folder = million(0.005 if quick else 1.0)
    snapshot = merge(Snapshot(), read([folder]))
    with scratch_home() as home:
        merging = usual_write(home, snapshot)
    with scratch_home() as home, Store(Home.at(home)) as store:
        store.update(lambda empty: empty)
        writing = seconds(lambda: store.update(lambda _: snapshot))
        exporting, storing = export_times(home), list_times(store, home)
    with scratch_home() as home:
        (loading, memory), (reloading, more) = (
            run(HYPERLENS, "load", folder, "--home", home) for _ in range(2)
        )

    page = Page("storage", __doc__)
    jobs = [
        ("write", merging, writing, 2.5),
        ("export", *exporting, 30),
        ("store 1,000 lists", *storing, 7),
        ("the whole `load`", merging, loading, 2),
    ]
    page.table(
        f"{len(snapshot.vertices):,} vertices and {len(snapshot.hyperedges):,} hyperedges",
        ["job", "the usual way, s", "ours, s", "times as fast"],
        [(job, usual, ours, verdict(usual / ours, target)) for job, usual, ours, target in jobs],
    )
    page.table(
        "Loading the same files again",
        ["seconds", "share of the first load", "peak GB of Python in either"],
        [(reloading, verdict(reloading / loading, 0.2, True), verdict(max(memory, more), 2, True))],
    )
    if not quick:
        page.write()


if __name__ == "__main__":
    main("--quick" in sys.argv)
