"""Ranking on a real Dask scheduler, with worker processes on loopback."""

import sys
import threading

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from benchmarks import generated
from benchmarks.workers import scheduler, worker
from graph.artifacts import ArtifactStore
from graph.errors import HyperlensError, InputError
from graph.snapshot import Snapshot
from loaders.merge import merge
from loaders.sources import read
from ranking import cluster
from ranking.engine import Ranker
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context, Task
from ranking.selection import Selection
from ranking.stored_lists import ListMaker, owners


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    folder = tmp_path_factory.mktemp("collection")
    generated.write(folder, generated.Size(images=1500, users=300, tags=200, taggings=8000))
    return Hypergraph.of(merge(Snapshot(), read([folder])))


@pytest.fixture(scope="module")
def address():
    with scheduler() as (address, _), worker(address):
        yield address


def job(graph, method, shelf=None):
    maker = ListMaker(Ranker(Context(graph.changed(), shelf), Task.IMAGES, method), Selection())
    return maker, list(owners(graph).iter_slices(8))


def assert_same_lists(made, expected):
    assert_frame_equal(pl.concat(made).sort("kind", "id"), pl.concat(expected), check_exact=True)


@pytest.mark.parametrize("method", ["irh", "blend"])
def test_workers_make_the_local_lists(graph, address, method, tmp_path):
    maker, blocks = job(graph, method, ArtifactStore(tmp_path))
    made = list(cluster.map_blocks(address, maker, blocks[::3]))
    assert_same_lists(made, map(maker, blocks[::3]))
    assert pl.concat(made)["image"].list.len().max() == 10


def test_workers_use_this_machines_models_without_its_disk(graph, address, tmp_path):
    shelf = ArtifactStore(tmp_path / "models")
    older = graph.changed(hyperedges=graph.hyperedges.sample(fraction=0.9, seed=0))
    maker, blocks = job(older, "blend", shelf)
    maker(blocks[0])

    maker, blocks = job(graph, "blend", shelf)
    expected = maker(blocks[0])
    assert not expected.equals(job(graph, "blend")[0](blocks[0]))
    assert_same_lists(cluster.map_blocks(address, maker, blocks[:1]), [expected])


def test_a_killed_worker_loses_nothing(graph, address):
    maker, blocks = job(graph, "qgso")
    blocks = blocks[:16]
    with worker(address) as victim:
        made = cluster.map_blocks(address, maker, blocks)
        first = next(made)
        victim.kill()
        assert_same_lists([first, *made], map(maker, blocks))


def test_a_cluster_without_workers_or_a_scheduler_is_an_error(graph, monkeypatch):
    maker, blocks = job(graph, "irh")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with scheduler() as (address, process):
        with monkeypatch.context() as patch, pytest.raises(HyperlensError, match="no workers"):
            patch.setattr(cluster, "WORKER_SECONDS", 0.5)
            list(cluster.map_blocks(address, maker, blocks))
        threading.Timer(1.5, process.kill).start()
        with pytest.raises(HyperlensError, match="went away"):
            list(cluster.map_blocks(address, maker, blocks))
    with pytest.raises(HyperlensError, match="No Dask scheduler answers"):
        list(cluster.map_blocks(address, maker, blocks))


@pytest.mark.parametrize("text", ["127.0.0.1:port", "carrier://127.0.0.1:1"])
def test_a_bad_address_names_the_form(graph, text):
    with pytest.raises(InputError, match="tcp://HOST:PORT"):
        list(cluster.map_blocks(text, *job(graph, "irh")))


def test_a_missing_extra_is_named(graph, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="extra `dask`"):
        list(cluster.map_blocks("unused", *job(graph, "irh")))
