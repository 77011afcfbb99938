"""Starts services on loopback, and sends them requests from a load generator that is kept light."""

import asyncio
import json
import random
import re
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import environ
from pathlib import Path
from typing import NamedTuple

import httpx
import polars as pl
import psutil
import uvloop

from benchmarks.harness import HYPERLENS

TOKEN = "a-token-for-measuring"
PATIENCE = 600  # seconds for a service to start, or for one answer


@dataclass
class Service:
    process: subprocess.Popen
    port: int
    log: Path
    client: httpx.Client

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def ids(self, path, **parameters):
        answer = self.client.get(path, params=parameters).raise_for_status()
        return [result["id"] for result in answer.json()["results"]]

    def add(self, **tables):
        return self.client.post("/v1/add", json=tables).raise_for_status().json()

    def metric(self, name):
        """The sum of the samples whose lines begin with `name`."""
        lines = self.client.get("/metrics").raise_for_status().text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))

    def cpu_seconds(self):
        return sum(psutil.Process(self.process.pid).cpu_times()[:2])


def serving(home, **variables):
    """`hyperlens serve` on a free port."""
    return running([HYPERLENS, "serve", "--home", home, "--port", 0], **variables)


@contextmanager
def running(command, **variables) -> Iterator[Service]:
    """A server that prints its address once it listens. It gets SIGTERM at the end."""
    environment = environ | {"HYPERLENS_API_TOKEN": TOKEN} | variables
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with tempfile.NamedTemporaryFile(suffix=".log") as file:
        log = Path(file.name)
        process = subprocess.Popen(list(map(str, command)), stderr=file, env=environment)

        def address():
            if process.poll() is not None:
                raise RuntimeError(f"The server ended: {log.read_text()}")
            return re.search(r"http://127\.0\.0\.1:(\d+)", log.read_text())

        try:
            found = until(address)
            options = {"headers": headers, "timeout": PATIENCE, "trust_env": False}
            with httpx.Client(base_url=found[0], **options) as client:
                client.get("/health").raise_for_status()
                yield Service(process, int(found[1]), log, client)
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE)
            finally:
                process.kill()


def until(condition, patience=PATIENCE, pause=0.02):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"It did not happen in {patience} seconds.")
        time.sleep(pause)
    return value


class Call(NamedTuple):
    name: str  # under which its time is counted
    target: str
    body: dict | bytes = b""  # an object is posted, and a picture is put

    def encoded(self):
        method, body = "PUT" if self.body else "GET", self.body
        if isinstance(body, dict):
            method, body = "POST", json.dumps(body).encode()
        head = (
            f"{method} {self.target} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"Authorization: Bearer {TOKEN}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        return head.encode() + body


def ids_in(source, seed=0):
    """The users who have favorites in a generated collection, and its images, both shuffled."""
    users = pl.read_csv(source / "favorites.csv")["user"].unique().sort()
    images = pl.read_csv(source / "images.csv", columns=["image"])["image"]
    return [ids.shuffle(seed).to_list() for ids in (users, images)]


def feed_calls(users, images, most=2_000_000) -> Iterator[Call]:
    """One favorite to five lists, each for the next user in turn."""
    rng = random.Random(0)
    for n in range(most):
        user = users[n % len(users)]
        if n % 6 == 5:
            event = {"user": user, "type": "favorite", "image": rng.choice(images)}
            yield Call("add", "/v1/add", {"events": [event]})
        else:
            yield Call("recommend", f"/v1/recommend?user={user}")


LATENCIES = ["requests", "failed", "median, ms", "99th percentile, ms"]
ANSWER = {"name": pl.String, "ended": pl.Float64, "ms": pl.Float64, "is_ok": pl.Boolean}


def measure(service: Service, calls: Iterable[Call], seconds: float, clients=16) -> pl.DataFrame:
    """A row for each answer. Each client sends its next call once it has the last one's answer."""
    answers, calls, end = [], iter(calls), time.monotonic() + seconds

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", service.port)
        while (sent := time.monotonic()) < end and (call := next(calls, None)):
            writer.write(call.encoded())
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            now = time.monotonic()
            answers.append((call.name, now, 1000 * (now - sent), head.startswith(b"HTTP/1.1 200")))
        writer.close()

    async def all_clients():
        async with asyncio.timeout(seconds + PATIENCE):
            await asyncio.gather(*(client() for _ in range(clients)))

    uvloop.run(all_clients())
    return pl.DataFrame(answers, ANSWER, orient="row")


def warm_up(service, calls, seconds):
    """Mostly writes, as Neo4j is slow until Java has compiled what they run."""
    measure(service, (call for call in calls if call.name == "add"), 0.7 * seconds)
    measure(service, calls, 0.3 * seconds)


def latencies(answers):
    """The number of requests, of those that failed, and the median and 99th percentile in ms."""
    return [len(answers), (~answers["is_ok"]).sum(), *answers["ms"].quantile([0.5, 0.99])]
