"""The formats of a table, each read into sheets with a header and cells of text."""

import re
from collections.abc import Callable
from pathlib import Path

import polars as pl

from graph.errors import InputError
from loaders import manifest
from loaders.tables import ReadOptions
from loaders.tabular import datasets
from loaders.tabular.delimited import read_delimited
from loaders.tabular.identify import named_table, table_word
from loaders.tabular.json_files import read_json, read_json_lines
from loaders.tabular.sheet import Sheet
from loaders.tabular.workbooks import read_workbook

# Formats that hold much else besides tables, or of which a table is often a copy.
DOCUMENTS = (".json", ".xlsx", ".xlsm")


def suffix(path: Path) -> str:
    """The file's ending, without `.gz` and without the number of a part, as in `.tsv000`."""
    return re.sub(r"(?<=sv)\d+$", "", Path(path.name.casefold().removesuffix(".gz")).suffix)


def title(path: Path) -> str:
    """The part of a file's name that may say what it holds."""
    return datasets.title(path, suffix(path)) or path.name.split(".")[0]


def is_table(path: Path) -> bool:
    """Whether a file that was only found in a folder may be a table."""
    ending = suffix(path)
    if ending == ".json":  # not a photo's sidecar, such as `photo.jpg.json` or `photo_42.json`
        stem = path.name.casefold().removesuffix(".gz").removesuffix(ending)
        is_sidecar = "." in stem or table_word(stem) in ("photo", "image")
        return path.name != manifest.FILE and not is_sidecar and bool(named_table(stem))
    if ending in datasets.MOVIELENS_ENDINGS:
        return datasets.is_movielens(path) or ending in datasets.RECBOLE
    return ending in FORMATS and ending != ".txt"


def read_sheets(path: Path, options: ReadOptions) -> list[Sheet]:
    return FORMATS.get(suffix(path), _text_table)(path, options)


def _text_table(path: Path, options: ReadOptions) -> list[Sheet]:
    return [datasets.adapted(read_delimited(path, options))]


def _parquet(path: Path, options: ReadOptions) -> list[Sheet]:
    try:
        frame = pl.read_parquet(path, glob=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{path} is not a whole Parquet file ({error}).") from None
    while nested := [name for name, dtype in frame.schema.items() if dtype == pl.Struct]:
        frame = frame.unnest(nested, separator=".")

    def column(i: int) -> pl.Series:
        values = frame.to_series(i)
        if isinstance(values.dtype, pl.List | pl.Array):
            return values.cast(pl.List(values.dtype.inner))
        if values.dtype.is_float():
            # pandas stores whole numbers as floats once one is missing.
            return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        if values.dtype == pl.Duration:
            return values.dt.to_string()
        if values.dtype == pl.Binary:
            try:
                return values.cast(pl.String)
            except pl.exceptions.ComputeError:
                return values.bin.encode("hex")
        return values.cast(pl.String)

    rows = pl.int_range(1, frame.height + 1, eager=True)
    return [Sheet(str(path), frame.columns, rows, column, unit="row", is_exact=True)]


FORMATS: dict[str, Callable[[Path, ReadOptions], list[Sheet]]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], _text_table),
    **dict.fromkeys([*datasets.RECBOLE, *datasets.MOVIELENS_ENDINGS], datasets.read_dataset),
    **dict.fromkeys([".jsonl", ".ndjson"], read_json_lines),
    **dict.fromkeys([".xlsx", ".xlsm"], read_workbook),
    ".json": read_json,
    ".parquet": _parquet,
}
