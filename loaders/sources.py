"""Recognises each source, and reads it into checked tables."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from loaders.tables import COLUMNS, ReadOptions, Tables, table

_NAMES = {
    "guid": "image",
    "user_guid": "owner",
    "lng": "lon",
    "hashtags": "tags",
    "post_views_count": "views",
    "post_create_date": "taken",
}


def read(sources: Sequence[Path], options: ReadOptions = ReadOptions()) -> Tables:
    frames = {}
    for source in map(Path, sources):
        for file in sorted(source.glob("*.csv")) if source.is_dir() else [source]:
            name = file.stem if file.stem in COLUMNS else "images"
            rows = pl.read_csv(file, infer_schema=False).rename(_NAMES, strict=False)
            if "tags" in rows.columns:
                rows = rows.with_columns(pl.col("tags").str.split(";"))
            if "taken" in rows.columns:
                rows = rows.with_columns(pl.col("taken").str.to_datetime("%F", strict=False))
            frames[name] = table(name, rows)
    return Tables(frames)
