"""Photo libraries as people have them: captions, editors' keywords, bins, and large pictures."""

import struct
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

from loaders import sources
from loaders.photos.decoding import upright
from tests.loaders.test_photos import bag, exif, rows, save, xmp

CASES = Path(__file__).parents[1] / "cases" / "files"


def with_iptc(path, *datasets):
    """A JPEG with these (number, bytes) in IPTC's application record, and no charset marker."""
    data = b"".join(struct.pack(">BBBH", 0x1C, 2, n, len(text)) + text for n, text in datasets)
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(data)) + data
    jpeg = save(path).read_bytes()
    path.write_bytes(jpeg[:2] + b"\xff\xed" + struct.pack(">H", len(block) + 2) + block + jpeg[2:])
    return path


def commented(comment):
    data = Image.Exif()
    data[IFD.Exif] = {Base.UserComment: comment}
    return data.tobytes()


def test_a_caption_is_the_description():
    [row] = rows(CASES / "caption")
    assert (row["description"], row["title"]) == ("Grandmother feeding swans", None)


def test_a_caption_is_read_from_wherever_it_is(tmp_path):
    text = "Schwäne am See"
    camera = exif(ImageDescription="OLYMPUS DIGITAL CAMERA         ")
    save(tmp_path / "xmp.jpg", xmp=xmp(bag("dc:description", text)), exif=camera)
    with_iptc(tmp_path / "iptc.jpg", (120, text.encode()))
    save(tmp_path / "exif.jpg", exif=exif(ImageDescription=text.encode()))
    save(tmp_path / "windows.png", exif=exif(XPComment=text.encode("utf-16-le")))
    for order in ("be", "le"):
        comment = b"UNICODE\0" + text.encode(f"utf-16-{order}")
        save(tmp_path / f"{order}.jpg", exif=commented(comment))
    copied = xmp(bag("dc:description", "SONY DSC"))
    save(tmp_path / "copied.jpg", xmp=copied, exif=exif(ImageDescription=text.encode()))
    assert [row["description"] for row in rows(tmp_path)] == [text] * 7


@pytest.mark.parametrize(
    "text",
    [
        *("OLYMPUS DIGITAL CAMERA", "KONICA MINOLTA DIGITAL CAMERA", "SAMSUNG CAMERA PICTURES"),
        *("<KENOX S630  / Samsung S630>", r"DCIM\100GOPRO\GOPR0042.JPG", "Exif_JPEG_PICTURE"),
        *("default", "    ", "IMG_0042", "cof", "Processed with VSCO with c1 preset", "Acme Z9"),
        "filter: 0; jpegRotation: 90; fileterIntensity: 0.0; module: photo; touch: (-1.0, -1.0);",
    ],
)
def test_what_a_camera_writes_is_no_caption(tmp_path, text):
    data = exif(ImageDescription=text, Make="ACME", Model="Z9")
    assert rows(save(tmp_path / "a.jpg", exif=data))[0]["description"] is None


@pytest.mark.parametrize("text", ["My new digital camera", "🌅", "Olympus at dawn", "1975", "東京"])
def test_what_a_person_writes_is_a_caption(tmp_path, text):
    data = exif(ImageDescription=text.encode(), Make="OLYMPUS")
    assert rows(save(tmp_path / "a.jpg", exif=data))[0]["description"] == text


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_unlabelled_text_reads_alike_in_either_encoding(tmp_path, encoding):
    [row] = rows(with_iptc(tmp_path / "a.jpg", (25, "München".encode(encoding))))
    assert row["tags"] == ["München"]
    [row] = rows(save(tmp_path / "b.jpg", exif=exif(Artist="Jörg".encode(encoding))))
    assert row["owner"] == "Jörg"


def test_another_code_page_can_be_named(tmp_path):
    path = with_iptc(tmp_path / "a.jpg", (25, "Москва".encode("cp1251")))
    assert rows(path, encoding="cp1251")[0]["tags"] == ["Москва"]


