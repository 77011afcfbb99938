"""Reads numbers and lists as people write them. What cannot be read becomes null."""

import ast
import json

import polars as pl

# What stands for no value, in any column but one of text.
BLANKS = ["", "-", "–", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "nil", "\\n", "<na>"]

FLAGS = {
    **dict.fromkeys(["1", "1.0", "true", "t", "yes", "y", "wahr", "ja", "vrai", "oui"], True),
    **dict.fromkeys(["0", "0.0", "false", "f", "no", "n", "falsch", "nein", "faux", "non"], False),
}
_GROUPED = r"^[+-]?[1-9]\d{0,2}(%s\d{3})+(%s\d*)?$"


def without_blanks(cells: pl.Series) -> pl.Series:
    return cells.set(cells.str.strip_chars().str.to_lowercase().is_in(BLANKS), None)


def _tidy(cells: pl.Series) -> pl.Series:
    return cells.str.replace_all("−", "-").str.replace_all(r"[\s'’]", "")


def degrees(cells: pl.Series) -> pl.Series:
    plain = cells.cast(pl.Float64, strict=False)
    if plain.count() == cells.count():
        return plain
    text = cells.str.strip_chars().str.replace("−", "-").str.replace(",", ".")
    parts = text.str.extract_groups(r"^(?:([+-]?[\d.eE-]*\d)\s*°?|([\d.]+)\s*°?\s*([NESW]))$")
    signed, size, side = parts.struct.unnest()
    sign = 1 - 2 * side.is_in(["S", "W"]).cast(pl.Int8)
    return signed.cast(pl.Float64, strict=False).fill_null(
        size.cast(pl.Float64, strict=False) * sign
    )


def count(cells: pl.Series) -> pl.Series:
    """A whole number, so a mark before exactly three digits groups thousands."""
    plain = cells.cast(pl.Int64, strict=False)
    if plain.count() == cells.count():
        return plain
    text = _tidy(cells).str.replace(r"[.,]0{1,2}$", "")
    ungrouped = text.str.replace_all("[.,]", "").zip_with(
        text.str.contains(_GROUPED % ("[.,]", "$")), text
    )
    value = ungrouped.str.replace(",", ".").cast(pl.Float64, strict=False)
    return plain.fill_null(value.set(value != value.round(), None).cast(pl.Int64, strict=False))


def decimal(cells: pl.Series) -> pl.Series:
    """The column settles whether a comma is its decimal mark. A lone `1,234` is not read."""
    plain = cells.cast(pl.Float64, strict=False)
    if plain.count() == cells.count():
        return plain
    text = _tidy(cells)
    with_commas, with_points = (
        text.str.contains(_GROUPED % m) for m in ((",", r"\."), (r"\.", ","))
    )
    if (text.str.contains(",") & ~with_commas).any():
        text = text.str.replace_all(r"\.", "").zip_with(with_points, text).str.replace(",", ".")
    elif (text.str.contains(r"\.|,.*,") & ~with_points).any():
        text = text.str.replace_all(",", "")
    return text.cast(pl.Float64, strict=False)


def vector(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        cells = cells.str.extract_all(r'[^\s,;|"\[\](){}]+')
    return cells.cast(pl.List(pl.Float32), strict=False)


def tag_separator(cells: pl.Series) -> str | None:
    """A space if no cell has another separator, as in Flickr's API. Otherwise any of `;|,`."""
    return None if cells.dtype != pl.String or cells.str.contains(r"[;|,]").any() else " "


def listed(cells: pl.Series, separator: str | None) -> pl.Series:
    """Lists, from lists, from text such as `["a", "b"]`, or from text that is split."""
    if cells.dtype != pl.String:
        return cells.cast(pl.List(pl.String))
    if separator == " ":
        split = cells.str.extract_all(r'"[^"]+"|\S+')
    else:
        split = cells.str.split(separator) if separator else cells.str.extract_all(r"[^;|,]+")
    split = split.list.eval(pl.element().str.strip_chars())
    literals = literal_lists(cells)
    return literals.zip_with(literals.is_not_null(), split) if literals.count() else split


def literal_lists(cells: pl.Series) -> pl.Series:
    """The cells that are written as lists, in JSON or as pandas writes them."""
    if not cells.str.starts_with("[").any():
        return pl.Series(dtype=pl.List(pl.String)).clear(len(cells))
    literals = pl.Series([_literal(cell) for cell in cells.to_list()], dtype=pl.String)
    return literals.str.json_decode(pl.List(pl.String))


def _literal(cell: str | None) -> str | None:
    if cell and cell.startswith("["):
        for parse in (json.loads, ast.literal_eval):
            try:
                items = [str(item) for item in parse(cell) if item is not None]
                return json.dumps(items, ensure_ascii=False).encode().decode()
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return None
