import bz2
import json
import zipfile
from datetime import datetime
from pathlib import Path

import pytest
from PIL import Image

from benchmarks.harness import DATA
from graph.errors import InputError
from graph.snapshot import Snapshot
from loaders import sources
from loaders.flickr import archives, export, yfcc
from loaders.merge import merge
from loaders.photos.decoding import upright
from loaders.tables import ReadOptions

PEOPLE = "https://www.flickr.com/people"
DESCRIPTIONS = {
    "account_profile": {"nsid": "1@N00", "path_alias": "ana", "screen_name": "Ana"},
    "contacts_part001": {"contacts": {"Bo": f"{PEOPLE}/bo/", "Cy": f"{PEOPLE}/3@N00/"}},
    "followers_part001": {"followers": {"Bo": f"{PEOPLE}/bo/"}},
    "followers_part002": {"followers": []},
    "faves_part001": {"faves": [{"photo_id": "900001", "photo_url": "http://flic.kr/p/A"}]},
    "groups": {"groups": [{"id": "7@N00", "name": "Bridges"}]},
    "photo_100001": {
        "id": "100001",
        "privacy": "public",
        "count_views": "12",
        "date_taken": "2020-03-15 17:30:00",
        "geo": {"latitude": "-33860000", "longitude": "151200000"},
        "tags": [{"tag": "opera", "user": f"{PEOPLE}/ana/"}, {"tag": 7, "user": f"{PEOPLE}/bo/"}],
    },
    "photo_100002": {
        "id": "100002",
        "privacy": "friend & family",
        "date_taken": "0000-00-00 00:00:00",
        "geo": [{"latitude": "51480000", "longitude": "0"}],
    },
    "photo_100003": {"id": "100003", "privacy": "public", "original": "https://x/100003_o.mp4"},
    "photo_100004": {"name": "no id"},
}
PICTURES = {"100001": "100002_100001_o.jpg", "100002": "100002_0a1b2c3d4e_o.jpg"}


@pytest.fixture
def parts(tmp_path):
    """An export, unpacked: the folder of descriptions, and the folder of pictures."""
    folders = [tmp_path / "export" / name for name in ("721_ab_part1", "data-download-1")]
    for folder in folders:
        folder.mkdir(parents=True)
    for name, content in DESCRIPTIONS.items():
        (folders[0] / f"{name}.json").write_text(json.dumps(content))
    for name in PICTURES.values():
        Image.new("RGB", (8, 6)).save(folders[1] / name)
    return folders


def zipped(folder):
    path = folder.parent.parent / "zips" / f"{folder.name}.zip"
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(folder.iterdir()):
            archive.write(file, file.name)
    return path


@pytest.mark.parametrize("pack", [Path, zipped])
@pytest.mark.parametrize("as_one_folder", [False, True])
def test_an_export_reads_alike_in_every_form(parts, pack, as_one_folder):
    paths = [pack(part) for part in parts]
    paths = [paths[0].parent] if as_one_folder else paths
    assert all(map(export.recognises, paths))
    tables = export.read(paths, ReadOptions(include_positions=True))
    found = tables.frames
    assert found["images"].select("image", "owner", "lat", "lon", "public", "taken").rows() == [
        ("100001", "1@N00", -33.86, 151.2, True, datetime(2020, 3, 15, 17, 30)),
        ("100002", "1@N00", 51.48, 0, False, None),
        ("900001", None, None, None, None, None),
    ]
    pictures = [Path(path) for path in found["images"]["path"].drop_nulls()]
    assert [path.name for path in pictures] == list(PICTURES.values())
    assert upright(pictures[0], 100).size == (8, 6)
    assert found["taggings"].select("user", "tag").rows() == [("1@N00", "opera"), ("bo", "7")]
    follows = {("1@N00", "bo"), ("1@N00", "3@N00"), ("bo", "1@N00")}
    assert set(found["follows"].select("user", "followed").rows()) == follows
    assert found["friends"].select("user", "friend").rows() == [("1@N00", "bo")]
    assert found["favorites"].select("user", "image").rows() == [("1@N00", "900001")]
    assert found["memberships"].rows() == [("1@N00", "7@N00")]
    assert [line.rpartition(": ")[2] for line in tables.passed_over] == ["a video", "it lacks 'id'"]


