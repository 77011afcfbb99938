"""Reads the cells of a sheet into the columns of its table, and says how it read each."""

from pathlib import Path

import polars as pl

from graph.errors import InputError
from graph.snapshot import TIME
from loaders.checks import WITHHOLDING
from loaders.tables import COLUMNS, KINDS, ReadOptions
from loaders.tabular import dates, events, privacy, values
from loaders.tabular.headers import LOG_COLUMNS, Headers, plain
from loaders.tabular.sheet import Sheet

# What a spreadsheet leaves of a long number, or of a formula that failed.
_SPOILED = r"^(\d[.,]\d+E\+\d\d|#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|UNCALCULATED!))$"
_TEXTS = pl.List(pl.String)


def parse(
    folder: Path, sheet: Sheet, name: str, found: Headers, word: str, options: ReadOptions
) -> tuple[pl.DataFrame, str]:
    """The rows with their `line` and any `fault`, and in words how each column was read."""
    headers = {column: sheet.header[at] for column, at in found.items()}
    cells = _cells(sheet, name, found)
    used, remarks = set(found.values()), []
    if name == "events":
        log = events.typed(sheet, cells, found, word, options)
        cells, used, remarks = log.cells, used | log.used, log.notes
    rows, notes = cells.select("line", "fault"), []
    for column in (c for c in COLUMNS[name] if c in cells.columns):
        header = headers.get(column) or headers.get("target", column)
        value, how, fault = _read(column, header, cells[column], COLUMNS[name][column], options)
        rows = rows.with_columns(value.alias(column), pl.col("fault").fill_null(fault))
        if column in KINDS and column != "tag" and not sheet.is_exact:
            rows = _with_spoiled_ids(rows, value, header)
        if column in headers:
            notes.append(_origin(column, header) + how)
    notes += [_origin(column, headers[column]) for column in LOG_COLUMNS if column in headers]
    for flag in privacy.privacy_columns(sheet.header, options.columns) if name == "images" else ():
        rows = _with_flag(
            rows, _text(sheet, flag.at).gather(cells["row"]), flag, sheet.header[flag.at]
        )
        notes.append(_origin(flag.flag, sheet.header[flag.at]))
        used.add(flag.at)
    privacy.refuse_unknown(sheet, name, used, options.columns)
    if unused := [cell for at, cell in enumerate(sheet.header) if cell and at not in used]:
        remarks.append(f"not used: {', '.join(unused)}")
    if "tag" in found and rows["tag"].dtype != pl.String:
        rows = rows.explode("tag").filter(pl.col("tag").ne_missing(""))
    if "path" in found:
        paths = [file and str(folder / file) for file in rows["path"].to_list()]
        rows = rows.with_columns(path=pl.Series(paths, dtype=pl.String))
    return rows, "; ".join([", ".join(notes), *remarks])


def _origin(column: str, header: str) -> str:
    return column if header == column else f"{column} from {header}"


def _text(sheet: Sheet, at: int) -> pl.Series:
    if (cells := sheet.column(at)).dtype != pl.String:
        raise InputError(
            f"{sheet.source}: the column {sheet.header[at]!r} holds lists, but must hold one value."
        )
    return cells


def _holds_lists(column: str, header: str) -> bool:
    return column == "tag" and plain(header).endswith(("tags", "keywords"))


def _cells(sheet: Sheet, name: str, found: Headers) -> pl.DataFrame:
    """The cells as typed, with the `row` and `line` of each in the sheet."""
    columns = {"line": sheet.lines}
    for column, at in found.items():
        is_list = isinstance(COLUMNS[name].get(column), pl.List)
        may_be_list = is_list or _holds_lists(column, sheet.header[at])
        columns[column] = sheet.column(at) if may_be_list else _text(sheet, at)
    cells = pl.DataFrame(columns).with_row_index("row").with_columns(fault=pl.lit(None, pl.String))
    texts = {c: sheet.header[at] for c, at in found.items() if cells[c].dtype == pl.String}
    if len(texts) > 1:  # files that were joined end to end repeat their header
        cells = cells.remove(pl.all_horizontal(pl.col(c) == text for c, text in texts.items()))
    return cells


