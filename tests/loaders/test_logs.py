"""Interaction logs and ratings, as they are read."""

from datetime import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph.errors import InputError
from loaders.checks import checked
from loaders.event_types import canonical_type
from loaders.sources import read
from loaders.tables import EVENT_TYPES, Tables
from tests.loaders.files import CASES, events_of, parsed
from tests.loaders.plain import folder_of


@pytest.mark.parametrize(
    ("name", "spellings"),
    {
        "favorite": "like,LIKED,Faved,starred,favourited,Thumbs Up,photo_liked,like-photo",
        "view": "click,Clicked,read,opened,downloads,page_view",
        "dislike": "hide,hidden,Not Interested,notInterested,disliked",
        "block": "mute,muted,user.blocked",
        "unfavorite": "unlike,un-liked,unfave,unstarred,remove_favorite",
        "undislike": "unhide",
        "unblock": "unmuted",
        "untag": "untagged",
        None: "purchase,unview,like_comment,block_photo,1,",
    }.items(),
)
def test_the_spellings_of_a_type(name, spellings):
    assert {canonical_type(text) for text in spellings.split(",")} == {name}


def test_each_type_stands_for_itself():
    assert [canonical_type(name) for name in EVENT_TYPES] == list(EVENT_TYPES)


@pytest.mark.parametrize("case", ["event-type", "low-rating"])
def test_dislikes_in_a_file_called_favorites_stay_dislikes(case):
    frames = read([CASES / case / "favorites.csv"]).frames
    assert list(frames) == ["events"]
    assert set(frames["events"].select("type", "image").rows()) == {
        ("favorite", "harbour"),
        ("favorite", "lighthouse"),
        ("dislike", "blurry"),
    }


def test_ratings_are_read_alone_and_in_a_folder():
    folder = CASES / "ratings-in-folder" / "collection"
    for tables in read([folder]), read([folder / "ratings.csv"]):
        assert events_of(tables) == ["1 favorite 10", "2 favorite 10", "2 favorite 11"]
        assert "up to 5: 4 or more is a favorite, 2 or less a dislike" in tables.notes[0]
        assert not tables.passed_over


def test_repeats_keep_their_weights_and_times():
    rows = read([CASES / "repeated-events" / "favorites.csv"]).frames["favorites"]
    assert rows.height == 6
    assert rows.row(0) == ("kim", "p1", 5, datetime(2024, 3, 9))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("events.csv", "user,type,image / a,like,1 / a,dislike,2"),
        ("dump.csv", "event_id,Action,user_id,photo_id,title / 1,Liked,a,1,x / 2,Hid,a,2,y"),
        ("dump.csv", "user_id,type,event,item_id / a,track,Photo Liked,1 / a,track,hide,2"),
        ("favorites.csv", "user,image,what / a,1,like / a,2,dislike"),
        ("favorites.csv", "user,image,liked / a,1,1 / a,2,-1"),
        ("favorites.csv", "user,image,score / a,1,1 / a,2,-1"),
        ("favorites.csv", "user,image,vote / a,1,up / a,2,down"),
        ("favorites.csv", "user,image,rating / a,1,👍 / a,2,👎"),
        ("favorites.csv", "user,image,rating / a,1, / a,2,2"),
        ("dump.csv", "user,image,is_click,is_like,is_disliked / a,1,1,1,0 / a,2,1,0,1"),
        ("dump.csv", "user,image,type,rating / a,1,like, / a,2,rate,2"),
        ("ratings.csv", "user;image;score / a;1;4,5 / a;2;0,5"),
        ("photo_ratings.csv", "user_id,photo_id,stars / a,1,8 / a,2,4"),
    ],
)
def test_a_like_and_a_dislike_however_they_are_written(tmp_path, name, text):
    assert events_of(parsed(tmp_path, name, text)) == ["a favorite 1", "a dislike 2"]


@pytest.mark.parametrize("header", ["liked", "is_favorite", "label", "vote"])
def test_a_no_has_to_be_settled(tmp_path, header):
    text = f"user,image,{header} / a,1,1 / a,2,0"
    with pytest.raises(InputError, match=r"'0' \(1\).*`events=` 0=view"):
        parsed(tmp_path, "favorites.csv", text)
    tables = parsed(tmp_path, "favorites.csv", text, events={"0": "dislike"})
    assert events_of(tables) == ["a favorite 1", "a dislike 2"]


def test_unknown_types_are_listed_and_settled(tmp_path):
    text = "user,type,image / a,buy,1 / b,buy,1 / a,Search, / a,like,2"
    with pytest.raises(InputError, match=r"'buy' \(2\), 'Search' \(1\).*'like' \(1\)"):
        parsed(tmp_path, "log.csv", text, skip_bad_rows=True)
    tables = parsed(tmp_path, "log.csv", text, events={"BUY": "like", "search": "ignore"})
    assert events_of(tables) == ["a favorite 1", "b favorite 1", "a favorite 2"]
    assert "2 buy as favorite, 1 Search ignored" in tables.notes[0]
    with pytest.raises(InputError, match="'adore' is none of"):
        parsed(tmp_path, "log.csv", text, events={"buy": "adore"})


@pytest.mark.parametrize("header", ["target", "item_id", "object_id"])
def test_one_column_may_hold_every_target(tmp_path, header):
    text = f"user,action,{header},tag / a,view,1,x / a,mute,b, / a,untag,1,x / a,tag,1,y"
    tables = parsed(tmp_path, "dump.csv", text)
    assert events_of(tables) == ["a view 1", "a block b", "a untag 1 x"]
    assert tables.frames["taggings"].select("user", "image", "tag").rows() == [("a", "1", "y")]


