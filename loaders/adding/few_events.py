"""Writes a few events with one statement for each. A single event is a single round trip."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from graph.delta import Delta, combined
from graph.errors import HyperlensError
from graph.snapshot import digests
from graph.store import journal
from graph.store.connection import Connection, Run, violates_constraint
from graph.store.pairs import Edits, Facts, compare_and_set
from graph.store.rules import Rules
from loaders.adding.deciding import decide, is_expired
from loaders.adding.events import Event
from loaders.adding.outcome import AddReport, Outcome

_GUESSES = 8


class NeedsMergeError(Exception):
    """Nothing was written, as these events meet something that only the whole merge handles."""


class StaleRulesError(Exception):
    """Nothing was written, as the rules have changed."""


def add_events(connection: Connection, rules: Rules, events: Sequence[Event], now: int) -> Outcome:
    writer = _Writer(rules, now)
    try:
        if len(events) == 1:
            return writer.one(connection.write_once, events[0], is_alone=True)
        return connection.write(lambda run: writer.several(run, events))
    except HyperlensError as error:
        if violates_constraint(error):  # a vertex that was renamed by hand has the same key
            raise NeedsMergeError from error
        raise


@dataclass(frozen=True)
class _Writer:
    rules: Rules
    now: int  # microseconds

    def several(self, run: Run, events: Sequence[Event]) -> Outcome:
        """They share one entry in the journal."""
        reports, deltas, sequences, changes = zip(
            *(self.one(run, event, is_alone=False) for event in events), strict=True
        )
        delta, has_changed = combined(deltas), any(changes)
        if has_changed:
            journal.append(run, delta)
        created, changed, deleted = (
            dict(sum((Counter(getattr(report, name)) for report in reports), Counter[str]()))
            for name in ("created", "changed", "deleted")
        )
        report = AddReport(created, changed, deleted, sum(each.withheld for each in reports))
        return Outcome(report, delta, sequences[-1] + has_changed, has_changed)

    def one(self, run: Run, event: Event, is_alone: bool) -> Outcome:
        pair, header = event.pair, self.rules.header
        hashes = {digests(kind, [id_])[0] for kind, id_ in (pair.user, pair.target)}
        is_withheld = bool(hashes & header.private or hashes & header.forgotten)
        is_void = is_withheld or is_expired(event, header, self.now)
        believed = Facts(self.rules.digest, [False], [False], [], [])
        decision = decide(event, believed, header, self.now)
        for attempt in range(_GUESSES):
            # A removal nearly always finds something, so it looks before it guesses.
            edits = Edits() if is_void or (event.removes and not attempt) else decision.edits
            answer = compare_and_set(
                run, pair, believed, edits, decision.delta if is_alone else None
            )
            if answer is None or answer[1].digest != self.rules.digest:
                raise StaleRulesError
            sequence, facts = answer
            if is_void:
                return Outcome(AddReport(withheld=int(is_withheld)), Delta(), sequence, False)
            if edits and facts == believed:
                return Outcome(decision.report(event), decision.delta, sequence, True)
            if len(facts.users) > 1 or len(facts.targets) > 1:
                break
            believed, decision = facts, decide(event, facts, header, self.now)
            if not decision.edits:
                return Outcome(AddReport(), decision.delta, sequence, False)
        raise NeedsMergeError
