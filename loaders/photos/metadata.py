"""Keywords, title, caption, artist, date and position from EXIF, IPTC, XMP and Google Takeout."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from defusedxml.ElementTree import fromstring
from PIL import ImageFile
from PIL.ExifTags import GPS, IFD, Base
from PIL.IptcImagePlugin import getiptcinfo

from loaders.photos import values
from loaders.photos.boilerplate import first_caption, own_keywords

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_DC = "{http://purl.org/dc/elements/1.1/}"
_EXIF = "{http://ns.adobe.com/exif/1.0/}"
_LIGHTROOM = "{http://ns.adobe.com/lightroom/1.0/}"
_PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
_XMP = "{http://ns.adobe.com/xap/1.0/}"
_DIGIKAM = "{http://www.digikam.org/ns/1.0/}"
_TIFF = "{http://ns.adobe.com/tiff/1.0/}"

_WIDEST_ZONE = timedelta(hours=14)


@dataclass(frozen=True)
class Metadata:
    keywords: tuple[str, ...] = ()
    title: str | None = None
    captions: tuple[str, ...] = ()  # the best first
    artist: str | None = None
    camera: str = ""  # make and model
    taken: datetime | None = None  # by the camera's clock
    digitised: datetime | None = None
    uploaded: datetime | None = None
    position: tuple[float, float] | None = None


def combined(parts: Sequence[Metadata | None]) -> Metadata:
    """The keywords of all parts, and each other field from the first that has it."""
    sources = [part for part in parts if part]

    def first(field: str) -> Any:
        return next(filter(None, (getattr(source, field) for source in sources)), None)

    captions = (caption for source in sources for caption in source.captions)
    caption = first_caption(captions, first("camera") or "")
    return Metadata(
        keywords=own_keywords(word for source in sources for word in source.keywords),
        title=first("title"),
        captions=(caption,) if caption else (),
        artist=first("artist"),
        taken=first("taken") or first("digitised"),
        uploaded=first("uploaded"),
        position=first("position"),
    )


def from_takeout(sidecar: dict[str, Any], camera_time: datetime | None) -> Metadata:
    """What Google Photos knows. Its `title` is only the file's name."""

    def time(field: str) -> datetime | None:
        seconds = int(float((sidecar.get(field) or {}).get("timestamp") or 0))
        return datetime(1970, 1, 1) + timedelta(seconds=seconds) if seconds else None

    def place(field: str) -> tuple[float, float] | None:
        where = sidecar.get(field) or {}
        return values.position(*(float(where.get(axis) or 0) for axis in ("latitude", "longitude")))

    # Google's time is in UTC. It differs from the camera's by more than a zone only if the owner
    # corrected it.
    taken = time("photoTakenTime")
    if taken and camera_time and abs(taken - camera_time) <= _WIDEST_ZONE:
        taken = camera_time
    caption = str(sidecar.get("description") or "")
    return Metadata(
        captions=(caption.encode(errors="ignore").decode(),),  # JSON can hold half an emoji
        taken=taken,
        uploaded=time("creationTime"),
        position=place("geoData") or place("geoDataExif"),
    )


def from_exif(image: ImageFile.ImageFile, encoding: str) -> Metadata:
    exif = image.getexif()
    camera, gps = exif.get_ifd(IFD.Exif), exif.get_ifd(IFD.GPSInfo)

    def windows(tag: int) -> str:
        return values.text(bytes(exif.get(tag, b"")), "utf-16-le")

    def degrees(value: int, reference: int) -> float | None:
        parts = gps.get(value, ())
        return values.degrees(
            parts if isinstance(parts, tuple) else [parts], str(gps.get(reference))
        )

    def text(tag: int) -> str:
        return values.unlabelled_text(_raw(exif.get(tag, b"")), encoding)

    comment = _user_comment(_raw(camera.get(Base.UserComment, b"")), encoding)
    return Metadata(
        keywords=tuple(re.split("[;,]", windows(Base.XPKeywords))),
        title=windows(Base.XPTitle),
        captions=(text(Base.ImageDescription), windows(Base.XPComment), comment),
        artist=text(Base.Artist) or windows(Base.XPAuthor),
        camera=f"{text(Base.Make)} {text(Base.Model)}",
        taken=values.date(str(camera.get(Base.DateTimeOriginal))),
        digitised=values.date(str(camera.get(Base.DateTimeDigitized))),
        position=values.position(
            degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef),
            degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef),
        ),
    )


