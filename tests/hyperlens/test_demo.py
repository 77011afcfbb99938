from itertools import combinations

import polars as pl
import pytest
from PIL import Image

from graph.model import Kind, Relation
from graph.snapshot import Snapshot
from hyperlens.demo.generate import SHOWCASE, generate
from hyperlens.demo.pictures import PAINTERS, Scene, shoot
from hyperlens.demo.words import AMBIGUOUS
from loaders.merge import merge
from loaders.tables import Tables
from loaders.visual.features import keypoints
from loaders.visual.matching import likeness
from ranking.data.hypergraph import Hypergraph


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("demo")


@pytest.fixture(scope="module")
def tables(folder):
    return generate(folder)


def test_it_loads_with_the_papers_size(tables):
    snapshot = merge(Snapshot(), tables)
    graph = Hypergraph.of(snapshot)
    assert [graph.count(kind) for kind in Kind] == [1292, 440, 1644, 125, 2366]
    assert graph.of_kind(Relation.FRIENDSHIP).sum() == 2276
    assert graph.of_kind(Relation.TAGGING).sum() == 19127
    assert not graph.filtered.any()
    assert snapshot.vertices["variant_of"].is_null().all()


def test_positions_alone_give_the_same_places(tables):
    unnamed = tables.frames["images"].with_columns(place=pl.lit(None, pl.String))
    graph = Hypergraph.of(merge(Snapshot(), Tables({"images": unnamed})))
    names = tables.frames["images"].sort("image")["place"]
    assert graph.count(Kind.PLACE) == len(set(zip(names, graph.places, strict=True))) == 125


def test_a_second_run_is_the_same_and_draws_only_what_is_missing(tables, folder):
    lost, kept = folder / "0-1.jpg", folder / "0-1292.jpg"
    picture, written = lost.read_bytes(), kept.stat().st_mtime_ns
    lost.unlink()
    again = generate(folder)
    assert all(frame.equals(again.frames[name]) for name, frame in tables.frames.items())
    assert (lost.read_bytes(), kept.stat().st_mtime_ns) == (picture, written)


@pytest.mark.parametrize("user", SHOWCASE)
def test_favorites_follow_the_planted_taste(tables, user):
    favorites = tables.frames["favorites"].filter(user=user)
    fitting = tables.frames["taggings"].filter(pl.col.tag.is_in(SHOWCASE[user][:2]))
    assert favorites.join(fitting, on="image", how="semi").height > 0.8 * favorites.height > 10


def test_the_ambiguous_word_has_two_meanings(tables):
    taggings = tables.frames["taggings"]
    images = {tag: set(taggings.filter(tag=tag)["image"]) for tag in ("temple", "butterfly")}
    carriers = set(taggings.filter(tag=AMBIGUOUS)["image"])
    assert all(len(carriers & theme) >= 30 for theme in images.values())
    assert carriers <= images["temple"] | images["butterfly"]


@pytest.mark.parametrize("theme", PAINTERS)
def test_shots_of_one_scene_match_far_better_than_other_scenes(theme, tmp_path):
    shots = []
    for seed in range(3):
        paths = [tmp_path / f"{seed}-{shot}.jpg" for shot in range(2)]
        shoot(Scene(0, theme, "dusk", False, seed), paths)
        shots += [(seed, keypoints(Image.open(path))) for path in paths]
    for (scene, a), (other, b) in combinations(shots, 2):
        assert likeness(a, b) > 0.2 if scene == other else likeness(a, b) < 0.1
