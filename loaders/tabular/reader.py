"""Reads collection folders and single tables."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from graph.errors import InputError
from graph.progress import step
from graph.snapshot import TIME
from loaders import manifest
from loaders.checks import checked
from loaders.tables import COLUMNS, KINDS, BadRow, ReadOptions, Tables
from loaders.tabular import dates, values
from loaders.tabular.files import FORMATS, suffix
from loaders.tabular.headers import Headers, identify, named_table, plain
from loaders.tabular.sheet import Sheet, text_of


def recognises(path: Path) -> bool:
    if path.is_dir():
        return (path / manifest.FILE).is_file() or any(map(named_table, table_files(path)))
    return suffix(path) in FORMATS


def table_files(folder: Path) -> list[Path]:
    files = (f for f in folder.iterdir() if f.is_file() and not f.name.startswith((".", "~")))
    return sorted(f for f in files if suffix(f) in FORMATS and suffix(f) != ".txt")


def read(paths: Sequence[Path], options: ReadOptions) -> Tables:
    _check(options)
    parts, files, headers = [], [], set()
    for path in paths:
        found = table_files(path) if path.is_dir() else [path]
        named = [file for file in found if file == path or named_table(file)]
        others = sorted({*found} - {*named, path / manifest.VERTICES_FILE})
        unread = tuple(f"{file}: not named after a table" for file in others)
        parts.append(Tables(passed_over=unread, saved=manifest.read(path)))
        files += named
    with step("Reading tables", sum(file.stat().st_size for file in files)) as advance:
        for file in files:
            sheet = FORMATS[suffix(file)](file, options)
            if not sheet.header and not sheet.bad_rows and file in paths:
                raise InputError(f"{file} is empty.")
            parts.append(_read_sheet(file, sheet, options))
            headers |= {plain(cell) for cell in sheet.header}
            advance(file.stat().st_size)
    for column, header in options.columns.items():
        if header and plain(header) not in headers:
            raise InputError(f"--column {column}={header}: no table has a column {header!r}.")
    return Tables.joined(parts)


def _check(options: ReadOptions) -> None:
    known = {column: None for columns in COLUMNS.values() for column in columns}
    for column in options.columns.keys() - known:
        raise InputError(f"--column: {column!r} is none of {', '.join(known)}.")
    if options.date_order not in (None, "dmy", "mdy"):
        raise InputError("--date-order is dmy or mdy.")


def _read_sheet(path: Path, sheet: Sheet, options: ReadOptions) -> Tables:
    if sheet.header:
        name, found = identify(path, sheet.header, options.columns)
        try:
            rows, notes = _parse(path, sheet, name, found, options)
        except pl.exceptions.InvalidOperationError as error:
            raise InputError(
                f"{path} has a column of a type that cannot be read: {error}"
            ) from None
        note = f"{path}: {rows.height:,} rows of {name}: {notes}"
        tables = checked(
            Tables({name: rows}, (note,), (), sheet.bad_rows), path, skip_bad_rows=True
        )
    else:
        tables = Tables(passed_over=(f"{path}: empty",), bad_rows=sheet.bad_rows)
    bad = sorted(tables.bad_rows, key=lambda row: row.line or 0)
    if bad and options.skip_bad_rows and suffix(path) != ".parquet":
        lines = text_of(path, options.encoding).split("\n")
        bad = [BadRow(path, line, cause, lines[(line or 1) - 1]) for _, line, cause, _ in bad]
    return replace(tables, bad_rows=tuple(bad))


def _parse(
    path: Path, sheet: Sheet, name: str, found: Headers, options: ReadOptions
) -> tuple[pl.DataFrame, str]:
    """The rows with their `line` and any `fault`, and in words how each column was read."""
    headers = {column: sheet.header[at] for column, at in found.items()}
    cells = pl.DataFrame({"line": sheet.lines} | {c: sheet.column(at) for c, at in found.items()})
    texts = [column for column in found if cells[column].dtype == pl.String]
    if len(texts) > 1:  # files that were joined end to end repeat their header
        cells = cells.filter(~pl.all_horizontal(pl.col(c).eq_missing(headers[c]) for c in texts))
    rows = cells.select("line", fault=pl.lit(None, pl.String))
    notes = []
    for column, header in headers.items():
        given, dtype = cells[column], COLUMNS[name][column]
        if column == "tag" and plain(header).endswith(("tags", "keywords")):
            dtype = pl.List(pl.String)
        if given.dtype != pl.String and not isinstance(dtype, pl.List):
            raise InputError(
                f"{path}: the column {header!r} holds lists, and {column} is one value."
            )
        given = _without_blanks(given, dtype)
        value, how, expected = _convert(column, header, given, dtype, options)
        if value.count() < given.count():
            fault = f"{header} is '" + given.str.head(60) + f"', which is not {expected}"
            rows = rows.with_columns(
                pl.col("fault").fill_null(fault.set(value.is_not_null(), None))
            )
            if column == "public":  # in doubt, an image is private
                value = value.set(value.is_null() & given.is_not_null(), False)
        rows = rows.with_columns(value.alias(column))
        notes.append((column if header == column else f"{column} from {header}") + how)
    unused = [cell for at, cell in enumerate(sheet.header) if cell and at not in found.values()]
    remarks = ", ".join(notes) + (f"; not used: {', '.join(unused)}" if unused else "")
    if "tag" in found and rows["tag"].dtype != pl.String:
        rows = rows.explode("tag").filter(pl.col("tag").ne_missing(""))
    if "path" in found:
        folder = path.resolve().parent
        paths = [file and str(folder / file) for file in rows["path"].to_list()]
        rows = rows.with_columns(path=pl.Series(paths, dtype=pl.String))
    return rows, remarks


def _without_blanks(cells: pl.Series, dtype: pl.DataType) -> pl.Series:
    if cells.dtype != pl.String:
        return cells
    if dtype in (pl.String, pl.List(pl.String)):
        return cells.set(cells == "", None)
    is_blank = cells.str.strip_chars().str.to_lowercase().is_in(values.BLANKS)
    return cells.set(
        is_blank | cells.str.contains(dates.UNKNOWN) if dtype == TIME else is_blank, None
    )


def _convert(
    column: str, header: str, cells: pl.Series, dtype: pl.DataType, options: ReadOptions
) -> tuple[pl.Series, str, str]:
    """A column's values, a remark on how they were read, and what a cell has to be."""
    if dtype == pl.String:
        is_numeral = column in KINDS and cells.str.ends_with(".0").all() and cells.count()
        return cells, " (ids are text, so their .0 stays)" if is_numeral else "", ""
    if column == "members":
        return values.listed(cells, ";"), "", ""
    if column == "vector":
        return values.vector(cells), "", ""
    if dtype == pl.List(pl.String):
        separator = options.tag_separator or values.tag_separator(cells)
        is_split = cells.dtype == pl.String and not cells.str.starts_with("[").all()
        how = f" (split at {separator or ';|,'!r})" if is_split else ""
        return values.listed(cells, separator), how, ""
    if dtype == TIME:
        order = options.date_order or dates.order_of(cells)
        fix = "" if order else ", or does not tell day from month (give --date-order dmy or mdy)"
        return (
            dates.times(cells, order),
            f" ({order})" if order else "",
            f"a date like 2010-05-07{fix}",
        )
    if dtype == pl.Boolean:
        return values.flag(cells, plain(header)), "", "true or false"
    if dtype == pl.Int64:
        return values.count(cells), "", "a whole number"
    if column in ("lat", "lon"):
        return values.degrees(cells), "", "a number of degrees, such as 51.05"
    return values.decimal(cells), "", "a number that reads one way only, such as 1234 or 1.234"
