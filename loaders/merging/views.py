"""Counts views, and drops those that are older than the setting `keep_views`."""

from dataclasses import replace
from datetime import datetime, timedelta

import polars as pl

from graph.model import LARGEST_WEIGHT, Relation
from graph.snapshot import Snapshot
from loaders import edits
from loaders.edits import Mask
from loaders.tables import Frames

_PAIR = ["image", "user"]


def counted_views(snapshot: Snapshot, views: pl.DataFrame, stale: Mask) -> pl.DataFrame:
    """For each pair whose count grows, the new count as `weight` and the last time as `at`.

    A view counts if it is later than the last one stored. Views without a time cannot be told
    from those of an earlier load, so they only raise the count to the number that this one holds.
    """
    if views.is_empty():
        return views
    at, weight, members = pl.col("at"), pl.col("weight"), pl.col("members").list
    stored = (
        snapshot.hyperedges.filter(edits.of_relation(snapshot, Relation.VIEW) & ~stale)
        .group_by(image=members.first(), user=members.last())
        .agg(count=weight.fill_null(1).max(), last=at.max())
    )
    views = views.with_columns(weight.fill_null(1))
    dated = views.drop_nulls("at").sort("weight").unique([*_PAIR, "at"], keep="last")
    is_later = (at > pl.col("last")) | (at.is_not_null() & pl.col("last").is_null())
    count = pl.col("count").first()
    grown = count.fill_null(0) + weight.filter(is_later).sum()
    least = pl.when(at.has_nulls()).then(weight.sum())
    return (
        pl.concat([dated, views.filter(at.is_null())])
        .join(stored, _PAIR, "left")
        .group_by(_PAIR)
        .agg(
            pl.col("origin").first(),
            count,
            is_renewed=is_later.any(),
            weight=pl.max_horizontal(grown, least).clip(upper_bound=LARGEST_WEIGHT),
            at=pl.max_horizontal(at.max(), pl.col("last").first()),
        )
        .filter(pl.col("is_renewed") | weight.ne_missing(pl.col("count")))
        .sort(_PAIR)
    )


def without_old_rows(frames: Frames, snapshot: Snapshot, now: datetime) -> Frames:
    return {**frames, "views": frames["views"].remove(_is_old(snapshot, now))}


def without_old(snapshot: Snapshot, now: datetime) -> Snapshot:
    """`snapshot` without each View whose last time is too long ago."""
    if snapshot.settings.keep_views is None:
        return snapshot
    kept = snapshot.hyperedges.remove(_is_old(snapshot, now), kind=Relation.VIEW.value)
    return replace(snapshot, hyperedges=kept)


def _is_old(snapshot: Snapshot, now: datetime) -> pl.Expr:
    days = snapshot.settings.keep_views
    if days is None or days >= (now - datetime.min).days:
        return pl.lit(False)
    return pl.col("at") < now - timedelta(days)
