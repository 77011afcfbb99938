import shutil
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from benchmarks.harness import DATA
from benchmarks.visual import SMALL, collection, photos, possible, right
from graph.errors import InputError
from graph.home import Home
from graph.snapshot import Snapshot
from loaders.edits import add_vertices, put_hyperedges
from loaders.tables import table
from loaders.visual import cache, embeddings, features, matching, uploads
from loaders.visual.links import link, look_alikes, purge
from loaders.visual.neighbours import nearest
from loaders.visual.pictures import thumbnail


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def paths(tmp_path):
    """Four shots each of two scenes, and the only one of a third."""
    return photos(tmp_path / "photos", 9, SMALL)


def spy(monkeypatch, module, name):
    monkeypatch.setattr(module, name, Mock(wraps=getattr(module, name)))
    return getattr(module, name)


def links_of(snapshot):
    rows = snapshot.hyperedges.select("members", "weight", "origin").rows()
    return {tuple(members): (weight, origin) for members, weight, origin in rows}


def linked(paths, home):
    return links_of(link(collection(paths), home, None, True))


def test_shots_of_one_scene_are_linked_and_nothing_else(paths, home):
    links = linked(paths, home)
    assert right(paths, links) == len(links) == possible(paths) == 24


@pytest.mark.skipif(not (DATA / "ukbench").exists(), reason="needs ukbench")
def test_ukbench(home):
    paths = sorted((DATA / "ukbench").glob("*.jpg"))
    links = linked(paths, home)
    assert right(paths, links) >= 0.9 * possible(paths)
    assert right(paths, links) >= 0.98 * len(links)


def test_copies_weigh_most_and_an_image_keeps_five_links(paths, home):
    copies = [paths[0].with_stem(f"copy{number}") for number in range(3)]
    for copy in copies:
        shutil.copy(paths[0], copy)
    links = linked(paths + copies, home)
    own = {other: weight for (image, other), (weight, _) in links.items() if image == 0}
    assert len(own) == 5
    assert {other for other, weight in own.items() if weight > 0.9} == {9, 10, 11}


def test_a_watermark_or_a_blank_is_no_match(paths, home):
    for path in paths[::4]:
        picture = Image.open(path)
        draw = ImageDraw.Draw(picture)
        draw.rectangle((380, 430, 640, 480), "black")
        draw.text((390, 440), "© Example Studio 2019", "white", font_size=22)
        picture.save(path)
    Image.new("RGB", SMALL).save(paths[1])
    Image.new("RGB", (1, 900)).save(paths[2])
    paths[3].write_bytes(b"broken")
    assert linked([*paths[::4], *paths[1:4]], home) == {}


def test_a_later_load_does_only_what_is_new(paths, home, tmp_path, monkeypatch):
    at_once = linked(paths, Home(tmp_path / "other"))
    linked(paths[:-1], home)
    described = spy(monkeypatch, features, "keypoints")
    matched = spy(monkeypatch, matching, "likeness")
    moved = shutil.copytree(paths[0].parent, tmp_path / "moved")
    assert linked(sorted(moved.iterdir()), home) == at_once
    assert (described.call_count, matched.call_count) == (1, 8)


def test_an_interrupted_load_keeps_its_work(paths, home, monkeypatch):
    described = spy(monkeypatch, features, "keypoints")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(matching, "likeness", Mock(side_effect=KeyboardInterrupt))
        linked(paths, home)
    assert len(linked(paths, home)) == 24 and described.call_count == 9


def test_a_changed_file_gets_new_links(paths, home):
    linked(paths, home)
    shutil.copy(paths[0], paths[8])
    assert (8, 0) in linked(paths, home)


@pytest.mark.parametrize("without_cache", [False, True])
def test_links_outlast_files_that_are_out_of_reach(paths, home, without_cache):
    before = link(collection(paths), home, None, True)
    for path in paths[:2]:
        path.unlink()
    if without_cache:
        shutil.rmtree(home.pictures)
    assert links_of(link(before, home, None, True)) == links_of(before)


@pytest.mark.parametrize("kept", [0, 20_000])
def test_a_damaged_cache_is_rebuilt(paths, home, kept):
    before = linked(paths, home)
    cache.location(home).write_bytes(cache.location(home).read_bytes()[:kept] + b"?" * 5000)
    cache.link_store(home).clear()
    assert linked(paths, home) == before


def test_without_pictures_nothing_is_done(paths, home, tmp_path):
    for snapshot, visual in [(collection(paths), False), (collection([tmp_path / "a.jpg"]), True)]:
        assert link(snapshot, home, None, visual) is snapshot
    assert not home.path.exists()


def test_a_link_made_by_hand_is_left_alone(paths, home):
    by_hand = pl.DataFrame({"kind": ["similarity"], "members": [[0, 1]], "weight": [7.0]})
    links = links_of(link(put_hyperedges(collection(paths), by_hand), home, None, True))
    assert links[0, 1] == (7, None) and links[1, 0][1] == "sift"


def test_a_file_finds_its_look_alikes(paths, home, tmp_path):
    assert set(look_alikes(paths[0], collection(paths[1:]), home)) == {"00001", "00002", "00003"}
    with pytest.raises(InputError, match="no such file"):
        look_alikes(tmp_path / "absent.jpg", collection(paths), home)
    with pytest.raises(InputError, match="No image"):
        look_alikes(paths[0], Snapshot(), home)


