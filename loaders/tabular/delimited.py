"""Reads CSV and TSV: finds the header and the separator, and keeps the line of each row."""

import csv
import io
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from loaders.edits import Ints, Mask
from loaders.tables import BadRow, ReadOptions
from loaders.tabular.headers import known_names, match, plain
from loaders.tabular.sheet import LONGEST_ROW, Sheet, text_of

_TITLE_LINES = 50
_BATCH = 100_000
_REMARK = r"(?i)^((grand )?totals?:?|```|# .*|\(\d+ rows?\))$"


class _Rows(NamedTuple):
    lines: Ints  # counted from 0, below the header
    counts: Ints  # of the cells in each row
    cells: pl.Series  # of all rows, end to end
    broken: list[int]  # the lines that gave no row


def read_delimited(path: Path, options: ReadOptions) -> Sheet:
    text = text_of(path, options.encoding)
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    at, separator, header = _find_header(text, options)
    body = "".join(text.split("\n", at + 1)[at + 1 :])
    rows = _split_quoted(body, separator) if '"' in body else _split(body, separator)
    if rows.broken and separator == "\t":  # many writers of TSV never quote
        rows = _split(body, separator)
    lines, cells = rows.lines + at + 2, rows.cells.str.strip_chars()
    starts = np.cumsum(rows.counts) - rows.counts
    filled = np.flatnonzero((cells != "").to_numpy())
    row = np.repeat(np.arange(len(starts)), rows.counts)[filled]
    widths = np.zeros(len(starts), np.int64)  # up to the last cell that is not empty
    widths[row] = filled - starts[row] + 1

    def column(i: int) -> pl.Series:
        found = pl.Series(np.where(i < widths, starts + i, -1))
        return cells.gather(found.cast(pl.UInt32, strict=False))

    is_footer = (lines == lines[widths > 0].max(initial=0)) | (widths == 1)
    faults = {
        f"it has more cells than the header. Is a {separator!r} not in quotes?": widths
        > len(header),
        "it is a total or a remark, and not a row": is_footer & _is_remark(column(0), header),
        "it ends before the cell that says whether it is public": (
            rows.counts <= match("images", header, options.columns).get("public", -1)
        ),
    }
    bad = [
        BadRow(path, n + at + 2, "a quote is not closed, or text follows it") for n in rows.broken
    ]
    kept = widths > 0
    for cause, is_bad in faults.items():
        bad += [BadRow(path, line, cause) for line in lines[kept & is_bad].tolist()]
        kept &= ~is_bad
    return Sheet(header, pl.Series(lines[kept]), lambda i: column(i).filter(kept), tuple(bad))


def _is_remark(first_cells: pl.Series, header: list[str]) -> Mask:
    """Such a row would pass for one more id. In a list of bare ids or words, it may be one."""
    return (first_cells.str.contains(_REMARK).fill_null(False) & (len(header) > 1)).to_numpy()


def _find_header(text: str, options: ReadOptions) -> tuple[int, str, list[str]]:
    """The line and separator that give the most known column names, and that line's cells."""
    top = text[: 2 * LONGEST_ROW].split("\n", _TITLE_LINES)[:_TITLE_LINES]
    lines = [(at, line) for at, line in enumerate(top) if line.strip() and len(line) < 2**16]
    candidates = [(at, mark, _cells(line, mark)) for at, line in lines for mark in ",;\t|"]
    known = known_names(options.columns)

    def merit(candidate: tuple[int, str, list[str]]) -> tuple[int, bool]:
        at, _, cells = candidate
        return len(known.intersection(map(plain, cells))), len(cells) > 1 and at == lines[0][0]

    return max(candidates, key=merit, default=(0, ",", []))


def _cells(line: str, separator: str) -> list[str]:
    (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in cells]


def _split(body: str, separator: str) -> _Rows:
    rows = pl.Series([body]).str.split("\n").explode().str.split(separator)
    counts = rows.list.len().to_numpy().astype(np.int64)
    return _Rows(np.arange(len(rows)), counts, rows.explode(), [])


def _split_quoted(body: str, separator: str) -> _Rows:
    """Python's parser, as it tells the line of each row and goes on after a broken one."""
    reader = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True, strict=True)
    lines, counts, batches, line = [], [], [], 0
    broken: list[int] = []
    while True:
        cells: list[str] = []
        start = line
        try:
            for row in islice(reader, _BATCH):
                lines.append(line)
                counts.append(len(row))
                cells += row
                line = reader.line_num
        except csv.Error:
            broken += range(line, reader.line_num)
            line = reader.line_num
        batches.append(pl.Series(cells, dtype=pl.String))
        if line == start:
            every = pl.concat(batches, rechunk=True)
            return _Rows(np.array(lines, int), np.array(counts, int), every, broken)
