"""Workbooks, JSON files, and the layouts of public data sets."""

import json
from datetime import datetime

import openpyxl
import pytest
from PIL import Image

from graph.errors import InputError
from loaders.sources import read
from tests.loaders.files import CASES, events_of, parsed
from tests.loaders.plain import folder_of


def workbook(path, change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if change:
        change(book.worksheets[-1])
    book.save(path)
    return [path]


@pytest.mark.parametrize("file", ["json-array/favorites.json", "xlsx/favorites.xlsx"])
def test_two_favorites(file):
    for source in CASES / file, (CASES / file).parent:
        assert read([source]).frames["favorites"]["user"].to_list() == ["kim", "lee"]


def test_cells_are_read_as_they_show(tmp_path):
    taken = datetime(2020, 1, 2, 3, 4)
    rows = [
        ["Our photos"],
        [],
        [None, "Photo ID", "Taken", "Public", "Lat", "Lon"],
        [None, "007", taken, True, 51.05, 13],
        [None, 53123456789, "2020-01-02 03:04", "no", 51.05, 13],
        [None, 8, taken, 1, 51.05, 13],
    ]
    source = workbook(
        tmp_path / "a.xlsx", lambda sheet: setattr(sheet["B6"], "number_format", "000"), Photos=rows
    )
    found = read(source).frames["images"].select("image", "public", "taken", "lat").rows()
    expected = [("007", True), ("53123456789", False), ("008", True)]
    assert found == [(*row, taken, 51.05) for row in expected]


def test_every_sheet_is_read_or_reported(tmp_path):
    pairs = [["user", "image"], ["a", 1]]
    source = workbook(
        tmp_path / "favorites.xlsx",
        lambda sheet: setattr(sheet, "sheet_state", "hidden"),
        Notes=[["Made on Monday"]],
        May=pairs,
        June=pairs,
        Dislikes=pairs,
        Private=[["photo_id", "is_private"], [1, True]],
        Old=pairs,
    )
    tables = read(source)
    heights = {name: rows.height for name, rows in tables.frames.items()}
    assert heights == {"images": 1, "favorites": 2, "events": 1}
    assert [text.split("sheet ")[1][:6] for text in tables.passed_over] == ["'Notes", "'Old':"]


def test_a_merged_cell_speaks_for_all_its_rows(tmp_path):
    rows = [["image", "private"], [1, "yes"], [2]]
    source = workbook(tmp_path / "images.xlsx", lambda sheet: sheet.merge_cells("B2:B3"), A=rows)
    assert read(source).frames["images"]["public"].to_list() == [False, False]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([9007199254740993, 1], "sheet 'A', row 2: image is .*rounded"),
        (["#REF!", 1], "row 2: image is '#REF!'"),
        ([1, "=A2>1"], "row 2: public is '#UNCALCULATED!'"),
    ],
)
def test_what_a_workbook_has_lost_is_not_guessed(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        read(workbook(tmp_path / "images.xlsx", A=[["image", "public"], row]))


def test_a_vast_sheet_is_refused(tmp_path):
    source = workbook(tmp_path / "a.xlsx", lambda sheet: sheet.cell(2000, 16384, 1), A=[["id"]])
    with pytest.raises(InputError, match="over 20,000,000 cells"):
        read(source)


def test_a_workbook_beside_its_csv_is_not_read_twice(tmp_path):
    workbook(tmp_path / "images.xlsx", A=[["image"], ["old"]])
    tables = read([folder_of(tmp_path, images="image / new")])
    assert tables.frames["images"]["image"].to_list() == ["new"]


PHOTO = {"id": 2**53 + 1, "owner": {"id": "a"}, "description": {"_content": "b"}, "tags": ["c d"]}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([PHOTO]),
        json.dumps([PHOTO], indent=2),
        json.dumps({"photos": {"page": 1, "photo": [PHOTO]}, "stat": "ok"}, indent=2),
        f'{{"data": [\n{json.dumps(PHOTO)}\n]}}',
        json.dumps(PHOTO),
        json.dumps({"id": "request", "data": [PHOTO]}),
        json.dumps([PHOTO | {"owner": {"id": " a "}, "tags": [{"id": 4, "name": "c d"}]}]),
        f"{json.dumps(PHOTO)}\n{{}}\n",
    ],
)
def test_the_shapes_of_json(tmp_path, text):
    rows = parsed(tmp_path, "images.json", text).frames["images"]
    assert rows.select("image", "owner", "description", "tags").rows() == [
        ("9007199254740993", "a", "b", ["c d"])
    ]


