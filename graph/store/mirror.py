"""Keeps a copy of the collection true, through our own writes and everyone else's."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from graph.artifacts import ArtifactStore
from graph.home import Home
from graph.progress import note
from graph.store import schema
from graph.store.cache import ExportCache
from graph.store.connection import Connection, commits_between
from graph.store.export import export
from graph.store.nodes import StoredSnapshot


class State(NamedTuple):
    """Two reads in the same state give the same collection."""

    bookmark: str
    server_start: str  # bookmarks repeat after a backup is restored


@dataclass
class Draft:
    """What the database holds once a block has written. The block keeps it true."""

    connection: Connection  # the block's own view, through which it writes
    stored: StoredSnapshot


class Mirror:
    """Reads the collection from the cache where it can. Threads may share it."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._cache = ExportCache(ArtifactStore(home.cache))
        self._exporting = threading.Lock()

    def renew(self, connection: Connection) -> StoredSnapshot:
        """Replace every export on disk by the present one, and give that."""
        with self._home.locked():
            self._cache.clear()
            state, found = self.read(connection)
            self._save(connection, state, found)
        return found

    def read(self, connection: Connection) -> tuple[State, StoredSnapshot]:
        state = State(*connection.bookmark_and_start())
        if found := self._cache.recall(str(state)):
            return state, found
        with self._exporting:  # the threads that wait here find the export in the cache
            if found := self._cache.get(str(state)):
                return state, found
            found = export(connection.after(state.bookmark), state.bookmark)
            self._cache.remember(str(state), found)
        self._save(connection, state, found)
        return state, found

    def _save(self, connection: Connection, state: State, found: StoredSnapshot) -> None:
        """Cache an export on disk, unless it may hold what has been forgotten since."""
        try:
            with self._home.locked():
                snapshot = found.snapshot
                if connection.bookmark() == state.bookmark or (
                    not snapshot.unfinished
                    and snapshot.forgotten >= {*schema.read_header(connection).get("forgotten", ())}
                ):
                    self._cache.save(found)
        except OSError as error:
            with suppress(OSError):  # the old export may hold what was just forgotten
                self._cache.clear()
            note(f"Could not cache the graph, so the next command reads it again: {error}.")

    @contextmanager
    def writing(self, connection: Connection, reread: bool = True) -> Iterator[Draft]:
        """Leave the cache fresh: with the draft if only this block wrote, else by a `reread`."""
        with connection.pinned():
            state, found = self.read(connection)
            draft = Draft(connection.after(state.bookmark), found)
            yield draft
        now = state._replace(bookmark=connection.bookmark())
        if now == state:
            return
        if commits_between(state.bookmark, now.bookmark) == draft.connection.commits:
            self._cache.remember(str(now), draft.stored)
            self._save(connection, now, draft.stored)
        elif reread:
            self.read(connection)
