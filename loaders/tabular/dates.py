"""Reads dates and times into UTC. What cannot be read, or could be read two ways, becomes null."""

from collections.abc import Iterable

import polars as pl

from graph.snapshot import TIME

# Cameras and Flickr write these for a date that they do not know.
UNKNOWN = r"^(0|0000[-:]00[-:]00.*)$"

_ISO = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.fZ", "%Y-%m-%d")
_PARTS = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?<day>.+?)"
    r"(?:(?:T|,? )(?<clock>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?(?<half>[ap]m)?"
    r" ?(?:Z|UTC|GMT)?(?:(?<sign>[+-])(?<hours>\d\d):?(?<minutes>\d\d)?)?)?$"
)
_DAY_AND_MONTH = r"^(\d\d?)[/.-](\d\d?)[/.-](?:\d\d|\d{4})\b"
_ORDERS = {"dmy": "%d %m", "mdy": "%m %d"}


def order_of(cells: pl.Series) -> str | None:
    """`dmy` or `mdy`, if the column settles it."""
    dates = cells.filter(cells.str.contains(_DAY_AND_MONTH)).unique()
    first, second = (dates.str.extract(_DAY_AND_MONTH, group).cast(pl.Int8) for group in (1, 2))
    if (first > 12).any() != (second > 12).any():
        return "dmy" if (first > 12).any() else "mdy"
    # Nobody who writes dates with full stops puts the month first.
    return (
        "dmy" if len(dates) and (dates.str.contains(r"^\d+\.") | (first == second)).all() else None
    )


def times(cells: pl.Series, order: str | None) -> pl.Series:
    has_full_year = cells.str.contains(r"^\d{4}-")
    found = _first_fit(cells.set(~has_full_year, None), _ISO)
    if found.count() < cells.count():
        found = found.fill_null(_from_numbers(cells))
    if len(rest := cells.filter(found.is_null()).drop_nulls().unique()):
        written = _written(rest.str.strip_chars().str.replace_all(r"\s+", " "), order)
        found = found.fill_null(cells.replace_strict(rest, written, default=None))
    return found.set(~found.dt.year().is_between(1, 9999), None)


def _first_fit(cells: pl.Series, formats: Iterable[str]) -> pl.Series:
    found = pl.Series(dtype=TIME).clear(len(cells))
    for form in formats:
        if found.count() < cells.count():
            rest = cells.set(found.is_not_null(), None)
            found = found.fill_null(rest.str.to_datetime(form, time_unit="us", strict=False))
    return found


def _from_numbers(cells: pl.Series) -> pl.Series:
    """Unix seconds or milliseconds, and numbers that spell a year or a day."""
    text, number = pl.col("text"), pl.col("text").cast(pl.Float64, strict=False)
    digits = text.str.contains(r"^(18|19|20)\d\d(\d{4})?$")
    spelled = (text + "0101").str.head(8).str.to_datetime("%Y%m%d", time_unit="us", strict=False)
    microseconds = number * pl.when(number.abs() < 1e11).then(1e6).otherwise(1e3)
    unix = microseconds.round().cast(pl.Int64, strict=False).cast(TIME)
    is_spreadsheet_day = number.is_between(20_000, 60_000)
    value = (
        pl.when(digits).then(spelled).when(~is_spreadsheet_day & (number.abs() < 1e13)).then(unix)
    )
    return cells.to_frame("text").select(value).to_series()


def _written(cells: pl.Series, order: str | None) -> pl.Series:
    parts = cells.str.extract_groups(_PARTS).struct.unnest()
    day = (
        parts["day"].str.replace(r"(\d)(st|nd|rd|th)\b", "${1}").str.replace_all(r"[ ,./:-]+", " ")
    )
    orders = ["%d %B", "%B %d", *([_ORDERS[order]] if order else [])]
    year_first, year_last = (day.set(~day.str.contains(p), None) for p in (r"^\d{4} ", r" \d{4}$"))
    date = (
        _first_fit(year_first, ["%Y %m %d"])
        .fill_null(_first_fit(year_last, (f"{o} %Y" for o in orders)))
        .fill_null(_first_fit(day, (f"{o} %y" for o in orders)))
    )
    clock = (pl.col("clock").fill_null("0:00") + ":0").str.split(":")
    hour, minute, second = (clock.list.get(i).cast(pl.Float64) for i in range(3))
    afternoon = pl.col("half").str.to_lowercase() == "pm"
    hour = pl.when(afternoon.is_null()).then(hour).otherwise(hour % 12 + 12 * afternoon)
    hours, minutes = (pl.col(part).cast(pl.Int32).fill_null(0) for part in ("hours", "minutes"))
    east = pl.when(sign="-").then(-1).otherwise(1) * (hours * 60 + minutes)
    since = ((hour * 60 + minute - east) * 60 + second) * 1e6
    value = pl.lit(date) + pl.duration(microseconds=since.round().cast(pl.Int64))
    return parts.select(pl.when(hour < 24, minute < 60, second < 61).then(value)).to_series()
