"""Reads a table of any columns, such as a batch of queries."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from graph.errors import InputError
from loaders.tables import ReadOptions
from loaders.tabular.files import read_sheets
from loaders.tabular.values import literal_lists


def read_cells(path: Path, expected: Iterable[str] = ()) -> pl.DataFrame:
    """Columns of text or of lists of text, under lower-case headers. Empty cells are null.

    The `expected` names tell the header from a row that reads like one, such as `photo`.
    """
    options = ReadOptions(columns={name: name for name in expected})
    try:
        sheets = read_sheets(path, options)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    sheet = max(sheets, key=lambda sheet: bool(sheet.header) and not sheet.is_hidden)
    if sheet.bad_rows:
        raise InputError(f"{sheet.bad_rows[0]}.")
    columns = {name.strip().lower(): sheet.column(at) for at, name in enumerate(sheet.header)}
    return pl.DataFrame({name: _tidy(cells) for name, cells in columns.items() if name})


def _tidy(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells.cast(pl.List(pl.String))
    cells = cells.set(cells == "", None)
    lists = literal_lists(cells)
    if not lists.count():
        return cells
    single = cells.reshape((-1, 1)).arr.to_list().list.drop_nulls()
    return lists.zip_with(lists.is_not_null() | cells.is_null(), single)
