"""One suite for every reader: the same photos, saved each way, must give the same collection."""

import bz2
import gzip
import json
from dataclasses import dataclass, replace
from datetime import datetime
from urllib.parse import quote_plus
from xml.sax.saxutils import escape

import polars as pl
import pytest
from PIL import Image

from graph.errors import InputError
from graph.snapshot import Snapshot
from loaders.merge import merge
from loaders.sources import read
from loaders.tables import COLUMNS, ReadOptions
from tests.loaders.plain import clusters, contents, edges, vertices

OWNER, TAKEN = "1@N00", datetime(2019, 5, 17, 12, 30)


@dataclass(frozen=True)
class Photo:
    title: str = "Bridge"
    lat: float = 51.5
    lon: float = 13.25
    tags: tuple[str, ...] = ("elbe",)


def frame(photos):
    rows = [vars(p) | {"tags": list(p.tags), "image": f"10000{i}"} for i, p in enumerate(photos)]
    return pl.DataFrame(rows).with_columns(owner=pl.lit(OWNER), taken=TAKEN)


def as_csv(path, photos, separator=","):
    rows = frame(photos).with_columns(pl.col("tags").list.join(";"))
    path.write_bytes(rows.write_csv(separator=separator).encode())


def as_gzip(path, photos):
    as_csv(path, photos)
    path.write_bytes(gzip.compress(path.read_bytes()))


def as_photos(path, photos):
    path.mkdir()
    for i, photo in enumerate(photos):
        keywords = "".join(f"<rdf:li>{escape(tag)}</rdf:li>" for tag in photo.tags)
        lat, lon = (
            f"{int(abs(angle))},{abs(angle) % 1 * 60:.6f}{sides[angle < 0]}"
            for angle, sides in ((photo.lat, "NS"), (photo.lon, "EW"))
        )
        Image.new("RGB", (16, 16), (i * 40, 0, 0)).save(path / f"{i}.jpg")
        (path / f"{i}.xmp").write_text(
            '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description '
            'xmlns:dc="http://purl.org/dc/elements/1.1/" '
            'xmlns:exif="http://ns.adobe.com/exif/1.0/" '
            f'exif:GPSLatitude="{lat}" exif:GPSLongitude="{lon}" dc:creator="{OWNER}" '
            f'exif:DateTimeOriginal="{TAKEN.isoformat()}"><dc:title>{escape(photo.title)}</dc:title>'
            f"<dc:subject><rdf:Bag>{keywords}</rdf:Bag></dc:subject></rdf:Description></rdf:RDF>",
            encoding="utf-8",
        )


def as_flickr_export(path, photos):
    path.mkdir()
    (path / "account_profile.json").write_text(json.dumps({"nsid": OWNER}))
    for row in frame(photos).iter_rows(named=True):
        description = {
            "id": row["image"],
            "name": row["title"],
            "privacy": "public",
            "date_taken": str(TAKEN),
            "geo": {"latitude": f"{row['lat'] * 1e6:.0f}", "longitude": f"{row['lon'] * 1e6:.0f}"},
            "tags": [{"tag": tag} for tag in row["tags"]],
        }
        (path / f"photo_{row['image']}.json").write_text(json.dumps(description))


def as_yfcc(path, photos):
    lines = []
    for row in frame(photos).iter_rows(named=True):
        tags = ",".join(map(quote_plus, row["tags"]))
        start = [row["image"], OWNER, "ana", f"{TAKEN}.0", "1", "", quote_plus(row["title"]), ""]
        lines.append(
            "\t".join([*start, tags, "", str(row["lon"]), str(row["lat"]), *[""] * 10, "0"])
        )
    path.write_bytes(bz2.compress("\n".join(lines).encode()))


WRITERS = {
    "images.csv": as_csv,
    "images.tsv": lambda path, photos: as_csv(path, photos, "\t"),
    "images.csv.gz": as_gzip,
    "images.jsonl": lambda path, photos: frame(photos).write_ndjson(path),
    "images.parquet": lambda path, photos: frame(photos).write_parquet(path),
    "camera": as_photos,
    "flickr": as_flickr_export,
    "yfcc100m_dataset.bz2": as_yfcc,
}


@pytest.fixture(params=WRITERS)
def saved(request, tmp_path):
    def save(*photos):
        WRITERS[request.param](tmp_path / request.param, photos)
        return [tmp_path / request.param]

    return save


def read_placed(sources):
    return read(sources, ReadOptions(include_positions=True))


def by_title(snapshot):
    return {image["title"]: image for image in vertices(snapshot, "image").values()}


def test_a_photo_arrives_whole_and_loading_it_again_changes_nothing(saved):
    title = '=1+1 <script> "it\'s" `a` [red], Köln'
    tables = read_placed(saved(Photo(title, -33.5, -70.75, ("elbe", "old town"))))
    assert all(rows.schema == COLUMNS[name] for name, rows in tables.frames.items())
    assert tables.notes
    snapshot = merge(Snapshot(), tables)
    image = by_title(snapshot)[title]
    assert (image["lat"], image["lon"], image["taken"]) == (-33.5, -70.75, TAKEN)
    assert edges(snapshot, "ownership") == [f"{image['id']} {OWNER}"]
    assert edges(snapshot, "tagging") == [
        f"{image['id']} {OWNER} {t}" for t in ("elbe", "old town")
    ]
    assert contents(merge(snapshot, tables)) == contents(snapshot)


def test_tags_keep_every_script(saved):
    first = Photo(tags=("東京", "Москва", "🌅", "2019", "K\u00f6ln", "Straße"))
    snapshot = merge(Snapshot(), read_placed(saved(first, Photo(tags=("Ko\u0308ln", "STRASSE!")))))
    assert set(vertices(snapshot, "tag")) == {"東京", "москва", "🌅", "2019", "köln", "strasse"}


def test_only_0_0_is_no_position(saved):
    photos = Photo("none", 0.0, 0.0), Photo("Greenwich", 51.5, 0.0), Photo("equator", 0.0, 32.5)
    images = by_title(merge(Snapshot(), read_placed(saved(*photos))))
    positions = {title: (image["lat"], image["lon"]) for title, image in images.items()}
    assert positions == {"none": (None, None), "Greenwich": (51.5, 0), "equator": (0, 32.5)}


def test_a_place_spans_the_date_line(saved):
    snapshot = merge(Snapshot(), read_placed(saved(Photo(lon=179.999), Photo(lon=-179.999))))
    assert [len(images) for images in clusters(snapshot).values()] == [2]
    (place,) = vertices(snapshot, "geocluster").values()
    assert abs(place["lon"]) == pytest.approx(180)


def test_a_tag_of_10_kb_stops_the_load_unless_its_row_is_skipped(saved):
    source = saved(Photo(), replace(Photo(), tags=("x" * 10_000,)))
    with pytest.raises(InputError, match="longer than"):
        read(source)
    tables = read(source, ReadOptions(skip_bad_rows=True))
    assert len(tables.bad_rows) == 1
    assert set(vertices(merge(Snapshot(), tables), "tag")) == {"elbe"}
