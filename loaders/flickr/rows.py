"""What Flickr's three formats share: how they write values, and how their rows become tables."""

import html
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import polars as pl

from loaders.tables import COLUMNS

Row = dict[str, Any]


def frame(name: str, rows: Sequence[Row]) -> pl.DataFrame:
    return pl.DataFrame(rows, schema=COLUMNS[name])


def frames(rows: Mapping[str, Sequence[Row]]) -> dict[str, pl.DataFrame]:
    """The tables that have rows. Contacts go one way, so those that go both are also friends."""
    tables = {name: frame(name, rows[name]).unique(maintain_order=True) for name in rows}
    pairs = {(row["user"], row["followed"]) for row in rows.get("follows", ())}
    mutual = [{"user": a, "friend": b} for a, b in sorted(pairs) if a < b and (b, a) in pairs]
    tables["friends"] = frame("friends", mutual)
    return {name: table for name, table in tables.items() if table.height}


def plain_text(markup: object) -> str | None:
    """A description without the HTML that Flickr allows in it."""
    text = str(markup or "").encode(errors="ignore").decode()  # JSON can hold half an emoji
    text = re.sub(r"<(br|/?p)\b[^<>]*>", " ", text, flags=re.IGNORECASE)
    return html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", text)).strip() or None


def moment(text: str | None) -> datetime | None:
    """A time as `2020-03-15 17:30:00`. Flickr writes `null` or zeros for one that is unknown."""
    try:
        return datetime.fromisoformat(text or "").replace(tzinfo=None)
    except ValueError:
        return None


def from_unix(seconds: str | int | None) -> datetime | None:
    return datetime.fromtimestamp(int(seconds), UTC).replace(tzinfo=None) if seconds else None


def position(lat: Any, lon: Any, unit: float = 1) -> Row:
    """The position's columns, from text or numbers. No position comes as nothing or as 0,0."""
    lat, lon = float(lat or 0) / unit, float(lon or 0) / unit
    if not (abs(lat) <= 90 and abs(lon) <= 180):
        raise ValueError(f"latitude {lat:g}, longitude {lon:g} is not on the Earth")
    return {"lat": lat, "lon": lon} if lat or lon else {}
