"""Turns ratings into favorites, views and dislikes."""

import math

import polars as pl

from graph.errors import InputError
from loaders.tables import ReadOptions
from loaders.tabular import values

_SCALES = (5, 10)
_LIKED, _DISLIKED = 4, 2  # on a scale up to 5


def check_options(options: ReadOptions) -> None:
    if options.liked_from is not None and not math.isfinite(options.liked_from):
        raise InputError("`liked_from=` must be a number.")


def as_types(
    cells: pl.DataFrame, is_rated: pl.Series, source: str, liked_from: float | None
) -> tuple[pl.DataFrame, list[str]]:
    """`cells` with a `type` or a `fault` for each rated row, and in words how they were read."""
    given = values.without_blanks(cells["rating"]).set(~is_rated, None)
    stars = values.decimal(given.str.replace(r"(?i)\s*stars?$", ""))
    stars = stars.set(~stars.is_finite(), None)
    fault = ("the rating is '" + given.str.head(60) + "', which is not a number").set(
        stars.is_not_null(), None
    )
    cells = cells.with_columns(fault=fault, type=cells["type"].set(is_rated, None))
    if not stars.count():
        return cells, []
    low, high = stars.to_frame().select(low=pl.all().min(), high=pl.all().max()).row(0)
    # Ratings that never pass 1 are more likely a yes and a no than the lowest of five stars.
    scale = next((top for top in _SCALES if low >= 0 and 1 < high <= top), None)
    if scale:
        liked = _LIKED * scale / 5 if liked_from is None else liked_from
        disliked = _DISLIKED * scale / 5
    elif liked_from is None:
        raise InputError(
            f"{source} has ratings from {low:g} to {high:g}, which is not a scale up to 5 or 10. "
            "Give the least rating that is a favorite with `liked_from=` N."
        )
    else:
        liked = liked_from
        disliked = liked * _DISLIKED / _LIKED if low >= 0 else low + (liked - low) / 4
    rating = pl.lit(stars)
    verdict = (
        pl.when(rating >= liked)
        .then(pl.lit("favorite"))
        .when(rating <= disliked)
        .then(pl.lit("dislike"))
        .when(rating.is_not_null())
        .then(pl.lit("view"))
    )
    below = f"{disliked:g} or less a dislike, the rest are views"
    note = (
        f"ratings {f'on a scale up to {scale}' if scale else f'from {low:g} to {high:g}'}: "
        f"{liked:g} or more is a favorite, {below if disliked < liked else 'the rest are dislikes'}"
    )
    return cells.with_columns(type=pl.coalesce(verdict, "type")), [note]
