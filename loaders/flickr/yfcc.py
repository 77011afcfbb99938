"""The YFCC100M data set: tab-separated lines without a header, filtered while they stream by."""

import bz2
import gzip
import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote_plus

import polars as pl

from graph.errors import InputError
from graph.progress import step
from loaders.flickr.rows import Row, frame, moment, position
from loaders.photos.files import UNREADABLE
from loaders.tables import BadRow, ReadOptions, Tables

MAX_LINE_BYTES = 2**20
_BATCH = 50_000

# Counted from the end: the form with 25 columns has a line number and a hash around the id.
_OWNER, _NICKNAME, _TAKEN, _TITLE, _TAGS = -22, -21, -20, -17, -15
_LON, _LAT, _URL, _LICENSE, _IS_VIDEO = -13, -12, -9, -8, -1
_ID = {23: 0, 25: 1}


def recognises(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as raw, _unpacked(path, raw) as file:
            fields = file.readline(MAX_LINE_BYTES).split(b"\t")
    except UNREADABLE:
        return False
    return len(fields) in _ID and bool(re.fullmatch(rb"\d+@N\d+", fields[_OWNER]))


def read(paths: Sequence[Path], options: ReadOptions) -> Tables:
    batches, rows, bad = [], [], []
    names: dict[str, str] = {}
    videos = outside = 0
    for path in paths:
        for number, line in _lines(path):
            fields = line.rstrip(b"\r\n").split(b"\t")
            try:
                if len(fields) not in _ID:
                    raise ValueError(f"{len(fields)} columns, where YFCC100M has 23 or 25")
                where = position(fields[_LAT], fields[_LON])
                if options.bbox and not _inside(where, *options.bbox):
                    outside += 1
                elif fields[_IS_VIDEO] == b"1":
                    videos += 1
                else:
                    texts = [field.decode(options.encoding) for field in fields]
                    rows.append(_image(texts) | where)
                    names[texts[_OWNER]] = unquote_plus(texts[_NICKNAME])
            except ValueError as fault:
                bad.append(BadRow(path, number, str(fault), line.decode(errors="replace").strip()))
            if len(rows) == _BATCH:
                batches.append(frame("images", rows))
                rows = []
    images = pl.concat([*batches, frame("images", rows)])
    users = frame("users", [{"user": user, "name": name or None} for user, name in names.items()])
    note = f"YFCC100M: {images.height:,} photos"
    note += f", and {outside:,} rows outside `bbox=`" if options.bbox else ""
    passed_over = (f"{videos:,} rows of YFCC100M: videos",) if videos else ()
    return Tables({"images": images, "users": users}, (note,), passed_over, tuple(bad))


def _image(fields: list[str]) -> Row:
    return {
        "image": fields[_ID[len(fields)]].removeprefix("\ufeff"),
        "owner": fields[_OWNER],
        "title": unquote_plus(fields[_TITLE]) or None,
        "tags": [unquote_plus(tag) for tag in fields[_TAGS].split(",") if tag],
        "taken": moment(fields[_TAKEN]),
        "url": fields[_URL] or None,
        "license": fields[_LICENSE] or None,
    }


def _inside(where: Row, west: float, south: float, east: float, north: float) -> bool:
    """A box whose west is greater than its east crosses the 180th meridian."""
    if not (where and south <= where["lat"] <= north):
        return False
    return bool(west <= where["lon"] <= east if west <= east else not east < where["lon"] < west)


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        with (
            step(f"Reading {path.name}", path.stat().st_size) as advance,
            path.open("rb") as raw,
            _unpacked(path, raw) as file,
        ):
            done = 0
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES), b""), 1):
                if len(line) == MAX_LINE_BYTES:
                    raise InputError(f"{path}, line {number}: longer than the limit of 1 MB")
                if not line.isspace():
                    yield number, line
                if number % _BATCH == 0:
                    advance(raw.tell() - done)
                    done = raw.tell()
    except UNREADABLE as error:
        raise InputError(f"{path} cannot be read ({error}). Download it again.") from error


def _unpacked(path: Path, raw: IO[bytes]) -> Any:
    openers: dict[str, Any] = {".bz2": bz2.open, ".gz": gzip.open}
    return openers.get(path.suffix.lower(), nullcontext)(raw)