def _raw(value: object) -> bytes:
    """The bytes of an EXIF text, which Pillow gives as Latin-1."""
    if isinstance(value, str):
        return value.encode("latin-1", "replace")
    return value if isinstance(value, bytes) else b""


def _user_comment(data: bytes, encoding: str) -> str:
    """Eight bytes name the character set. Without one, cameras keep their own data here."""
    charset, content = data[:8].rstrip(b"\0"), data[8:]
    if charset == b"UNICODE":  # in either byte order, which the zero bytes of Latin letters show
        is_big_endian = content[::2].count(0) > content[1::2].count(0)
        comment = values.text(content, "utf-16-be" if is_big_endian else "utf-16-le")
        return comment.removeprefix("\ufeff")
    return values.unlabelled_text(content, encoding) if charset == b"ASCII" else ""


def from_iptc(image: ImageFile.ImageFile, encoding: str) -> Metadata:
    records = getiptcinfo(image) or {}
    is_utf8 = records.get((1, 90)) == b"\x1b%G"

    def texts(dataset: int) -> list[str]:
        found = records.get((2, dataset)) or b""
        items = [item or b"" for item in (found if isinstance(found, list) else [found])]
        if is_utf8:
            return [values.text(item, "utf-8") for item in items]
        return [values.unlabelled_text(item, encoding) for item in items]

    return Metadata(
        keywords=tuple(texts(25)),
        title=texts(5)[0],
        captions=(texts(120)[0],),
        artist=texts(80)[0],
        taken=values.date(f"{texts(55)[0]} {texts(60)[0]}"),
    )


def from_xmp(packet: bytes | None) -> Metadata:
    properties = _properties(packet) if packet else {}

    def first(name: str) -> str:
        return next(iter(properties.get(name, ())), "")

    def degrees(name: str) -> float | None:
        # "37,52.2656S" by the standard; some programs write "-37.87", or "S" in a field of its own.
        text = first(name)
        parts = [float(part) for part in re.findall(r"-?\d+\.?\d*", text)]
        return values.degrees(parts, text[-1:] if text[-1:].isalpha() else first(f"{name}Ref"))

    return Metadata(
        keywords=(
            *properties.get(f"{_DC}subject", ()),
            *properties.get(f"{_LIGHTROOM}hierarchicalSubject", ()),
            *(path.replace("/", "|") for path in properties.get(f"{_DIGIKAM}TagsList", ())),
        ),
        title=first(f"{_DC}title"),
        captions=(first(f"{_DC}description"), first(f"{_TIFF}ImageDescription")),
        artist=first(f"{_DC}creator"),
        taken=values.date(first(f"{_EXIF}DateTimeOriginal"))
        or values.date(first(f"{_PHOTOSHOP}DateCreated")),
        digitised=values.date(first(f"{_XMP}CreateDate")),
        position=values.position(degrees(f"{_EXIF}GPSLatitude"), degrees(f"{_EXIF}GPSLongitude")),
    )


def _properties(packet: bytes) -> dict[str, list[str]]:
    """The values of each top-level property, written as an attribute, an element or a list."""
    found: dict[str, list[str]] = {}
    for rdf in fromstring(packet.rstrip(b"\0 ")).iter(f"{_RDF}RDF"):
        for description in rdf:
            found |= {name: [value.strip()] for name, value in description.items()}
            for element in description:
                found[element.tag] = [text.strip() for text in element.itertext() if text.strip()]
    return found
