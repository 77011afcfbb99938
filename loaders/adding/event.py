"""Adds a single event without tables, which would cost many times more than its commit.

The rules are those of `merging.feedback` and `merging.views`, for one user and one target. A
property test holds the two to the same results.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from graph.delta import Delta, Key, Link
from graph.model import ADDED, DIRECTED, LARGEST_WEIGHT, Kind, Relation
from graph.snapshot import Snapshot
from graph.store.pairs import Edge, Edits, Facts, Pair
from graph.store.statements import as_microseconds, as_time
from loaders.adding.outcome import AddReport
from loaders.adding.rows import Row
from loaders.checks import LONGEST_ID
from loaders.event_types import canonical_type
from loaders.tables import MENTIONED

_OPPOSITE = {Relation.FAVORITE: Relation.DISLIKE, Relation.DISLIKE: Relation.FAVORITE}
_STORED, _GIVEN, _REMOVAL, _IMPLIED = range(4)  # of two claims at one moment, the later here wins
_EARLIEST = -(2**62)
_DAY = 86_400 * 10**6  # microseconds
_ISO = re.compile(r"[12]\d{3}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d{1,6})?(Z|[+-]\d\d:\d\d)?)?")
_TABLES = {"favorites": ("favorite", "image"), "follows": ("follow", "followed")}


class Event(NamedTuple):
    pair: Pair
    relation: Relation
    removes: bool
    weight: float | None
    at: int | None  # microseconds


def single_event(tables: Mapping[str, Sequence[Row]]) -> Event | None:
    """The event, if that is all there is and its values have their plainest forms."""
    if len(tables) != 1:
        return None
    [(name, rows)] = tables.items()
    if len(rows) != 1 or name not in ("events", *_TABLES):
        return None
    row = rows[0]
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
    pair = Pair(user, target, tuple(_OPPOSITE) if relation in _OPPOSITE else (relation,))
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


def is_expired(event: Event, header: Snapshot, now: int) -> bool:
    """Whether it is a view that is older than the setting `keep_views`."""
    days = header.settings.keep_views
    return event.relation is Relation.VIEW and bool(days and (event.at or now) < now - days * _DAY)


@dataclass(frozen=True)
class Decision:
    edits: Edits
    delta: Delta

    def report(self, event: Event) -> AddReport:
        edits, ends = self.edits, event.pair._asdict()
        created = [ends[end].kind.value for end in edits.new_vertices]
        created += [edits.created.relation] if edits.created else []
        changed, deleted = ([e.relation for e in edges] for edges in (edits.changed, edits.deleted))
        return AddReport(dict(Counter(created)), dict(Counter(changed)), dict(Counter(deleted)))


def decide(event: Event, facts: Facts, header: Snapshot, now: int) -> Decision:
    """What the event changes, if these are the facts."""
    edits, pair = Edits(), event.pair
    if not event.removes:
        nodes = {"user": facts.users, "target": facts.targets}
        edits.new_vertices = {end: MENTIONED for end, found in nodes.items() if not found}
    # An event without a time is the latest, whatever another machine's clock has said.
    stored = [*(edge.at for edge in facts.edges), *(at for _, at in facts.removals)]
    stored += [as_microseconds(time) for time in header.undated.values()]
    at = max([now, *(t + 2 for t in stored if t is not None)]) if event.at is None else event.at
    if event.relation is Relation.VIEW:
        _count_view(event, at, facts, edits)
    else:
        _let_latest_win(event, at, facts, header, edits)

    standing = [*(e for e in facts.edges if e not in edits.deleted), *edits.changed, edits.created]
    edges = {edge.relation: edge for edge in standing if edge}
    is_shown = not any(facts.users + facts.targets)
    members = (pair.user, pair.target)
    links = [
        Link(relation, members, 1.0 if edge.weight is None else edge.weight, as_time(edge.at))
        if (edge := edges.get(relation))
        else Link(relation, members, 0.0)
        for relation in pair.relations
        if relation is event.relation or any(e.relation == relation for e in facts.edges)
    ]
    return Decision(edits, Delta(links=[link for link in links if is_shown or not link.weight]))


def _count_view(event: Event, at: int, facts: Facts, edits: Edits) -> None:
    if all(edge.at is None or edge.at < at for edge in facts.edges):
        count = max((1 if edge.weight is None else edge.weight for edge in facts.edges), default=0)
        weight = count + (1.0 if event.weight is None else event.weight)
        _put(event.relation, min(weight, LARGEST_WEIGHT), at, facts, edits)


def _let_latest_win(event: Event, at: int, facts: Facts, header: Snapshot, edits: Edits) -> None:
    winners = _latest_claims(event, at, facts, header)
    removals = dict(facts.removals)
    for relation, (moment, claim, time) in winners.items():
        if claim == _GIVEN:
            _put(relation, event.weight, at, facts, edits)
        elif claim >= _REMOVAL:
            edits.deleted += [edge for edge in facts.edges if edge.relation == relation]
        # While a favorite or a dislike stands, it says by itself that its opposite is gone.
        is_implied = claim == _IMPLIED and moment > _EARLIEST
        if claim == _REMOVAL or (is_implied and winners[_OPPOSITE[relation]][1] > _GIVEN):
            if removals.get(relation, _EARLIEST) != time:
                edits.new_removals[relation] = time
        elif relation in removals:
            edits.old_removals.append(relation)


def _latest_claims(
    event: Event, at: int, facts: Facts, header: Snapshot
) -> dict[Relation, tuple[int, int, int | None]]:
    """For each relation, the moment, the kind and the time of the claim that wins."""

    def moment(relation: str, time: int | None) -> int:
        loaded = header.undated.get(relation)
        return time if time is not None else as_microseconds(loaded) if loaded else _EARLIEST

    given = (event.relation, at, _REMOVAL if event.removes else _GIVEN, at)
    stored: list[tuple[str, int, int | None]] = [(e.relation, _STORED, e.at) for e in facts.edges]
    standing = {edge.relation for edge in facts.edges}
    stored += [(name, _REMOVAL, time) for name, time in facts.removals if name not in standing]
    every = [given, *((Relation(r), moment(r, time), claim, time) for r, claim, time in stored)]
    for relation, when, claim, _ in every[:]:
        if claim <= _GIVEN and relation in _OPPOSITE:
            before = when - (relation is Relation.FAVORITE)
            every.append((_OPPOSITE[relation], before, _IMPLIED, before))
    return {claim[0]: claim[1:] for claim in sorted(every, key=lambda claim: claim[1:3])}


def _put(relation: Relation, weight: float | None, at: int, facts: Facts, edits: Edits) -> None:
    edges = [edge for edge in facts.edges if edge.relation == relation]
    if not edges:
        edits.created = Edge(-1, relation.value, weight, at, ADDED)
    for edge in edges:
        is_later = edge.at is not None and edge.at < at
        kept = weight if is_later or weight is not None else edge.weight
        renewed = edge._replace(weight=kept, at=at, origin=edge.origin and ADDED)
        if renewed != edge:
            edits.changed.append(renewed)
