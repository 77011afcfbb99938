"""Reads a folder whose tables are known only by their columns."""

from collections.abc import Sequence
from pathlib import Path

from loaders.tables import ReadOptions, Tables
from loaders.tabular import reader


def recognises(path: Path) -> bool:
    return path.is_dir() and bool(reader.table_files(path))


def read(paths: Sequence[Path], options: ReadOptions) -> Tables:
    return reader.read([file for path in paths for file in reader.table_files(path)], options)
