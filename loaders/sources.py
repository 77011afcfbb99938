"""Recognises each source, and reads it into checked tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from graph.errors import InputError
from loaders.checks import checked, refuse
from loaders.flickr import export as flickr_export
from loaders.flickr import yfcc
from loaders.photos import reader as photos
from loaders.tables import ReadOptions, Tables
from loaders.tabular import reader as tabular
from loaders.tabular import unnamed


class Reader(Protocol):
    def recognises(self, path: Path) -> bool: ...

    def read(self, paths: Sequence[Path], options: ReadOptions) -> Tables: ...


# The first that recognises a path reads it.
READERS: tuple[Reader, ...] = (yfcc, flickr_export, tabular, photos, unnamed)


def read(sources: Sequence[Path], options: ReadOptions | None = None) -> Tables:
    options = options or ReadOptions()
    by_reader: dict[Reader, list[Path]] = {}
    try:
        for path in dict.fromkeys(map(Path, sources)):
            by_reader.setdefault(_reader_of(path), []).append(path)
        tables = Tables.joined(
            checked(reader.read(paths, options), paths[0], skip_bad_rows=True)
            for reader, paths in by_reader.items()
        )
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename or 'a source'}: {error.strerror or error}."
        ) from error
    if tables.bad_rows and not options.skip_bad_rows:
        refuse(tables.bad_rows)
    return tables


def _reader_of(path: Path) -> Reader:
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    for reader in READERS:
        if reader.recognises(path):
            return reader
    raise InputError(
        f"{path} is not a source that can be loaded. Give a table (CSV, TSV, JSON, JSON Lines, "
        "Parquet or .xlsx), a folder of tables or of photos, a Flickr export or a YFCC100M file. "
        "Save any other kind of spreadsheet as .xlsx or CSV."
    )
