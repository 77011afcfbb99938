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
from loaders.photos.decoding import upright
from loaders.photos.files import BadFile, on_disk

SIDE = 320
_FOLDER = ".thumbnails"  # hidden, so that loading a folder with a home in it passes them by


def thumbnail(home: Home, image_id: str, path: str | Path | None) -> Path | None:
    """The image's thumbnail, made now if it is missing or stale. None if there is no picture."""
    if not path:
        return None
    file = _file(home, image_id)
    with suppress(BadFile, OSError):  # an earlier one serves while the picture is out of reach
        if not file.exists() or file.stat().st_mtime_ns != _modified(Path(path)):
            keep(home, image_id, Path(path), upright(Path(path), SIDE))
    return file if file.exists() else None


def keep(home: Home, image_id: str, path: Path, picture: Image.Image) -> None:
    """Save a thumbnail of the picture from `path`, dated as that file is."""
    small = picture.copy()
    small.thumbnail((SIDE, SIDE))
    small.info = {}
    modified = _modified(path)
    with suppress(FileNotFoundError):  # a purge took it, and it is made again when it is needed
        with replacing(_file(home, image_id)) as file:
            small.save(file, "JPEG", quality=80)
        os.utime(_file(home, image_id), ns=(time.time_ns(), modified))


def keep_only(home: Home, image_ids: Iterable[str]) -> None:
    wanted = {_file(home, image_id) for image_id in image_ids}
    for file in set((home.pictures / _FOLDER).glob("*")) - wanted:
        file.unlink(missing_ok=True)


def _file(home: Home, image_id: str) -> Path:
    return home.pictures / _FOLDER / f"{hashlib.sha256(image_id.encode()).hexdigest()[:32]}.jpg"


def _modified(path: Path) -> int:
    return on_disk(path).stat().st_mtime_ns
