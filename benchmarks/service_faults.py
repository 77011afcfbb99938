"""The service under kills, beside a second one, and under generated requests.

All three run real processes on loopback, on a small generated collection.

**Kills.** Four clients send favorites and views with their times, one or three to a request. Each
client views one image again and again, so that the count shows a view that was lost or counted
twice. At a random moment the service or its Neo4j gets SIGKILL, by turns. Once writes are taken
again, plain Cypher must find every event that was answered with 200. Then every request is sent
again, answered or not, and each favorite must be stored once and each view counted once. While
Neo4j is down, queries must be answered, and a write must get 503.

**Two services** with a home each share one Neo4j. One is given a favorite, and the other is asked
for that user's list until the image has left it. Then they serve the pages of one feed by turns.

**schemathesis** generates valid and invalid requests from the service's own OpenAPI document. No
answer may be a 5xx, and each must have a status, a media type and a body that the document states.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np

import hyperlens
from benchmarks import generated
from benchmarks.harness import HYPERLENS, Page, run, scratch_home, verdict
from benchmarks.service_clients import TOKEN, serving, until
from graph import server
from graph.home import Home
from graph.threads import overlapped

SIZE = generated.Size(images=1200, users=700, tags=200, taggings=5000)
WRITERS = 4
MOST_REQUESTS = 500  # of one client, before one kill
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance,ignored_auth"
)
STORED = """
    MATCH (user:User)<-[:HAS_MEMBER]-(e:Favorite|View)-[:HAS_MEMBER]->(image:Image)
    WHERE user.id STARTS WITH $prefix
    RETURN user.id AS user, image.id AS image, e:View AS is_view, coalesce(e.weight, 1) AS weight"""


def beside(home):
    """The environment in which another home shares this one's Neo4j."""
    return {"NEO4J_URI": server.status(home).uri, "NEO4J_PASSWORD": home.password()}


def write_until_refused(service, user):
    """The events of each request that was sent, and whether it was answered with 200."""
    start = datetime.now(UTC)
    sent = []
    for n in range(MOST_REQUESTS):
        common = {"user": user, "at": (start + timedelta(microseconds=n)).isoformat()}
        view = {**common, "type": "view", "image": "i0"}
        first, second = (
            {**common, "type": "favorite", "image": f"i{2 * n + offset}"} for offset in (1, 2)
        )
        events = [view, first, second] if n % 9 == 8 else [view if n % 2 else first]
        try:
            status = service.client.post("/v1/add", json={"events": events}).status_code
        except httpx.TransportError:
            status = None
        sent.append((events, status))
        if status != 200:
            break
    return sent


def tally(requests):
    events = (event for events, _ in requests for event in events)
    return Counter((event["user"], event["image"], event["type"] == "view") for event in events)


def stored(collection, prefix):
    counts = Counter()
    for row in collection.cypher(STORED, {"prefix": prefix}):
        counts[row["user"], row["image"], row["is_view"]] += round(row["weight"])
    return counts


def kills(home, count, rng):
    """A row of the table for each victim."""
    counts = {"service": Counter(), "Neo4j": Counter()}
    with ExitStack() as stack, hyperlens.open(home.path) as collection:
        service = stack.enter_context(serving(home.path))
        for turn in range(count):
            victim, prefix = list(counts)[turn % 2], f"kill{turn}-"
            until(lambda: is_writable(service))  # noqa: B023
            pid = service.process.pid if victim == "service" else server.status(home).pid
            killer = threading.Timer(rng.uniform(0.5, 1.5), os.kill, (pid, signal.SIGKILL))
            killer.start()
            users = [f"{prefix}{n}" for n in range(WRITERS)]
            each = overlapped(lambda user: write_until_refused(service, user), users, WRITERS)  # noqa: B023
            sent = [request for requests in each for request in requests]
            killer.join()
            wrong = sum(status not in (200, 503, None) for _, status in sent)
            if victim == "service":
                stack.close()
                service = stack.enter_context(serving(home.path))
            else:
                wrong += sum(status is None for _, status in sent)
                wrong += not service.client.get("/v1/recommend?user=u1").is_success
            until(lambda: is_writable(service))  # noqa: B023
            acknowledged = tally(request for request in sent if request[1] == 200)
            lost = acknowledged - stored(collection, prefix)
            for events, _ in sent:
                service.add(events=events)
            now = stored(collection, prefix)
            found = {
                "kills": 1,
                "events acknowledged": acknowledged.total(),
                "requests cut off": sum(status != 200 for _, status in sent),
                "lost": lost.total() + (tally(sent) - now).total(),
                "counted twice": (now - tally(sent)).total(),
                "wrong answers": wrong,
            }
            print(victim, found, flush=True)
            counts[victim].update(found)
    return [{"killed": victim, **found} for victim, found in counts.items()]


