"""What a Flickr export must not give away: positions, and pictures whose privacy is unknown."""

import json
from datetime import datetime

import pytest

from graph.errors import InputError
from graph.model import Kind
from graph.snapshot import Snapshot
from loaders import sources
from loaders.merge import MergeOptions, merge
from loaders.tables import ReadOptions
from tests.loaders.plain import vertices
from tests.loaders.test_photos import save

PHOTO = {
    "id": "100001",
    "privacy": "public",
    "photopage": "https://www.flickr.com/photos/ana/100001/",
    "description": 'Sails &amp; <a href="https://example.org">sky</a><br>at 5 < 6\ud83c',
    "date_imported": "2020-03-16 08:00:00",
    "geo": {"latitude": "-33860000", "longitude": "151200000"},
    "tags": [{"tag": "opera"}, {"tag": "geo:lat=-33.86"}],
}


@pytest.fixture
def export(tmp_path):
    (tmp_path / "photo_100001.json").write_text(json.dumps(PHOTO))
    return tmp_path


def pictures(folder, names):
    for seed, name in enumerate(names.split()):
        save(folder / name, seed)
    return folder


def test_descriptions_and_upload_dates_are_read(export):
    images = sources.read([export]).frames["images"]
    assert images.select("description", "uploaded").rows() == [
        ("Sails & sky at 5 < 6", datetime(2020, 3, 16, 8))
    ]


def test_positions_come_only_on_request_and_go_again(export):
    snapshot = Snapshot()
    for include in (False, True, False, True):
        snapshot = merge(snapshot, sources.read([export], ReadOptions(include_positions=include)))
        assert vertices(snapshot, "image")["100001"]["lat"] == (-33.86 if include else None)
        assert bool(vertices(snapshot, Kind.PLACE.value)) == include


def test_positions_stay_out_of_tags_and_of_a_load_of_private_photos(export):
    tables = sources.read([export])
    assert tables.frames["taggings"]["tag"].to_list() == ["opera"]
    assert "include_positions" in "".join(tables.notes)
    snapshot = merge(Snapshot(), tables, MergeOptions(include_private=True))
    assert vertices(snapshot, "image")["100001"]["lat"] is None


@pytest.mark.parametrize(
    "names",
    [
        "52345678901_0a1b2c3d4e_o.jpg",
        "52345678901_0a1b2c3d4e.jpg 2345678_ffeeddccbb.png",
        "golden-hour_10000023.jpg halloween_10000027.jpg",
        "img_0042_52345678901.jpg",
        "20190714_102640_4234567890_o.jpg pier_4234567891_o.jpg cover.jpg",
    ],
)
def test_an_exports_pictures_are_refused_under_any_name(tmp_path, names):
    folder = pictures(tmp_path / "holiday", names)
    (folder / "notes.txt").touch()
    with pytest.raises(InputError, match="which are private"):
        sources.read([folder])
    named = sorted(folder.glob("*g"))
    assert sources.read(named).frames["images"].height == len(named)


@pytest.mark.parametrize(
    "names",
    [
        "IMG_20190714_102640.jpg 20190714_102641.jpg DSC_00012.jpg",
        "beach_20190714.jpg pier_14072019.jpg",
        "photo_1563100000.jpg image_1563100007.jpg",
        "scan_10000001.jpg scan_10000002.jpg",
        "20190714_1026401234.jpg",
        "1234567_10151234567890123_1234567890_o.jpg",
        "52345678901_0a1b2c3d4e_o.jpg a.jpg b.jpg",
    ],
)
def test_ordinary_folders_are_not_refused(tmp_path, names):
    assert sources.read([pictures(tmp_path, names)]).frames["images"].height == len(names.split())


def test_an_export_within_a_library_is_passed_over(tmp_path):
    pictures(tmp_path, "a.jpg b.jpg c.jpg old/pier_52345678901_o.jpg")
    tables = sources.read([tmp_path])
    assert tables.frames["images"].height == 3
    assert "old: 1 pictures of a Flickr export" in tables.passed_over[0]


def test_a_table_may_name_pictures_from_flickr(tmp_path):
    pictures(tmp_path, "52345678901_0a1b2c3d4e.jpg")
    (tmp_path / "images.csv").write_text("image,path\n7,52345678901_0a1b2c3d4e.jpg\n")
    assert sources.read([tmp_path]).frames["images"]["image"].to_list() == ["7"]