def _fault(header: str, unread: pl.Series, why: str | pl.Series) -> pl.Series:
    return f"{header} is '" + unread.str.head(80) + "', which " + why


def _with_spoiled_ids(rows: pl.DataFrame, ids: pl.Series, header: str) -> pl.DataFrame:
    if not (is_spoiled := ids.str.contains(_SPOILED)).any():
        return rows
    why = "is an id that a spreadsheet has rounded or lost. Store the ids there as text"
    fault = _fault(header, ids.set(~is_spoiled, None), why)
    return rows.with_columns(pl.col("fault").fill_null(fault))


def _with_flag(
    rows: pl.DataFrame, cells: pl.Series, column: privacy.PrivacyColumn, header: str
) -> pl.DataFrame:
    """`rows` with this privacy flag. Of several columns, the most private wins."""
    shows, unread = privacy.read_flag(cells, column)
    why = "is not true or false, nor public or private"
    if column.yes_shows is None:
        why = f"is not public or private. If 1 means public, give `columns=` {column.flag}={header}"
    value = pl.lit(~shows if WITHHOLDING[column.flag] else shows)
    if column.flag in rows.columns:
        most_private = pl.max_horizontal if WITHHOLDING[column.flag] else pl.min_horizontal
        value = most_private(value, column.flag)
    fault = pl.col("fault").fill_null(_fault(header, unread, why))
    return rows.with_columns(value.alias(column.flag), fault)


def _read(
    column: str, header: str, cells: pl.Series, dtype: pl.DataType, options: ReadOptions
) -> tuple[pl.Series, str, pl.Series | pl.Expr]:
    """A column's values, a remark on how they were read, and the fault of each row."""
    if _holds_lists(column, header):
        dtype = _TEXTS
    if cells.dtype == pl.String:
        is_text = dtype in (pl.String, _TEXTS)
        cells = cells.set(cells == "", None) if is_text else values.without_blanks(cells)
    if dtype == TIME:
        cells = cells.set(cells.str.contains(dates.UNKNOWN), None)
    value, how, why = _convert(column, cells, dtype, options)
    if value.count() == cells.count():
        return value, how, pl.lit(None, pl.String)
    unread = cells.set(value.is_not_null(), None)
    return value, how, _fault(header, unread, dates.why_not(unread) if dtype == TIME else why)


def _convert(
    column: str, cells: pl.Series, dtype: pl.DataType, options: ReadOptions
) -> tuple[pl.Series, str, str]:
    """A column's values, a remark on how they were read, and why a cell may not be."""
    if dtype == pl.String:
        is_numeral = column in KINDS and cells.str.ends_with(".0").all() and cells.count()
        return cells, " (ids are text, so their .0 stays)" if is_numeral else "", ""
    if column == "members":
        return values.listed(cells, ";"), "", ""
    if column == "vector":
        return values.vector(cells), "", ""
    if dtype == _TEXTS:
        separator = options.tag_separator or values.tag_separator(cells)
        is_split = cells.dtype == pl.String and not cells.str.starts_with("[").all()
        how = f" (split at {separator or ';|,'!r})" if is_split else ""
        return values.listed(cells, separator), how, ""
    if dtype == TIME:
        order = options.date_order or dates.order_of(cells)
        return dates.times(cells, order), f" ({order})" if order else "", ""
    if dtype == pl.Int64:
        return values.count(cells), "", "is not a whole number"
    if column in ("lat", "lon"):
        return values.degrees(cells), "", "is not a number of degrees, such as 51.05"
    why = "is not a number that reads one way only, such as 1234 or 1.234"
    return values.decimal(cells), "", why
