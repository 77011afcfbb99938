"""Decides what one event changes, without tables, which would cost far more than its commit.

The rules are those of `merging.feedback` and `merging.views`, for one user and one target. A
property test holds the two to the same results.
"""

from collections import Counter
from dataclasses import dataclass

from graph.delta import Delta, Link
from graph.model import ADDED, LARGEST_WEIGHT, Relation
from graph.snapshot import Snapshot
from graph.store.pairs import Edge, Edits, Facts
from graph.store.statements import as_microseconds, as_time
from loaders.adding.events import OPPOSITE, Event
from loaders.adding.outcome import AddReport
from loaders.tables import MENTIONED

_STORED, _GIVEN, _REMOVAL, _IMPLIED = range(4)  # of two claims at one moment, the later here wins
_EARLIEST = -(2**62)
_DAY = 86_400 * 10**6  # microseconds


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
        if claim == _REMOVAL or (is_implied and winners[OPPOSITE[relation]][1] > _GIVEN):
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
        if claim <= _GIVEN and relation in OPPOSITE:
            before = when - (relation is Relation.FAVORITE)
            every.append((OPPOSITE[relation], before, _IMPLIED, before))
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
