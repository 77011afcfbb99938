"""A live collection: one list, one search, one `add`, and a list right after the user's `add`.

Each figure is a median over 500 users who have favorites, in one process, with the models trained
and on one BLAS thread. What is compared is measured by turns, so that both meet the same machine.

The list is the default blend's ten images. implicit's is `recommend(recalculate_user=True)` of its
ALS with 64 factors on the favorites. A plain collection also asks Neo4j for its bookmark in each
call. The event is a favorite of the user's first result, which the next list must therefore lack.
The bare commit creates a Favorite between two indexed vertices, by the driver's `execute_query`,
and checks nothing. A search is for the tag of a random tagging, by its user, so that common words
and busy users come up as often as they do there. It is set against the lists of the same users. The
last table asks for lists without a pause while a compaction runs.
"""

import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import neo4j
import numpy as np
import polars as pl
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import hyperlens
from benchmarks import generated
from benchmarks.harness import DATA, Page, seconds, trained_home, verdict
from graph.home import Home
from graph.store import address
from hyperlens.api.queries import TRAINING

USERS, FACTORS, WARM_UP = 500, 64, 3
BARE = """
    MATCH (u:User {id: $user}), (i:Image {id: $image})
    CREATE (u)<-[:HAS_MEMBER]-(:Hyperedge:Favorite {at: datetime()})-[:HAS_MEMBER]->(i)"""
at_most = partial(verdict, at_most=True)


def bare_als(favorites, images):
    """A function that gives a user's list from implicit, among all the `images`."""
    users = {user: n for n, user in enumerate(favorites["user"].unique())}
    columns = favorites["image"].cast(pl.Enum(images)).to_physical().to_numpy()
    rows = favorites["user"].replace_strict(users).to_numpy()
    matrix = csr_matrix(
        (np.ones(len(rows), np.float32), (rows, columns)), (len(users), len(images))
    )
    model = AlternatingLeastSquares(FACTORS, iterations=3, random_state=0)
    model.fit(matrix, show_progress=False)
    return lambda user: model.recommend(users[user], matrix[users[user]], recalculate_user=True)


def lists(live, plain, als, users, times):
    for user in users:
        times["implicit"].append(seconds(partial(als, user)))
        times["live"].append(seconds(partial(live.recommend, user)))
    for user in users:
        times["plain"].append(seconds(partial(plain.recommend, user)))


def searches(live, taggings, times):
    for user, tag in taggings.select("user", "tag").iter_rows():
        times["search"].append(seconds(partial(live.search, tag, user)))
        times["searcher's list"].append(seconds(partial(live.recommend, user)))


def writes(live, commit, users, times):
    for user in users:
        first, second, *_ = live.recommend(user)
        times["warm"].append(seconds(partial(live.recommend, user)))
        event = {"user": user, "type": "favorite", "image": first.id}
        times["add"].append(seconds(partial(live.add, events=[event])))
        start, after = time.perf_counter(), live.recommend(user)
        times["after"].append(time.perf_counter() - start)
        times["reflects"].append(first.id not in [result.id for result in after])
        times["bare"].append(seconds(partial(commit, user=user, image=second.id)))


def through_a_compaction(live, users):
    """Its seconds, and the 99th percentile of a list's before it and during it."""
    quiet, busy = [seconds(partial(live.recommend, user)) for user in users], []
    live.add(events=[{"user": users[0], "type": "view", "image": live.recommend(users[0])[0].id}])
    with ThreadPoolExecutor(1) as pool:
        compaction = pool.submit(seconds, live.compact)
        while not (busy and compaction.done()):
            busy.append(seconds(partial(live.recommend, users[len(busy) % len(users)])))
    return compaction.result(), *(1000 * np.percentile(each, 99) for each in (quiet, busy))


