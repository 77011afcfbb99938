import gzip
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from benchmarks.harness import DATA
from graph.errors import InputError
from loaders.sources import read
from loaders.tables import ReadOptions
from loaders.tabular.queries import read_cells
from tests.loaders.plain import folder_of


@pytest.fixture
def parse(tmp_path):
    def parse(text, name="images.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read([tmp_path / name], ReadOptions(**options))

    return parse


@pytest.fixture
def column(parse):
    def column(header, *cells, table="images", **options):
        keys = "image" if table == "images" else "user\timage"
        ids = "1" if table == "images" else "1\t1"
        text = "\n".join([f"{keys}\t{header}", *(f"{ids}\t{cell}" for cell in cells)])
        rows = parse(text, f"{table}.tsv", **options).frames[table].drop(keys.split())
        return next(values.to_list() for values in rows if values.count())

    return column


@pytest.mark.parametrize(
    "text",
    [
        "image,owner,lat,lon,tags\n7,zoë,51.5,-0.25,a;b",
        '\ufeffimage;owner;lat;lon;tags\r\n7;zoë;51,5;-0,25;"a;b"\r\n;;;;\r\n',
        "image\towner\tlat\tlon\ttags\r7\tzoë\t51.5\t−0.25\ta, b\r",
        "sep=,\nOur photos, by image\n\nTags,x, Longitude ,LAT,User ID,Photo-Id\n\n"
        '"a|b",y,0.25 W,51.5°N, zoë ,7\n',
        "guid,user_guid,latitude,lng,hashtags,\n7,zoë,5.15e1,-.25,a b,\n"
        "guid,user_guid,latitude,lng,hashtags,",
        "id,owner,lat,lon,keywords,views\n7,zoë,51.5,-0.25,\"['a', 'b']\"",
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(parse, text):
    rows = parse(text).frames["images"].select("image", "owner", "lat", "lon", "tags").rows()
    assert rows == [("7", "zoë", 51.5, -0.25, ["a", "b"])]


def test_ids_stay_as_typed(parse):
    ids = ["007", "7", "9007199254740993", "9007199254740992", "NA", "null", "1e5"]
    assert parse("\n".join(["image", *ids])).frames["images"]["image"].to_list() == ids
    lines = '{"image": 9007199254740993}\n{"image": 1e5}\n{"image": "007"}'
    found = parse(lines, "images.jsonl").frames["images"]["image"].to_list()
    assert found == ["9007199254740993", "1e5", "007"]


def test_parquet_keeps_any_id_and_may_have_any_other_column(tmp_path):
    others = {"blob": b"\xff", "wait": timedelta(1), "exif": {"iso": 100}, "faces": [{"x": 1}]}
    pl.DataFrame([{"image": "5.3E+11", "user": "a", **others}]).write_parquet(
        tmp_path / "images.parquet"
    )
    assert read([tmp_path]).frames["images"]["image"].to_list() == ["5.3E+11"]


def test_parquet_types_are_read_as_what_they_mean(tmp_path):
    at = pl.Series([datetime(2020, 1, 2, 3, tzinfo=UTC)]).dt.convert_time_zone("Asia/Tokyo")
    rows = pl.DataFrame({"user": [7.0], "image": [2**60 + 1], "weight": [0.1], "at": at})
    rows.write_parquet(tmp_path / "favorites[1].parquet")
    found = read([tmp_path / "favorites[1].parquet"]).frames["favorites"].row(0)
    assert found == ("7", str(2**60 + 1), 0.1, datetime(2020, 1, 2, 3))


@pytest.mark.parametrize(
    "cell",
    [
        "2010-05-17T13:30:00",
        "2010-05-17 15:30+02:00",
        "2010-05-17T13:30:00.000Z",
        "2010:05:17 13:30:00",
        "1274103000",
        "1274103000000",
        "17/05/2010 13:30",
        "5/17/10 1:30 PM",
        "17.5.2010 13:30",
        "May 17th, 2010 1:30 pm",
        "Mon, 17 May 2010 09:30:00 -0400",
        "Mon, 17 May 2010 09:30:00 EDT",
        "Mon, 17 May 2010 14:30:00 +0100 (BST)",
        "1274103000000000",
        "1274103000000000000",
        "1.274103E+18",
        "20100517T133000Z",
        "20100517133000",
        "17/May/2010:15:30:00 +0200",
        "2010-05-17 13:30:00 +0000 UTC",
        "2010-05-17 19:00:00.000000001 +0530 IST m=+0.000012",
        "2010-05-17 10:30:00 -0300 -03",
        "Monday, 17-May-10 13:30:00 GMT",
        "Mon May 17 13:30:00 2010",
        "Mon May 17 15:30:00 CEST 2010",
        "Mon May 17 21:30:00 GMT+08:00 2010",
        "Mon May 17 13:30:00 +0000 2010",
        "2010-05-17T15:30+02:00[Europe/Paris]",
        "May 17, 2010, 1:30:00\u202fPM",
        "Monday, May 17, 2010 at 6:30:00 AM PDT",
        "Mon May 17 2010 15:30:00 GMT+0200 (Central European Summer Time)",
        "5/17/2010, 1:30:00 p.m.",
        "2010-05-17 15:30:00+02",
        "Mon May 17 06:30:00.00 2010 PDT",
        "2010-05-17 15:30:00 Europe/Berlin",
        "2010-05-17 13:30:00,000",
        "2010-05-17T15:30:00.0000000+02:00",
        "5/17/2010 3:30:00 PM +02:00",
        "/Date(1274103000000+0200)/",
        "634096998000000000",
    ],
)
def test_dates(column, cell):
    assert column("datetaken", cell, "0000-00-00 00:00:00") == [datetime(2010, 5, 17, 13, 30), None]


@pytest.mark.parametrize(
    ("cell", "advice"),
    [
        ("Mon May 17 21:30:00 CST 2010", "zone CST.*offset"),
        ("2010-05-17 19:00:00 IST", "zone IST.*offset"),
        ("40305", "spreadsheet"),
        ("yesterday", "Write it like"),
        ("2010-02-30", "Write it like"),
    ],
)
def test_a_time_that_cannot_be_read_gets_advice_that_fits(column, cell, advice):
    with pytest.raises(InputError, match=advice) as error:
        column("taken", cell)
    assert "date_order" not in str(error.value)


def test_descriptions_and_upload_dates(parse):
    def read_as(header, row, *columns):
        return parse(f"id,{header}\n1,{row}").frames["images"].select(columns).row(0)

    assert read_as("caption", "a", "title", "description") == ("a", None)
    assert read_as("title,caption", "a,b", "title", "description") == ("a", "b")
    may, june = datetime(2010, 5, 1), datetime(2010, 6, 1)
    assert read_as("dateupload", june, "taken", "uploaded") == (june, june)
    assert read_as("uploaded_at,datetaken", f"{june},{may}", "taken", "uploaded") == (may, june)
    assert read_as("uploaded", june, "taken", "uploaded") == (None, june)


def test_flickrs_place_id_is_not_a_place(parse):
    def place(text, **options):
        return parse(text, **options).frames["images"]["place"][0]

    assert place("id,place_id\n1,V1cyfplQUL9eRxB8ew") is None
    assert place("id,place_id,woeid\n1,abc,638242") is None
    assert place("id,place_id\n1,harbour") == "harbour"
    assert place("id,place_id,woeid\n1,abc,638242", columns={"place": "place_id"}) == "abc"
    assert parse("id,place\n1,a", columns={"place": ""}).cleared == {"place"}


def test_the_column_or_an_option_settles_day_and_month(column):
    assert column("taken", "01/02/2024", "13/02/2024")[0] == datetime(2024, 2, 1)
    assert column("taken", "01/02/2024", "02/13/2024")[0] == datetime(2024, 1, 2)
    assert column("taken", "01/02/2024", date_order="mdy") == [datetime(2024, 1, 2)]
    with pytest.raises(InputError, match=r"line 2.*01/02/2024.*`date_order=`"):
        column("taken", "01/02/2024")


def test_numbers(column):
    assert column("views", "1,234", "1.234", "1 234", "12.0", "n/a") == [1234, 1234, 1234, 12, None]
    assert column("weight", "1,234", "0,5", table="favorites") == [1.234, 0.5]
    assert column("weight", "1,234", "0.5", table="favorites") == [1234, 0.5]
    with pytest.raises(InputError, match="one way"):
        column("weight", "1,234", table="favorites")


def test_privacy_under_its_usual_names(column):
    assert column("ispublic", "1", "FALSE") == [True, False]
    assert column("is_private", "no", "yes") == [True, False]
    assert column("visibility", "Public", "friends") == [True, False]


def test_tags_split_at_spaces_only_where_nothing_else_splits_them(column):
    assert column("tags", "old town", "elbe") == [["old", "town"], ["elbe"]]
    assert column("tags", "old town", "a;b") == [["old town"], ["a", "b"]]
    assert column("tags", "old town", "a,b", tag_separator=";") == [["old town"], ["a,b"]]
    assert column("tags", "[red];x") == [["[red]", "x"]]


@pytest.mark.parametrize(
    ("name", "header", "table"),
    [
        ("Favourites (2).CSV", "user_id,photo_id", "favorites"),
        ("dump.csv", "user,image", "favorites"),
        ("dump.csv", "photo_id,owner", "images"),
        ("dump.csv", "user,image,tag", "taggings"),
        ("dump.csv", "user,image,tags", "images"),
        ("photo_tags.csv", "photo_id,tags", "taggings"),
        ("photos_with_tags.csv", "id,lat,lon,tags", "images"),
        ("dump.txt", "user,followed", "follows"),
        ("groups.csv", "id,name", "groups"),
        ("user_groups.csv", "user,group", "memberships"),
    ],
)
def test_a_file_is_known_by_its_name_or_its_columns(parse, name, header, table):
    assert list(parse(header, name).frames) == [table]


def test_other_headers_and_encodings_take_an_option_and_are_reported(parse):
    text = "photo_ref;Künstler;id;extra\n1;zoë;2;3".encode("cp1252")
    with pytest.raises(InputError, match=r"line 1.*`encoding=`"):
        parse(text)
    tables = parse(text, encoding="cp1252", columns={"image": "photo_ref", "owner": "künstler"})
    assert tables.frames["images"].select("image", "owner").rows() == [("1", "zoë")]
    assert "image from photo_ref, owner from Künstler; not used: id, extra" in tables.notes[0]
    with pytest.raises(InputError, match="no table has a column 'x'"):
        parse("image\n1", columns={"owner": "x"})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("images.csv", 'image,title\n1,"two\nlines"\n\n,x', "images.csv, line 5: image is empty"),
        ("images.csv", "image\n" + "x" * 10_000, "line 2: image is longer than"),
        ("images.csv", "image,lat,lon\n1,120,30", "line 2: latitude 120.*swapped"),
        ("images.csv", "image,lat,lon\n1,12,", "line 2: a position needs both"),
        ("images.csv", "image,lat,lon\n1,51,5,13,2", "line 2: it has more cells"),
        ("images.csv", 'image,title\n1,"open\n2,b', "line 2: a quote is not closed"),
        ("images.csv", "image,title,public\n1,cut of", "line 2: it ends before"),
        ("images.csv.gz", gzip.compress(b"\n" * 2**25), "limit of 200 times"),
        ("images.csv", "image,public\n1,maybe", "line 2: public is 'maybe'"),
        ("images.csv", "image,owner,views\n1,a,2\nTotal,,2", "line 3: it is a total"),
        ("images.csv", "image,taken\n1,40305", "line 2: taken is '40305'"),
        ("images.csv", "ref,title\n1,a", "`columns=` image=HEADER"),
        ("images.csv", "image,lat,lat\n1,2,3", "two columns"),
        ("images.csv", "image\n5.31235E+11", "line 2: .*a spreadsheet has rounded"),
        ("images.csv", "", "is empty"),
        ("images.csv", "image\n" + "x" * 3_000_000, "line 2.*limit of 2 MB"),
        ("images.csv.gz", gzip.compress(b"image\n1\n2")[:-9], "not a whole gzip"),
        ("images.jsonl", '{"image": "1"}\n{"image": }', "line 2: it is not valid JSON"),
        ("images.jsonl", '{"image": "\\ud800"}', "line 1: it is not valid JSON"),
        ("images.parquet", "image\n1", "not a whole Parquet"),
        ("images.xlsx", "PK", "not a whole .xlsx"),
        ("images.ods", "PK", "not a source"),
        ("dump.csv", "user_id,photo_id\n1,2", "could hold images or favorites"),
        ("favorites.csv", "1,2\n3,4", "no column for user"),
        ("favorites.csv", "user,image,weight\n1,2,-1", "line 2: weight -1"),
        ("embeddings.csv", "image,vector\n1,1 2\n2,3 4\n3,5", "line 4: the vector has 1"),
        ("embeddings.csv", "image,vector\n1,1 x", "line 2: the vector is not all numbers"),
        ("hyperedges.csv", "kind,members\nA`b,user:a;user:b", "line 2: kind must be one word"),
        ("hyperedges.csv", "kind,members\nVertex,user:a;user:b", "line 2: kind must be"),
        ("hyperedges.csv", "kind,members\nAlbum,user:a;b", "line 2: members must read like"),
    ],
    # The workers must agree on the ids, and the bytes of an archive hold the time.
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_mistake_is_named(parse, name, text, message):
    with pytest.raises(InputError, match=message):
        parse(text, name)


def test_skipping_keeps_the_rest_and_what_was_private(parse):
    text = "image,lat,lon,public\n1,1,1,yes\n2,x,1,no\n3,1,1,maybe\n4,91,1,yes"
    tables = parse(text, skip_bad_rows=True)
    assert tables.frames["images"].select("image", "public").rows() == [("1", True)]
    withheld = pl.concat(tables.skipped).select("image", "public")
    assert withheld.rows() == [("2", False), ("3", False)]
    assert [(row.line, row.text) for row in tables.bad_rows] == list(enumerate(text.split(), 1))[2:]


def test_what_says_nothing_is_passed_over_aloud(tmp_path):
    folder_of(tmp_path, friends="user,friend / a,a / a,b", taggings="image,tag / 1,...", notes="x")
    tables = read([tmp_path])
    assert {name: rows.height for name, rows in tables.frames.items()} == {
        "friends": 1,
        "taggings": 0,
    }
    assert len(tables.passed_over) == 3


def test_paths_are_relative_to_their_table(tmp_path):
    tables = read([folder_of(tmp_path, images="image,path / 1,a/b.jpg")])
    assert tables.frames["images"]["path"][0] == str(tmp_path.resolve() / "a" / "b.jpg")


def test_queries_may_have_one_column_or_lists(tmp_path):
    (tmp_path / "q.csv").write_text("Words\nold town\n")
    assert read_cells(tmp_path / "q.csv").to_dicts() == [{"words": "old town"}]
    (tmp_path / "q.jsonl").write_text('{"user": 7}\n{"user": ["a", "b"]}\n{"tag": "x"}')
    assert read_cells(tmp_path / "q.jsonl")["user"].to_list() == [["7"], ["a", "b"], None]


@pytest.mark.skipif(not (DATA / "dresden").exists(), reason="needs the public data")
def test_dresden_reads_as_published():
    images = read([DATA / "dresden"]).frames["images"]
    assert (images["image"].n_unique(), images["owner"].n_unique()) == (17_879, 909)
    assert images.row(0, named=True)["tags"] == ["water", "dresden", "germany"]
