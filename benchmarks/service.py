"""The service's throughput and latencies, beside the usual glue.

The collection is generated, at NUS-WIDE's size, and its models are trained. Sixteen clients on
loopback each send a request as soon as they have the last one's answer. One request in six adds a
favorite, and the others ask for ten images. Each is for the next of the users who have favorites.
The clients, the server and Neo4j share the machine. Each server is warmed up for 15 seconds, and
measured for a minute.

The glue is the same Starlette and Uvicorn around implicit's ALS with 64 factors on one BLAS thread.
It recalculates the user for each list, answers with ids and scores alone, and merges each favorite
into the same Neo4j in one statement. It checks no token and logs nothing. Hyperlens runs as
`hyperlens serve` does by default: it also logs, compacts and renews stored lists meanwhile.

The last table asks each endpoint alone, from one client. The picture is a JPEG of 3 megapixels.
"""

import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import polars as pl

from benchmarks import generated
from benchmarks.harness import Page, trained_home, verdict
from benchmarks.service_clients import (
    LATENCIES,
    Call,
    feed_calls,
    ids_in,
    latencies,
    measure,
    running,
    serving,
    until,
    warm_up,
)
from benchmarks.visual import photos

WARM_UP, MIXED, EACH = 15, 60, 2  # seconds


def mixed(server, users, images, scale):
    """Requests a second, the server's processor time for each, and the answers."""
    calls = feed_calls(users, images)
    warm_up(server, calls, WARM_UP)
    start, used = time.monotonic(), server.cpu_seconds()
    answers = measure(server, calls, MIXED * scale)
    count = answers["is_ok"].sum()
    return count / (time.monotonic() - start), 1000 * (server.cpu_seconds() - used) / count, answers


def each_endpoint(source, users, images):
    """The calls to each endpoint. Those that write come last."""
    words = pl.read_csv(source / "taggings.csv", n_rows=2000)["tag"]
    targets = {
        "recommend": "recommend?user={user}",
        "recommend, with reasons": "recommend?user={user}&explain=true",
        "recommend, trending": "recommend",
        "recommend, for a visitor": "recommend?image={image}",
        "search": "search?words={word}&user={user}",
        "similar": "similar?image={image}",
        "topics": "topics?user={user}",
        "suggest/tags": "suggest/tags?image={image}",
        "suggest/friends": "suggest/friends?user={user}",
        "suggest/groups": "suggest/groups?user={user}",
        "suggest/place": "suggest/place?image={image}",
    }
    named = list(zip(users, cycle(images), cycle(words)))[:5000]
    for name, target in targets.items():
        yield [Call(name, "/v1/" + target.format(user=u, image=i, word=w)) for u, i, w in named]
    yield [call for call in feed_calls(users[::-1], images, 30_000) if call.name == "add"]
    with tempfile.TemporaryDirectory() as folder:
        picture = photos(Path(folder), 1, (2000, 1500))[0].read_bytes()
    yield [Call("picture, PUT", f"/v1/picture?image={image}", picture) for image in images[:12]]
    yield [Call("picture, GET", f"/v1/picture?image={images[0]}")] * 2000


def main(quick):
    source, scale = generated.nus_wide(0.004 if quick else 1.0), 0.2 if quick else 1.0
    users, images = ids_in(source)
    with trained_home(source) as home:
        with serving(home) as service:
            service.ids("/v1/recommend", user=users[0])
            until(lambda: not service.metric("hyperlens_models_wanted"), pause=1)
            found = {"Hyperlens": mixed(service, users, images, scale)}
            alone = []
            for first, *calls in each_endpoint(source, users, images):
                measure(service, [first], EACH, clients=1)  # which builds what the others use
                alone.append(measure(service, calls, EACH * scale, clients=1))
            forget = Call("forget", "/v1/forget", {"image": images[0]})
            alone.append(measure(service, [forget], EACH, clients=1))
        with running([sys.executable, "-m", "benchmarks.service_glue", source, home]) as glue:
            found["the glue"] = mixed(glue, users, images, scale)

    page = Page("service", __doc__)
    page.table(
        "Sixteen clients",
        ["server", "requests a second", "processor time for each, ms", "endpoint", *LATENCIES],
        [
            [server, rate, cost, name, *latencies(answers.filter(name=name))]
            for server, (rate, cost, answers) in found.items()
            for name in ("recommend", "add")
        ],
    )
    ratio = found["Hyperlens"][0] / found["the glue"][0]
    page.table("Requests a second, over the glue's", ["ratio"], [[ratio]])
    page.table(
        "Each endpoint alone",
        ["endpoint", *LATENCIES],
        [[answers["name"][0], *latencies(answers)] for answers in alone],
    )
    print("Requests a second, over the glue's:", verdict(ratio, 1), "and", verdict(ratio, 2))
    if not quick:
        page.write()


if __name__ == "__main__":
    main("--quick" in sys.argv)
