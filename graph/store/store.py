"""The one door to a home's collection."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Self

import polars as pl

from graph.artifacts import ArtifactStore
from graph.home import Home
from graph.snapshot import Snapshot
from graph.store import cypher, results, schema, writer
from graph.store.address import address
from graph.store.cache import ExportCache
from graph.store.connection import Connection, commits_between
from graph.store.difference import Changes, difference
from graph.store.export import export
from graph.store.nodes import StoredSnapshot


@dataclass
class _Draft:
    """What the database holds once a block has written. The block keeps it true."""

    stored: StoredSnapshot


class Store:
    """The collection on the home's own server, or on NEO4J_URI. It connects at first use."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._cache = ExportCache(ArtifactStore(home.cache))
        self._connection: Connection | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Disconnect. The server stays up for the next command."""
        if self._connection:
            self._connection.close()
        self._connection = None

    def snapshot(self) -> Snapshot:
        """The collection as it is now. The same object until something changes it."""
        return self._read(self._connect())[1].snapshot

    def update(self, change: Callable[[Snapshot], Snapshot]) -> Changes:
        """Store what `change` makes of the collection, writing only the difference.

        Updates take turns. `change` sees `unfinished` only if an earlier update was cut short,
        and nothing is written if it raises.
        """
        connection = self._connect()
        schema.prepare(connection)
        with schema.turn(connection) as confirm_turn:
            if schema.read_header(connection).get("unfinished"):
                schema.await_last_writes(connection)
            with self._writing(connection) as draft:
                before = draft.stored
                after = replace(change(before.snapshot), unfinished=False)
                changes = Changes()
                if len(before.remnants) or not _is_same(before.snapshot, after):
                    todo = difference(before, after)
                    changes = todo.counts()
                    confirm_turn()
                    draft.stored = writer.write(connection, before, after, todo)
                results.unlist_hidden(connection, draft.stored)
        return changes

    def write_lists(
        self, blocks: Iterable[pl.DataFrame], method: str, at: datetime | None = None
    ) -> int:
        """Replace stored lists, each one whole, while `blocks` makes more. Gives their number.

        A block has a row for each list: its owner's `kind` and `id`, the lists `image`, `score`
        and, if there is one, `reason`, and any text as its `stamp`.
        """
        connection = self._connect()
        with self._writing(connection) as draft:
            at = at or datetime.now(UTC)
            count = results.write_lists(connection, draft.stored, blocks, method, at)
        with self._writing(connection) as draft:  # an image may have been hidden meanwhile
            results.unlist_hidden(connection, draft.stored)
        return count

    def list_stamps(self) -> pl.DataFrame:
        """The kind, id and stamp of each stored list. It is "" if an image has left the list."""
        return results.list_stamps(self._connect())

    def write_topics(self, topics: pl.DataFrame) -> None:
        """Replace all topics. A row is one topic: its `user`, and its properties."""
        connection = self._connect()
        with self._writing(connection) as draft:
            results.write_topics(connection, draft.stored, topics)

    def cypher(
        self, query: str, parameters: Mapping[str, Any] | None = None, write: bool = False
    ) -> cypher.Table:
        """Run any query. The server refuses one that writes, unless `write`."""
        return cypher.run(self._connect(), query, parameters or {}, write)

    def describe(self) -> str:
        """The server's version and address. Raises if it cannot serve this Hyperlens."""
        connection = self._connect()
        schema.read_header(connection)
        return f"{connection.version()} at {connection.address.uri}"

    def _connect(self) -> Connection:
        """Asked anew for each call, so that a store outlives a server that was killed."""
        to = address(self.home)
        if self._connection is None or self._connection.address != to:
            self.close()
            self._connection = Connection(to)
        return self._connection

    def _read(self, connection: Connection) -> tuple[str, StoredSnapshot]:
        bookmark = connection.bookmark()
        found = self._cache.get(bookmark)
        if found is None:
            found = export(connection, bookmark)
            self._cache.put(bookmark, found)
        return bookmark, found

    @contextmanager
    def _writing(self, connection: Connection) -> Iterator[_Draft]:
        """Leave the cache fresh: with the draft if only this block wrote, else with an export."""
        with connection.pinned():
            bookmark, found = self._read(connection)
            draft, commits = _Draft(found), connection.commits
            yield draft
        now = connection.bookmark()
        if now == bookmark:
            return
        if commits_between(bookmark, now) == connection.commits - commits:
            self._cache.put(now, draft.stored)
        else:
            self._read(connection)


def _is_same(old: Snapshot, new: Snapshot) -> bool:
    return (
        schema.header(old) == schema.header(new)
        and old.vertices.equals(new.vertices)
        and old.hyperedges.equals(new.hyperedges)
        and old.removals.equals(new.removals)
    )
