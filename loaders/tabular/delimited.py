"""Reads CSV and TSV: finds the header and the separator, and keeps the line of each row."""

import csv
import io
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from loaders.edits import Ints, Mask
from loaders.tables import BadRow, ReadOptions
from loaders.tabular.headers import known_names, plain
from loaders.tabular.privacy import PrivacyColumn, privacy_columns, shows
from loaders.tabular.sheet import LONGEST_ROW, Sheet, text_of

TITLE_LINES = 50
_BATCH = 100_000
_REMARK = r"(?i)^((grand )?totals?:?|```|# .*|\(\d+ rows?\))$"


class Rows(NamedTuple):
    lines: Ints  # where each begins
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
    if '"' in body and (flags := privacy_columns(header, options.columns)):
        rows = _without_swallowed(rows, body, separator, len(header), flags[0])
    lines = body.split("\n") if rows.broken else []
    loose = [[cell.strip(' "') for cell in lines[n].split(separator)] for n in rows.broken]
    cause = "a quote is not closed, or text follows it"
    bad = tuple(BadRow(path, n + at + 2, cause) for n in rows.broken)
    sheet = sheet_of(
        str(path), header, rows._replace(lines=rows.lines + at + 2), options, separator
    )
    return replace(
        sheet,
        bad_rows=bad + sheet.bad_rows,
        misshapen=[*loose, *sheet.misshapen],
        text=lambda: text_of(path, options.encoding),
    )


def read_headless(path: Path, text: str, separator: str, header: list[str]) -> Sheet:
    """A file without a header and without quotes, whose layout is known."""
    rows = _split(text, separator)
    rows = rows._replace(lines=rows.lines + 1)
    return replace(sheet_of(str(path), header, rows, ReadOptions(), separator), text=lambda: text)


def sheet_of(
    source: str, header: list[str], rows: Rows, options: ReadOptions, separator: str = ","
) -> Sheet:
    """The rows that have the shape of the header. The others are bad, or dropped if empty."""
    lines, cells = rows.lines, rows.cells.str.strip_chars()
    starts = np.cumsum(rows.counts) - rows.counts
    filled = np.flatnonzero((cells != "").to_numpy())
    row = np.repeat(np.arange(len(starts)), rows.counts)[filled]
    widths = np.zeros(len(starts), np.int64)  # up to the last cell that is not empty
    widths[row] = filled - starts[row] + 1
    kept = widths > 0

    def column(i: int) -> pl.Series:
        found = pl.Series(np.where(i < widths, starts + i, -1))
        return cells.gather(found.cast(pl.UInt32, strict=False))

    last_flag = max((flag.at for flag in privacy_columns(header, options.columns)), default=-1)
    is_long = widths > len(header)
    if last_flag >= 0 and not (kept.sum() > 1 and np.ptp(rows.counts[kept]) == 0):
        is_long = rows.counts > len(header)  # an empty cell may have been pushed off the end
    is_footer = (lines == lines[kept].max(initial=0)) | (widths == 1)
    is_remark = is_footer & _is_remark(column(0), header)
    faults = {
        f"it has more cells than the header. Is a {separator!r} not in quotes?": is_long,
        "it is a total or a remark, and not a row": is_remark,
        "it ends before the cell that says whether it is public": rows.counts <= last_flag,
    }
    bad = []
    for cause, is_bad in faults.items():
        bad += [BadRow(source, line, cause) for line in lines[kept & is_bad].tolist()]
        kept &= ~is_bad
    doubtful = np.flatnonzero((widths > 0) & ~kept & ~is_remark & (last_flag >= 0))
    misshapen = [cells.slice(starts[i], rows.counts[i]).to_list() for i in doubtful]
    return Sheet(
        source,
        header,
        pl.Series(lines[kept]),
        lambda i: column(i).filter(kept),
        tuple(bad),
        misshapen,
    )


def _is_remark(first_cells: pl.Series, header: list[str]) -> Mask:
    """Such a row would pass for one more id. In a list of bare ids or words, it may be one."""
    return (first_cells.str.contains(_REMARK).fill_null(False) & (len(header) > 1)).to_numpy()


def best_header(candidates: Sequence[tuple[int, list[str]]], options: ReadOptions) -> int:
    """Which of these lines, each with its number and cells, has the most known column names."""
    known = known_names(options.columns)

    def merit(index: int) -> tuple[int, bool]:
        at, cells = candidates[index]
        return len(known.intersection(map(plain, cells))), len(cells) > 1 and at == candidates[0][0]

    return max(range(len(candidates)), key=merit)


def _find_header(text: str, options: ReadOptions) -> tuple[int, str, list[str]]:
    """The header's line, its separator and its cells."""
    top = text[: 2 * LONGEST_ROW].split("\n", TITLE_LINES)[:TITLE_LINES]
    lines = [(at, line) for at, line in enumerate(top) if line.strip() and len(line) < 2**16]
    candidates = [(at, mark, _cells(line, mark)) for at, line in lines for mark in ",;\t|"]
    if not candidates:
        return 0, ",", []
    return candidates[best_header([(at, cells) for at, _, cells in candidates], options)]


def _cells(line: str, separator: str) -> list[str]:
    (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in cells]


def _split(body: str, separator: str) -> Rows:
    rows = pl.Series([body]).str.split("\n").explode().str.split(separator)
    counts = rows.list.len().to_numpy().astype(np.int64)
    return Rows(np.arange(len(rows)), counts, rows.explode(), [])


def _split_quoted(body: str, separator: str) -> Rows:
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
            return Rows(np.array(lines, int), np.array(counts, int), every, broken)


def _without_swallowed(
    rows: Rows, body: str, separator: str, width: int, flag: PrivacyColumn
) -> Rows:
    """Two stray quotes make one cell of all the rows between them, private ones included."""
    lines = body.split("\n")
    ends = np.append(rows.lines[1:], len(lines))
    kept, broken = np.ones(len(rows.lines), bool), set(rows.broken)
    for row in np.flatnonzero(ends - rows.lines > 1):
        span = [n for n in range(rows.lines[row], ends[row]) if n not in broken]
        cells = (lines[n].split(separator) for n in span)
        if sum(len(c) == width and shows(c[flag.at], flag) is not None for c in cells) > 1:
            kept[row] = False
            broken.update(span)
    every = rows.cells.filter(np.repeat(kept, rows.counts))
    return Rows(rows.lines[kept], rows.counts[kept], every, sorted(broken))