@pytest.mark.parametrize(
    ("written", "taken"),
    [
        ("1975", datetime(1975, 1, 1)),
        ("1975-06", datetime(1975, 6, 1)),
        ("19750600", datetime(1975, 6, 1)),
        ("1975:06:00 00:00:00", datetime(1975, 6, 1)),
        ("1975-06-03T12:30+02:00", datetime(1975, 6, 3, 12, 30)),
        ("1975-13", None),
        ("1975.6.3", None),
    ],
)
def test_a_date_may_be_only_a_year_or_a_month(tmp_path, written, taken):
    packet = xmp(attributes=f'exif:DateTimeOriginal="{written}"')
    assert rows(save(tmp_path / "a.jpg", xmp=packet))[0]["taken"] == taken


def test_darktables_own_keywords_are_left_out():
    assert [row["tags"] for row in rows(CASES / "darktable-tags")] == [
        ["heron"],
        ["otter"],
        ["reed"],
    ]


def test_internal_keywords_go_and_their_namesakes_stay(tmp_path):
    plain = ["exported", "format", "darktable", "Pick Label None", "geo:lat=51.05", "changed"]
    nested = ["darktable|exported", "darktable|format|jpg", "trade|exported"]
    nested += ["_Digikam_Internal_Tags_|Current Version", "_Digikam_root_tag_|owl"]
    packet = xmp(bag("dc:subject", *plain) + bag("lr:hierarchicalSubject", *nested))
    assert rows(save(tmp_path / "a.jpg", xmp=packet))[0]["tags"] == ["exported", "changed", "owl"]


def test_a_recycle_bin_is_left_out_unless_it_is_named():
    folder = CASES / "recycle-bin" / "photo"
    tables = sources.read([folder])
    assert [Path(path).name for path in tables.frames["images"]["path"]] == ["dune.jpg", "pier.jpg"]
    assert "#recycle" in "".join(tables.notes)
    assert len(rows(folder / "#recycle")) == 1


def test_snapshots_and_previews_are_left_out(tmp_path):
    theirs = ["#snapshot/GMT-1", "@Recycle", "@Recently-Snapshot", "$RECYCLE.BIN/S-1", "RECYCLER"]
    theirs += [".Trash-1000/files", "Catalog Previews.lrdata/0", "shoot/CaptureOne/Cache"]
    theirs += ["shoot/Trash", "My.photoslibrary/resources/derivatives", "kim/files_trashbin"]
    ours = ["My.photoslibrary/originals/0", "Recycle art", "Snapshots", "Trash", "cache", "thumbs"]
    for folder in theirs + ours:
        save(tmp_path / folder / "a.jpg")
    (tmp_path / "shoot" / "shoot.cosessiondb").touch()
    assert {Path(row["path"]).parent for row in rows(tmp_path)} == {tmp_path / f for f in ours}


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_a_picture_shrunk_in_tiles_is_whole_and_upright(tmp_path, mode):
    pixels = np.zeros((1100, 2100, 4), np.uint8)
    pixels[:, :1400, 3] = 255  # black, and then transparent
    Image.fromarray(pixels).convert(mode).save(tmp_path / "a.png", exif=exif(Orientation=6))
    small = np.asarray(upright(tmp_path / "a.png", 210))
    assert small.shape == (210, 110, 3)
    assert small[:135].max() == 0 and small[145:].min() == 255


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
def test_vast_transparent_pictures_take_no_gigabyte(tmp_path):
    Image.new("1", (10_000, 10_000)).save(tmp_path / "a.png", transparency=0)
    Image.new("LA", (10_000, 10_000)).save(tmp_path / "b.png", compress_level=1)
    code = """
import sys
from pathlib import Path
from graph.threads import overlapped
from loaders import sources
from loaders.photos.decoding import upright

paths = sources.read([Path(sys.argv[1])]).frames["images"]["path"]
assert len(list(overlapped(lambda path: upright(Path(path), 400), paths, 2))) == 2
print(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""
    assert int(subprocess.check_output([sys.executable, "-c", code, tmp_path])) < 800_000  # kB
