"""Columns and bad rows that may say that an image or its position is private."""

import pytest

from graph.errors import InputError
from loaders.merge import MergeOptions, merge
from tests.loaders.files import parsed
from tests.loaders.plain import loaded, vertices


def withheld(tables):
    rows = tables.frames["images"].iter_rows(named=True)
    values = {"public": False, "geo_is_public": False, "hidden": True}
    return {f"{row['image']} {c}" for row in rows for c in values if row[c] is values[c]}


@pytest.mark.parametrize(
    ("header", "shown", "private", "flag"),
    [
        ("geo_is_private", "0", "1", "geo_is_public"),
        ("Hide Location", "no", "yes", "geo_is_public"),
        ("show_on_map", "true", "false", "geo_is_public"),
        ("location_visibility", "everyone", "Only me", "geo_is_public"),
        ("isVisible", "t", "f", "public"),
        ("unlisted", "0", "1", "public"),
        ("privacy_level", "public", "friends & family", "public"),
        ("hidden", "public", "private", "hidden"),
        ("public,is_public", "1,", "1,0", "public"),
        ("is_private,public", "0,1", "1,1", "public"),
        ("hidden,is_hidden", "0,0", "0,1", "hidden"),
        ("ispublic,isfriend,secret", "1,0,a1", "0,1,b2", "public"),
    ],
)
def test_privacy_columns_are_understood(tmp_path, header, shown, private, flag):
    tables = parsed(tmp_path, "images.csv", f"image,{header} / 1,{shown} / 2,{private}")
    assert withheld(tables) == {f"2 {flag}"}


def test_a_column_keeps_its_sense_under_another_of_our_names(tmp_path):
    text = "image,private / 1,0 / 2,1"
    for flag in "hidden", "public":
        tables = parsed(tmp_path, "images.csv", text, columns={flag: "private"})
        assert withheld(tables) == {f"2 {flag}"}


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("access_level", "2"),
        ("not_for_public", "1"),
        ("permissions", "owner"),
        ("status", "Private"),
        ("post_status", "draft"),
        ("state", "Trashed"),
        ("is_deleted", "true"),
        ("deleted_at", "2020-01-01"),
        ("published", "0"),
        ("geo_is_family", "1"),
    ],
)
def test_what_only_looks_like_privacy_stops_the_load(tmp_path, header, cell):
    text = f"image,{header} / 1,{cell}"
    with pytest.raises(InputError, match=f"'{header}' seems to say.*ignore={header}"):
        parsed(tmp_path, "images.csv", text, skip_bad_rows=True)
    assert not withheld(parsed(tmp_path, "images.csv", text, columns={"ignore": header}))


@pytest.mark.parametrize(("header", "cell"), [("deleted_at", "2020-01-01"), ("isDeleted", "1")])
def test_a_deleted_favorite_is_not_read_as_a_favorite(tmp_path, header, cell):
    with pytest.raises(InputError, match="take those rows out"):
        parsed(tmp_path, "favorites.csv", f"user,image,{header} / ana,1, / ana,2,{cell}")


def test_a_table_in_which_nothing_is_deleted_loads(tmp_path):
    text = "image,status,deleted_at,tags / 1,active,,draft / 2,active,0000-00-00, / 3,,NULL,"
    assert parsed(tmp_path, "images.csv", text).frames["images"].height == 3


def test_ignoring_one_column_keeps_the_others(tmp_path):
    text = "image,public,privacy_policy,public_id,publication,published / 1,0,v2,x,y,2020-01-01"
    tables = parsed(tmp_path, "images.csv", text, columns={"ignore": "privacy_policy"})
    assert withheld(tables) == {"1 public"}


def test_another_table_cannot_pass_over_a_private_flag(tmp_path):
    with pytest.raises(InputError, match="Only a table of images"):
        parsed(tmp_path, "taggings.csv", "image,tag,is_private / 1,a,1")
    assert parsed(tmp_path, "taggings.csv", "image,tag,is_private / 1,a,0").frames


@pytest.mark.parametrize(
    ("flag", "no", "yes"),
    [("public", "false", "true"), ("hidden", "true", "false"), ("geo_is_public", "0", "1")],
)
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("images.csv", "image,title,FLAG / 2,a, b,YES / 1,a, b,NO"),
        ("images.csv", "title,image,FLAG / a,2,YES / a, b,1,NO"),
        ("images.csv", "image,title,note,FLAG,x / 2,a,,YES, / 1,a, b,,NO,"),
        ("images.csv", "image,taken,FLAG / 2,soon,YES / 1,soon,NO / 1,,YES"),
        ("images.csv", "image,title,FLAG / 2,a,YES / 1;b;NO"),
        ("images.csv", "image,FLAG / 2,YES / 1,perhaps"),
        ("images.csv", 'image,title,FLAG / 2,"a,YES / 1,b,NO'),
        ("images.csv", 'image,title,FLAG / 2,"a,YES / 1,b,NO / 3,c",YES'),
        ("images.csv", 'image,title,FLAG / 2,a,YES / 1,"a"b,NO'),
        ("images.csv", "image,title,FLAG / 2,a,YES / 1,cut o"),
        ("images.jsonl", '{"image": 2} / {"image": "1", "title": "a"b", "FLAG": NO}'),
        ("images.jsonl", '{"image": 2, "FLAG": YES} / {"image": 1, "tit'),
        ("images.jsonl", '{"image": 2, "FLAG": YES}{"image": 1, "FLAG": NO}'),
        ("images.jsonl", "{'image': '1', 'FLAG': NO}"),
    ],
)
def test_a_skipped_row_still_withholds(tmp_path, name, text, flag, no, yes):
    text = text.replace("FLAG", flag).replace("NO", no).replace("YES", yes)
    tables = parsed(tmp_path, name, text, skip_bad_rows=True)
    assert tables.bad_rows
    stored = loaded(images="image,lat,lon / 1,5,5 / 2,6,6")
    images = vertices(merge(stored, tables), "image")
    assert images["1"]["lat"] is None if flag == "geo_is_public" else images["1"]["hidden"]
    assert (images["2"]["lat"], bool(images["2"]["hidden"])) == (6, False)


@pytest.mark.parametrize(
    ("text", "include_private"),
    [
        ("image,title,geo_is_public / 1,a, b,0", False),
        ("title,image,geo_is_public / a, b,1,0", False),
        ("image,taken,geo_is_private / 1,soon,1", False),
        ("image,taken,public / 1,soon,0", True),
    ],
)
def test_a_skipped_row_makes_no_image(tmp_path, text, include_private):
    tables = parsed(tmp_path, "images.csv", text, skip_bad_rows=True)
    options = MergeOptions(include_private=include_private)
    assert set(vertices(merge(loaded(images="image / 2"), tables, options), "image")) == {"2"}


def test_a_skipped_row_neither_outlasts_a_sync_nor_undoes_it(tmp_path):
    stored = loaded(images="image,owner,lat,lon / 1,ana,5,5", favorites="user,image / bo,1")
    text = "image,taken,geo_is_public / 1,soon,0"
    tables = parsed(tmp_path, "images.csv", text, skip_bad_rows=True)
    synced = merge(stored, tables, MergeOptions(sync=True, confirm=lambda _: True))
    for snapshot in synced, merge(synced, tables):
        image = vertices(snapshot, "image")["1"]
        assert (image["hidden"], image["lat"]) == (True, None)
