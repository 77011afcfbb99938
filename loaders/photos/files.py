"""Which files are photos, and how to reach them, in a folder or inside a zip file."""

import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from loaders.photos.housekeeping import is_housekeeping

HEIC = frozenset({".heic", ".heif", ".hif"})
PHOTOS = HEIC | {".jpg", ".jpeg", ".jpe", ".png", ".webp", ".tif", ".tiff"}
VIDEOS = frozenset(
    {".3gp", ".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".mts", ".webm", ".wmv"}
)
MAX_BYTES = 2**30
MAX_SIDECAR_BYTES = 2**25
UNREADABLE = (OSError, EOFError, KeyError, RuntimeError, zipfile.BadZipFile, zlib.error)


class BadFile(Exception):
    """A file cannot be used. The message says why, and leaves naming the file to the caller."""


def walk(path: Path, left_out: Callable[[Path], object] = lambda _: None) -> Iterator[Path]:
    """A file itself, or all that a folder holds, in order.

    Hidden files are not listed, nor are housekeeping folders, which `left_out` is told of.
    """
    if not path.is_dir():
        yield path
    for folder, folders, names in os.walk(path):
        shown = sorted(name for name in folders if not name.startswith("."))
        folders.clear()
        for name in shown:
            if is_housekeeping(Path(folder, name), names):
                left_out(Path(folder, name))
            else:
                folders.append(name)
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))


def on_disk(path: Path) -> Path:
    """`path`, or the zip file that holds it if it reads like `photos.zip/cat.jpg`."""
    if ".zip" not in str(path.parent).lower():
        return path
    return next((parent for parent in path.parents if parent.is_file()), path)


@contextmanager
def opened(path: Path, limit: int = MAX_BYTES) -> Iterator[IO[bytes]]:
    """Open a regular file, or a member of a zip file, of at most `limit` bytes."""
    try:
        holder = on_disk(path)
        if not holder.is_file():
            raise BadFile("no such file")
        if holder == path:
            check_size(path.stat().st_size, limit)
            with path.open("rb") as file:
                yield file
        else:
            with zipfile.ZipFile(holder) as archive:
                member = archive.getinfo(path.relative_to(holder).as_posix())
                check_size(member.file_size, limit)
                with archive.open(member) as file:
                    yield io.BytesIO(file.read(member.file_size))
    except UNREADABLE as error:
        raise BadFile(f"unreadable ({error})") from error


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise BadFile(f"larger than the limit of {limit // 2**20:,} MB")


def stamp(path: Path) -> str | None:
    """Something that changes when the file does, or None while the file is out of reach."""
    try:
        status = on_disk(path).stat()
    except (OSError, ValueError):
        return None
    return f"{status.st_size} {status.st_mtime_ns} {path}"
