from datetime import datetime

import networkx as nx
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graph import network
from graph.errors import InputError
from graph.model import Kind
from graph.network import components, to_networkx, write_graph
from graph.snapshot import HYPEREDGES, VERTICES, Snapshot

HOSTILE = "<b a='1'>&amp; \"]]>\x1b[0m\x00 東京🌅"


def snapshot(vertices, hyperedges):
    return Snapshot(pl.DataFrame(vertices, VERTICES), pl.DataFrame(hyperedges, HYPEREDGES))


SMALL = snapshot(
    [
        {"kind": "image", "id": "7", "title": HOSTILE, "taken": datetime(2020, 5, 1), "lat": 1.5},
        {"kind": "image", "id": "8", "views": 2**40, "hidden": True},
        {"kind": "user", "id": "7", "name": "Ana"},
        {"kind": "user", "id": "a\x01"},
        {"kind": "user", "id": "a\x02"},
        {"kind": "user", "id": "a%01"},
        {"kind": "tag", "id": "sunset"},
        {"kind": "tag", "id": "sunsets", "variant_of": "sunset"},
    ],
    [
        {"kind": "tagging", "members": [0, 2, 7], "at": datetime(2021, 1, 2, 3)},
        {"kind": "similarity", "members": [1, 0], "weight": 0.25},
        {"kind": "friendship", "members": [3, 4]},
    ],
)


def test_the_whole_graph_is_bipartite_and_keeps_what_is_known():
    graph = to_networkx(SMALL)
    assert (len(graph), graph.size()) == (11, 7)
    assert graph.nodes["user:7"] == {
        "kind": "user",
        "vertex_id": "7",
        "name": "Ana",
        "label": "Ana",
        "bipartite": 0,
    }
    assert set(graph["hyperedge:0"]) == {"image:7", "user:7", "tag:sunsets"}
    assert dict(graph["hyperedge:1"]) == {
        "image:8": {"weight": 0.25, "first": True},
        "image:7": {"weight": 0.25},
    }


@pytest.mark.parametrize("radius", range(4))
def test_a_neighbourhood_is_the_ego_graph(radius):
    expected = nx.ego_graph(to_networkx(SMALL), "user:7", 2 * radius)
    assert nx.utils.graphs_equal(to_networkx(SMALL, (Kind.USER, "7"), radius), expected)


def test_an_unknown_centre_is_an_error():
    with pytest.raises(InputError, match="no tag '7'"):
        to_networkx(SMALL, (Kind.TAG, "7"))


@pytest.mark.parametrize(
    ("name", "read"), [("g.graphml", nx.read_graphml), ("g.gexf", nx.read_gexf)]
)
def test_files_are_well_formed_whatever_the_text(tmp_path, name, read):
    write_graph(SMALL, tmp_path / name)
    graph = read(tmp_path / name)
    assert (len(graph), graph.size()) == (11, 7)
    assert graph.nodes["image:7"]["label"] == "<b a='1'>&amp; \"]]>\ufffd[0m\ufffd 東京🌅"
    assert graph.nodes["image:7"]["taken"] == "2020-05-01T00:00:00Z"
    assert graph.nodes["image:8"]["views"] == 2**40
    assert "title" not in graph.nodes["image:8"]
    assert graph["hyperedge:1"]["image:7"]["weight"] == 0.25

    write_graph(Snapshot(), tmp_path / name)
    assert len(read(tmp_path / name)) == 0


def test_a_graph_too_large_for_a_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(network, "MAX_FILE_LINKS", 6)
    with pytest.raises(InputError, match=r"7 links.*\.npz"):
        write_graph(SMALL, tmp_path / "g.gexf")
    assert not list(tmp_path.iterdir())


def test_components_say_who_is_cut_off():
    cut_off = {"user": {"count": 3, "examples": ["a\x01", "a\x02", "a%01"]}}
    assert components(SMALL).to_dict() == {"count": 3, "largest": 5, "cut_off": cut_off}
    assert components(Snapshot()).to_dict() == {"count": 0, "largest": 0, "cut_off": {}}


@given(st.lists(st.sets(st.integers(0, 11), min_size=1, max_size=4), max_size=8))
def test_components_agree_with_networkx(hyperedges):
    collection = snapshot(
        [{"kind": "user", "id": f"{i:02}"} for i in range(12)],
        [{"kind": "club", "members": sorted(members)} for members in hyperedges],
    )
    parts = list(nx.connected_components(to_networkx(collection)))
    found = components(collection)
    assert found.count == len(parts)
    assert found.largest == max(sum(n.startswith("user") for n in part) for part in parts)
    assert found.cut_off.height == 12 - found.largest


@pytest.mark.parametrize("suffix", network.SUFFIXES)
def test_a_file_leaves_out_embeddings(tmp_path, suffix):
    embedded = Snapshot(SMALL.vertices.with_columns(vector=pl.lit(b"abcd")), SMALL.hyperedges)
    write_graph(embedded, tmp_path / f"g{suffix}")
    assert "vector" not in (tmp_path / f"g{suffix}").read_text("utf-8")
