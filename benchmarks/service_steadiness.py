"""The service through compactions, a flood of outside writes and a retraining, for ten minutes.

The collection and the sixteen clients are those of [the throughput page](service.md), with one
favorite to five lists throughout. Those favorites cause compactions. After a fifth of the time,
another client floods Neo4j for a tenth of it with plain Cypher: new follows dated now, 50 to a
transaction, up to half as many as the collection has. That makes the models stale, and the service
trains them again.

A request counts under the first of flood, compaction and retraining that was under way when it
ended, and otherwise as quiet. The service's metrics tell which, and its resident memory, twice a
second. The process that trains is not in that memory.
"""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from benchmarks import generated
from benchmarks.harness import Page, trained_home, verdict
from benchmarks.service_clients import (
    LATENCIES,
    feed_calls,
    ids_in,
    latencies,
    measure,
    serving,
    until,
    warm_up,
)
from benchmarks.storage import driver

SECONDS, WARM_UP, LOOK = 600, 15, 0.5
BATCH, PARTS = 50, 5
FOLLOWS = """
    UNWIND $pairs AS pair MATCH (a:User {id: pair[0]}), (b:User {id: pair[1]})
    CREATE (e:Hyperedge:Follow {at: datetime()})-[:HAS_MEMBER {source: true}]->(a),
        (e)-[:HAS_MEMBER]->(b)"""
WATCHED = {
    "hyperlens_refresh_timestamp_seconds": "refreshed",
    "hyperlens_compaction_seconds": "compaction",
    "hyperlens_training": "training",
    "process_resident_memory_bytes": "memory",
}


def flood(home, users, follows, start, seconds):
    """Write so many follows, evenly over the seconds from `start`, and give when it ended."""
    rng, batches = random.Random(0), max(follows // BATCH, 1)
    with driver(home) as neo4j, neo4j.session(database="neo4j") as session:
        for batch in range(batches):
            time.sleep(max(start + seconds * batch / batches - time.monotonic(), 0))
            session.run(FOLLOWS, pairs=[rng.sample(users, 2) for _ in range(BATCH)]).consume()
    return time.monotonic()


def watch(service, end):
    looks = []
    while time.monotonic() < end:
        lines = service.client.get("/metrics").raise_for_status().text.splitlines()
        values = dict(line.split() for line in lines if line.startswith(tuple(WATCHED)))
        looks.append({short: float(values[name]) for name, short in WATCHED.items()})
        looks[-1]["at"] = time.monotonic()
        time.sleep(LOOK)
    return pl.DataFrame(looks)


def phases(looks, flooding):
    """The spans of time of each phase."""
    # A compaction's duration is known once it has ended, so the last look before the next is used.
    compactions = looks.group_by("refreshed").agg(pl.col("compaction").last())
    starts = compactions["refreshed"] - time.time() + time.monotonic()
    trainings = looks.group_by(pl.col("training").rle_id().alias("run")).agg(
        pl.col("training").first(), start=pl.col("at").min(), end=pl.col("at").max() + LOOK
    )
    return {
        "flood": [flooding],
        "compaction": list(zip(starts, starts + compactions["compaction"], strict=True)),
        "retraining": trainings.filter(training=1).select("start", "end").rows(),
    }


def by_phase(answers, spans):
    found = {}
    for phase, times in spans.items():
        during = pl.any_horizontal(False, *(pl.col("ended").is_between(*span) for span in times))
        found[phase], answers = answers.filter(during), answers.remove(during)
    return {"quiet": answers, **found}


def main(quick):
    source, seconds = generated.nus_wide(0.004 if quick else 1.0), 40 if quick else SECONDS
    users, images = ids_in(source)
    follows, calls = len(pl.read_csv(source / "follows.csv")) // 2, feed_calls(users, images)
    with trained_home(source) as home, serving(home) as service, ThreadPoolExecutor(2) as pool:
        service.ids("/v1/recommend", user=users[0])
        until(lambda: not service.metric("hyperlens_models_wanted"), pause=1)
        warm_up(service, calls, WARM_UP)
        start = time.monotonic()
        watching = pool.submit(watch, service, start + seconds)
        flooding = pool.submit(flood, home, users, follows, start + seconds / 5, seconds / 10)
        answers, looks = measure(service, calls, seconds), watching.result()
        spans = phases(looks, (start + seconds / 5, flooding.result()))

    found, page = by_phase(answers, spans), Page("service_steadiness", __doc__)
    quiet = found["quiet"]["ms"].quantile(0.99)
    ratios = {phase: of["ms"].quantile(0.99) / quiet for phase, of in found.items() if len(of)}
    page.table(
        "Requests",
        ["during", *LATENCIES, "over the quiet one"],
        [[phase, *latencies(found[phase]), ratio] for phase, ratio in ratios.items()],
    )
    parts = list(looks["memory"].to_frame().iter_slices(-(-len(looks) // PARTS)))
    page.table(
        "Resident memory in each fifth of the run",
        ["GB", *map(str, range(1, len(parts) + 1))],
        [
            [name, *(part["memory"].quantile(share) / 2**30 for part in parts)]
            for name, share in (("least", 0), ("median", 0.5), ("most", 1))
        ],
    )
    print("Failed requests:", verdict((~answers["is_ok"]).sum(), 0, at_most=True))
    for phase in spans:
        ratio = verdict(ratios[phase], 3, at_most=True) if phase in ratios else "it did not occur"
        print(f"The 99th percentile of the {phase}, over the quiet one: {ratio}")
    growth = parts[-1]["memory"].median() / parts[len(parts) // 2]["memory"].median()
    print("Memory in the last fifth, over the middle one:", verdict(growth, 1.1, at_most=True))
    if not quick:
        page.write()


if __name__ == "__main__":
    main("--quick" in sys.argv)
