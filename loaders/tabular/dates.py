"""Reads dates and times into UTC. What cannot be read, or could be read two ways, becomes null."""

from collections.abc import Iterable
from zoneinfo import available_timezones

import polars as pl

from graph.snapshot import TIME

# Cameras, Flickr, Go and .NET write these for a date that they do not know.
UNKNOWN = r"^(0|0000[-:]00[-:]00.*|0001-01-01([T ]00:00:00.*)?)$"

_ISO = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.fZ", "%Y-%m-%d")

# Each turns what some program prints into a day, a clock and a zone, in that order.
_REWRITES = {
    r"\s+": " ",
    # Go's monotonic clock, JavaScript's name of the zone, and Java's after an offset
    r" m=[+-][\d.]+$| \([^)]*\)$|\[[\w/+:-]+\]$": "",
    r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ": "",
    # C, Java and Go put the year after the clock.
    r"^(\pL+ \d\d?|\d\d? \pL+) (\d\d?:\d\d\S*(?: [^\d ]\S*)*) (\d{4})\b": "${1} ${3} ${2}",
    r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)": "${1}-${2}-${3} ${4}:${5}:${6}",
    r"^(\d\d/\pL{3}/\d{4}):": "${1} ",  # the logs of web servers
    r"^(\d{4}-\d\d)$": "${1}-01",
}
_PARTS = (
    r"(?i)^(?<day>.+?)(?:(?:T|,? (?:at )?)(?<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?)"
    r" ?(?:(?<half>[ap])\.?m\b\.?)? ?(?<zone>[a-z]+(?:/[a-z_/-]+)?)? ?"
    r"(?:(?<sign>[+-])(?<hours>\d\d?):?(?<minutes>\d\d)?(?::(?<seconds>\d\d))?(?: \S+)?)?)?$"
)
_DAY_AND_MONTH = r"^(?:\pL+,? )?([0-9]{1,2})[/.-]([0-9]{1,2})[/.-](?:\d\d|\d{4})\b"
_ORDERS = {"dmy": "%d %m", "mdy": "%m %d"}

# Seconds east of Greenwich. CST, IST, BST and AST are missing because each names several zones.
_ZONES = {
    name: round(hours * 3600)
    for hours, names in {
        -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "MST PDT", -6: "MDT", -5: "EST CDT", -4: "EDT",
        -3: "BRT", 0: "Z UT UTC GMT WET", 1: "CET MEZ WEST WAT", 2: "CEST MESZ EET SAST",
        3: "EEST MSK EAT", 5: "PKT", 7: "WIB", 8: "HKT SGT AWST", 9: "JST KST", 9.5: "ACST",
        10: "AEST", 10.5: "ACDT", 11: "AEDT", 12: "NZST", 13: "NZDT",
    }.items()
    for name in names.split()
}  # fmt: skip

_TICKS_AT_1970 = 621_355_968 * 10**9  # .NET counts tenths of a microsecond from the year 1
_SPREADSHEET_DAYS = (20_000, 60_000)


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
        found = found.fill_null(_from_numbers(cells.set(has_full_year, None)))
    if len(rest := cells.filter(found.is_null()).drop_nulls().unique()):
        found = found.fill_null(cells.replace_strict(rest, _written(rest, order), default=None))
    return found.set(~found.dt.year().is_between(1, 9999), None)


def why_not(cells: pl.Series) -> pl.Series:
    """Why each of these cells is no time, and what would help."""
    zone = pl.col("zone")
    is_day = pl.col("text").cast(pl.Float64, strict=False).is_between(*_SPREADSHEET_DAYS)
    in_zone = "is in the zone {}, and that does not settle its hour. Put its offset, such as +08:00"
    reason = (
        pl.when(zone.is_not_null() & ~zone.str.to_uppercase().is_in(list(_ZONES)))
        .then(pl.format(f"{in_zone}, in its place", zone))
        .when(pl.lit(times(cells, "dmy").is_not_null() | times(cells, "mdy").is_not_null()))
        .then(pl.lit("does not tell day from month (give `date_order=` dmy or mdy)"))
        .when(is_day)
        .then(pl.lit("may be a spreadsheet's count of days. Format the column as dates there"))
        .otherwise(pl.lit("is not a date. Write it like 2010-05-07 or 2010-05-07T13:30:00+02:00"))
    )
    return _parts(cells).with_columns(text=cells).select(reason).to_series()


def _first_fit(cells: pl.Series, formats: Iterable[str]) -> pl.Series:
    found = pl.Series(dtype=TIME).clear(len(cells))
    for form in formats:
        if found.count() < cells.count():
            rest = cells.set(found.is_not_null(), None)
            found = found.fill_null(rest.str.to_datetime(form, time_unit="us", strict=False))
    return found


