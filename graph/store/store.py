"""The one door to a home's collection."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Self, TypeVar

import polars as pl

from graph.home import Home
from graph.snapshot import Snapshot
from graph.store import cypher, results, schema, withholding, writer
from graph.store.address import Locator, UnavailableError
from graph.store.connection import Connection
from graph.store.difference import Changes, difference
from graph.store.mirror import Mirror

T = TypeVar("T")
PAUSES = (0.1, 0.5, 2, 5, 8)  # seconds between attempts, while a cluster elects a new leader


class Store:
    """The collection on the home's own server, or on NEO4J_URI.

    It connects at first use. Threads may share it.
    """

    def __init__(self, home: Home) -> None:
        self.home = home
        self._mirror = Mirror(home)
        self._locator = Locator(home)
        self._connection: Connection | None = None
        self._connecting = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Disconnect. The server stays up for the next command."""
        with self._connecting:
            if self._connection:
                self._connection.close()
            self._connection = None

    def snapshot(self) -> Snapshot:
        """The collection as it is now. The same object until something changes it."""
        return self._retrying(lambda connection: self._mirror.read(connection)[1].snapshot)

    @contextmanager
    def saving(self) -> Iterator[Snapshot]:
        """Hold the home's lock, and give the collection as it is now.

        Save only what that snapshot still holds. A `forget` purges the home under the same lock
        after it has changed the graph, so it either shows in the snapshot or finds the file.
        """
        with self.home.locked():
            yield self.snapshot()

    def renew_cache(self) -> None:
        """Replace every export on disk by the present one."""
        self._retrying(self._mirror.renew)

    def update(self, change: Callable[[Snapshot], Snapshot], finishes: bool = True) -> Changes:
        """Store what `change` makes of the collection, writing only the difference.

        Updates take turns. `change` sees `unfinished` only if an earlier update was cut short,
        and nothing is written if it raises. Unless it `finishes` that update, the flag stays.
        """
        return self._retrying(lambda connection: self._update(connection, change, finishes))

    def write_lists(
        self,
        blocks: Iterable[pl.DataFrame],
        method: str,
        at: datetime | None = None,
        made_from: pl.DataFrame | None = None,
    ) -> int:
        """Replace stored lists, each one whole, while `blocks` makes more. Gives their number.

        A block has a row for each list: its owner's `kind` and `id`, the lists `image`, `score`
        and, if there is one, `reason`, and any text as its `stamp`. `made_from` are the vertices
        that were ranked, whose words the reasons may use.
        """
        with self._mirror.writing(self._connect()) as draft:
            vertices = draft.stored.snapshot.vertices if made_from is None else made_from
            count = results.write_lists(
                draft.connection, draft.stored, blocks, method, at or datetime.now(UTC), vertices
            )
        # An image may have been hidden meanwhile.
        with self._mirror.writing(self._connect()) as draft:
            withholding.unlist_hidden(draft.connection, draft.stored)
        return count

    def list_stamps(self) -> pl.DataFrame:
        """The kind, id and stamp of each stored list. It is "" if an image has left the list."""
        return self._retrying(results.list_stamps)

    def write_topics(self, topics: pl.DataFrame) -> None:
        """Replace all topics. A row is one topic: its `user`, and its properties."""

        def write(connection: Connection) -> None:
            with self._mirror.writing(connection) as draft:
                results.write_topics(draft.connection, draft.stored, topics)

        self._retrying(write)

    def withhold(self, rule: Callable[[Snapshot], Snapshot], since: Snapshot | None = None) -> None:
        """Take out of the stored lists and topics whatever `rule` leaves out of the collection.

        So go the images that have lost their place `since` that snapshot.
        """

        def strike(connection: Connection) -> None:
            if in_use := withholding.words_in_use(connection):
                with self._mirror.writing(connection) as draft:
                    shown = rule(draft.stored.snapshot)
                    withholding.withhold(draft.connection, draft.stored, shown, in_use, since)

        self._retrying(strike)

    def cypher(
        self, query: str, parameters: Mapping[str, Any] | None = None, write: bool = False
    ) -> cypher.Table:
        """Run any query. The server refuses one that writes, unless `write`."""
        return cypher.run(self._connect(), query, parameters or {}, write)

    def describe(self) -> str:
        """The server's version and address. Raises if it cannot serve this Hyperlens."""
        self._retrying(schema.read_header)
        connection = self._connect()
        return f"{connection.version()} at {connection.address.uri}"

    def _connect(self) -> Connection:
        """Asked anew for each call, so that a store outlives a server that was killed."""
        with self._connecting:
            to = self._locator.address()
            if self._connection is None or self._connection.address != to:
                self.close()
                self._connection = Connection(to)
            return self._connection

    def _retrying(self, job: Callable[[Connection], T]) -> T:
        """Do the whole `job` again if a server that has answered before is away for a moment."""
        for pause in PAUSES:
            connection = self._connect()
            try:
                return job(connection)
            except UnavailableError:
                if not connection.has_answered:
                    raise
                time.sleep(pause)
        return job(self._connect())

    def _update(
        self, connection: Connection, change: Callable[[Snapshot], Snapshot], finishes: bool
    ) -> Changes:
        schema.prepare(connection)
        results.prepare(connection)
        with schema.turn(connection) as confirm_turn:
            if schema.read_header(connection).get("unfinished"):
                schema.await_last_writes(connection)
            with self._mirror.writing(connection) as draft:
                before, changes = draft.stored, Changes()
                unfinished = before.snapshot.unfinished and not finishes
                after = replace(change(before.snapshot), unfinished=unfinished)
                if len(before.remnants) or not _is_same(before.snapshot, after):
                    todo = difference(before, after)
                    changes = todo.counts()
                    confirm_turn()
                    # First, as nothing would tell afterwards where these images had been.
                    withholding.unlist_displaced(draft.connection, before, before.snapshot, after)
                    draft.stored = writer.write(draft.connection, before, after, todo)
                withholding.unlist_hidden(draft.connection, draft.stored)
        return changes


def _is_same(old: Snapshot, new: Snapshot) -> bool:
    return (
        schema.header(old) == schema.header(new)
        and old.vertices.equals(new.vertices)
        and old.hyperedges.equals(new.hyperedges)
        and old.removals.equals(new.removals)
    )