def is_writable(service):
    view = {"user": "u0", "type": "view", "image": "i0"}
    return service.client.post("/v1/add", json={"events": [view]}).is_success


def seconds_to_see(writer, reader, user):
    """From the answer to a favorite at one service, until the other no longer recommends it."""
    among = reader.ids("/v1/recommend", user=user, method="popular", k=1)
    writer.add(events=[{"user": user, "type": "favorite", "image": among[0]}])
    start = time.perf_counter()
    until(lambda: not reader.ids("/v1/recommend", user=user, method="popular", among=among), 120)
    return time.perf_counter() - start


def pages_by_turns(services, user, pages):
    """The ids in a feed whose pages come from each service in turn."""
    shown, cursor = [], ""
    for page in range(pages):
        client = services[page % len(services)].client
        answer = client.get("/v1/recommend", params={"user": user, "cursor": cursor}).json()
        shown += [result["id"] for result in answer["results"]]
        if not (cursor := answer.get("next")):
            break
    return shown


def two_services(home, trials):
    with (
        tempfile.TemporaryDirectory() as other_home,
        serving(home.path) as first,
        serving(other_home, **beside(home)) as second,
    ):
        pairs = [(first, second), (second, first)]
        delays = [seconds_to_see(*pairs[n % 2], f"u{n + 1}") for n in range(trials)]
        feeds = [pages_by_turns(pairs[n % 2], f"u{n + 1}", 20) for n in range(trials // 4)]
    print("Seconds to see a favorite, at most:", verdict(max(delays), 2, at_most=True))
    return {
        "favorites": trials,
        "seen after, median (s)": float(np.median(delays)),
        "longest (s)": max(delays),
        "feeds": len(feeds),
        "images shown": sum(map(len, feeds)),
        "shown twice": sum(len(feed) - len(set(feed)) for feed in feeds),
    }


class Fuzzed(NamedTuple):
    requests: int
    answered_with_200: int
    server_errors: int


def fuzz(service, examples, seed, phases="examples,fuzzing"):
    """Run schemathesis. It raises, with the report, if a check fails."""

    def counts():
        lines = [line.split() for line in service.log.read_text().splitlines()]
        statuses = [words[3] for words in lines if words and words[-1] == "ms"]
        return np.array([len(statuses), statuses.count("200"), sum(s >= "500" for s in statuses)])

    before = counts()
    with tempfile.TemporaryDirectory() as folder:
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/openapi.json"),
            *("--header", f"Authorization: Bearer {TOKEN}", "--checks", CHECKS),
            *("--max-examples", examples, "--seed", seed, "--phases", phases),
            *("--request-timeout", 120, "--suppress-health-check", "all"),
        ]
        environment = os.environ | {"no_proxy": "127.0.0.1"}
        done = subprocess.run(
            list(map(str, command)), cwd=folder, env=environment, capture_output=True, text=True
        )
    if done.returncode:
        raise AssertionError(done.stdout + done.stderr)
    return Fuzzed(*(counts() - before).tolist())


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick", action="store_true", help="two kills, and no page")
    options = parser.parse_args()
    count, trials, examples = (2, 8, 5) if options.quick else (20, 40, 200)
    page = Page("service_faults", __doc__)
    with scratch_home() as folder, tempfile.TemporaryDirectory() as tables:
        home = Home.at(folder)
        generated.write(tables, SIZE)
        run(HYPERLENS, "load", tables, "--home", folder)
        run(HYPERLENS, "train", "--home", folder)
        killed = kills(home, count, random.Random(options.seed))
        page.table("Kills", list(killed[0]), [list(row.values()) for row in killed])
        shared = two_services(home, trials)
        page.table("Two services", list(shared), [list(shared.values())])
        with serving(folder) as service:
            fuzzed = fuzz(service, examples, options.seed, "examples,coverage,fuzzing")
        page.table("schemathesis", ["requests", "answered with 200", "5xx"], [fuzzed])
    if not options.quick:
        page.write()
    faults = [row[name] for row in killed for name in ("lost", "counted twice", "wrong answers")]
    if any(faults) or shared["shown twice"] or shared["longest (s)"] > 2:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
