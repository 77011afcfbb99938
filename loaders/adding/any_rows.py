"""Writes rows of any tables in one transaction, by the merge of a load."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime

import polars as pl

from graph.delta import Key, combined
from graph.errors import InputError
from graph.model import Kind, Relation
from graph.store import journal, part, places
from graph.store.connection import Connection, Run
from graph.store.difference import Difference, difference
from graph.store.nodes import StoredSnapshot
from graph.store.rules import Rules
from loaders.adding import merging, placing
from loaders.adding.changes import delta_of
from loaders.adding.outcome import AddReport, Outcome
from loaders.adding.rows import Addition
from loaders.tables import Frames

# Geoclusters, their names, spellings and visual links follow from these.
_SOURCES = (Relation.TAGGING, Relation.OWNERSHIP, Relation.LOCATION, Relation.SIMILARITY)


def add_rows(
    connection: Connection, rules: Rules, addition: Addition, now: datetime
) -> tuple[Outcome, Rules]:
    """The outcome, and the rules as they are afterwards."""
    frames = merging.tidied(addition)
    job = _Rows(addition, frames, merging.wanted_by(frames), now)
    # The merge takes far longer than the reading, so it is tried before the gate is held.
    plan = job.plan(job.read(connection.read), rules)
    return connection.write(lambda run: job.commit(run, plan))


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
    now: datetime

    def read(self, run: Run) -> StoredSnapshot:
        found = part.read_part(run, self.wanted)
        return part.with_removals(run, found, merging.removal_subjects(self.frames, found.snapshot))

    def plan(self, stored: StoredSnapshot, rules: Rules) -> _Plan:
        merged = merging.merge_part(
            stored.snapshot, rules.header, self.addition, self.frames, self.now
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
