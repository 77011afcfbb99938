"""Recognises each source, and reads it into checked tables."""

from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from graph.errors import InputError
from loaders.checks import checked, refuse
from loaders.tables import ReadOptions, Tables

# The first that recognises a path reads it. Each is imported only once it is asked.
READERS = (
    "loaders.flickr.yfcc",
    "loaders.flickr.export",
    "loaders.tabular.reader",
    "loaders.photos.reader",
    "loaders.tabular.unnamed",
)


class Reader(Protocol):
    recognises: Callable[[Path], bool]
    read: Callable[[Sequence[Path], ReadOptions], Tables]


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
    for name in READERS:
        if (reader := cast(Reader, import_module(name))).recognises(path):
            return reader
    raise InputError(
        f"{path} is not a source that can be loaded. Give a table (CSV, TSV, Parquet or JSON "
        "Lines), a folder of tables or of photos, a Flickr export or a YFCC100M file."
    )
