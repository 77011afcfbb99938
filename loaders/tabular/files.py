"""The formats of a table, each read into a header and cells of text."""

import json
from collections.abc import Callable
from pathlib import Path

import polars as pl

from graph.errors import InputError
from loaders.tables import BadRow, ReadOptions
from loaders.tabular.delimited import read_delimited
from loaders.tabular.sheet import Sheet, text_of


def suffix(path: Path) -> str:
    return Path(path.name.casefold().removesuffix(".gz")).suffix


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
        frame = pl.read_parquet(path, glob=False)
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
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], read_delimited),
    **dict.fromkeys([".jsonl", ".ndjson"], _json_lines),
    ".parquet": _parquet,
}
