import json
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graph.errors import InputError
from graph.model import Settings
from graph.snapshot import Snapshot
from loaders.merge import MergeOptions, merge
from loaders.sources import read
from loaders.tables import Tables, table
from tests.loaders.plain import clusters, contents, edges, loaded, vertices

CASE = Path(__file__).parents[1] / "cases" / "ranking"
SYNC = {"sync": True, "confirm": lambda _: True}


def by_hand(kind, members):
    return f"kind,members,stored_origin / {kind},{members},hand"


def test_the_worked_case_has_its_hyperedges():
    counts = merge(Snapshot(), read([CASE / "collection"])).hyperedges["kind"].value_counts()
    assert dict(counts.rows()) == json.loads((CASE / "expected.json").read_text())["hyperedges"]


def test_members_and_directions():
    snapshot = loaded(
        favorites="user,image / 7,7",
        friends="user,friend / b,a / a,b",
        follows="user,followed / b,a / a,b",
        similar="image,other,weight / 9,7,2",
        taggings="image,tag / 7,Sea",
        hyperedges="kind,members / Album,user:b;tag:Sea!;image:9;image:7 / follow,user:c;user:a",
    )
    assert edges(snapshot, "favorite") == ["7 7"]
    assert edges(snapshot, "friendship") == ["a b"]
    assert edges(snapshot, "follow") == ["a b", "b a", "c a"]
    assert edges(snapshot, "similarity") == ["9 7"]
    assert edges(snapshot, "tagging") == ["7 sea"]
    assert edges(snapshot, "Album") == ["7 9 b sea"]


IMAGES = {"a": (51.0, "u"), "b": (51.003, "u"), "c": (51.006, "v"), "d": (52.0, "w")}
image, user = st.sampled_from(sorted(IMAGES)), st.sampled_from("uvwx")
tag = st.sampled_from(["sunset", "Sunsets", "sea"])
rows = st.one_of(
    image.map(lambda i: ("images", {"image": i, "lat": IMAGES[i][0], "lon": 13.0})),
    image.map(lambda i: ("images", {"image": i, "owner": IMAGES[i][1]})),
    st.tuples(st.just("images"), st.fixed_dictionaries({"image": image, "tags": st.lists(tag)})),
    st.tuples(
        st.just("taggings"), st.fixed_dictionaries({"user": user, "image": image, "tag": tag})
    ),
    st.tuples(st.just("favorites"), st.fixed_dictionaries({"user": user, "image": image})),
    st.tuples(st.just("memberships"), st.fixed_dictionaries({"user": user, "group": tag})),
)


def tables_of(rows):
    parts = (Tables({name: table(name, pl.DataFrame([row]))}) for name, row in rows)
    return Tables.joined(parts)


def as_ranked(snapshot):
    kinds = ("tagging", "ownership", "favorite", "membership")
    places = set(clusters(snapshot).values())
    return [edges(snapshot, kind) for kind in kinds], places, vertices(snapshot, "tag")


@given(st.lists(st.lists(rows, max_size=8), max_size=3))
def test_parts_in_any_order_give_what_one_load_gives(parts):
    snapshot = Snapshot()
    for part in reversed(parts):
        snapshot = merge(snapshot, tables_of(part))
    whole = tables_of([row for part in parts for row in part])
    assert as_ranked(snapshot) == as_ranked(merge(Snapshot(), whole))
    assert as_ranked(merge(snapshot, whole, MergeOptions(sync=True))) == as_ranked(snapshot)


def test_later_values_win_and_empty_cells_erase_nothing():
    first = loaded(
        images="image,owner,title,views,tags,lat,lon / 1,a,old,5,x,1,1 / 1,,new,,y,,",
        favorites="user,image,weight / a,1,2 / b,1,3 / b,1,",
    )
    second = loaded(
        first,
        images="image,owner,title,lat,lon / 1,b,,2,2",
        favorites="user,image,weight / a,1,4 / b,1,",
    )
    found = vertices(second, "image")["1"]
    assert (found["title"], found["views"], found["lat"]) == ("new", 5, 2)
    assert edges(second, "ownership") == ["1 b"]
    assert edges(second, "tagging") == ["1 b x", "1 b y"]
    assert [edge[:3] for edge in edges(second, "location")] == ["1 b"]
    assert second.hyperedges.filter(kind="favorite")["weight"].to_list() == [4, 3]


