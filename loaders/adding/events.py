"""Recognises a few events that can be added without tables. Any doubt is left to the checks."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from graph.delta import Key
from graph.model import DIRECTED, LARGEST_WEIGHT, Kind, Relation
from graph.store.pairs import Pair
from graph.store.statements import as_microseconds
from loaders.adding.rows import Row
from loaders.checks import LONGEST_ID
from loaders.event_types import canonical_type

FEW = 32  # events, past which the merge of a load is the quicker
OPPOSITE = {Relation.FAVORITE: Relation.DISLIKE, Relation.DISLIKE: Relation.FAVORITE}
_ISO = re.compile(r"[12]\d{3}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d{1,6})?(Z|[+-]\d\d:\d\d)?)?")
_TABLES = {"favorites": ("favorite", "image"), "follows": ("follow", "followed")}


class Event(NamedTuple):
    pair: Pair
    relation: Relation
    removes: bool
    weight: float | None
    at: int | None  # microseconds


def plain_events(tables: Mapping[str, Sequence[Row]]) -> list[Event] | None:
    """The events, if there are only a few, of different pairs and in the usual forms."""
    if not tables.keys() <= {"events", *_TABLES} or sum(map(len, tables.values())) > FEW:
        return None
    read = [_event(name, row) for name, rows in tables.items() for row in rows]
    events = [event for event in read if event]
    return events if len({event.pair for event in events}) == len(read) else None


def _event(name: str, row: Row) -> Event | None:
    text, column = _TABLES.get(name) or (row.get("type"), None)
    event_type = canonical_type(text) if isinstance(text, str) and len(text) < 100 else None
    if event_type in (None, "untag"):
        return None
    relation = Relation(str(event_type).removeprefix("un"))
    kind, usual = (Kind.USER, "other") if relation in DIRECTED else (Kind.IMAGE, "image")
    user, target = Key(Kind.USER, _id(row.get("user"))), Key(kind, _id(row.get(column or usual)))
    weight, given_at = row.get("weight"), row.get("at")
    at = None if given_at is None else _moment(given_at)
    if (
        not (user.id and target.id)
        or user == target
        or (at is None and given_at is not None)
        or not (weight is None or (type(weight) in (int, float) and 0 <= weight <= LARGEST_WEIGHT))
    ):
        return None
    pair = Pair(user, target, tuple(OPPOSITE) if relation in OPPOSITE else (relation,))
    return Event(
        pair, relation, event_type != relation, None if weight is None else float(weight), at
    )


def _id(value: Any) -> str:
    """The id, or no text if it needs a closer look."""
    if type(value) is int and value.bit_length() < 1024:
        return str(value)
    return (
        value if type(value) is str and len(value) * 4 <= LONGEST_ID and value.isprintable() else ""
    )


def _moment(value: Any) -> int | None:
    with suppress(ValueError, OverflowError):
        if type(value) is str and _ISO.fullmatch(value):
            value = datetime.fromisoformat(value)
        if type(value) is datetime:
            return as_microseconds(
                value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            )
    # Unix time since 2001, in seconds or in milliseconds.
    if type(value) in (int, float) and (1e9 <= value < 1e10 or 1e12 <= value < 1e13):
        return round(float(value) * (1e6 if value < 1e10 else 1e3))
    return None
