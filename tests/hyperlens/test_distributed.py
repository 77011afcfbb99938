"""Ranking on a real Dask scheduler, with worker processes on loopback."""

import sys
import threading
from functools import partial

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from benchmarks import generated
from benchmarks.workers import scheduler, worker
from graph.errors import HyperlensError, InputError
from graph.snapshot import Snapshot
from hyperlens.api import distributed
from loaders.merge import merge
from loaders.sources import read
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Task
from ranking.engine import Ranker
from ranking.methods import method_named
from ranking.precompute import owners, with_lists
from tests.ranking.running import Trained


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    folder = tmp_path_factory.mktemp("collection")
    generated.write(folder, generated.Size(images=1500, users=300, tags=200, taggings=8000))
    return Hypergraph.of(merge(Snapshot(), read([folder])))


@pytest.fixture(scope="module")
def address():
    with scheduler() as (address, _), worker(address):
        yield address


class Job:
    def __init__(self, graph, method, like=None):
        self.models = Trained(graph.changed(), like)
        self.ranker = Ranker(Task.IMAGES, method_named(method, Task.IMAGES))
        self.batches = list(owners(graph).iter_slices(8))

    def here(self, batches):
        return [self.models.run(partial(with_lists, self.ranker, batch)) for batch in batches]

    def there(self, address, batches=None):
        artifacts = (self.models.like or self.models).artifacts
        learned = {name: each for name, each in artifacts.items() if "sizes" in each}
        graph = self.models.graph
        return distributed.map_batches(
            address, graph, learned, self.ranker, batches or self.batches
        )


def assert_same_lists(made, expected):
    assert_frame_equal(pl.concat(made).sort("kind", "id"), pl.concat(expected), check_exact=True)


@pytest.mark.parametrize("method", ["irh", "blend"])
def test_workers_make_the_local_lists(graph, address, method):
    job = Job(graph, method)
    expected = job.here(job.batches[::3])
    made = list(job.there(address, job.batches[::3]))
    assert_same_lists(made, expected)
    assert pl.concat(made)["image"].list.len().max() == 10


def test_workers_use_this_machines_models_without_its_disk(graph, address):
    older = Job(graph.changed(hyperedges=graph.hyperedges.sample(fraction=0.9, seed=0)), "blend")
    older.here(older.batches[:1])
    job = Job(graph, "blend", like=older.models)
    first = job.batches[:1]
    assert not job.here(first)[0].equals(Job(graph, "blend").here(first)[0])
    assert_same_lists(job.there(address, first), job.here(first))


def test_a_killed_worker_loses_nothing(graph, address):
    job = Job(graph, "qgso")
    with worker(address) as victim:
        made = job.there(address, job.batches[:16])
        first = next(made)
        victim.kill()
        assert_same_lists([first, *made], job.here(job.batches[:16]))


def test_a_cluster_without_workers_or_a_scheduler_is_an_error(graph, monkeypatch):
    job = Job(graph, "irh")
    monkeypatch.setattr(distributed, "CONNECT_SECONDS", 1)
    with scheduler() as (address, process):
        with monkeypatch.context() as patch, pytest.raises(HyperlensError, match="no workers"):
            patch.setattr(distributed, "WORKER_SECONDS", 0.5)
            list(job.there(address))
        threading.Timer(1.5, process.kill).start()
        with pytest.raises(HyperlensError, match="went away"):
            list(job.there(address))
    with pytest.raises(HyperlensError, match="No Dask scheduler answers"):
        list(job.there(address))


@pytest.mark.parametrize("text", ["127.0.0.1:port", "carrier://127.0.0.1:1"])
def test_a_bad_address_names_the_form(graph, text):
    with pytest.raises(InputError, match="tcp://HOST:PORT"):
        list(Job(graph, "irh").there(text))


def test_a_missing_extra_is_named(graph, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="extra `dask`"):
        list(Job(graph, "irh").there("unused"))
