"""One photo and its sidecars as a row of the images table."""

import hashlib
import os
import unicodedata
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PIL import ImageFile

from loaders.photos.decoding import picture
from loaders.photos.files import PHOTOS, VIDEOS, BadFile, opened
from loaders.photos.metadata import Metadata, combined, from_exif, from_iptc, from_xmp
from loaders.tables import ReadOptions

MAX_SIDECAR_BYTES = 2**25
_END_OF_JPEG = b"\xff\xd9"


def read_photo(path: Path, options: ReadOptions) -> tuple[dict[str, Any] | None, list[str]]:
    """The row, if the file is a photo, and a line for each thing that was passed over."""
    shown = os.fsencode(path).decode(errors="replace")
    if path.suffix.lower() not in PHOTOS:
        why = "a video" if path.suffix.lower() in VIDEOS else "not a photo in a known format"
        return None, [f"{shown}: {why}"]
    if shown != str(path):
        return None, [f"{shown}: its name is not UTF-8; rename it"]
    faults = []

    def attempt(part: str, parse: Callable[[], Metadata]) -> Metadata:
        try:
            return parse()
        except Exception as error:  # damaged metadata should not cost the photo
            faults.append(f"{part}: unreadable ({error})")
            return Metadata()

    try:
        with picture(path) as image:
            digest = _digest(image)
            sources = [attempt(str(file), partial(_sidecar, file)) for file in _sidecars(path)]
            sources += [
                attempt(f"XMP of {path}", lambda: from_xmp(image.info.get("xmp"))),
                attempt(f"EXIF of {path}", lambda: from_exif(image, options.encoding)),
                attempt(f"IPTC of {path}", lambda: from_iptc(image)),
            ]
    except BadFile as fault:
        return None, [f"{path}: {fault}"]
    known = combined(sources)
    lat, lon = known.position or (None, None)
    row = {
        "image": f"{unicodedata.normalize('NFC', path.stem)}-{digest[:12]}",
        "owner": options.owner or known.artist,
        "lat": lat,
        "lon": lon,
        "title": known.title,
        "tags": list(known.keywords),
        "taken": known.taken,
        "path": str(path),
    }
    return row, faults


def _digest(image: ImageFile.ImageFile) -> str:
    """A hash of the content, which is checked on the way for being whole."""
    assert image.fp
    if image.format in ("JPEG", "MPO"):
        # Pillow stops where the pixels begin. Leaving out what comes before keeps a photo's
        # identity when a program writes new keywords into it.
        content = image.fp.read()
        if _END_OF_JPEG not in content:
            raise EOFError("the file is cut short")
    else:
        image.fp.seek(0)
        content = image.fp.read()
        if image.format != "HEIF":  # which is slow to decode, and was checked when opened
            image.load()
    return hashlib.sha256(content).hexdigest()


def _sidecars(path: Path) -> list[Path]:
    names = (f"{base}.{suffix}" for base in (path.name, path.stem) for suffix in ("xmp", "XMP"))
    return [file for file in map(path.with_name, names) if file.is_file()]


def _sidecar(path: Path) -> Metadata:
    with opened(path, MAX_SIDECAR_BYTES) as file:
        return from_xmp(file.read())
