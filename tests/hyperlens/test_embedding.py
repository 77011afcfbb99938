"""Pictures are embedded once, reach ranking in every home, and go when their image goes."""

import pickle
import shutil
import time

import numpy as np
import polars as pl
import pytest
from PIL import Image

import hyperlens
from graph.errors import HyperlensError
from graph.home import Home
from graph.model import Kind
from graph.pictures import FILE, Embedded, picture_key, unit
from graph.store import address, embeddings
from hyperlens.api import picture_files
from hyperlens.api.embedding import WITHOUT_EXTRA, adopt
from hyperlens.api.picture_files import PictureFiles
from hyperlens.service.pictures import Pictures
from loaders.photos.decoding import upright
from loaders.vision import embedding, models

COLOURS = ["red", "green", "blue"]
NEAREST = """
    MATCH (p:Image {id: $id})
    CALL db.index.vector.queryNodes('picture_embeddings', 5, p.picture_embedding) YIELD node
    RETURN node.id AS id
    ORDER BY vector.similarity.cosine(node.picture_embedding, p.picture_embedding) DESC"""
MODEL = "planted/model"


def paint(file, colour):
    Image.new("RGB", (64, 48), colour).save(file)
    return file


def table(folder, name, rows):
    pl.DataFrame(rows, infer_schema_length=None).write_ndjson(file := folder / f"{name}.jsonl")
    return file


@pytest.fixture
def painted(tmp_path):
    rows = [{"image": c, "path": str(paint(tmp_path / f"{c}.png", c))} for c in COLOURS]
    return table(tmp_path, "images", rows)


@pytest.fixture
def photos(home):
    with hyperlens.open(home.path) as photos:
        yield photos


@pytest.fixture
def other_home(home, tmp_path, monkeypatch):
    """A second home on the same server."""
    at = address(home)
    for name, value in {"URI": at.uri, "USERNAME": at.username, "PASSWORD": at.password}.items():
        monkeypatch.setenv(f"NEO4J_{name}", value)
    return Home.at(tmp_path / "other")


def seen(collection):
    """Each image's embedding, as ranking has it."""

    def read(state):
        numbers = state.pictures.numbers
        ids = state.vertices(Kind.IMAGE).ids(numbers.tolist())
        return dict(zip(ids, state.pictures.rows(numbers), strict=True))

    return collection.workspace.reader().run(read)


def stored(collection):
    query = "MATCH (p:Image) WHERE p.picture_embedding IS NOT NULL RETURN p.id AS id"
    return {row["id"] for row in collection.cypher(query)}


def plant(collection, ids, model=MODEL, seed=0):
    """Embeddings that no model made, for the tests of what happens to them afterwards."""
    vectors = unit(np.random.default_rng(seed).normal(size=(len(ids), 32)))
    keys = [picture_key(model, FILE, id_, seed) for id_ in ids]
    collection.workspace.store.write_embeddings(model, [Embedded(list(ids), keys, vectors)])
    return dict(zip(ids, vectors, strict=True))


@pytest.fixture
def planted(photos, tmp_path):
    rows = [{"image": id_, "path": f"/nowhere/{id_}.jpg"} for id_ in "abcdefghij"]
    photos.load(table(tmp_path, "images", rows))
    adopt(photos.workspace.store, MODEL)
    return plant(photos, "abcdefghij")


def holds(home, vector):
    files = (np.fromfile(file, np.float32) for file in home.cache.rglob("*.f32"))
    return any((abs(numbers - vector[0]) < 1e-7).any() for numbers in files)