def test_settings_are_kept_until_they_are_given_again():
    snapshot = loaded(None, {"min_tag_count": 1, "places": 2}, images="image / 1")
    assert loaded(snapshot, images="image / 2").settings == Settings(min_tag_count=1, places=2)
    resized = loaded(snapshot, {"place_size": 9.0}, images="image / 2")
    assert resized.settings == Settings(min_tag_count=1, place_size=9)
    for wrong in ({"places": 0}, {"place_size": float("nan")}, {"places": 2, "place_size": 1}):
        with pytest.raises(InputError, match="`place"):
            MergeOptions(**wrong)


def test_a_private_image_and_its_rows_stay_out_until_it_is_public():
    naming = {"favorites": "user,image / b,1", "hyperedges": "kind,members / Album,image:1;user:c"}
    snapshot = loaded(images="image,owner,tags,public / 1,a,secret,0")
    assert loaded(snapshot, images="image,title / 1,x", **naming).vertices.is_empty()
    assert edges(loaded(snapshot, {"include_private": True}, **naming), "favorite") == ["1 b"]
    public = loaded(snapshot, images="image,public / 1,1", **naming)
    assert edges(public, "favorite") == ["1 b"]
    assert not public.private


@pytest.mark.parametrize("options", [{}, SYNC])
def test_a_stored_image_is_hidden_while_it_is_private(options):
    snapshot = loaded(images="image,owner,hidden / 1,a, / 2,a,1")
    private = loaded(snapshot, options, images="image,owner,public / 1,a,0 / 2,a,0")
    assert [image["hidden"] for image in vertices(private, "image").values()] == [True, True]
    assert edges(private, "ownership") == ["1 a", "2 a"]
    public = loaded(private, options, images="image,owner,public / 1,a,1 / 2,a,1")
    assert [image["hidden"] for image in vertices(public, "image").values()] == [None, True]


def test_a_private_position_is_left_out_and_taken_back():
    images = "image,lat,lon,geo_is_public / 1,5,5,0"
    included = loaded(None, {"include_private": True}, images=images)
    assert len(clusters(included)) == 1
    for snapshot in (loaded(images=images), loaded(included, images=images)):
        assert snapshot.vertices.select("id", "lat").rows() == [("1", None)]


def test_a_position_stays_private_until_a_row_says_that_it_is_public():
    plain, private = "image,lat,lon,place,public / 1,5,5,Hut,1", "image,geo_is_public / 1,0"
    for first, second in (plain, private), (private, plain):
        snapshot = loaded(loaded(loaded(images=first), images=second), images=plain)
        assert (vertices(snapshot, "image")["1"]["lat"], clusters(snapshot)) == (None, {})
    assert clusters(loaded(snapshot, {"include_private": True}, images=plain))
    released = loaded(snapshot, images="image,geo_is_public / 1,1")
    assert clusters(loaded(released, images=plain))


def test_sync_ends_where_a_first_load_of_the_new_dump_would():
    old = {
        "images": "image,owner,tags,title,lat,lon,place / 1,a,x;y,t,1,1, / 2,b,z,t,2,2, / "
        "3,a,,t,,,p / 4,d,,t,1,1,",
        "favorites": "user,image,weight / c,2, / a,1,5 / e,4,",
        "memberships": "user,group / a,g / b,g / b,h",
        "users": "user,name / a,Ana / e,Eve",
    }
    new = {
        "images": "image,owner,tags,title,lat,lon,place / 1,a,x,,1,1, / 3,a,,t,,,q",
        "favorites": "user,image / a,1 / e,9",
        "memberships": "user,group / a,g",
        "users": "user,name / a,Ana",
    }
    assert contents(loaded(loaded(**old), SYNC, **new)) == contents(loaded(**new))


def test_sync_leaves_other_tables_and_what_was_made_by_hand():
    snapshot = loaded(
        hyperedges=by_hand("favorite", "image:1;user:h"), follows="user,followed / a,b"
    )
    snapshot = loaded(snapshot, favorites="user,image / h,1 / a,1")
    synced = loaded(snapshot, SYNC, favorites="user,image")
    assert (edges(synced, "favorite"), edges(synced, "follow")) == (["1 h"], ["a b"])


def test_sync_asks_before_removing_more_than_a_fifth():
    def favorites(count):
        return " / ".join(["user,image", *(f"a,{i}" for i in range(count))])

    snapshot = loaded(favorites=favorites(10))
    assert len(edges(loaded(snapshot, {"sync": True}, favorites=favorites(8)), "favorite")) == 8
    for confirm in (None, lambda _: False):
        with pytest.raises(InputError, match=r"30% of favorites.*`confirm=`"):
            loaded(snapshot, {"sync": True, "confirm": confirm}, favorites=favorites(7))