def test_a_like_of_something_else_is_no_favorite(tmp_path):
    text = "user,verb,object_type,object_id / a,like,Photo,1 / a,like,comment,2 / a,follow,user,b"
    with pytest.raises(InputError, match="'like comment'"):
        parsed(tmp_path, "dump.csv", text)
    tables = parsed(tmp_path, "dump.csv", text, events={"like comment": "ignore"})
    assert events_of(tables) == ["a favorite 1", "a follow b"]


def test_a_block_among_follows_is_no_follow(tmp_path):
    text = "user,followed,status / a,b,accepted / a,c,accepted / a,d,blocked"
    tables = parsed(tmp_path, "follows.csv", text, events={"accepted": "follow"})
    assert events_of(tables) == ["a follow b", "a follow c", "a block d"]


def test_the_files_of_a_folder_are_read_for_what_they_are(tmp_path):
    folder_of(
        tmp_path,
        blocks="blocker_id,blocked_id / a,b / a,a",
        disliked_photos="user_id,photo_id / a,1",
        import_log="started,rows / 1,2",
        interactions="user_id,item_id / a,2",
        views="user,image,count,viewed_at / a,3,4,2024-03-01",
    )
    tables = read([tmp_path])
    assert events_of(tables) == ["a block b", "a dislike 1", "a favorite 2", "a view 3"]
    assert tables.frames["events"].row(-1)[-2:] == (4, datetime(2024, 3, 1))
    assert len(tables.passed_over) == 2


@pytest.mark.parametrize(
    ("name", "text", "table"),
    [
        ("images.csv", "image,user,rating / 1,a,1", "images"),
        ("photos.csv", "photo_id,user_id,type,favorite / 1,a,video,0", "images"),
        ("dump.csv", "photo_id,user_id,title,rating / 1,a,x,1 / 2,a,y,5", "images"),
        ("dump.csv", "photo_id,owner,rating / 1,a,1", "images"),
        ("dump.csv", "photo_id,user_id,title,rating / 1,a,x,1 / 1,b,x,5", "events"),
        ("dump.csv", "photo_id,user_id,views,rating / 1,a,9,1", "images"),
        ("photo_views.csv", "photo_id,user_id,views / 1,a,2", "events"),
        ("view_log.csv", "user,image / a,1", "events"),
        ("download (1).csv", "user,image / a,1", "favorites"),
        ("photo_views.csv", "photo_id,views / 1,20", "images"),
        ("favorite_photos.csv", "user_id,photo_id / a,1", "favorites"),
        ("user_photos.csv", "user_id,photo_id / a,1", "images"),
        ("favorites.csv", "user,image,source,likes / a,1,click,0", "favorites"),
    ],
)
def test_stars_and_types_of_images_are_not_feedback(tmp_path, name, text, table):
    assert list(parsed(tmp_path, name, text).frames) == [table]


def verdicts(folder, ratings, **options):
    text = " / ".join(["user,image,rating", *(f"a,1,{rating}" for rating in ratings)])
    types = parsed(folder, "ratings.csv", text, **options).frames["events"]["type"]
    return "".join(name[0] for name in types)


def test_scales(tmp_path):
    assert verdicts(tmp_path, [0.5, 2, 2.5, 3.5, 4, 5]) == "ddvvff"
    assert verdicts(tmp_path, [1, 4, 5, 7, 8, 10]) == "ddvvff"
    assert verdicts(tmp_path, [1, 2, 3, 4, 5], liked_from=5) == "ddvvf"
    assert verdicts(tmp_path, [10, 60, 80], liked_from=80) == "dvf"
    assert verdicts(tmp_path, [0, 1], liked_from=1) == "df"
    assert verdicts(tmp_path, [-1, 0, 1], liked_from=1) == "dvf"
    for ratings in [0, 1], [1, 1], [-1, 5], [20, 100]:
        with pytest.raises(InputError, match="`liked_from=`"):
            verdicts(tmp_path, ratings)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.integers(-5, 100), min_size=1, max_size=8), st.integers(-5, 100))
def test_a_higher_rating_never_reads_worse(tmp_path_factory, ratings, least):
    found = verdicts(tmp_path_factory.mktemp("ratings"), sorted(ratings), liked_from=least)
    assert list(found) == sorted(found, key="dvf".index)
    assert found.count("f") == sum(rating >= least for rating in ratings)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("events.csv", "user,image / a,1", "no column for type"),
        ("ratings.csv", "user,image,x / a,1,2", "no column for rating"),
        ("ratings.csv", "user,image,rating / a,1,5 / a,2,good", "line 3: the rating is 'good'"),
        ("events.csv", "user,type,image / a,follow,1", "line 2: other is empty"),
        ("events.csv", "user,type,image / a,,1", "line 2: type is empty"),
        ("dislikes.csv", "who,image / a,1", "no column for user"),
    ],
)
def test_a_mistake_in_a_log_is_named(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        parsed(tmp_path, name, text)


def test_events_that_come_from_no_file_pass_the_same_checks():
    rows = pl.DataFrame({"user": "a", "type": ["Liked", "buy"], "image": "1", "other": "b"})
    tables = checked(Tables({"events": rows}), "the rows", skip_bad_rows=True)
    assert events_of(tables) == ["a favorite 1"]
    assert "'buy' is none of" in tables.bad_rows[0].cause