def test_a_json_file_may_hold_several_tables(tmp_path):
    pairs = [{"user": "a", "image": 1}]
    tables = parsed(tmp_path, "dump.json", json.dumps({"likes": pairs, "dislikes": pairs}))
    assert (tables.frames["favorites"].height, events_of(tables)) == (1, ["a dislike 1"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"image": 1},\n{"image": ', "line 2, column 11: it is not valid JSON"),
        ('[{"image": 1}, {"image": ""}]', "object 2: image is empty"),
        ('[{"image": 1}, 7]', "object 2: it is not one JSON object"),
        ("[1, 2]", "no array of objects"),
    ],
)
def test_a_mistake_in_json_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        parsed(tmp_path, "images.json", text)


def test_sidecars_do_not_make_a_folder_of_photos_one_of_tables(tmp_path):
    Image.new("RGB", (16, 16)).save(tmp_path / "image.jpg")
    for name in "image.jpg.json", "photo 1.json", "print-favorites.json", "metadata.json":
        (tmp_path / name).write_text("{}")
    assert read([tmp_path]).frames["images"]["path"].count() == 1


def test_recbole(tmp_path):
    tables = read([CASES / "recbole-inter" / "shots.inter"])
    assert events_of(tables) == ["7 favorite 21", "8 favorite 21", "8 favorite 22"]
    assert tables.frames["events"]["at"][0] == datetime(2020, 9, 13, 12, 26, 40)
    (tmp_path / "a.inter").write_text("user_id:token\titem_id:token\n7\t21")
    (tmp_path / "a.user").write_text("user_id:token\tage:token\n7\t30")
    (tmp_path / "a.item").write_text(
        "item_id:token\tmovie_title:token_seq\tclass:token_seq\n21\tOld Pier\tDrama War"
    )
    tables = read([tmp_path])
    assert (events_of(tables), tables.frames["users"].height) == (["7 favorite 21"], 1)
    assert tables.frames["images"].select("title", "tags").row(0) == ("Old Pier", ["Drama", "War"])


MOVIELENS = {
    "100K": {
        "u.data": b"7\t1\t2\t881250949\n",
        "u1.base": b"7\t1\t2\t881250949\n",
        "u.item": b"1|Caf\xe9 (1995)|01-Jan-1995||http://example.org|0|1|1" + b"|0" * 16,
        "u.user": b"7|24|M|writer|85711\n",
    },
    "1M": {
        "ratings.dat": b"7::1::2::881250949\n",
        "movies.dat": b"1::Caf\xe9 (1995)::Action|Adventure\n",
        "users.dat": b"7::F::1::10::48067\n",
    },
    "10M": {
        "ratings.dat": b"7::1::1.5::881250949\n",
        "movies.dat": "1::Café (1995)::Action|Adventure\n".encode(),
        "tags.dat": b'7::1::"so" slow::881250949\n',
    },
    "25M": {
        "ratings.csv": b"userId,movieId,rating,timestamp\n7,1,2.0,881250949\n",
        "movies.csv": "movieId,title,genres\n1,Café (1995),Action|Adventure\n"
        "2,B,(no genres listed)\n".encode(),
        "tags.csv": b"userId,movieId,tag,timestamp\n7,1,slow,881250949\n",
        "genome-tags.csv": b"tagId,tag\n1,007\n",
        "links.csv": b"movieId,imdbId,tmdbId\n1,0114709,862\n",
    },
}


@pytest.mark.parametrize("size", MOVIELENS)
def test_movielens(tmp_path, size):
    for name, contents in MOVIELENS[size].items():
        (tmp_path / name).write_bytes(contents)
    tables = read([tmp_path])
    assert events_of(tables) == ["7 dislike 1"]
    images = tables.frames["images"]
    assert images.select("title", "tags").row(0) == ("Café (1995)", ["Action", "Adventure"])
    assert images["tags"].count() == 1
    assert ("taggings" in tables.frames) == (size in ("10M", "25M"))


@pytest.mark.parametrize("folder", ["set", "renamed"])
def test_unsplash(folder):
    tables = read([CASES / "unsplash-tables" / folder])
    images = tables.frames["images"]
    assert images.select("image", "owner", "title", "lat", "views").rows() == [
        ("aB3", "kim_s", "Fog on the pier", 54.519, 1200),
        ("cD4", "lee_t", "Dune at dusk", None, 80),
    ]
    assert images["url"][0].endswith(".jpg")
    assert tables.frames["taggings"]["tag"].to_list() == ["body of water", "old\npier", "sand dune"]
    assert events_of(tables) == ["9f1c view aB3"]
