"""Reads the sheets of an Excel workbook, with each cell as the text that it shows."""

import re
import warnings
import zipfile
import zlib
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from graph.errors import InputError
from loaders.tables import ReadOptions
from loaders.tabular.delimited import TITLE_LINES, Rows, best_header, sheet_of
from loaders.tabular.sheet import Sheet

LARGEST_WORKBOOK = 400 * 2**20  # bytes, unzipped
MOST_CELLS = 20_000_000  # in a sheet, with the empty ones between them
_EXACT = 10**15  # Excel keeps 15 digits of a number

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNCALCULATED = re.compile(rb'<c r="([A-Z]+\d+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def read_workbook(path: Path, options: ReadOptions) -> list[Sheet]:
    import openpyxl  # it takes a fifth of a second, which other sources are spared

    try:
        with zipfile.ZipFile(path) as archive, path.open("rb") as file, warnings.catch_warnings():
            if sum(part.file_size for part in archive.infolist()) > LARGEST_WORKBOOK:
                raise InputError(f"{path} is over the limit of 400 MB unzipped. Save it as CSV.")
            warnings.filterwarnings("ignore", module="openpyxl")  # of styles that it leaves out
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            grids = [(sheet, _grid(path, sheet, archive)) for sheet in book.worksheets]
    except (
        zipfile.BadZipFile,
        zlib.error,
        LookupError,
        ValueError,
        TypeError,
        SyntaxError,
    ) as error:
        raise InputError(
            f"{path} is not a whole .xlsx workbook, or it has a password ({error}). "
            "Save it again, or as CSV."
        ) from None
    return [
        replace(
            _sheet(f"{path}, sheet {sheet.title!r}", grid, options),
            title=sheet.title,
            unit="row",
            is_hidden=sheet.sheet_state != "visible",
        )
        for sheet, grid in grids
    ]


def _grid(path: Path, sheet: Any, archive: zipfile.ZipFile) -> list[list[str]]:
    """The text of each cell. The rows are of one length."""
    from openpyxl.utils import range_boundaries

    sheet.reset_dimensions()  # some programs state a wrong size
    grid, width = [], 1
    for cells in sheet.iter_rows():
        row = [_shown(cell) for cell in cells]
        while row and not row[-1]:
            row.pop()
        grid.append(row)
        width = max(width, len(row))
        if len(grid) * width > MOST_CELLS:
            raise InputError(f"{path} has a sheet of over {MOST_CELLS:,} cells. Save it as CSV.")
    # When it streams a sheet, openpyxl tells neither of merged cells nor of formulas without a
    # result. Both would pass for empty, and an empty cell does not make an image private.
    markup = archive.read(sheet._worksheet_path)
    marks = [range_boundaries(cell.decode()) for cell in _UNCALCULATED.findall(markup)]
    width = max([width, *(left for left, *_ in marks)])
    for row in grid:
        row += [""] * (width - len(row))
    for left, top, _, _ in marks:
        grid[top - 1][left - 1] = "#UNCALCULATED!"
    for left, top, _, bottom in (range_boundaries(r.decode()) for r in _MERGED.findall(markup)):
        for row in grid[top:bottom] if left <= width else ():
            row[left - 1] = grid[top - 1][left - 1]
    return grid


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return (value or "").strip()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if abs(value) >= _EXACT:
        return f"{value:.16E}"  # still a time or a weight, but no id
    if value != int(value):
        return str(value)
    digits = cell.number_format  # `000` shows 7 as 007
    return str(int(value)).zfill(len(digits) if not digits.strip("0") else 0)


def _sheet(source: str, grid: list[list[str]], options: ReadOptions) -> Sheet:
    filled = [at for at, row in enumerate(grid) if any(row)][:TITLE_LINES]
    if not filled:
        return Sheet(source, [], pl.Series(dtype=pl.Int64), lambda _: pl.Series())
    at = filled[best_header([(at, grid[at]) for at in filled], options)]
    body = grid[at + 1 :]
    cells = pl.Series([cell for row in body for cell in row], dtype=pl.String)
    rows = Rows(np.arange(len(body)) + at + 2, np.full(len(body), len(grid[at])), cells, [])
    return sheet_of(source, grid[at], rows, options)
