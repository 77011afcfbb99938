from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from graph.snapshot import Snapshot
from graph.sphere import metres, unit_vectors
from loaders.derived.linkage import complete_linkage
from loaders.merge import MergeOptions, merge
from loaders.tables import Tables
from tests.loaders.plain import clusters, edges, loaded, vertices


def parts(labels):
    return {frozenset(np.flatnonzero(labels == label)) for label in set(labels)}


def at(lat, lon, first=0):
    ids = [str(first + i) for i in range(len(lat))]
    return Tables({"images": pl.DataFrame({"image": ids, "lat": lat, "lon": lon})})


@given(st.integers(0, 999), st.sampled_from([(51, 13), (0, 180), (89.99, 0)]), st.floats(-4, 0))
def test_the_linkage_is_scipys(seed, centre, exponent):
    rng = np.random.default_rng(seed)
    spread = 10**exponent * rng.choice([0.01, 1], (400, 1))
    points = unit_vectors(*(centre + spread * rng.normal(size=(400, 2))).T)
    tree = linkage(points, "complete")
    assert parts(complete_linkage(points, 8e-5)) == parts(fcluster(tree, 8e-5, "distance"))
    assert parts(complete_linkage(points, count=7)) == parts(fcluster(tree, 7, "maxclust"))


@pytest.mark.parametrize("decimals", [4, 12])
def test_no_cluster_of_a_dense_place_is_too_wide(decimals):
    lat, lon = (51 + np.random.default_rng(0).normal(0, 0.002, (2, 5000))).round(decimals)
    lon[:1000] = 51  # in a line, which is hard on convex hulls
    found = clusters(merge(Snapshot(), at(lat, lon))).values()
    points = [unit_vectors(lat, lon)[[int(i) for i in images]] for images in found]
    assert 400 < max(metres(p[:, None], p).max() for p in points) <= 500


def test_identical_and_antipodal_points():
    tables = at([10.0, 10.0, -10.0], [20.0, 20.0, -160.0])
    assert set(clusters(merge(Snapshot(), tables)).values()) == {frozenset("01"), frozenset("2")}
    (one,) = vertices(merge(Snapshot(), tables, MergeOptions(places=1)), "geocluster").values()
    assert (one["lat"], one["lon"]) == pytest.approx((10, 20))
    assert len(clusters(merge(Snapshot(), tables, MergeOptions(places=9)))) == 2


@pytest.mark.parametrize("seed", range(6))
def test_adding_and_moving_images_gives_the_clusters_of_one_load(seed):
    rng = np.random.default_rng(seed)
    lat, lon = (51 + rng.normal(0, 0.03, (2, 206))).round(3)
    snapshot = merge(Snapshot(), at(lat[:200], lon[:200]))
    lat[197:200] += 0.004
    snapshot = merge(snapshot, at(lat[197:], lon[197:], 197))
    assert set(clusters(snapshot).values()) == set(
        clusters(merge(Snapshot(), at(lat, lon))).values()
    )


def test_a_geocluster_keeps_its_id_while_most_of_its_images_stay_together():
    first = merge(Snapshot(), at([51.0, 51.001, 51.002], [13.0] * 3))
    (id_,) = clusters(first)
    assert clusters(merge(first, at([40.0, 51.003], [13.0] * 2)))[id_] == {"1", "2"}
    assert id_ not in clusters(merge(first, at([40.0, 41.0], [13.0] * 2)))


def test_a_position_changed_by_hand_or_a_new_size_counts_in_the_next_load():
    snapshot = merge(Snapshot(), at([51.0, 51.001], [13.0] * 2))
    lat = pl.when(id="0").then(40.0).otherwise("lat").alias("lat")
    edited = replace(snapshot, vertices=snapshot.vertices.with_columns(lat))
    assert len(clusters(merge(edited, Tables()))) == 2
    assert len(clusters(merge(snapshot, Tables(), MergeOptions(place_size=50)))) == 2


def test_a_place_given_outright_wins_over_the_position():
    snapshot = loaded(images="image,owner,lat,lon,place / 1,a,5,5,Home / 2,b,,,Home / 3,c,5,5,")
    assert edges(snapshot, "location") == ["1 2 a b Home", "3 c 5.000N5.000E"]
    home = vertices(loaded(snapshot, images="image,title / 1,x"), "geocluster")["Home"]
    assert (home["name"], home["lat"]) == ("Home", 5)


def merged(*tags, **options):
    """The merges among tags, each given as (tag, uses, another tag on its images)."""
    rows = [f"{t}{i},{x}" for t, uses, other in tags for i in range(uses) for x in (t, other) if x]
    found = vertices(loaded(None, options, taggings=" / ".join(["image,tag", *rows])), "tag")
    return {tag: row["variant_of"] for tag, row in found.items() if row["variant_of"]}


SAME = "sunsets/sunset acropolsi/acropolis landscpe/landscape flower/flowers hip-hop/hiphop"
DIFFERENT = (
    "cat/car 2019/2018 canon5d/canon6d austria/australia desert/dessert winner/winter blue/blues "
    "new/news america/american painting/printing princes/princess 1-2/12 glas/glass "
    "lookingssw/lookingsw facingnne/facingne nnwslope/nwslope louisxiv/louisxvi "
    "blackboar/blackbear boar/bear"
)


@pytest.mark.parametrize("company", ["", "greece"])
def test_spellings_merge_and_other_words_do_not(company):
    pairs = [pair.split("/") for pair in f"{SAME} {DIFFERENT}".split()]
    tags = [(tag, uses, company) for pair in pairs for tag, uses in zip(pair, (2, 20), strict=True)]
    assert merged(*tags) == dict(pair.split("/") for pair in SAME.split())
    assert merged(*tags, merge_tags=False) == {}


def test_words_that_are_both_common_or_keep_different_company_stay_apart():
    assert merged(("bridges", 15, ""), ("bridge", 20, "")) == {}
    assert merged(("martial", 2, "karate"), ("marital", 20, "wedding")) == {}
