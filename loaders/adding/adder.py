"""Writes a few rows in one transaction."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import polars as pl

from graph.delta import Delta, Key, combined
from graph.errors import HyperlensError, InputError
from graph.model import Kind, Relation
from graph.snapshot import digests
from graph.store import Store, journal, part, places
from graph.store.connection import Connection, Run, violates_constraint
from graph.store.difference import Difference, difference
from graph.store.nodes import StoredSnapshot
from graph.store.pairs import Edits, Facts, compare_and_set
from graph.store.rules import Rules
from graph.store.statements import as_microseconds
from loaders.adding import event as lean
from loaders.adding import merging, placing
from loaders.adding.changes import delta_of
from loaders.adding.outcome import AddReport, Outcome
from loaders.adding.rows import Addition, Row, listed_rows, read_rows
from loaders.tables import Frames

_GUESSES = 8  # after so many, an event takes its turn at the gate like any other rows
# Geoclusters, their names, spellings and visual links follow from these.
_SOURCES = (Relation.TAGGING, Relation.OWNERSHIP, Relation.LOCATION, Relation.SIMILARITY)
_NOTHING = Outcome(AddReport(), Delta(), 0, False)


class Adder:
    """Threads may share one."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._rules: Rules | None = None

    def add(self, given: Mapping[str, Iterable[Row] | None]) -> Outcome:
        tables = listed_rows(given)
        if not tables:
            return _NOTHING
        event = lean.single_event(tables)
        if event and (outcome := self._store.promptly(lambda to: self._add_event(to, event))):
            return outcome
        return self._add_rows(tables)

    def _add_event(self, connection: Connection, event: lean.Event) -> Outcome | None:
        """None if the event needs the whole merge."""
        rules, pair, now = self._current_rules(connection), event.pair, as_microseconds(_now())
        believed = Facts(rules.digest, [False], [False], [], [])
        for attempt in range(_GUESSES):
            hashes = {digests(kind, [id_])[0] for kind, id_ in (pair.user, pair.target)}
            is_withheld = bool(hashes & rules.header.private or hashes & rules.header.forgotten)
            is_void = is_withheld or lean.is_expired(event, rules.header, now)
            decision = lean.decide(event, believed, rules.header, now)
            # A removal nearly always finds something, so it looks before it guesses.
            only_looks = is_void or (event.removes and not attempt)
            edits = Edits() if only_looks else decision.edits
            try:
                answer = compare_and_set(connection, pair, believed, edits, decision.delta)
            except HyperlensError as error:
                if violates_constraint(error):  # a vertex that was renamed by hand has this key
                    return None
                raise
            if answer is None or answer[1].digest != rules.digest:
                rules = self._rules = Rules.for_adding(connection)
                believed = believed._replace(digest=rules.digest)
                continue
            sequence, facts = answer
            if is_void:
                return _NOTHING._replace(report=AddReport(withheld=is_withheld * 1))
            if len(facts.users) > 1 or len(facts.targets) > 1:
                return None
            if facts == believed and not only_looks:
                return Outcome(decision.report(event), decision.delta, sequence, bool(edits))
            believed = facts
            if not (decision := lean.decide(event, facts, rules.header, now)).edits:
                return Outcome(AddReport(), decision.delta, sequence, False)
        return None

    def _add_rows(self, tables: Mapping[str, Sequence[Row]]) -> Outcome:
        addition = read_rows(tables)
        frames = merging.tidied(addition)
        job = _Rows(addition, frames, merging.wanted_by(frames))

        def add(connection: Connection) -> Outcome:
            # The merge takes far longer than the reading, so it is tried before the gate is held.
            rules = self._current_rules(connection)
            plan = job.plan(job.read(connection.read), rules)
            outcome, self._rules = connection.write(lambda run: job.commit(run, plan))
            return outcome

        return self._store.promptly(add)

    def _current_rules(self, connection: Connection) -> Rules:
        """The rules as they were last seen. Each write makes sure that they still hold."""
        if self._rules is None:
            self._rules = Rules.for_adding(connection)
        return self._rules


@dataclass(frozen=True, eq=False)
class _Plan:
    rules: Rules
    stored: StoredSnapshot
    merged: merging.MergedPart
    todo: Difference


@dataclass(frozen=True, eq=False)
class _Rows:
    addition: Addition
    frames: Frames
    wanted: part.Wanted

    def read(self, run: Run) -> StoredSnapshot:
        found = part.read_part(run, self.wanted)
        return part.with_removals(run, found, merging.removal_subjects(self.frames, found.snapshot))

    def plan(self, stored: StoredSnapshot, rules: Rules) -> _Plan:
        merged = merging.merge_part(
            stored.snapshot, rules.header, self.addition, self.frames, _now()
        )
        return _Plan(rules, stored, merged, difference(stored, merged.after))

    def commit(self, run: Run, plan: _Plan) -> tuple[Outcome, Rules]:
        sequence, stored = journal.enter(run), self.read(run)
        if not plan.rules.hold(run):
            plan = self.plan(stored, Rules.for_writing(run))
        elif not part.is_same(stored, plan.stored):
            plan = self.plan(stored, plan.rules)
        merged, todo = plan.merged, plan.todo
        _check_vectors(run, merged.frames["embeddings"])
        rules = plan.rules.amended(run, merged.before, merged.after)
        part.write_part(run, merged.after, todo)
        part.mark_members(run, merged.frames["memberships"])
        moves = list(placing.moves(merged, self.addition.cleared.get(("images", "place"), ())))
        placed = placing.place(run, moves, merged.after.settings)

        delta = combined([delta_of(merged), placed.delta])
        erased = placed.displaced | {m.image for m in moves if m.has_moved and not m.position}
        places.unlist_images(
            run, erased | {id_ for kind, id_ in delta.withdrawn if kind is Kind.IMAGE}
        )
        journal.erase(run, [Key(Kind.IMAGE, id_) for id_ in erased])
        counts = todo.counts()
        has_changed = bool(counts) or placed.has_changed or rules is not plan.rules
        if has_changed := has_changed or bool(len(todo.new_removals) or len(todo.old_removals)):
            journal.append(run, delta)
            if (
                delta.vertices
                or delta.withdrawn
                or any(k.relation in _SOURCES for k in delta.links)
            ):
                journal.leave_to_derive(run)
        created = Counter(counts.created) + Counter({Kind.PLACE.value: placed.founded})
        report = AddReport(dict(created), counts.changed, counts.deleted, merged.withheld)
        report = replace(report, notes=tuple(merged.notes))
        return Outcome(report, delta, sequence + has_changed, has_changed), rules


def _check_vectors(run: Run, embeddings: pl.DataFrame) -> None:
    if len(embeddings) and (stored := part.vector_length(run)):
        given = len(embeddings["vector"][0])
        if given != stored:
            raise InputError(
                f"Nothing was added.\nembeddings[0]: vector has {given} numbers, and the stored "
                f"ones have {stored}. To change the model, load new embeddings for all images."
            )


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
