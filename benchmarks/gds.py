"""The whole `rank` command against Neo4j Graph Data Science, on the same server.

GDS gets HAS_MEMBER projected as undirected, which is not timed, and one call to warm up. Then
`gds.pageRank.stream`, with its default settings and all cores, gives the ten best images for one
user at a time, on a sample of users. It stores nothing.

`rank` is timed from the command's start to its end, with storing. Its first run after a load also
trains the blend or prepares IRH; later runs reuse that. On the large collection it ranks one user
twice and then a sample: a run for one user is shared among all lists, and what the sample takes
beyond that is shared among the sample.
"""

import os
import shutil
import sys
import tempfile
from contextlib import contextmanager

from benchmarks.generated import million
from benchmarks.harness import DATA, HYPERLENS, Page, run, seconds, verdict
from graph import server
from graph.home import Home
from graph.server.config import Release
from graph.server.jars import locked
from graph.server.lock import resolve
from graph.store import Store

PARTS = ("proc", "proc-sysinfo", "opengds-extension", "open-write-services", "open-model-catalog")
VERSION = "2.13.9"
METHODS = ("irh", "blend")
SAMPLE = 3_000  # lists ranked on the large collection

PROJECT = """CALL gds.graph.project(
    'all', ['Vertex', 'Hyperedge'], {HAS_MEMBER: {orientation: 'UNDIRECTED'}})"""
PAGERANK = """
    MATCH (user:User {id: $user})
    CALL gds.pageRank.stream('all', {sourceNodes: [user], concurrency: $cores}) YIELD nodeId, score
    WITH nodeId, score WHERE score > 0 ORDER BY score DESC LIMIT 1000
    WITH gds.util.asNode(nodeId) AS image, score WHERE image:Image
    RETURN image.id, score LIMIT 10"""


def artifact(jar):
    return tuple(jar.coordinates.split(":")[:2])


def gds_jars():
    """Those that Neo4j does not have in a version of its own."""
    present = {artifact(jar) for jar in locked()}
    needed = resolve(*(f"org.neo4j.gds:{part}:{VERSION}" for part in PARTS))
    return [jar for jar in needed if artifact(jar) not in present]


@contextmanager
def home_with(jars):
    with tempfile.TemporaryDirectory(prefix="hyperlens-") as folder:
        home = Home.at(folder)
        (home.server / "plugins").mkdir(parents=True)
        for jar in jars:
            if artifact(jar)[1].startswith(("proc", "alpha-proc", "cypher-aggregation")):
                shutil.copy(jar.path, home.server / "plugins")
        unrestricted = {"dbms.security.procedures.unrestricted": "gds.*"}
        try:
            server.start(home, Release([*locked(), *jars], settings=unrestricted))
            yield home
        finally:
            server.stop(home)


def pagerank_seconds(store, users):
    def call(user):
        store.cypher(PAGERANK, {"user": user, "cores": min(4, os.cpu_count())}, write=True)

    store.cypher(PROJECT, write=True)
    call(users[0])
    taken = seconds(lambda: [call(user) for user in users[1:]])
    store.cypher("CALL gds.graph.drop('all') YIELD graphName", write=True)
    return taken / len(users[1:])


def rank_seconds(home, method, lists, sample):
    """For each list, in a first and in a later run. Without a sample, a run ranks everyone."""

    def rank(users):
        named = (f"--user={user}" for user in users)
        return run(HYPERLENS, "rank", "--home", home.path, "--method", method, *named)[0]

    first, later = rank(sample[:1]), rank(sample[:1])
    each = (rank(sample) - later) / (len(sample) - 1) if sample else 0
    return {"first": first / lists + each, "later": later / lists + each}


def main(quick):
    collections = [
        ("Dresden", sorted(DATA.glob("dresden/*.csv")), 10, 0, 50),
        ("a million taggings", [million(0.005 if quick else 1.0)], 2, SAMPLE, 150),
    ]
    jars, rows = gds_jars(), []
    for name, sources, calls, sampled, target in collections[quick:]:
        with home_with(jars) as home, Store(home) as store:
            run(HYPERLENS, "load", *sources, "--home", home.path)
            vertices = store.snapshot().vertices
            users = vertices.filter(kind="user")["id"].shuffle(seed=0).to_list()
            lists = len(users) + len(vertices.filter(kind="geocluster"))
            ours = {m: rank_seconds(home, m, lists, users[:sampled]) for m in METHODS}
            theirs = pagerank_seconds(store, users[: calls + 1])
        rows += [
            (name, f"{lists:,}", method, which, 1e3 * theirs, 1e3 * s, verdict(theirs / s, target))
            for method, runs in ours.items()
            for which, s in runs.items()
        ]
    page = Page("gds", __doc__)
    header = ["collection", "lists", "method", "run", "GDS, ms", "`rank`, ms", "times as fast"]
    page.table("For each list", header, rows)
    if not quick:
        page.write()


if __name__ == "__main__":
    main("--quick" in sys.argv)
