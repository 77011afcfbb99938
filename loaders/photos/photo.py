"""One photo and its sidecars as a row of the images table."""

import hashlib
import os
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PIL import ImageFile

from loaders.photos import takeout
from loaders.photos.decoding import picture
from loaders.photos.files import MAX_SIDECAR_BYTES, PHOTOS, VIDEOS, BadFile, opened
from loaders.photos.metadata import Metadata, combined, from_exif, from_iptc, from_takeout, from_xmp
from loaders.tables import ReadOptions

Part = TypeVar("Part")

_END_OF_JPEG = b"\xff\xd9"


@dataclass(frozen=True)
class Photo:
    faults: Sequence[str]  # a line for each thing that was passed over
    row: dict[str, Any] | None = None  # None if the file is no photo
    digest: str = ""
    is_from_takeout: bool = False


def read_photo(path: Path, takeout_sidecar: Path | None, options: ReadOptions) -> Photo:
    shown = os.fsencode(path).decode(errors="replace")
    if path.suffix.lower() not in PHOTOS:
        why = "a video" if path.suffix.lower() in VIDEOS else "not a photo in a known format"
        return Photo([f"{shown}: {why}"])
    if shown != str(path):
        return Photo([f"{shown}: its name is not UTF-8; rename it"])
    faults = []

    def attempt(part: object, parse: Callable[[], Part]) -> Part | None:
        try:
            return parse()
        except Exception as error:  # damaged metadata should not cost the photo
            faults.append(f"{part}: unreadable ({error})")
            return None

    google: dict[str, Any] = {}
    if takeout_sidecar:
        google = attempt(takeout_sidecar, partial(takeout.read, takeout_sidecar)) or {}
    if takeout.is_trashed(path, google):
        return Photo([f"{path}: in the trash of Google Photos"])
    try:
        with picture(path) as image:
            digest = _digest(image)
            beside = [attempt(file, partial(_xmp_sidecar, file)) for file in _xmp_sidecars(path)]
            embedded = [
                attempt(f"XMP of {path}", lambda: from_xmp(image.info.get("xmp"))),
                attempt(f"EXIF of {path}", lambda: from_exif(image, options.encoding)),
                attempt(f"IPTC of {path}", lambda: from_iptc(image, options.encoding)),
            ]
    except BadFile as fault:
        return Photo([f"{path}: {fault}"])
    if google:
        camera_time = combined(embedded).taken
        beside.append(attempt(takeout_sidecar, partial(from_takeout, google, camera_time)))
    known = combined([*beside, *embedded])
    lat, lon = known.position or (None, None)
    row = {
        "image": f"{unicodedata.normalize('NFC', path.stem)}-{digest[:12]}",
        "owner": options.owner or known.artist,
        "lat": lat,
        "lon": lon,
        "title": known.title,
        "description": known.captions[0] if known.captions else None,
        "tags": list(known.keywords),
        "taken": known.taken,
        "uploaded": known.uploaded,
        "path": str(path),
        "public": False if takeout.is_private(path, google) else None,
    }
    return Photo(faults, row, digest, bool(takeout_sidecar) or takeout.is_album(path.parent))


def _digest(image: ImageFile.ImageFile) -> str:
    """A hash of the content, which is checked on the way for being whole."""
    assert image.fp
    if image.format in ("JPEG", "MPO"):
        # Pillow stops where the pixels begin. Leaving out what comes before keeps a photo's
        # identity when a program writes new keywords into it.
        content = image.fp.read()
        if _END_OF_JPEG not in content:
            raise EOFError("the file is cut short")
        return hashlib.sha256(content).hexdigest()
    image.fp.seek(0)
    digest = hashlib.sha256(image.fp.read()).hexdigest()
    if image.format != "HEIF":  # which is slow to decode, and was checked when opened
        image.load()
    return digest


def _xmp_sidecars(path: Path) -> list[Path]:
    names = (f"{base}.{suffix}" for base in (path.name, path.stem) for suffix in ("xmp", "XMP"))
    return [file for file in map(path.with_name, names) if file.is_file()]


def _xmp_sidecar(path: Path) -> Metadata:
    with opened(path, MAX_SIDECAR_BYTES) as file:
        return from_xmp(file.read())
