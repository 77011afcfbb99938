"""Turns a file into a header and cells of text, whatever its format."""

import csv
import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from graph.errors import InputError
from loaders.tables import BadRow, ReadOptions
from loaders.tabular.headers import known_names, plain

LONGEST_ROW = 2 * 2**20  # bytes
LARGEST_TEXT = 4 * 2**30
_TITLE_LINES = 50
_BATCH = 100_000


@dataclass(frozen=True, eq=False)
class Sheet:
    header: list[str]
    lines: pl.Series  # where each row begins
    column: Callable[[int], pl.Series]  # text, or lists if the format has them
    bad_rows: tuple[BadRow, ...] = ()


def suffix(path: Path) -> str:
    return Path(path.name.casefold().removesuffix(".gz")).suffix


def text_of(path: Path, encoding: str) -> str:
    """The file's text, unzipped if need be, with plain line ends."""
    try:
        return (
            b"".join(_chunks(path))
            .decode(encoding)
            .removeprefix("\ufeff")
            .replace("\r\n", "\n")
            .replace("\r", "\n")
        )
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not {encoding} text. Name its encoding, as in "
            "--encoding cp1252 or --encoding utf-16."
        ) from None
    except (LookupError, UnicodeError) as error:
        raise InputError(f"--encoding {encoding} cannot be used: {error}.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is not a whole gzip file ({error}). Copy it again.") from None


def _chunks(path: Path) -> Iterator[bytes]:
    size = lines = row = 0
    with gzip.open(path) if path.suffix.casefold() == ".gz" else path.open("rb") as file:
        while chunk := file.read(2**16):
            end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
            row = row + len(chunk) if end < 0 else len(chunk) - end
            size, lines = size + len(chunk), lines + chunk.count(b"\n")
            if row > LONGEST_ROW:
                raise InputError(
                    f"{path}, line {lines + 1}: the row is longer than the limit of 2 MB."
                )
            if size > LARGEST_TEXT:
                raise InputError(f"{path} is larger than the limit of 4 GB. Load it in parts.")
            yield chunk


def _delimited(path: Path, options: ReadOptions) -> Sheet:
    text = text_of(path, options.encoding)
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    at, separator, header = _find_header(text, options)
    body = "".join(text.split("\n", at + 1)[at + 1 :])
    lines, counts, cells, broken = (
        _split_quoted(body, separator) if '"' in body else _split(body, separator)
    )
    if broken and separator == "\t":  # many writers of TSV never quote
        lines, counts, cells, broken = _split(body, separator)
    lines, cells = lines + at + 2, cells.str.strip_chars()
    starts = np.cumsum(counts) - counts
    row = np.repeat(np.arange(len(counts)), counts)
    filled = np.flatnonzero((cells != "").to_numpy())
    widths = np.zeros(len(counts), np.int64)
    widths[row[filled]] = filled - starts[row[filled]] + 1
    width = max((i + 1 for i, cell in enumerate(header) if cell), default=0)
    width = max(width, len(header)) if np.any(widths > width) else width
    too_many = f"it has more cells than the header's {width}. Is a {separator!r} not in quotes?"
    bad = [
        BadRow(path, line + at + 2, "a quote is not closed, or text follows it") for line in broken
    ]
    bad += [BadRow(path, line, too_many) for line in lines[widths > width].tolist()]
    kept = (widths > 0) & (widths <= width)

    def column(i: int) -> pl.Series:
        found = pl.Series(np.where(i < widths, starts + i, -1)[kept])
        return cells.gather(found.cast(pl.UInt32, strict=False))

    return Sheet(header, pl.Series(lines[kept]), column, tuple(bad))


def _find_header(text: str, options: ReadOptions) -> tuple[int, str, list[str]]:
    """The line and separator that give the most known column names, and that line's cells."""
    top = enumerate(text[: 2 * LONGEST_ROW].split("\n", _TITLE_LINES)[:_TITLE_LINES])
    candidates = [
        (
            at,
            mark,
            [
                cell.strip()
                for cell in next(csv.reader([line], delimiter=mark, skipinitialspace=True))
            ],
        )
        for at, line in top
        if line.strip() and len(line) < 2**16
        for mark in ",;\t|"
    ]

    known = known_names(options.columns)

    def merit(candidate: tuple[int, str, list[str]]) -> tuple[int, bool]:
        at, _, cells = candidate
        return len(known.intersection(map(plain, cells))), len(cells) > 1 and at == candidates[0][0]

    return max(candidates, key=merit, default=(0, ",", []))


Split = tuple[Any, Any, pl.Series, list[int]]  # lines, cells in each row, all cells, broken lines


def _split(body: str, separator: str) -> Split:
    rows = pl.Series([body]).str.split("\n").explode().str.split(separator)
    return np.arange(len(rows)), rows.list.len().to_numpy().astype(np.int64), rows.explode(), []


def _split_quoted(body: str, separator: str) -> Split:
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
            return (
                np.array(lines, int),
                np.array(counts, int),
                pl.concat(batches, rechunk=True),
                broken,
            )


def _json_lines(path: Path, options: ReadOptions) -> Sheet:
    # Numbers stay as typed, so that long ids survive.
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode
    records, lines, bad = [], [], []
    for line, text in enumerate(text_of(path, options.encoding).split("\n"), 1):
        try:
            record = decode(text) if text.strip() else {}
            if "\\ud" in text.lower():
                json.dumps(record, ensure_ascii=False).encode()  # fails on half a character
        except (ValueError, RecursionError) as error:
            bad.append(BadRow(path, line, f"it is not valid JSON ({getattr(error, 'msg', error)})"))
            continue
        if not isinstance(record, dict):
            bad.append(BadRow(path, line, "it is not one JSON object"))
        elif record:
            records.append(record)
            lines.append(line)
    header = list({key: None for record in records for key in record})

    def column(i: int) -> pl.Series:
        values = (record.get(header[i]) for record in records)
        texts = [v if v is None or isinstance(v, str) else json.dumps(v) for v in values]
        return pl.Series(texts, dtype=pl.String)

    return Sheet(header, pl.Series(lines, dtype=pl.Int64), column, tuple(bad))


def _parquet(path: Path, options: ReadOptions) -> Sheet:
    try:
        frame = pl.read_parquet(
            b"".join(_chunks(path)) if path.suffix == ".gz" else path, glob=False
        )
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{path} is not a whole Parquet file ({error}).") from None

    def column(i: int) -> pl.Series:
        values = frame.to_series(i)
        if isinstance(values.dtype, pl.List | pl.Array):
            return values.cast(pl.List(values.dtype.inner))
        if values.dtype.is_float():
            # pandas stores whole numbers as floats once one is missing.
            return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        return values.cast(pl.String)

    return Sheet(frame.columns, pl.int_range(1, frame.height + 1, eager=True), column)


FORMATS: dict[str, Callable[[Path, ReadOptions], Sheet]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], _delimited),
    **dict.fromkeys([".jsonl", ".ndjson"], _json_lines),
    ".parquet": _parquet,
}
