"""Reads the Python values of one column by the rules for the cells of a file."""

import math
import os
from collections.abc import Mapping, Sequence
from datetime import date
from numbers import Number
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl

from graph.snapshot import TIME
from loaders.checks import WITHHOLDING
from loaders.tables import KINDS
from loaders.tabular import dates, privacy, values

LONGEST_TEXT = 100_000  # characters
LONGEST_LIST = 10_000


class CellError(Exception):
    """A value cannot be read. The message completes a sentence that begins with the column."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(cause)
        self.row = row


def read_column(name: str, dtype: pl.DataType, cells: Sequence[Any]) -> pl.Series:
    if isinstance(dtype, pl.List):
        return _lists(name, dtype, cells).alias(name)
    texts = pl.Series(name, [_text(name, dtype, *cell) for cell in enumerate(cells)], pl.String)
    if dtype == pl.String:
        return texts.replace("", None)
    if dtype == pl.Boolean:
        flag = privacy.PrivacyColumn(0, name, yes_shows=not WITHHOLDING[name])
        shows, unread = privacy.read_flag(texts, flag)
        _refuse_any(unread, "is not true or false")
        return (~shows if WITHHOLDING[name] else shows).alias(name)
    texts = values.without_blanks(texts)
    if dtype == TIME:
        texts = texts.set(texts.str.contains(dates.UNKNOWN), None)
        read, why = dates.times(texts, dates.order_of(texts)), "is no time that reads one way only"
        why += ". Write it like 2010-05-07 or 2010-05-07T13:30:00+02:00"
    elif dtype == pl.Int64:
        read, why = values.count(texts), "is not a whole number"
    else:
        read = values.degrees(texts) if name in ("lat", "lon") else values.decimal(texts)
        why = "is not a number"
    _refuse_any(texts.set(read.is_not_null(), None), why)
    return read.alias(name)


def _refuse_any(unread: pl.Series, why: str) -> None:
    for row in unread.is_not_null().arg_true().head(1):
        raise CellError(row, f"is {unread[row][:80]!r}, which {why}")


def _text(name: str, dtype: pl.DataType, row: int, value: Any) -> str | None:
    """The value as a file would hold it."""
    if isinstance(value, np.generic) and not isinstance(value, np.datetime64):
        value = value.item()
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, str):
        if len(value) > LONGEST_TEXT:
            raise CellError(row, f"is longer than {LONGEST_TEXT:,} characters")
        if not value.isascii() and value.encode(errors="replace").decode() != value:
            raise CellError(row, "holds half of a surrogate pair, which is no text")
        return value
    is_id = name in KINDS or name in ("tags", "members")
    if isinstance(value, bool):
        is_usable = dtype == pl.Boolean
    elif isinstance(value, Number):
        is_usable = value.bit_length() < 1024 if isinstance(value, int) else not is_id
    elif isinstance(value, date | np.datetime64):
        is_usable = dtype == TIME
    else:
        is_usable = isinstance(value, os.PathLike if name == "path" else UUID)
    if not is_usable:
        wanted = ", and an id is text or a whole number" * is_id
        raise CellError(row, f"cannot be this {type(value).__name__}{wanted}")
    return value.isoformat() if isinstance(value, date) else str(value)


def _lists(name: str, dtype: pl.DataType, cells: Sequence[Any]) -> pl.Series:
    """Each cell is a list, or the text that a file would have for one."""
    lists: list[list[Any] | None] = []
    for row, cell in enumerate(cells):
        if cell is None or isinstance(cell, str | float):
            lists.append(None)
        elif isinstance(cell, Mapping | bytes) or not hasattr(cell, "__len__"):
            raise CellError(row, f"must be a list, and is {type(cell).__name__}")
        elif len(cell) > LONGEST_LIST:
            raise CellError(row, f"has more than {LONGEST_LIST:,} items")
        elif name == "vector":
            lists.append(_numbers(row, cell))
        else:
            lists.append([_text(name, pl.String(), row, item) for item in cell])
    given = pl.Series(lists, dtype=dtype)
    texts = pl.Series(
        [_text(name, dtype, n, c) if lists[n] is None else None for n, c in enumerate(cells)],
        dtype=pl.String,
    )
    if not texts.count():
        return given
    separator = ";" if name == "members" else values.tag_separator(texts)
    split = values.vector(texts) if name == "vector" else values.listed(texts, separator)
    return split.zip_with(texts.is_not_null(), given)


def _numbers(row: int, cell: Any) -> list[float]:
    try:
        return [float(number) for number in cell]
    except (TypeError, ValueError, OverflowError):
        raise CellError(row, "is not all numbers") from None
