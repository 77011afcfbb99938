"""The files of MovieLens and RecBole, whose names and layouts are their own."""

import re
from dataclasses import replace
from pathlib import Path

import polars as pl

from loaders.tables import ReadOptions
from loaders.tabular.delimited import read_delimited, read_headless
from loaders.tabular.headers import plain
from loaders.tabular.sheet import Sheet, text_of

RECBOLE = {".inter": "interactions", ".item": "images", ".user": "users"}
MOVIELENS_ENDINGS = (".dat", ".data", ".base", ".test")

_GENRES = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy "
    "Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western"
)
_RATINGS = "user item rating timestamp"

# These have no header. For each: what it holds, its separator and its columns.
_MOVIELENS = {
    "u.data": ("ratings", "\t", _RATINGS),
    "u.item": ("images", "|", f"movie title release video_release IMDb_page {_GENRES}"),
    "u.user": ("users", "|", "user age gender occupation zip"),
    "ratings.dat": ("ratings", "::", _RATINGS),
    "movies.dat": ("images", "::", "movie title genres"),
    "tags.dat": ("taggings", "::", "user movie tag timestamp"),
    "users.dat": ("users", "::", "user gender age occupation zip"),
}


def _name(path: Path) -> str:
    return path.name.casefold().removesuffix(".gz")


def is_movielens(path: Path) -> bool:
    return _name(path) in _MOVIELENS


def _layout(path: Path) -> tuple[str, str, str] | None:
    """The folds such as `u1.base` are parts of `u.data`."""
    return _MOVIELENS.get(re.sub(r"^u\w\.(base|test)$", "u.data", _name(path)))


def title(path: Path, suffix: str) -> str | None:
    """What a file of these data sets holds, if its own name would mislead."""
    if layout := _layout(path):
        return layout[0]
    # MovieLens's `genome-tags` is a list of words, and says nothing of any item.
    return "genome" if _name(path).startswith("genome-") else RECBOLE.get(suffix)


def read_dataset(path: Path, options: ReadOptions) -> list[Sheet]:
    if not (layout := _layout(path)):
        return [adapted(read_delimited(path, options))]
    holds, separator, columns = layout
    # The 100K and 1M sets, which alone list their users, have their titles in Latin-1.
    is_old = holds == "images" and (separator == "|" or path.with_name("users.dat").exists())
    text = text_of(path, "latin-1" if is_old and options.encoding == "utf-8" else options.encoding)
    if not re.match(rf"\s*\w*\d{re.escape(separator)}", text):  # another file of the same name
        return [adapted(read_delimited(path, options))]
    sheet = read_headless(path, text, separator, columns.split())
    return [_with_genres(sheet) if _GENRES in columns else adapted(sheet)]


def _with_genres(sheet: Sheet) -> Sheet:
    """`u.item` has a column of 0 and 1 for each genre."""
    first = sheet.header.index("unknown")
    flags = pl.DataFrame({g: sheet.column(at) for at, g in enumerate(sheet.header) if at > first})
    names = (pl.when(pl.col(genre) == "1").then(pl.lit(genre)) for genre in flags.columns)
    genres = flags.select(pl.concat_list(names).list.drop_nulls()).to_series()
    return replace(
        sheet,
        header=[*sheet.header[:first], "genres"],
        column=lambda at: genres if at == first else sheet.column(at),
    )


def adapted(sheet: Sheet) -> Sheet:
    """`sheet` with RecBole's name for genres, and without MovieLens's words for none."""
    header = ["genres" if cell == "class:token_seq" else cell for cell in sheet.header]

    def column(at: int) -> pl.Series:
        cells = sheet.column(at)
        return cells.replace("(no genres listed)", "") if plain(header[at]) == "genres" else cells

    return replace(sheet, header=header, column=column)