def test_pictures_without_their_descriptions_are_refused(parts):
    renamed = parts[1].rename(parts[1].with_name("originals"))
    with pytest.raises(InputError, match="which are private"):
        sources.read([renamed])


def test_archives_are_held_to_their_limits(parts, monkeypatch):
    path = zipped(parts[0])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("photo_100005.json", " " * 2000)
        archive.writestr("../away_100001_o.jpg", "")
    monkeypatch.setattr(archives, "MAX_JSON_BYTES", 1000)
    tables = export.read([path], ReadOptions())
    assert "photo_100005.json: larger than the limit" in tables.passed_over[-1]
    assert tables.frames["images"]["path"].count() == 0
    monkeypatch.setattr(archives, "MAX_ARCHIVE_BYTES", 1000)
    with pytest.raises(InputError, match="Unpack it"):
        export.read([path], ReadOptions())


def test_a_half_downloaded_archive_is_named(parts):
    path = zipped(parts[1])
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match=r"data-download-1\.zip.*Download it again"):
        sources.read([parts[0], path])


@pytest.mark.skipif(not (DATA / "flickr-export").exists(), reason="needs the sample export")
def test_the_sample_export_loads_without_its_private_photos():
    images = merge(Snapshot(), sources.read([DATA / "flickr-export"])).vertices.filter(kind="image")
    assert not {"10000006", "10000033"} & set(images["id"])
    assert images["license"].count() == 47


def line(image, lon="", lat="", tags="", video=0, columns=23):
    head = [image] if columns == 23 else [0, image, "hash"]
    fields = [*head, "5@N01", "Zo%C3%AB", "2010-05-07 12:00:00.0", 1273233600, "Canon", "A+title"]
    fields += ["", tags, "", lon, lat, 16, "http://page", "http://picture.jpg", "Attribution"]
    return "\t".join(map(str, [*fields, "http://by", 1, 2, "s", "s", "jpg", video])) + "\n"


@pytest.mark.parametrize(("name", "pack"), [("yfcc100m_dataset-0", bytes), ("a.bz2", bz2.compress)])
@pytest.mark.parametrize("columns", [23, 25])
def test_yfcc_rows(tmp_path, name, pack, columns):
    rows = [line(1, 151.2, -33.86, "a%2Cb,new+york,%E6%9D%B1%E4%BA%AC", columns=columns)]
    rows += [line(2, columns=columns), "\n", line(3, video=1, columns=columns)]
    path = tmp_path / name
    path.write_bytes(pack("".join(rows).encode()))
    assert yfcc.recognises(path)
    tables = yfcc.read([path], ReadOptions())
    assert tables.frames["images"].select("image", "lat", "lon", "tags", "title").rows() == [
        ("1", -33.86, 151.2, ["a,b", "new york", "東京"], "A title"),
        ("2", None, None, [], "A title"),
    ]
    assert tables.frames["images"]["taken"][0] == datetime(2010, 5, 7, 12)
    assert tables.frames["users"].rows() == [("5@N01", "Zoë")]
    assert "videos" in tables.passed_over[0]


@pytest.mark.parametrize(("bbox", "inside"), [((9, 49, 14, 52), "1"), ((170, -20, -170, 0), "23")])
def test_yfcc_is_filtered_by_a_box(tmp_path, bbox, inside):
    path = tmp_path / "rows.tsv"
    path.write_text(line(1, 13.7, 51) + line(2, 179, -17) + line(3, -179, -17) + line(4))
    found = yfcc.read([path], ReadOptions(bbox=bbox))
    assert found.frames["images"]["image"].to_list() == list(inside)


@pytest.mark.parametrize(
    ("bad", "message"),
    [("2\tshort\n", "2 columns"), (line(2, 10, 120), "latitude 120"), ("x" * 2**21, "limit")],
    ids=["short", "latitude", "long"],
)
def test_a_bad_yfcc_row_is_named(tmp_path, bad, message):
    path = tmp_path / "rows.tsv"
    path.write_text(line(1) + bad)
    with pytest.raises(InputError, match=f"line 2.*{message}"):
        sources.read([path])
