"""Two Dask workers against one.

A scheduler and one-thread workers run as processes of their own on loopback. They make IRH lists,
with their reasons, for 6,144 users of a generated collection of a million taggings. The time
includes sending the hypergraph and preparing it on each worker. It leaves out storing the lists,
as the database would compete with the workers for the cores.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from distributed import Client

from benchmarks import generated
from benchmarks.harness import Page, seconds, verdict
from graph.snapshot import Snapshot
from hyperlens.api.distributed import map_batches
from loaders.merge import merge
from loaders.sources import read
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Task
from ranking.engine import BATCH, Ranker
from ranking.methods import method_named
from ranking.precompute import owners, with_lists
from ranking.training.train import in_memory

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
PATIENCE = 60  # seconds


@contextmanager
def scheduler():
    """Gives its address and its process."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "scheduler.json")
        with _dask("scheduler", "--port", "0", "--scheduler-file", file) as process:
            deadline = time.monotonic() + PATIENCE
            while not (file.exists() and file.read_text().endswith("}")):
                assert time.monotonic() < deadline, "the scheduler did not start"
                time.sleep(0.05)
            yield json.loads(file.read_text())["address"], process


@contextmanager
def worker(address):
    """Gives its process, once it has joined."""
    with Client(address, set_as_default=False) as client:
        before = len(client.nthreads())
        with _dask("worker", address, "--nthreads", "1", "--no-nanny") as process:
            client.wait_for_workers(before + 1, timeout=PATIENCE)
            yield process


@contextmanager
def _dask(*words):
    one_thread = dict.fromkeys(["OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"], "1")
    command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            command, cwd=folder, env=os.environ | one_thread, stderr=subprocess.DEVNULL
        ) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def main(quick):
    graph = Hypergraph.of(merge(Snapshot(), read([generated.million(0.02 if quick else 1.0)])))
    ranker = Ranker(Task.IMAGES, method_named("irh", Task.IMAGES))
    batches = list(owners(graph).head(6144).iter_slices(BATCH))
    # This compiles the kernels, if it is their first use.
    in_memory(graph).run(partial(with_lists, ranker, batches[0]))

    def timed(count):
        with scheduler() as (address, _), ExitStack() as workers:
            for _ in range(count):
                workers.enter_context(worker(address))
            return seconds(lambda: list(map_batches(address, graph, {}, ranker, batches)))

    one, two = timed(1), timed(2)
    page = Page("workers", __doc__)
    header = ["one worker, s", "two workers, s", "ratio"]
    page.table("Making lists", header, [[one, two, verdict(one / two, 1.7)]])
    if not quick:
        page.write()


if __name__ == "__main__":
    main("--quick" in sys.argv)