def soon(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_load_embeds_what_is_new_or_changed(vision, photos, painted, tmp_path):
    report = photos.load(painted, visual=False)
    assert (report.embedded, report.settings.vision_model) == (3, vision.name)
    expected = vision.pictures([upright(tmp_path / "red.png", vision.side)])[0]
    assert seen(photos)["red"] == pytest.approx(expected, abs=1e-6)
    assert photos.cypher(NEAREST, {"id": "blue"})[0] == {"id": "blue"}
    [row] = photos.cypher("MATCH (p:Image {id: 'red'}) RETURN p")
    assert row["p"]["properties"]["picture_embedding"] == "768 numbers"
    assert photos.info()["embeddings"] == {"pictures": 3, "given": 0}

    (tmp_path / "green.png").touch()
    paint(tmp_path / "blue.png", "red")
    assert photos.load(painted, visual=False).embedded == 1
    assert seen(photos)["blue"] == pytest.approx(expected, abs=1e-6)


def test_a_load_that_was_cut_short_goes_on(vision, photos, painted, monkeypatch):
    write, calls = embeddings.write, []

    def dying(*args, **keywords):
        if calls:
            raise KeyboardInterrupt
        calls.append(1)
        return write(*args, **keywords)

    monkeypatch.setattr(embedding, "BATCH", 2)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(embeddings, "write", dying)
        photos.load(painted, visual=False)
    assert len(seen(photos)) == 2
    assert not photos.info()["unfinished"]
    assert photos.load(painted, visual=False).embedded == 1


def test_a_model_that_cannot_be_had_loses_nothing(encoder, photos, planted, painted, tmp_path):
    (folder := tmp_path / "model").mkdir()
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(HyperlensError, match="The rest of the load stands"):
        photos.load(painted, vision_model=folder, visual=False)
    assert photos.info()["vertices"]["image"] == 13
    assert seen(photos).keys() == planted.keys()

    photos.load(painted, vision_model=encoder.name, visual=False)
    assert seen(photos).keys() == stored(photos) == {*COLOURS}
    assert not holds(photos.home, planted["a"])
    plant(photos, "ab", seed=1)  # by a command that has yet to learn of the change
    assert stored(photos) == {*COLOURS}
    assert len(photos.cypher(NEAREST, {"id": "red"})) == 3


def test_turning_it_off_is_remembered_and_discards_nothing(photos, planted, painted, monkeypatch):
    photos.load(painted, vision_model="none", visual=False)
    monkeypatch.delenv(models.VARIABLE)
    assert not photos.load(painted, visual=False).embedded
    assert not seen(photos)
    assert stored(photos) == planted.keys()


def test_without_the_extra_a_load_of_pictures_says_what_it_adds(photos, painted, monkeypatch):
    monkeypatch.delenv(models.VARIABLE)
    monkeypatch.setattr(models, "installed", lambda: False)
    report = photos.load(painted, visual=False)
    assert WITHOUT_EXTRA in report.notes
    assert report.settings.vision_model is None


def test_what_goes_leaves_the_graph_and_every_home(photos, planted, other_home, tmp_path):
    with hyperlens.open(other_home.path) as other:
        assert seen(other).keys() == seen(photos).keys() == planted.keys()
        assert all(holds(home, planted["a"]) for home in (photos.home, other_home))
        photos.forget(image="a")
        assert not holds(photos.home, planted["a"])
        photos.add(images=[{"image": "b", "hidden": True}, {"image": "c", "public": False}])
        photos.add(images=[{"image": "d", "path": None}])
        photos.cypher("MATCH (p:Image {id: 'e'}) SET p.hidden = true", write=True)
        assert seen(photos).keys() == {*"fghij"}
        rows = [{"image": id_, "path": f"/nowhere/{id_}.jpg"} for id_ in "ghij"]
        photos.load(table(tmp_path, "images", rows), sync=True, confirm=lambda _: True)
        other.info()
        assert stored(photos) == {*"ghij"}
        for collection in (photos, other):
            assert not any(holds(collection.home, planted[id_]) for id_ in "abcdef")
            assert np.allclose([seen(collection)[i] for i in "ghij"], [planted[i] for i in "ghij"])


def test_only_what_the_home_lacks_is_read_and_only_when_needed(photos, planted, monkeypatch):
    read, asked = embeddings.read, []
    monkeypatch.setattr(embeddings, "read", lambda *args: asked.append(args[1]) or read(*args))
    photos.info()
    assert not asked
    seen(photos)
    photos.add(events=[{"user": "ana", "type": "favorite", "image": "a"}])
    seen(photos)
    new = plant(photos, "b", seed=1)
    assert seen(photos)["b"] == pytest.approx(new["b"])
    sent = pickle.loads(pickle.dumps(photos.workspace.version().state.graph.pictures))
    assert len(sent.read().keys.drop_nulls()) == 10
    assert [sorted(images) for images in asked] == [[*planted], ["b"]]

    for file in photos.home.cache.rglob("*.f32"):
        file.write_bytes(b"damaged")
    photos.cypher("MATCH (p:Image {id: 'c'}) SET p.picture_embedding = 'spoilt'", write=True)
    photos.workspace.release()
    assert seen(photos).keys() == planted.keys() - {"c"}


def test_the_index_is_kept_extended_and_purged(tmp_path, monkeypatch):
    monkeypatch.setattr(picture_files, "INDEXED_FROM", 100)
    vectors = unit(np.random.default_rng(0).normal(size=(300, 40)))
    keys, folder = [f"key {number}" for number in range(300)], tmp_path / "embeddings"
    files = PictureFiles.new(folder, MODEL)
    for part in (slice(200), slice(200, 300)):
        files.appended([Embedded(keys[part], keys[part], vectors[part])])
        files = PictureFiles.open(folder, MODEL)
    assert files.index.estimates(vectors[250]).argmax() == 250
    assert PictureFiles.open(folder, "another") is None

    files.without(pl.Series(keys[250:251]))
    assert not files.vectors[250].any()  # in the memory of whoever has the file open
    files = PictureFiles.open(folder, MODEL)
    assert files.index.estimates(vectors[250])[250] == 0
    assert b"key 250" not in (folder / "rows.zip").read_bytes()
    files.without(pl.Series(keys[:180]))
    [file] = folder.glob("*.f32")
    assert file.read_bytes() == np.delete(vectors[180:], 70, axis=0).tobytes()
    assert PictureFiles.open(folder, MODEL).index.estimates(vectors[181]).argmax() == 1


def test_an_export_restores_both_kinds_of_embedding(photos, planted, tmp_path):
    given = [{"image": "a", "vector": [1.0, 0.5]}, {"image": "b", "vector": [1.0, 0.25]}]
    assert photos.load(file := table(tmp_path, "embeddings", given)).changes
    assert not photos.load(file).changes
    assert photos.workspace.snapshot().vertices["vector"].bin.size().sum() == 0
    photos.export(tmp_path / "backup")
    photos.forget(image="c", confirm=lambda _: True)
    photos.export(tmp_path / "backup")
    assert pl.read_parquet(tmp_path / "backup" / "embeddings.parquet").to_dicts() == given

    photos.cypher("MATCH (n) DETACH DELETE n", write=True)
    shutil.rmtree(photos.home.cache)
    report = photos.load(tmp_path / "backup")
    assert (report.embedded, report.settings.vision_model, report.passed_over) == (9, MODEL, ())
    del planted["c"]
    assert np.allclose([*seen(photos).values()], [*planted.values()])
    assert not photos.load(tmp_path / "backup").embedded


def test_a_live_collection_embeds_uploads_and_paths(vision, home, other_home, tmp_path):
    red, blue = (paint(tmp_path / f"{colour}.png", colour) for colour in ("red", "blue"))
    with (
        hyperlens.open(home.path, live=True) as live,
        hyperlens.open(other_home.path, live=True) as other,
    ):
        live.add(images=[{"image": "file", "path": str(red)}, {"image": "upload"}])
        Pictures(live).keep("upload", blue.read_bytes())
        soon(lambda: len(seen(live)) == len(seen(other)) == 2)
        assert seen(other)["upload"] @ seen(other)["file"] < 0.97
        Pictures(live).keep("upload", red.read_bytes())
        soon(lambda: seen(other)["upload"] @ seen(other)["file"] > 0.97)


def test_a_new_embedding_counts_before_any_compaction(photos, planted, monkeypatch):
    with hyperlens.open(photos.home.path, live=True) as live:
        monkeypatch.setattr(live.workspace.compactor, "compact", lambda insist: None)
        photos.add(images=[{"image": "new", "path": "/nowhere/new.jpg"}])
        new = plant(photos, ["new", "a"], seed=1)
        soon(lambda: "new" in seen(live))
        assert seen(live)["a"] == pytest.approx(new["a"])
        live.add(images=[{"image": "b", "hidden": True}, {"image": "c", "path": None}])
        assert "b" not in seen(live)
        soon(lambda: "c" not in seen(live))
