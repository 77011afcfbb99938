"""Changes the whole collection, as a load does, while applications go on adding to it.

An update reads and computes with the gate open, and closes it only to write. If an `add` has
meanwhile touched the same vertices, it starts again, and then keeps the gate closed throughout.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace

import polars as pl

from graph.delta import Delta, Key, leaving
from graph.model import Kind, Relation
from graph.snapshot import Snapshot, digests
from graph.store import journal, results, schema, withholding, writer
from graph.store.connection import Connection
from graph.store.difference import Changes, Difference, difference
from graph.store.mirror import Draft, Mirror
from graph.store.nodes import has_same_contents
from graph.store.vectors import with_vectors

Change = Callable[[Snapshot], Snapshot]
_REMOVAL_IDS = {"user": Kind.USER, "other": Kind.USER, "image": Kind.IMAGE}


class _OvertakenError(Exception):
    """An `add` has changed what the update was computed from."""


def update(
    connection: Connection, mirror: Mirror, change: Change, finishes: bool, reads_vectors: bool
) -> Changes:
    with _turn(connection) as confirm_turn:
        job = _Update(connection, mirror, change, confirm_turn, finishes, False, reads_vectors)
        with suppress(_OvertakenError):
            return job.beside_adds()[0]
        return job.alone()[0]


def update_derived(
    connection: Connection, mirror: Mirror, derive: Change, insist: bool
) -> Draft | None:
    if not insist and schema.is_turn_taken(connection):
        return None
    with _turn(connection) as confirm_turn:
        start = journal.last_sequence(connection.read)
        job = _Update(connection, mirror, derive, confirm_turn, finishes=False, is_derived=True)
        try:
            _, draft = job.beside_adds()
        except _OvertakenError:
            if not insist:
                return None
            _, draft = job.alone()
    if start is not None and not draft.stored.snapshot.unfinished:
        draft.connection.write(lambda run: journal.mark_derived(run, start))
    return draft


@contextmanager
def _turn(connection: Connection) -> Iterator[Callable[[], object]]:
    schema.prepare(connection)
    results.prepare(connection)
    with schema.turn(connection) as confirm_turn:
        if schema.read_header(connection).get("unfinished"):
            schema.await_last_writes(connection)
        yield confirm_turn


@dataclass(frozen=True)
class _Update:
    connection: Connection
    mirror: Mirror
    change: Change
    confirm_turn: Callable[[], object]
    finishes: bool
    is_derived: bool
    reads_vectors: bool = True

    def beside_adds(self) -> tuple[Changes, Draft]:
        return self._attempt(is_alone=False)

    def alone(self) -> tuple[Changes, Draft]:
        with journal.closed_gate(self.connection):
            return self._attempt(is_alone=True)

    def _attempt(self, is_alone: bool) -> tuple[Changes, Draft]:
        start = journal.last_sequence(self.connection.read)
        with self.mirror.writing(self.connection, reread=not self.is_derived) as draft:
            before, changes = draft.stored, Changes()
            if self.reads_vectors:
                before = with_vectors(draft.connection, before)
            unfinished = before.snapshot.unfinished and not self.finishes
            after = replace(self.change(before.snapshot), unfinished=unfinished)
            if len(before.remnants) or not has_same_contents(before.snapshot, after):
                todo = difference(before, after)
                changes = todo.counts()
                with nullcontext() if is_alone else journal.closed_gate(self.connection):
                    last = journal.last_sequence(self.connection.read)
                    if last != start and self._is_overtaken(start, last, draft, after, todo):
                        raise _OvertakenError
                    self._write(draft, after, todo, has_journal=last is not None)
            withholding.unlist_hidden(draft.connection, draft.stored)
        return changes, draft

    def _write(self, draft: Draft, after: Snapshot, todo: Difference, has_journal: bool) -> None:
        connection, before = draft.connection, draft.stored
        self.confirm_turn()
        # First, as nothing would tell afterwards where these images had been.
        withholding.unlist_displaced(connection, before, before.snapshot, after)
        unplaced = Delta()
        if has_journal and not self.is_derived:
            unplaced = _unplaced(before.snapshot, after, todo)
            gone = _named(unplaced, False) | _erased(before.snapshot, after, todo)
            connection.write(lambda run: journal.erase(run, gone))
        draft.stored = writer.write(connection, before, after, todo, self.is_derived)
        if unplaced:
            connection.write(lambda run: journal.append(run, unplaced))

    def _is_overtaken(
        self, start: int | None, last: int | None, draft: Draft, after: Snapshot, todo: Difference
    ) -> bool:
        """Whether the adds since `start` would have done something else after this update."""
        if start is None or last is None:
            return True
        entries = journal.entries(self.connection.read, start, last)
        if len(entries) != last - start:
            return True
        added = {key for _, delta in entries for key in _named(delta, self.is_derived)}
        before = draft.stored.snapshot
        if not self.is_derived:
            now = schema.with_header(before, schema.read_header(self.connection))
            hashes = (before.private ^ after.private) | (before.forgotten ^ after.forgotten)
            if (now.private, now.forgotten) != (before.private, before.forgotten) or any(
                digests(kind, [id_])[0] in hashes for kind, id_ in added
            ):
                return True
        named = pl.DataFrame(list(added), dict.fromkeys(Key._fields, pl.String), orient="row")
        return not _touched(after, todo).join(named, ["kind", "id"], "semi").is_empty()


def _named(delta: Delta, only_described: bool) -> set[Key]:
    """The vertices of a delta. Nothing that is derived follows from a mere event."""
    links = (
        link for link in delta.links if not only_described or link.relation is Relation.LOCATION
    )
    return {*delta.vertices, *delta.withdrawn, *(key for link in links for key in link.members)}


def _touched(after: Snapshot, todo: Difference) -> pl.DataFrame:
    """The kind and id of each vertex that an update changes, links, unlinks or names."""
    v, e = todo.vertices, todo.hyperedges
    now, was = pl.col("members"), pl.col("was").struct["members"]
    is_hub = pl.col("kind").is_in([Relation.MEMBERSHIP.value, Relation.LOCATION.value])
    moved = e.changed.select(
        pl.when(is_hub).then(now.list.set_symmetric_difference(was)).otherwise(now)
    )
    rows = pl.concat([e.created["members"], e.deleted["members"], moved.to_series()]).explode()
    rows = rows.drop_nulls().unique()
    removals = pl.concat([todo.new_removals, todo.old_removals])
    parts = [
        v.created,
        v.deleted,
        v.changed.remove(kind=Kind.PLACE.value),  # its centre and its name are derived
        after.vertices.select("kind", "id")[rows.filter(rows < len(after.vertices))],
        removals.select(kind=pl.lit(Kind.USER.value), id="user"),
    ]
    return pl.concat(part.select(pl.col("kind").cast(pl.String), "id") for part in parts)


def _erased(before: Snapshot, after: Snapshot, todo: Difference) -> set[Key]:
    """The users and images that an update deletes, or that `forget` takes out of the removals."""
    deleted = todo.vertices.deleted.select("kind", "id").iter_rows()
    keys = {Key(Kind(kind), id_) for kind, id_ in deleted if kind in (Kind.USER, Kind.IMAGE)}
    if after.forgotten != before.forgotten or before.unfinished:
        for column, kind in _REMOVAL_IDS.items():
            keys.update(Key(kind, id_) for id_ in todo.old_removals[column].drop_nulls())
    return keys


def _unplaced(before: Snapshot, after: Snapshot, todo: Difference) -> Delta:
    """The shown images that lose their position or their place, for the journal."""
    had_position = pl.col("was").struct["lat"].is_not_null()
    images = todo.vertices.changed.filter(kind=Kind.IMAGE.value)
    erased = images.filter(had_position, pl.col("lat").is_null())["id"].to_list()
    ids = [*erased, *withholding.displaced(before, after)]
    shown = after.vertices.filter(
        pl.col("id").is_in(ids), pl.col("hidden").ne_missing(True), kind=Kind.IMAGE.value
    )
    positions = {Key(Kind.IMAGE, id_): {"lat": None, "lon": None} for id_ in erased}
    return Delta(positions, [leaving(Key(Kind.IMAGE, id_)) for id_ in shown["id"]])
