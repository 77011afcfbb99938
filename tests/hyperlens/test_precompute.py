"""`rank`, `export` and `forget`, on a real server."""

import io

import numpy as np
import pytest
import scipy.sparse

import hyperlens
from hyperlens.api import precompute
from tests.conftest import empty

LISTS = """
MATCH (owner)-[r:RECOMMENDED]->(image) WITH owner, r, image ORDER BY r.rank
RETURN owner.id AS owner, collect([image.id, r.score, r.method]) AS list
"""


@pytest.fixture
def collection(loaded):
    with hyperlens.open() as collection:
        yield collection


def stored(collection):
    return {row["owner"]: row["list"] for row in collection.cypher(LISTS)}


@pytest.mark.parametrize("method", ["blend", "qgso"])
def test_stored_lists_are_the_recommended_ones(cli, collection, method):
    cli("rank", "--method", "irh")
    assert "5 users and 2 geoclusters" in cli("rank", "-k", 3, "--method", method).err
    lists = stored(collection)
    assert len(lists) == 7
    assert [(id, score, by) for id, score, by in lists["ana"]] == [
        (result.id, pytest.approx(result.score, rel=2e-3), method)
        for result in collection.recommend("ana", k=3, method=method)
    ]


def test_only_the_named_and_the_stale_are_redone(collection, tmp_path):
    collection.rank(user="ana")
    assert list(stored(collection)) == ["ana"]
    assert collection.rank(stale=True).kept == 1
    more = tmp_path / "favorites.csv"
    more.write_text("user,image\nana,c3\n")
    collection.load(more)
    assert collection.info()["lists"] == {"stored": 7, "stale": 1, "missing": 0}
    redone = collection.rank(stale=True)
    assert (redone.users, redone.places) == (1, 0)
    assert "c3" not in [image for image, *_ in stored(collection)["ana"]]
    assert collection.rank(stale=True, k=2).kept == 0


def test_an_interrupted_run_goes_on_where_it_stopped(collection, monkeypatch):
    lists = precompute._lists

    def two_lists_then_stop(workspace, version, ranker, todo, scheduler):
        workspace.store.write_lists(lists(workspace, version, ranker, todo.head(2), None), "blend")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(precompute, "_lists", two_lists_then_stop)
        collection.rank()
    assert collection.rank().kept == 2
    assert collection.rank().kept == 0


def test_an_export_restores_the_collection(cli, collection, loaded, tmp_path):
    before = collection.recommend("ana", method="irh"), collection.info()
    cli("export", tmp_path / "backup")
    empty(loaded)
    cli("load", tmp_path / "backup")
    assert (collection.recommend("ana", method="irh"), collection.info()) == before


def test_the_incidence_matrix_opens_in_scipy(cli, collection, tmp_path):
    cli("export", tmp_path / "graph.npz")
    incidence, arrays = (
        scipy.sparse.load_npz(tmp_path / "graph.npz"),
        np.load(tmp_path / "graph.npz"),
    )
    assert incidence.shape == (len(arrays["ids"]), len(arrays["weights"]))
    friendships = incidence.toarray()[:, arrays["hyperedge_kinds"] == "friendship"]
    pairs = {tuple(arrays["ids"][column > 0]) for column in friendships.T}
    assert pairs == {("ana", "ben"), ("ben", "cleo")}


def test_forgetting_asks_first_and_leaves_no_trace(cli, collection, loaded, photos, monkeypatch):
    cli("train")
    cli("rank")
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    assert "image 3" in cli("forget", "--user", "cleo", status=2).err
    assert collection.recommend("cleo")

    cli("forget", "--user", "cleo", "--yes")
    cli("load", photos)
    everything = str(collection.cypher("MATCH (n) RETURN n"))
    files = [path for path in loaded.path.rglob("*.*") if loaded.server not in path.parents]
    for trace in ("cleo", "Windmill", "village"):
        assert trace not in everything
        assert not [path for path in files if trace.encode() in path.read_bytes()]
    assert not {"c1", "c2", "c3"} & {
        entry[0] for own in stored(collection).values() for entry in own
    }
