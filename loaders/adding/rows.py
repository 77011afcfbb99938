"""Turns the mappings that `add` is given into checked tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from graph.errors import InputError
from loaders.adding.cells import CellError, read_column
from loaders.checks import checked
from loaders.merging.vertices import DESCRIPTIONS
from loaders.tables import COLUMNS, Tables

Row = Mapping[str, Any]

MOST_ROWS = 10_000
MOST_LINKS = 100_000  # tags and members, in all the lists of one call
_ERRORS_SHOWN = 10
_CLEARABLE = {name: columns for name, (_, columns) in DESCRIPTIONS.items()}
_CLEARABLE["images"] = [*_CLEARABLE["images"], "place"]


@dataclass(frozen=True, eq=False)
class Addition:
    tables: Tables
    cleared: Mapping[tuple[str, str], set[str]]  # the ids with a null, by table and column


def listed_rows(given: Mapping[str, Iterable[Row] | None]) -> dict[str, list[Row]]:
    """The rows of each table that has any, once their number and their shape are checked."""
    tables, room = {}, MOST_ROWS
    for name, rows in given.items():
        if name not in COLUMNS:
            raise InputError(
                f"There is no table {name[:60]!r}. The tables are {', '.join(COLUMNS)}."
            )
        if rows is None:
            continue
        if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
            raise InputError(f"{name} must be a list of rows, each a mapping from column to value.")
        tables[name] = list(islice(rows, room + 1))
        if (room := room - len(tables[name])) < 0:
            raise InputError(
                f"One `add` takes up to {MOST_ROWS:,} rows. Split them, or `load` them."
            )
        _check_columns(name, tables[name])
    return {name: rows for name, rows in tables.items() if rows}


def _check_columns(name: str, rows: Sequence[Any]) -> None:
    known = COLUMNS[name].keys() - {"stored_origin"}
    for number, row in enumerate(rows):
        if not isinstance(row, Mapping):
            raise _refusal([_at(name, number, "a row must be a mapping from column to value")])
        for column in row.keys() - known:
            columns = ", ".join(c for c in COLUMNS[name] if c in known)
            cause = f"there is no column {str(column)[:60]!r}. The columns are {columns}"
            raise _refusal([_at(name, number, cause)])


def read_rows(given: Mapping[str, Sequence[Row]]) -> Addition:
    """All the rows, or else an error that names each bad one's table, number and column."""
    frames, errors, passed_over = {}, [], list[str]()
    cleared: dict[tuple[str, str], set[str]] = {}
    for name, rows in given.items():
        frame = _frame(name, rows).with_row_index("line")
        tables = checked(Tables({name: frame}), name, skip_bad_rows=True)
        errors += [_at(name, row.line or 0, row.cause) for row in tables.bad_rows]
        frames[name] = tables.frames[name]
        passed_over += tables.passed_over
        if name in DESCRIPTIONS and not errors:
            frames[name] = _after_nulls(name, frames[name], rows, cleared)
    if errors:
        raise _refusal(errors)
    lists = [f[c] for f in frames.values() for c in ("tags", "members") if c in f.columns]
    if sum(column.list.len().sum() for column in lists) > MOST_LINKS:
        raise InputError(f"One `add` takes up to {MOST_LINKS:,} tags and members. Split the rows.")
    return Addition(Tables(frames, passed_over=tuple(passed_over)), cleared)


def _frame(name: str, rows: Sequence[Row]) -> pl.DataFrame:
    columns = [pl.Series("row", range(len(rows)))]
    for column in sorted({column for row in rows for column in row}):
        try:
            cells = read_column(column, COLUMNS[name][column], [row.get(column) for row in rows])
        except CellError as error:
            raise _refusal([_at(name, error.row, f"{column} {error}")]) from None
        if column == "path":
            paths = [path and str(Path.cwd() / path) for path in cells]
            cells = pl.Series(column, paths, pl.String)
        columns.append(cells)
    return pl.DataFrame(columns)


def _after_nulls(
    name: str, frame: pl.DataFrame, rows: Sequence[Row], cleared: dict[tuple[str, str], set[str]]
) -> pl.DataFrame:
    """Note each explicit null in `cleared`, and drop the earlier values that it takes back."""
    key, number = DESCRIPTIONS[name][0], pl.int_range(pl.len())
    for column in _CLEARABLE[name]:
        # A position goes as a whole.
        sources = ("lat", "lon") if column in ("lat", "lon") else (column,)
        is_null = [any(row.get(source, "") is None for source in sources) for row in rows]
        if any(is_null):
            flagged = frame.with_columns(is_null=pl.Series(is_null))
            cleared[name, column] = set(flagged.filter("is_null")[key])
            last_null = pl.when("is_null").then(number.alias("n")).alias("n")
            flagged = flagged.with_columns(last_null).with_row_index("number")
            is_kept = pl.col("number") > pl.col("n").max().over(key).fill_null(-1)
            frame = flagged.with_columns(pl.when(is_kept).then(column)).select(frame.columns)
    return frame


def _at(name: str, number: int, cause: str) -> str:
    return f"{name}[{number}]: {cause}"


def _refusal(errors: Sequence[str]) -> InputError:
    more = [f"and {len(errors) - _ERRORS_SHOWN:,} more"] * (len(errors) > _ERRORS_SHOWN)
    return InputError("\n".join(["Nothing was added.", *errors[:_ERRORS_SHOWN], *more]))
