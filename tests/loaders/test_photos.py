import json
import shutil
import struct
import subprocess
import sys
import zlib
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational

from benchmarks.harness import DATA
from graph.errors import InputError
from loaders.photos import reader
from loaders.photos.decoding import upright
from loaders.photos.metadata import from_xmp
from loaders.tables import ReadOptions

CAMERA = DATA / "camera-photos"


def save(path, seed=0, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(seed).integers(0, 256, (48, 64, 3), np.uint8)
    Image.fromarray(pixels).save(path, **options)
    return path


def exif(gps=None, taken=None, **tags):
    data = Image.Exif()
    data.update({Base[name]: value for name, value in tags.items()})
    if gps:
        data[IFD.GPSInfo] = {GPS[name]: value for name, value in gps.items()}
    if taken:
        data[IFD.Exif] = {Base.DateTimeOriginal: taken}
    return data.tobytes()


def xmp(body="", attributes=""):
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
    <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
    <rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"
      xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/"
      {attributes}>{body}</rdf:Description></rdf:RDF></x:xmpmeta>""".encode()


def bag(name, *items):
    return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{i}</rdf:li>' for i in items)}</rdf:Bag></{name}>"


def rows(*paths, **options):
    return reader.read(paths, ReadOptions(**options)).frames["images"].to_dicts()


@pytest.mark.skipif(not (CAMERA.exists() and shutil.which("exiftool")), reason="needs the photos")
def test_agrees_with_exiftool():
    fields = ["Composite:GPSLatitude", "Composite:GPSLongitude", "DateTimeOriginal"]
    fields += ["IPTC:Keywords", "Subject"]
    command = ["exiftool", "-json", "-n", *(f"-{field}" for field in fields), CAMERA.resolve()]
    listed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    truths = {truth["SourceFile"]: truth for truth in listed}
    found = rows(CAMERA)
    assert len(found) == 13
    for row in found:
        truth, sidecar = truths[row["path"]], truths.get(f"{row['path']}.xmp", {})
        assert row["lat"] == pytest.approx(truth.get("GPSLatitude"), abs=1e-6)
        assert row["lon"] == pytest.approx(truth.get("GPSLongitude"), abs=1e-6)
        taken = row["taken"] and f"{row['taken']:%Y:%m:%d %H:%M:%S}"
        assert taken == truth.get("DateTimeOriginal")
        keywords = [*truth.get("Keywords", []), *truth.get("Subject", [])]
        assert set(row["tags"]) == {*keywords, *sidecar.get("Subject", [])}


@pytest.mark.parametrize("suffix", ["JPG", "png", "webp", "tif", "heic"])
def test_every_format_gives_its_metadata(tmp_path, suffix):
    if suffix == "heic":
        pytest.importorskip("pillow_heif").register_heif_opener()
    gps = {"GPSLatitude": (33.0, 51.0, 36.0), "GPSLatitudeRef": "S"}
    gps |= {"GPSLongitude": (151.0, 12.0, IFDRational(0, 0)), "GPSLongitudeRef": "E"}
    keywords = "opera;Köln\0".encode("utf-16-le")
    artist = "Zoe" if suffix == "tif" else "Zoë"  # Pillow writes only ASCII into a TIFF
    data = exif(gps, "2019:05:04 03:02:01", Artist=artist.encode(), XPKeywords=keywords)
    [row] = rows(save(tmp_path / f"a.{suffix}", exif=data))
    assert (row["lat"], row["lon"]) == pytest.approx((-33.86, 151.2))
    assert (row["owner"], row["tags"]) == (artist, ["opera", "Köln"])
    assert row["taken"] == datetime(2019, 5, 4, 3, 2, 1)
    assert rows(tmp_path, owner="ana")[0]["owner"] == "ana"


@pytest.mark.parametrize("zero", [0.0, IFDRational(0, 0)])
def test_a_camera_without_a_fix_or_a_clock_gives_nothing(tmp_path, zero):
    gps = {"GPSLatitude": (zero,) * 3, "GPSLongitude": (zero,) * 3}
    [row] = rows(save(tmp_path / "a.jpg", exif=exif(gps, "0000:00:00 00:00:00")))
    assert row["lat"] is row["lon"] is row["taken"] is None


@pytest.mark.parametrize("name", ["a.xmp", "a.jpg.xmp", "a.XMP"])
@pytest.mark.parametrize(
    "where",
    [
        'exif:GPSLatitude="33,27.0S" exif:GPSLongitude="70,39,36W"',
        'exif:GPSLatitude="-33.45" exif:GPSLongitude="-70.66"',
        'exif:GPSLatitude="33.45" exif:GPSLatitudeRef="S" exif:GPSLongitude="70.66" '
        'exif:GPSLongitudeRef="West"',
    ],
)
def test_a_sidecar_overrides_and_keeps_its_signs(tmp_path, name, where):
    gps = {"GPSLatitude": (1.0, 0.0, 0.0), "GPSLongitude": (1.0, 0.0, 0.0)}
    save(tmp_path / "a.jpg", exif=exif(gps))
    (tmp_path / name).write_bytes(xmp(attributes=where))
    [row] = rows(tmp_path)
    assert (row["lat"], row["lon"]) == pytest.approx((-33.45, -70.66))


@given(st.floats(0.001, 89.99), st.sampled_from("NS"))
def test_degrees_and_minutes_are_read_back(lat, side):
    text = f"{int(lat)},{lat % 1 * 60:.8f}{side}"
    found = from_xmp(xmp(attributes=f'exif:GPSLatitude="{text}" exif:GPSLongitude="0,0E"'))
    assert found.position == pytest.approx((lat if side == "N" else -lat, 0), abs=1e-8)


def test_numeric_and_hierarchical_keywords(tmp_path):
    body = bag("dc:subject", 2019, "Athens") + bag("lr:hierarchicalSubject", "Places|Greece|Athens")
    assert rows(save(tmp_path / "a.jpg", xmp=xmp(body)))[0]["tags"] == ["2019", "Athens"]


def test_an_image_is_known_by_its_pixels_and_its_name(tmp_path):
    def identity(path, seed, **options):
        return rows(save(tmp_path / path, seed, **options))[0]["image"]

    first = identity("canon/IMG_0001.jpg", 1)
    assert identity("moved/IMG_0001.jpg", 1) == first
    assert identity("tagged/IMG_0001.jpg", 1, xmp=xmp(bag("dc:subject", "cat"))) == first
    assert identity("nikon/IMG_0001.jpg", 2) != first
    assert identity("canon/IMG_0002.jpg", 1) != first


def test_what_is_not_a_whole_photo_is_listed(tmp_path):
    good = save(tmp_path / "good.jpg").read_bytes()
    png = save(tmp_path / ".hidden" / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + png[24:29]
    bad = {
        "clip.mp4": (b"", "a video"),
        "cut.jpg": (good[:-500], "cut short"),
        "cut.png": (png[:-500], "unreadable"),
        "empty.jpg": (b"", "not a JPEG"),
        "good.xmp": (b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "unreadable"),
        "huge.png": (
            png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:],
            "250 megapixels",
        ),
        "vast.tif": (b"", "1,024 MB"),
    }
    for name, (content, _) in bad.items():
        (tmp_path / name).write_bytes(content)
    with (tmp_path / "vast.tif").open("wb") as file:
        file.truncate(2**30 + 1)
    tables = reader.read([tmp_path], ReadOptions())
    assert tables.frames["images"]["path"].to_list() == [str(tmp_path / "good.jpg")]
    for line, (name, (_, why)) in zip(tables.passed_over, bad.items(), strict=True):
        assert name in line and why in line
    with pytest.raises(InputError, match="cut short"):
        rows(tmp_path / "cut.jpg")


def test_recognising_is_light_and_right(tmp_path):
    (tmp_path / "images.csv").touch()
    assert not reader.recognises(tmp_path)
    assert reader.recognises(save(tmp_path / "2019" / "a.JPEG")) and reader.recognises(tmp_path)
    imports = "loaders.photos.reader, loaders.flickr.export, loaders.flickr.yfcc"
    check = f"import sys, {imports}, loaders.visual.links; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert not {"PIL", "cv2", "numba", "httpx"} & set(loaded)


@pytest.mark.parametrize(
    ("size", "small"), [((1, 900), (1, 320)), ((3000, 2), (320, 1)), ((640, 480), (320, 240))]
)
def test_a_picture_keeps_a_pixel_however_thin_it_is(size, small, tmp_path):
    Image.new("RGB", size).save(file := tmp_path / "strip.png")
    assert upright(file, 320).size == small