def test_an_upload_is_matched_with_files_and_replaced_whole(paths, home):
    def upload(path):
        described = uploads.describe(home, path.read_bytes())
        uploads.keep(home, "new", described)
        return described.key, uploads.unlinked(home, 5)

    linked(paths[1:8], home)
    first, found = upload(paths[0])
    assert set(found[0].matches) == {"00001", "00002", "00003"}
    second, (alone,) = upload(paths[8])
    uploads.mark_linked(home, found)
    assert uploads.unlinked(home, 5) == [alone] and not alone.matches
    uploads.mark_linked(home, [alone])
    assert not uploads.unlinked(home, 5)
    with cache.connected(home) as stored:
        assert (stored.has(first), stored.has(second)) == (False, True)
    purge(home, collection(paths[1:8]))
    with cache.connected(home) as stored:
        assert not stored.has(second) and thumbnail(home, "new", None) is None


def test_purging_leaves_no_trace(paths, home):
    linked(paths, home)
    with cache.connected(home) as stored:
        trace = stored.keypoints(stored.images()["00008"][1]).tobytes()[:64]
    assert trace in cache.location(home).read_bytes()
    purge(home, collection(paths[:8]))
    files = [file for file in home.pictures.rglob("*") if file.is_file()]
    assert sum(file.suffix == ".jpg" for file in files) == 8
    assert not any(trace in file.read_bytes() for file in files)


@pytest.mark.parametrize(
    ("name", "mode", "colour"),
    [("a.jpg", "RGB", "grey"), ("a.png", "I;16", 2**15), ("a.png", "LA", (0, 127))],
)
def test_a_thumbnail_is_small_upright_and_bare(tmp_path, home, name, mode, colour):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "a secret"})
    Image.new(mode, (800, 400), colour).save(tmp_path / name, exif=exif, comment="a secret")
    file = thumbnail(home, "../a", tmp_path / name)
    assert file.is_relative_to(home.pictures) and b"secret" not in file.read_bytes()
    with Image.open(file) as small:
        assert (small.size, small.getpixel((9, 9))) == ((160, 320), (128, 128, 128))
    (tmp_path / name).unlink()
    assert thumbnail(home, "../a", tmp_path / name) == file
    assert thumbnail(home, "b", tmp_path / name) is None


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


@given(st.integers(1, 40), st.integers(1, 8), st.integers(0, 99))
def test_exact_neighbours_are_the_best(count, k, seed):
    vectors = unit(np.random.default_rng(seed).normal(size=(count, 6)))
    for row, found in enumerate(nearest(vectors, k)[0]):
        order = [other for other in np.argsort(-vectors @ vectors[row]) if other != row]
        assert sorted(found[found >= 0]) == sorted(order[:k])


def test_approximate_neighbours_are_nearly_all_exact():
    rng = np.random.default_rng(0)
    vectors = unit(rng.normal(size=(200, 24)).repeat(60, axis=0) + rng.normal(size=(12_000, 24)))
    rough = nearest(vectors, 5, exact_up_to=0)[0][::40]
    exact = np.argsort(-vectors[::40] @ vectors.T)[:, 1:6]
    assert (rough[:, :, None] == exact[:, None]).sum() >= 0.98 * exact.size


def test_approximate_neighbours_are_reproducible_among_copies_and_zeros():
    vectors = unit(np.random.default_rng(0).normal(size=(300, 512))).repeat(2, axis=0)
    vectors[-2:] = 0
    found, cosines = nearest(vectors, 5, exact_up_to=0)
    assert np.array_equal(found, nearest(vectors, 5, exact_up_to=0)[0])
    assert all(row ^ 1 in found[row] and row not in found[row] for row in range(598))
    assert cosines[:-2].max(axis=1) == pytest.approx(1, abs=1e-5)
    assert (found[-2:] == -1).all()
    assert sorted(nearest(vectors[:3], 5, exact_up_to=0)[0][0]) == [-1, -1, -1, 1, 2]


def embedded(vectors, first=0):
    ids = [f"{number:02}" for number in range(first, first + len(vectors))]
    return table("embeddings", pl.DataFrame({"image": ids, "vector": vectors}))


IMAGES = add_vertices(Snapshot(), embedded([[0]] * 12).select(id="image", kind=pl.lit("image")))


def test_embeddings_in_parts_link_as_at_once(home):
    rng = np.random.default_rng(0)
    vectors = (np.eye(2, 8).repeat(6, axis=0) + rng.normal(0, 0.1, (12, 8))).tolist()
    at_once = link(IMAGES, home, embedded(vectors), True)
    assert sorted(links_of(at_once)) == [
        (a, b) for a in range(12) for b in range(12) if a != b and a // 6 == b // 6
    ]
    half = link(IMAGES, home, embedded(vectors[:8]), True)
    shutil.rmtree(home.path)
    both = link(half, home, embedded(vectors[8:], 8), True)
    assert links_of(both) == links_of(at_once)
    assert embeddings.stored(both).equals(embedded(vectors))
    assert embeddings.stored(IMAGES).is_empty()


def test_opposite_and_zero_vectors_get_no_link(home):
    assert not links_of(link(IMAGES, home, embedded([[1, 0], [-1, 0], [0, 0]]), True))


@pytest.mark.parametrize(("bad", "why"), [([1.0], "has 1"), ([1.0, float("nan")], "lacks")])
def test_a_bad_embedding_is_named(home, bad, why):
    with pytest.raises(InputError, match=f"'01' {why}"):
        link(IMAGES, home, embedded([[1.0, 0.0], bad]), True)
