"""Keywords, title, artist, date and position from EXIF, IPTC and XMP."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from defusedxml.ElementTree import fromstring
from PIL import ImageFile
from PIL.ExifTags import GPS, IFD, Base
from PIL.IptcImagePlugin import getiptcinfo

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_DC = "{http://purl.org/dc/elements/1.1/}"
_EXIF = "{http://ns.adobe.com/exif/1.0/}"
_LIGHTROOM = "{http://ns.adobe.com/lightroom/1.0/}"
_PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
_XMP = "{http://ns.adobe.com/xap/1.0/}"
_DIGIKAM = "{http://www.digikam.org/ns/1.0/}"

_DATE = re.compile(r"(\d{4})[-:]?(\d\d)[-:]?(\d\d)(?:[T ](\d\d):?(\d\d):?(\d\d)?)?")


@dataclass(frozen=True)
class Metadata:
    keywords: tuple[str, ...] = ()
    title: str | None = None
    artist: str | None = None
    taken: datetime | None = None  # by the camera's clock
    digitised: datetime | None = None
    position: tuple[float, float] | None = None


def combined(sources: Sequence[Metadata]) -> Metadata:
    """The keywords of all sources, and each other field from the first that has it."""

    def first(field: str) -> Any:
        return next(filter(None, (getattr(source, field) for source in sources)), None)

    leaves = (word.rpartition("|")[2].strip() for source in sources for word in source.keywords)
    return Metadata(
        keywords=tuple(dict.fromkeys(filter(None, leaves))),
        title=first("title"),
        artist=first("artist"),
        taken=first("taken") or first("digitised"),
        position=first("position"),
    )


def from_exif(image: ImageFile.ImageFile, encoding: str) -> Metadata:
    exif = image.getexif()
    camera, gps = exif.get_ifd(IFD.Exif), exif.get_ifd(IFD.GPSInfo)

    def windows(tag: int) -> str:
        return _text(bytes(exif.get(tag, b"")), "utf-16-le")

    def degrees(value: int, reference: int) -> float | None:
        parts = gps.get(value, ())
        return _degrees(parts if isinstance(parts, tuple) else [parts], str(gps.get(reference)))

    artist = exif.get(Base.Artist, "")
    return Metadata(
        keywords=tuple(re.split("[;,]", windows(Base.XPKeywords))),
        title=windows(Base.XPTitle),
        # Pillow gives EXIF's bytes as Latin-1.
        artist=_text(artist.encode("latin-1") if isinstance(artist, str) else artist, encoding)
        or windows(Base.XPAuthor),
        taken=_date(str(camera.get(Base.DateTimeOriginal))),
        digitised=_date(str(camera.get(Base.DateTimeDigitized))),
        position=_position(
            degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef),
            degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef),
        ),
    )


def from_iptc(image: ImageFile.ImageFile) -> Metadata:
    records = getiptcinfo(image) or {}
    encoding = "utf-8" if records.get((1, 90)) == b"\x1b%G" else "cp1252"

    def texts(dataset: int) -> list[str]:
        values = records.get((2, dataset)) or b""
        values = values if isinstance(values, list) else [values]
        return [_text(value or b"", encoding) for value in values]

    return Metadata(
        keywords=tuple(texts(25)),
        title=texts(5)[0],
        artist=texts(80)[0],
        taken=_date(f"{texts(55)[0]} {texts(60)[0]}"),
    )


def from_xmp(packet: bytes | None) -> Metadata:
    properties = _properties(packet) if packet else {}

    def first(name: str) -> str:
        return next(iter(properties.get(name, ())), "")

    def degrees(name: str) -> float | None:
        # "37,52.2656S" by the standard; some programs write "-37.87", or "S" in a field of its own.
        text = first(name)
        parts = [float(part) for part in re.findall(r"-?\d+\.?\d*", text)]
        return _degrees(parts, text[-1:] if text[-1:].isalpha() else first(f"{name}Ref"))

    return Metadata(
        keywords=(
            *properties.get(f"{_DC}subject", ()),
            *properties.get(f"{_LIGHTROOM}hierarchicalSubject", ()),
            *(path.replace("/", "|") for path in properties.get(f"{_DIGIKAM}TagsList", ())),
        ),
        title=first(f"{_DC}title"),
        artist=first(f"{_DC}creator"),
        taken=_date(first(f"{_EXIF}DateTimeOriginal")) or _date(first(f"{_PHOTOSHOP}DateCreated")),
        digitised=_date(first(f"{_XMP}CreateDate")),
        position=_position(degrees(f"{_EXIF}GPSLatitude"), degrees(f"{_EXIF}GPSLongitude")),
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


def _text(data: bytes, encoding: str) -> str:
    return data.decode(encoding, "replace").partition("\0")[0].strip()


def _date(text: str) -> datetime | None:
    """None too for the zeros that a camera writes when its clock was never set."""
    if not (match := _DATE.match(text)):
        return None
    year, month, day, hour, minute, second = map(int, match.groups("0"))
    try:
        return datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None


def _degrees(parts: Sequence[Any], reference: str) -> float | None:
    """Degrees, minutes and seconds as one number, negative to the south and west."""
    if not parts:
        return None
    # Some cameras write unknown seconds as 0/0, which is NaN.
    whole, *rest = map(float, parts[:3])
    size = abs(whole) + sum(part / 60**power for power, part in enumerate(rest, 1) if part > 0)
    return -size if whole < 0 or reference.upper().startswith(("S", "W")) else size


def _position(lat: float | None, lon: float | None) -> tuple[float, float] | None:
    if lat is None or lon is None or lat == lon == 0:
        return None
    return (lat, lon) if abs(lat) <= 90 and abs(lon) <= 180 else None
