"""Google Takeout's sidecars, under the names that Google gives them."""

import json
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaders import sources
from loaders.photos import takeout
from tests.loaders.test_libraries import CASES
from tests.loaders.test_photos import exif, rows, save

YEAR = "Takeout/Google Photos/Photos from 2019"
LONG = "Screenshot_20190714-102640_Some Long Application"


def describe(path, text="Kites", **more):
    path.parent.mkdir(parents=True, exist_ok=True)
    taken = {"timestamp": "1563100000"}
    path.write_text(json.dumps({"description": text, "photoTakenTime": taken, **more}))


def test_a_takeout_gives_dates_positions_and_captions():
    tables = sources.read([CASES / "takeout-json" / "Takeout"])
    known = (datetime(2019, 7, 14, 10, 26, 40), 54.519, 18.553)
    assert tables.frames["images"].select("description", "taken", "lat", "lon").rows() == [
        ("Kites over the pier", *known),
        ("Kites over the pier", *known),
        ("Regatta", *known),
    ]
    assert not tables.passed_over


@pytest.mark.parametrize(
    ("photo", "sidecar"),
    [
        ("a.jpg", "a.json"),
        ("a.JPG", "a.jpg.json"),
        ("a.jpg", "a.jpg.supplemental-me.json"),
        ("a.jpg", "a.jpg..json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a(1).jpg", "a(1).jpg.json"),
        ("a(12).jpg", "a.jpg.supplemental-metadata(12).json"),
        ("a-bearbeitet.jpg", "a.jpg.suppl.json"),
        ("a-modifie\u0301.jpg", "a.jpg.json"),
        ("a-edited.jpg", "a.HEIC.json"),
        ("a-edited(1).jpg", "a.jpg(1).json"),
        ("a(1)-edited.jpg", "a.jpg(1).json"),
        (f"{LONG[:47]}.jpg", f"{LONG[:46]}.json"),
        (f"{LONG[:47]}(1).jpg", f"{LONG[:46]}(1).json"),
        (f"{LONG[:43]}-edi.jpg", f"{LONG[:43]}.jp.json"),
    ],
)
def test_a_sidecar_is_found_under_each_of_its_names(tmp_path, photo, sidecar):
    describe(tmp_path / sidecar)
    path = save(tmp_path / photo)
    assert [row["description"] for row in rows(tmp_path) + rows(path)] == ["Kites"] * 2


@pytest.mark.parametrize("photo", ["a(1).jpg", "a-sunset.jpg", "ab.jpg", "a.png"])
def test_no_photo_takes_anothers_sidecar(tmp_path, photo):
    describe(tmp_path / "a.jpg.json")
    assert rows(save(tmp_path / photo))[0]["description"] is None


@given(st.sets(st.text("ab_ ", min_size=1, max_size=42), min_size=1, max_size=4), st.booleans())
def test_each_photo_finds_its_own(tmp_path_factory, stems, is_recent):
    folder, expected = tmp_path_factory.mktemp("album"), {}
    for stem in stems:
        for number in ("", "(1)"):
            name = f"{stem}.jpg{'.supplemental-metadata' * is_recent}"[:46]
            expected[folder / f"{stem}{number}.jpg"] = sidecar = folder / f"{name}{number}.json"
            sidecar.touch()
    assert takeout.sidecars(list(expected)) == expected


@pytest.mark.parametrize(
    "parts", [("Takeout", "Takeout 2"), ("takeout-1/Takeout", "takeout-2/Takeout")]
)
def test_a_sidecar_may_be_in_another_part(tmp_path, parts):
    first, second = (tmp_path / part / "Google Fotos" / "Urlaub" for part in parts)
    save(first / "a.jpg")
    describe(second / "a.jpg.json", archived=True)
    assert [(row["description"], row["public"]) for row in rows(tmp_path)] == [("Kites", False)]


def test_trashed_photos_are_left_out_and_hidden_ones_are_private(tmp_path):
    for seed, flag in enumerate(["archived", "favorited", "inLockedFolder", "trashed"]):
        save(tmp_path / YEAR / f"{flag}.jpg", seed)
        save(tmp_path / YEAR / f"{flag}-edited.jpg", seed + 10)
        describe(tmp_path / YEAR / f"{flag}.jpg.json", flag, **{flag: True})
    save(tmp_path / "Takeout/Google Photos/Bin/a.jpg", 20)
    save(tmp_path / "Takeout/Google Photos/Locked Folder/a.jpg", 21)
    assert [(row["description"], row["public"]) for row in rows(tmp_path)] == [
        (None, False),
        *[("archived", False)] * 2,
        *[("favorited", None)] * 2,
        *[("inLockedFolder", False)] * 2,
    ]


def test_a_photo_in_albums_and_in_its_year_is_one_image(tmp_path):
    year = save(tmp_path / YEAR / "a(1).jpg")
    album = save(tmp_path / "Takeout/Google Photos/Baltic/a.jpg")
    save(tmp_path / "Takeout/Google Photos/Summer/a.jpg")
    describe(album.with_name("a.jpg.json"))
    album.with_name("metadata.json").write_text('{"title": "Baltic"}')
    assert [(Path(r["path"]), r["description"]) for r in rows(tmp_path)] == [(year, "Kites")]
    describe(album.with_name("a.jpg.json"), archived=True)
    assert {row["public"] for row in rows(tmp_path)} == {False}


@pytest.mark.parametrize(
    ("camera", "taken"),
    [
        ("2019:07:14 12:26:40", datetime(2019, 7, 14, 12, 26, 40)),
        ("2001:01:01 00:00:00", datetime(2019, 7, 14, 10, 26, 40)),
    ],
)
def test_the_cameras_clock_stands_unless_it_was_corrected(tmp_path, camera, taken):
    gps = {"GPSLatitude": (1.0, 0.0, 0.0), "GPSLongitude": (2.0, 0.0, 0.0)}
    save(tmp_path / "a.jpg", exif=exif(gps, camera))
    nowhere, uploaded = {"latitude": 0.0, "longitude": 0.0}, {"timestamp": "1577836800"}
    describe(tmp_path / "a.jpg.json", geoData=nowhere, creationTime=uploaded)
    [row] = rows(tmp_path)
    assert (row["taken"], row["uploaded"], row["lon"]) == (taken, datetime(2020, 1, 1), 2)


@pytest.mark.parametrize("content", ['{"title": ', "[]", '{"photoTakenTime": 7}'])
def test_a_damaged_sidecar_is_listed(tmp_path, content):
    save(tmp_path / YEAR / "a.jpg")
    (tmp_path / YEAR / "a.jpg.json").write_text(content)
    tables = sources.read([tmp_path])
    assert tables.frames["images"].height == 1
    assert "a.jpg.json: unreadable" in tables.passed_over[0]


@pytest.mark.parametrize("name", ["photo", "images", "favorites", "Ratings 2019"])
def test_an_album_is_not_taken_for_a_folder_of_tables(tmp_path, name):
    save(tmp_path / f"{name}.jpg")
    describe(tmp_path / f"{name}.jpg.json", "Kites " * 2000 + "\ud83c")
    (tmp_path / "metadata.json").write_text('{"title": "Baltic"}')
    [description] = sources.read([tmp_path]).frames["images"]["description"]
    assert description.split() == ["Kites"] * 2000
