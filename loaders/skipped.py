"""Applies what skipped rows withhold, without letting them list an image."""

from dataclasses import replace

import polars as pl

from graph.model import DROPPED, DROPPED_HIDDEN, Kind
from graph.snapshot import Snapshot
from loaders.tables import Tables


def with_skipped(tables: Tables, stored: Snapshot, sync: bool, include_private: bool) -> Tables:
    """`tables` with a row for each skipped one that has something to withhold.

    A row that only withholds a position would otherwise make a bare image, show a dropped one
    again, or keep one that a sync treats as removed. A hidden image is made, since other rows may
    name it.
    """
    if not tables.skipped:
        return tables
    listed, images = tables.frames["images"], stored.vertices.filter(kind=Kind.IMAGE.value)
    removed = [DROPPED, DROPPED_HIDDEN, *(["images"] if sync else [])]
    stays = images.remove(pl.col("origin").is_in(removed))["id"]
    image = pl.col("image")
    rows = pl.concat(tables.skipped).filter(
        image.is_in(pl.concat([listed["image"], stays]).implode())
        | (pl.col("hidden") & ~image.is_in(images["id"].implode()))
        | (~pl.col("public") & (not include_private))
    )
    frames = {**tables.frames, "images": pl.concat([listed, rows])}
    return replace(tables, frames=frames, skipped=())
