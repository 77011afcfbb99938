"""The tables that every reader yields, and the options that readers share."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from graph.snapshot import TIME

_TEXT, _NUMBER, _FLAG = pl.String(), pl.Float64(), pl.Boolean()
_EVENT: dict[str, pl.DataType] = {"weight": _NUMBER, "at": TIME}

COLUMNS: dict[str, dict[str, pl.DataType]] = {
    "images": {
        "image": _TEXT,
        "owner": _TEXT,
        "lat": _NUMBER,
        "lon": _NUMBER,
        "place": _TEXT,
        "title": _TEXT,
        "tags": pl.List(_TEXT),
        "views": pl.Int64(),
        "taken": TIME,
        "url": _TEXT,
        "path": _TEXT,
        "license": _TEXT,
        "public": _FLAG,
        "geo_is_public": _FLAG,
        "hidden": _FLAG,
    },
    "taggings": {"user": _TEXT, "image": _TEXT, "tag": _TEXT, **_EVENT},
    "favorites": {"user": _TEXT, "image": _TEXT, **_EVENT},
    "friends": {"user": _TEXT, "friend": _TEXT, **_EVENT},
    "follows": {"user": _TEXT, "followed": _TEXT, **_EVENT},
    "memberships": {"user": _TEXT, "group": _TEXT},
    "similar": {"image": _TEXT, "other": _TEXT, "weight": _NUMBER},
    "embeddings": {"image": _TEXT, "vector": pl.List(pl.Float32)},
    "users": {"user": _TEXT, "name": _TEXT},
    "groups": {"group": _TEXT, "name": _TEXT},
    "hyperedges": {"kind": _TEXT, "members": pl.List(_TEXT), "weight": _NUMBER},
}


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    columns: Mapping[str, str] = field(default_factory=dict)  # ours -> the file's
    tag_separator: str | None = None
    owner: str | None = None  # of the photos in a folder
    bbox: tuple[float, float, float, float] | None = None  # west, south, east, north


@dataclass(frozen=True, eq=False)
class Tables:
    """What a source holds, private rows included and marked, with tags as they were typed."""

    frames: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # how the source was read
    passed_over: tuple[str, ...] = ()  # "name: why", for videos, broken files and the like


def table(name: str, rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` with all the columns of the table `name`, in their order and types."""
    return rows.select(
        (pl.col(column) if column in rows.columns else pl.lit(None)).cast(dtype).alias(column)
        for column, dtype in COLUMNS[name].items()
    )
