"""Export and forget."""

import json
from dataclasses import replace

import polars as pl
import pytest

from graph.errors import InputError
from graph.snapshot import Snapshot
from loaders.export import export
from loaders.forget import forget
from loaders.merge import merge
from loaders.sources import read
from tests.loaders.plain import clusters, contents, edges, folder_of, loaded, vertices

COLLECTION = {
    "images": "image,owner,lat,lon,tags,title,taken,hidden,public,place / "
    "1,ana,51.053,13.734,ana home;elbe,=1+1,2020-01-02,,, / 2,bo,51.053,13.734,,NA,,,, / "
    "3,ana,40,20,,,,1,, / 4,bo,,,elbe,,,,,Studio / 5,,,,lone;x,,,,, / 6,bo,,,,,,,0,",
    "taggings": "user,image,tag,weight,at / bo,1,nice,2,2021-03-04T05:06:07.5 / ,2,a;b,,",
    "favorites": "user,image / bo,1 / ana,2 / cy,2 / cy,9",
    "friends": "user,friend / ana,bo / bo,cy",
    "follows": "user,followed / cy,ana",
    "memberships": "user,group / ana,g / bo,g / ana,alone",
    "similar": "image,other,weight / 2,1,0.5",
    "users": "user,name / ana,Ana",
    "hyperedges": "kind,members,weight,stored_origin / Album,image:1;image:2;image:4,3, / "
    "favorite,image:2;user:cy,,hand / tagging,image:2;tag:As Typed!,,hand / "
    "ownership,image:9;user:cy,2,images / similarity,image:4;image:2,9,sift",
}


@pytest.fixture(scope="module")
def snapshot():
    return loaded(None, {"place_size": 250.0, "min_tag_count": 1}, **COLLECTION)


def test_load_restores_an_export_in_full(snapshot, tmp_path):
    snapshot = forget(snapshot, images=["5"]).snapshot
    edited = snapshot.vertices.with_columns(
        origin=pl.when(pl.col("id") != "4").then("origin"),
        name=pl.when(kind="geocluster").then(pl.lit(" renamed\r\n")).otherwise("name"),
    )
    snapshot = replace(snapshot, vertices=edited)
    assert export(snapshot, tmp_path)["favorites"] == 4
    tables = read([tmp_path])
    assert not tables.passed_over
    restored = merge(Snapshot(), tables)
    assert contents(restored) == contents(snapshot)
    assert contents(merge(restored, tables)) == contents(snapshot)


def test_an_empty_collection_exports_and_replaces_an_earlier_export(snapshot, tmp_path):
    (tmp_path / "README").write_text("mine")
    export(snapshot, tmp_path)
    export(Snapshot(), tmp_path)
    assert contents(merge(Snapshot(), read([tmp_path]))) == contents(Snapshot())
    assert (tmp_path / "README").read_text() == "mine"


def test_export_leaves_other_tables_alone_and_load_refuses_a_newer_format(snapshot, tmp_path):
    with pytest.raises(InputError, match="other tables"):
        export(snapshot, folder_of(tmp_path / "theirs", images="image / 1"))
    export(snapshot, tmp_path)
    (tmp_path / "hyperlens.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="newer format"):
        read([tmp_path])


def test_forgetting_a_user_takes_all_that_came_only_from_them(snapshot):
    forgetting = forget(snapshot, users=["ana"])
    after = forgetting.snapshot
    assert forgetting.images == ["1", "3"]
    assert (forgetting.removed["image"], forgetting.removed["user"]) == (2, 1)
    assert "ana" not in str(after.vertices.rows()).lower()
    assert set(vertices(after, "tag")) == {"elbe", "lone", "x", "a;b", "As Typed!"}
    assert (edges(after, "membership"), edges(after, "Album")) == (["bo g"], ["2 4"])
    assert set(vertices(after, "group")) == {"g"}
    assert clusters(after) == {"51.053N13.734E": {"2"}, "Studio": {"4"}}


def test_no_load_brings_the_forgotten_back(snapshot, tmp_path):
    export(snapshot, tmp_path)
    after = forget(snapshot, users=["ana"], images=["9"]).snapshot
    again = loaded(after, {"include_private": True}, **COLLECTION)
    again = loaded(again, images="image,owner / 7,ana", favorites="user,image / bo,7")
    again = merge(loaded(again, favorites="user,image / cy,7"), read([tmp_path]))
    assert set(vertices(again, "image")) == {"2", "4", "5", "6"}
    assert set(vertices(again, "user")) == {"bo", "cy"}
    assert set(vertices(again, "tag")) == set(vertices(after, "tag"))


def test_a_mistyped_id_forgets_nothing(snapshot):
    with pytest.raises(InputError, match="no user 'anna'"):
        forget(snapshot, users=["anna"])
