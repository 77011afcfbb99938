"""Thumbnails in the home: small, upright, and with none of the original's metadata."""

import hashlib
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from PIL import Image

from graph.artifacts import replacing
from graph.home import Home
from loaders.photos.decoding import shrunk, upright
from loaders.photos.files import BadFile, on_disk

SIDE = 320
_FOLDER = ".thumbnails"  # hidden, so that loading a folder with a home in it passes them by


def thumbnail(home: Home, image_id: str, path: str | Path | None) -> Path | None:
    """The image's thumbnail, made now if it is missing or stale. None if there is no picture."""
    if (uploaded := uploads_folder(home) / _name(image_id)).exists():
        return uploaded
    if not path:
        return None
    file = _file(home, image_id)
    with suppress(BadFile, OSError):  # an earlier one serves while the picture is out of reach
        if not file.exists() or file.stat().st_mtime_ns != _modified(Path(path)):
            keep(home, image_id, Path(path), upright(Path(path), SIDE))
    return file if file.exists() else None


def keep(home: Home, image_id: str, path: Path, picture: Image.Image) -> None:
    """Save a thumbnail of the picture from `path`, dated as that file is."""
    modified = _modified(path)
    with suppress(FileNotFoundError):  # a purge took it, and it is made again when it is needed
        _save(picture, _file(home, image_id))
        os.utime(_file(home, image_id), ns=(time.time_ns(), modified))


def keep_upload(home: Home, image_id: str, picture: Image.Image) -> None:
    """Save the thumbnail of a picture that has no file. It takes the place of any other."""
    _save(picture, uploads_folder(home) / _name(image_id))


def uploads_folder(home: Home) -> Path:
    return home.pictures / ".uploads"


def keep_only(home: Home, with_files: Iterable[str], image_ids: Iterable[str]) -> None:
    """Remove all but the thumbnails of the images `with_files`, and the uploads of `image_ids`."""
    for folder, kept in ((home.pictures / _FOLDER, with_files), (uploads_folder(home), image_ids)):
        if names := {file.name for file in folder.glob("*")}:
            for name in names.difference(map(_name, kept)):
                (folder / name).unlink(missing_ok=True)


def _save(picture: Image.Image, path: Path) -> None:
    small = shrunk(picture.copy(), SIDE)
    small.info = {}
    with replacing(path) as file:
        small.save(file, "JPEG", quality=80)


def _file(home: Home, image_id: str) -> Path:
    return home.pictures / _FOLDER / _name(image_id)


def _name(image_id: str) -> str:
    return f"{hashlib.sha256(image_id.encode()).hexdigest()[:32]}.jpg"


def _modified(path: Path) -> int:
    return on_disk(path).stat().st_mtime_ns
