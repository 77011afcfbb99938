"""The nearest pictures are found among those that may be shown, with and without the index."""

import pickle
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graph.delta import Delta, Key
from graph.model import Kind
from graph.pictures import unit
from graph.snapshot import VERTICES, Snapshot
from loaders.tables import conform
from ranking.data import kernels, primitives
from ranking.data.hypergraph import Hypergraph
from ranking.data.picture_index import INDEXED_FROM, PictureIndex
from ranking.data.state import State


def images(count):
    ids = pl.DataFrame({"kind": "image", "id": [f"{number:05}" for number in range(count)]})
    return Hypergraph.of(Snapshot(conform(ids, VERTICES)))


def cone(rng, count, dimensions=100):
    """As pictures lie: around a common direction, and spread unevenly."""
    spread = 0.2 / np.arange(1, dimensions + 1) ** 0.5
    return unit(np.eye(dimensions)[-1] + rng.normal(size=(count, dimensions)) * spread)


@pytest.fixture(scope="module")
def large():
    graph = images(INDEXED_FROM + 2000)
    vectors = cone(np.random.default_rng(0), INDEXED_FROM + 1000)
    return State.of(graph.with_pictures(graph.ids(Kind.IMAGE)[1000:], vectors, "model"))


def exact(pictures, vector, k, allowed):
    numbers = np.flatnonzero(pictures.embedded & allowed)
    return numbers[np.argsort(-(pictures.rows(numbers) @ vector), kind="stable")[:k]]


def test_a_collection_without_embeddings_has_no_nearest():
    pictures = State.of(images(3)).pictures
    assert not pictures
    assert not pictures.has(np.arange(3)).any()
    assert not len(pictures.nearest(np.ones(4), 2))


@given(st.integers(0, 99), st.integers(1, 40), st.sampled_from([30, 2000]))
def test_base_and_overlay_give_what_one_table_would(seed, k, count):
    rng, graph = np.random.default_rng(seed), images(count)
    ids = [*graph.ids(Kind.IMAGE), "new"]
    first = {
        id_: v for id_, v in zip(ids[:-1], cone(rng, count), strict=True) if rng.random() < 0.8
    }
    later = dict(zip([*ids[:5], "new"], cone(rng, 6), strict=True)) | {ids[5]: None}
    state = State.of(graph.with_pictures([*first], np.array([*first.values()]), "model").changed())
    new, hidden = Key(Kind.IMAGE, "new"), [Key(Kind.IMAGE, ids[n]) for n in (0, 6)]
    state = state.applied(Delta({new: {}}, withdrawn=hidden, pictures=later, model="model"))
    state = state.applied(Delta(pictures={ids[7]: cone(rng, 1)[0]}, model="another"))

    now = first | later | {key.id: None for key in hidden}
    expected = np.array([np.zeros(100) if now.get(id_) is None else now[id_] for id_ in ids])
    assert np.allclose(state.pictures.rows(np.arange(count + 1)), expected, atol=1e-6)
    vector, allowed = unit(rng.normal(size=100)), rng.random(count + 1) < 0.9
    found = state.pictures.nearest(vector, k, allowed)
    assert set(found.indices) == set(exact(state.pictures, vector, k, allowed))
    assert found.values == pytest.approx(np.sort(expected[found.indices] @ vector)[::-1], abs=1e-5)


@pytest.mark.parametrize("share", [1, 0.3, 0.01])
def test_the_index_finds_the_nearest_to_pictures_and_to_distant_texts(large, share):
    rng, pictures = np.random.default_rng(1), large.pictures
    allowed = rng.random(len(pictures.embedded)) < share
    for queries in (cone(rng, 20), unit(rng.normal(size=(20, 100)))):
        found = [pictures.nearest(vector, 10, allowed).indices for vector in queries]
        best = [exact(pictures, vector, 10, allowed) for vector in queries]
        assert np.mean([np.isin(b, f) for b, f in zip(best, found, strict=True)]) >= 0.95
        assert (allowed & pictures.embedded)[np.concatenate(found)].all()


def test_an_index_grows_forgets_and_travels(large):
    table = large.base.pictures.table
    vectors, query = table.vectors, table.vectors[-1]
    index = PictureIndex.of(vectors[:INDEXED_FROM]).covering(vectors)
    assert len(vectors) - 1 in np.argsort(-index.estimates(query))[:100]
    emptied = index.without(np.array([7]))
    assert not any(part[0, ..., 7].any() for part in (emptied.heads, emptied.signs, emptied.scales))
    sent = State.of(pickle.loads(pickle.dumps(replace(large.graph)))).pictures
    assert sent.nearest(query, 1).indices.tolist() == [len(sent.embedded) - 1]


@pytest.mark.parametrize("by_heads", [False, True])
def test_the_compiled_scan_agrees_with_numpy(large, monkeypatch, by_heads):
    table, found = large.base.pictures.table, []
    for backend in (primitives, kernels):
        monkeypatch.setattr(primitives, "backend", backend)
        found.append(table.index.estimates(table.vectors[0], by_heads))
    assert np.array_equal(*found)
    assert np.corrcoef(found[0], table.vectors @ table.vectors[0])[0, 1] > 0.9


@pytest.mark.parametrize("dimensions", [2, 40])
def test_copies_of_one_short_embedding_can_be_indexed(dimensions):
    vectors = np.eye(dimensions, dtype=np.float32)[[0] * INDEXED_FROM + [1]]
    assert PictureIndex.of(vectors).estimates(vectors[-1]).argmax() == INDEXED_FROM
