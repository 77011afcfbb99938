"""Reads the values of options, as typed on a command line or passed from Python."""

import math
import os
import re
from calendar import monthrange
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from pathlib import Path

from graph.errors import InputError
from graph.model import Kind

Ids = str | int | Iterable[str | int] | None
Numbers = str | float | Iterable[float]
Points = str | Sequence[float] | Iterable[str | Sequence[float]] | None  # "LAT,LON", or a pair
Source = str | os.PathLike[str]


def ids(given: Ids) -> tuple[str, ...]:
    if given is None:
        return ()
    return (str(given),) if isinstance(given, str | int) else tuple(map(str, given))


def listed_ids(given: Source | Iterable[str]) -> list[str]:
    """The ids in a file that has one a line, or the ids themselves."""
    if not isinstance(given, str | os.PathLike):
        return list(ids(given))
    try:
        lines = Path(given).read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise InputError(f"Cannot read {given}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{given} is not UTF-8 text. Save it as UTF-8, one id a line.") from None
    return [line.strip() for line in lines if line.strip()]


def numbers(given: Numbers, option: str, counts: tuple[int, ...]) -> tuple[float, ...]:
    """Finite numbers, as many as one of `counts`. In text, commas separate them."""
    parts = given.split(",") if isinstance(given, str) else given
    try:
        found = tuple(map(float, parts if isinstance(parts, Iterable) else [parts]))
    except ValueError:
        found = ()
    if len(found) not in counts or not all(map(math.isfinite, found)):
        wanted = " or ".join(map(str, counts))
        raise InputError(f"`{option}=` takes {wanted} numbers with commas between, not '{given}'.")
    return found


def box(given: Numbers) -> tuple[float, float, float, float]:
    west, south, east, north = numbers(given, "bbox", (4,))
    if not (-90 <= south <= north <= 90 and abs(west) <= 180 and abs(east) <= 180):
        raise InputError(f"`bbox=` is WEST,SOUTH,EAST,NORTH in degrees, not '{given}'.")
    return west, south, east, north


def gamma(given: Numbers | Mapping[str, float]) -> dict[Kind, float]:
    """QGSO's weights: all five, in the order of the kinds, or some of them by name."""
    if isinstance(given, Mapping):
        if unknown := set(given) - set(Kind):
            raise InputError(f"gamma has no '{unknown.pop()}'. Choose from {', '.join(Kind)}.")
        return {Kind(kind): float(weight) for kind, weight in given.items()}
    return dict(zip(Kind, numbers(given, "gamma", (len(Kind),)), strict=True))


def moment(given: str | date | None, option: str, end: bool = False) -> datetime | None:
    """A time in UTC. A day, month or year means its start, or with `end` its last moment."""
    if given is None:
        return None
    text = given if isinstance(given, str) else given.isoformat()
    try:
        if not (period := re.fullmatch(r"(\d{4})(?:-(\d\d?))?(?:-(\d\d?))?", text)):
            time = datetime.fromisoformat(text)
            return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
        year, month, day = (int(part or 1) for part in period.groups())
        start = datetime(year, month, day)
        if not end:
            return start
        month = month if period[2] else 12
        last = date(year, month, day if period[3] else monthrange(year, month)[1])
        return datetime.combine(last, datetime.max.time())
    except (ValueError, OverflowError):
        raise InputError(f"`{option}=` takes a date such as 2024-05-31, not '{text}'.") from None