def measure(source, count):
    """The medians in milliseconds, the share of lists that reflect the add, and the compaction."""
    favorites = pl.read_csv(source / "favorites.csv", infer_schema=False)
    users = favorites["user"].unique().sort().sample(count, seed=0, with_replacement=True).to_list()
    times, unused = defaultdict(list), defaultdict(list)
    with trained_home(source) as home, threadpool_limits(1, "blas"), hyperlens.open(home) as plain:
        images = plain.workspace.snapshot().vertices.filter(kind="image")["id"]
        als, to = bare_als(favorites, images), address(Home.at(home))
        plain.recommend(users[0])  # it trains again any model that the kept home has outdated
        driver = neo4j.GraphDatabase.driver(to.uri, auth=(to.username, to.password))
        with driver, hyperlens.open(home, live=True) as live:
            commit = partial(driver.execute_query, BARE, database_=to.database)
            if TRAINING in live.recommend(users[0]).notes:
                raise SystemExit("The live collection lacks a model.")
            lists(live, plain, als, users, unused)
            lists(live, plain, als, users, times)
            if (file := source / "taggings.csv").exists():
                taggings = pl.read_csv(file, infer_schema=False).sample(2 * count, seed=0)
                searches(live, taggings.head(count), unused)
                searches(live, taggings.tail(count), times)
            for _ in range(WARM_UP):  # Java compiles what it runs often
                writes(live, commit, users, unused)
            writes(live, commit, users, times)
            live.compact()
            compaction = through_a_compaction(live, users)
    medians = {name: 1000 * float(np.median(values)) for name, values in times.items()}
    return medians | {"reflects": np.mean(times["reflects"]), "compaction": compaction}


def main(quick):
    whole, tenth = "NUS-WIDE's size", "a tenth of it"
    sources = {whole: generated.nus_wide(0.004 if quick else 1.0)}
    sources[tenth] = generated.nus_wide(0.002 if quick else 0.1)
    if not quick:
        sources = {"flickr-social": DATA / "flickr-social", **sources}
    found = {name: measure(source, 20 if quick else USERS) for name, source in sources.items()}

    page = Page("live", __doc__)
    page.table(
        "A list after the user's add",
        ["collection", "warm, ms", "after the add, ms", "ratio", "reflects the add"],
        [
            [
                name,
                m["warm"],
                m["after"],
                at_most(m["after"] / m["warm"], 1.25),
                f"{m['reflects']:.0%}",
            ]
            for name, m in found.items()
        ],
    )
    page.table(
        "An add of one event",
        ["collection", "bare Cypher, ms", "add, ms", "ratio"],
        [
            [name, m["bare"], m["add"], at_most(m["add"] / m["bare"], 3)]
            for name, m in found.items()
        ],
    )
    rows = []
    for name, m in found.items():
        judged = partial(at_most, target=1.5) if name == whole else float
        rows.append([name, m["implicit"], m["live"], judged(m["live"] / m["implicit"])])
        rows[-1] += [m["plain"], judged(m["plain"] / m["implicit"])]
    header = ["collection", "implicit's ALS, ms", "live, ms", "ratio", "plain, ms", "ratio"]
    page.table("One list", header, rows)
    rows = [[name, *map(found[name].get, ("searcher's list", "search"))] for name in (whole, tenth)]
    page.table(
        "One search",
        ["collection", "a list, ms", "a search, ms", "ratio"],
        [[*row, at_most(row[2] / row[1], 2)] for row in rows],
    )
    growth = [at_most(found[whole][way] / found[tenth][way], 2) for way in ("live", "plain")]
    page.table("One list on the whole, over one on a tenth", ["live", "plain"], [growth])
    page.table(
        "Lists through a compaction",
        ["collection", "compaction, s", "99th percentile, quiet, ms", "meanwhile, ms", "ratio"],
        [
            [name, took, quiet, busy, at_most(busy / quiet, 3)]
            for name, (took, quiet, busy) in ((name, m["compaction"]) for name, m in found.items())
        ],
    )
    if not quick:
        page.write()


if __name__ == "__main__":
    main("--quick" in sys.argv)