def _from_numbers(cells: pl.Series) -> pl.Series:
    """Unix time in the unit that its size shows, .NET's ticks, and digits that spell a date."""
    if cells.str.starts_with("/Date(").any():
        cells = cells.str.replace(r"^/Date\((-?\d+)([+-]\d{4})?\)/$", "${1}")
    text = pl.col("text")
    number, whole = text.cast(pl.Float64, strict=False), text.cast(pl.Int64, strict=False)
    size = number.abs()
    # As nanoseconds, a whole column of these would fall within a year around 1990.
    are_ticks = number.is_between(6.2e17, 6.5e17).all()
    microseconds = (
        pl.when(number.is_between(*_SPREADSHEET_DAYS))
        .then(None)
        .when(size < 1e11)
        .then(number * 1e6)
        .when(size < 1e13)
        .then(number * 1e3)
        .when(size.is_between(1e14, 1e16))
        .then(number)
        .when(are_ticks)
        .then((whole - _TICKS_AT_1970) // 10)
        .when(size.is_between(1e17, 9e18))
        .then(pl.coalesce(whole // 1000, number / 1e3))
    )
    frame = cells.to_frame("text")
    found = frame.select(microseconds.round().cast(pl.Int64, strict=False).cast(TIME)).to_series()
    spells = cells.str.contains(r"^(18|19|20)\d\d(\d{4}(\d{4}|\d{6})?)?$")
    if not spells.any():
        return found
    digits = cells.set(~spells, None).str.replace(r"^\d{4}$", "${0}0101").str.pad_end(14, "0")
    spelled = digits.str.to_datetime("%Y%m%d%H%M%S", time_unit="us", strict=False)
    # Twelve digits are also the milliseconds of 1976, unless the whole column spells dates.
    may_count = (cells.str.len_bytes() == 12) & (spelled.count() < cells.count())
    return spelled.zip_with(spells & ~may_count, found)


def _parts(cells: pl.Series) -> pl.DataFrame:
    cells = cells.str.strip_chars()
    is_iso = cells.str.contains(r"^\d{4}-\d\d-\d\d[T ][\d:.+-]+$").all()
    for pattern, replacement in () if is_iso else _REWRITES.items():
        cells = cells.str.replace_all(pattern, replacement)
    return cells.str.extract_groups(_PARTS).struct.unnest()


def _days(cells: pl.Series, order: str | None) -> pl.Series:
    day = cells.str.replace(r"(\d)(st|nd|rd|th)\b", "${1}").str.replace_all(r"[ ,./:-]+", " ")
    day = day.str.replace(r"(?i)\bsept\b", "Sep")
    orders = ["%d %B", "%B %d", *([_ORDERS[order]] if order else [])]
    year_first, year_last = (day.set(~day.str.contains(p), None) for p in (r"^\d{4} ", r" \d{4}$"))
    return (
        _first_fit(year_first, ["%Y %m %d", "%Y %B %d"])
        .fill_null(_first_fit(year_last, (f"{o} %Y" for o in orders)))
        .fill_null(_first_fit(day, (f"{o} %y" for o in orders)))
    )


def _written(cells: pl.Series, order: str | None) -> pl.Series:
    parts = _parts(cells)
    days = parts["day"].unique()
    date = parts["day"].replace_strict(days, _days(days, order), return_dtype=TIME)
    clock = (pl.col("clock").fill_null("0:00").str.replace(",", ".") + ":0").str.split(":")
    hour, minute, second = (clock.list.get(i).cast(pl.Float64, strict=False) for i in range(3))
    afternoon = pl.col("half").str.to_lowercase() == "p"
    hour = pl.when(afternoon.is_null()).then(hour).otherwise(hour % 12 + 12 * afternoon)
    units = {"hours": 3600, "minutes": 60, "seconds": 1}
    offset = sum(pl.col(u).cast(pl.Int32, strict=False).fill_null(0) * n for u, n in units.items())
    zone = pl.col("zone").fill_null("UTC").str.to_uppercase()
    east = (
        pl.when(pl.col("sign").is_null())
        .then(zone.replace_strict(_ZONES, default=None, return_dtype=pl.Int32))
        .otherwise(pl.when(sign="-").then(-1).otherwise(1) * offset)
    )

    def after(seconds: pl.Expr) -> pl.Expr:
        elapsed = pl.duration(microseconds=(seconds * 1e6).round().cast(pl.Int64))
        return pl.when(hour < 24, minute < 60, second < 61).then(pl.lit(date) + elapsed)

    local = (hour * 60 + minute) * 60 + second
    value = after(local - east)
    regions = {name for name in parts["zone"].drop_nulls().unique() if "/" in name}
    for region in regions and regions & available_timezones():
        there = after(local).dt.replace_time_zone(region, ambiguous="earliest", non_existent="null")
        in_utc = there.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        value = value.fill_null(pl.when(zone=region).then(in_utc))
    return parts.select(value).to_series()
