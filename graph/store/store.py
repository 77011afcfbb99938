"""The one door to a home's collection."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self, TypeVar

import polars as pl

from graph.errors import HyperlensError
from graph.home import Home
from graph.outage import UnavailableError
from graph.pictures import Embedded
from graph.snapshot import Snapshot
from graph.store import cypher, embeddings, journal, part, results, schema, updating, withholding
from graph.store.address import Locator, is_outage
from graph.store.connection import Connection
from graph.store.difference import Changes
from graph.store.mirror import Mirror
from graph.store.nodes import StoredSnapshot
from graph.store.vectors import with_vectors

T = TypeVar("T")
PAUSES = (0.1, 0.5, 2, 5, 8)  # seconds between attempts, while a cluster elects a new leader


class Store:
    """The collection on the home's own server, or on NEO4J_URI.

    It connects at first use. Threads may share it.
    """

    def __init__(self, home: Home) -> None:
        self.home = home
        self.is_patient = True  # it starts the home's server, and waits for one that is away
        self.quiet_commits = 0  # of its own, which a live collection need not read back
        self._counting = threading.Lock()
        self._mirror = Mirror(home)
        self._locator = Locator(home)
        self._connection: Connection | None = None
        self._is_closed = False
        self._connecting = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self, for_good: bool = False) -> None:
        """Disconnect. The server stays up. Unless this is `for_good`, the next call connects."""
        with self._connecting:
            self._is_closed |= for_good
            if self._connection:
                self._connection.close()
            self._connection = None

    def snapshot(self) -> Snapshot:
        """The collection as it is now. The same object until something changes it."""
        return self.stored().snapshot

    def snapshot_with_vectors(self) -> Snapshot:
        """The same, with the vectors of the table `embeddings` read."""

        def read(connection: Connection) -> Snapshot:
            with connection.pinned():
                return with_vectors(connection, self._mirror.read(connection)[1]).snapshot

        return self._retrying(read)

    def embeddings(self, images: Sequence[str], model: str | None) -> Iterator[Embedded]:
        """The embeddings of these images' pictures, by one model or any, a block at a time."""
        return embeddings.read(self._connect(), images, model)

    def described_images(self, images: Sequence[str]) -> pl.DataFrame:
        """The `id`, `path` and `picture_key` of those of these images that are shown."""
        return self._retrying(lambda connection: embeddings.described(connection.read, images))

    def vision_model(self) -> str | None:
        return self._retrying(lambda connection: embeddings.model(connection.read))

    def write_embeddings(self, model: str, blocks: Iterable[Embedded]) -> int:
        """Commit each block as it comes, without waiting for a turn. Gives how many were stored."""
        count = 0
        for block in blocks:
            if not count:
                size = block.vectors.shape[1]
                self._retrying(partial(embeddings.prepare, by=model, dimensions=size))
            count += self._retrying(partial(embeddings.write, by=model, embedded=block))
        return count

    @contextmanager
    def saving(self) -> Iterator[Snapshot]:
        """Hold the home's lock, and give the collection as it is now.

        Save only what that snapshot still holds. A `forget` purges the home under the same lock
        after it has changed the graph, so it either shows in the snapshot or finds the file.
        """
        with self.home.locked():
            yield self.snapshot()

    def renew_cache(self) -> Snapshot:
        """Replace every export on disk by the present one, and give that."""
        return self._retrying(self._mirror.renew).snapshot

    def update(
        self,
        change: Callable[[Snapshot], Snapshot],
        finishes: bool = True,
        reads_vectors: bool = True,
    ) -> Changes:
        """Store what `change` makes of the collection, writing only the difference.

        Updates take turns. `change` sees `unfinished` only if an earlier update was cut short,
        and nothing is written if it raises. Unless it `finishes` that update, the flag stays.
        It is called a second time if an `add` has meanwhile touched what it would change.
        Unless it `reads_vectors`, it gets them UNREAD, as `snapshot` does, and they stay stored.
        """
        return self._retrying(
            lambda to: updating.update(to, self._mirror, change, finishes, reads_vectors)
        )

    def update_derived(
        self, derive: Callable[[Snapshot], Snapshot], insist: bool
    ) -> StoredSnapshot | None:
        """Like `update`, for geoclusters, spellings and visual links. It gives what it stored.

        Unless told to `insist`, it gives up while a load runs, or if an `add` overtakes it.
        """
        draft = self._retrying(lambda to: updating.update_derived(to, self._mirror, derive, insist))
        if draft:
            self._count_quiet(draft.connection)
        return draft.stored if draft else None

    def has_underived(self) -> bool:
        """Whether something was added from which `update_derived` has yet to derive."""
        return self._retrying(lambda connection: journal.has_underived(connection.read))

    def write_results(self, job: Callable[[Connection], T]) -> T:
        """Like `promptly`, for a job that stores only lists or topics. It causes no refresh."""

        def counted(connection: Connection) -> T:
            view = connection.after(None)
            try:
                return job(view)
            finally:
                self._count_quiet(view)

        return self.promptly(counted)

    def _count_quiet(self, view: Connection) -> None:
        with self._counting:
            self.quiet_commits += view.commits

    def stored(self) -> StoredSnapshot:
        """The collection as it is now, with the nodes that hold it."""
        return self._retrying(lambda connection: self._mirror.read(connection)[1])

    def promptly(self, job: Callable[[Connection], T]) -> T:
        """Do a small `job` once. If the server is away, raise `UnavailableError` at once."""
        try:
            return job(self._connect())
        except HyperlensError as error:
            if is_outage(error) and not isinstance(error, UnavailableError):
                raise UnavailableError(str(error)) from error
            raise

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
        self._count_quiet(draft.connection)
        # An image may have been hidden meanwhile.
        with self._mirror.writing(self._connect()) as draft:
            withholding.unlist_hidden(draft.connection, draft.stored)
        return count

    def added_members(self) -> pl.DataFrame:
        """The `user` and `group` of each membership that came through `add`."""
        return self._retrying(lambda connection: part.added_members(connection.read))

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
            if self._is_closed:
                raise UnavailableError("This collection has been closed.")
            to = self._locator.address(start=self.is_patient)
            if self._connection is None or self._connection.address != to:
                self.close()
                self._connection = Connection(to)
            return self._connection

    def _retrying(self, job: Callable[[Connection], T]) -> T:
        """Do the whole `job` again if a server that has answered before is away for a moment."""
        for pause in PAUSES if self.is_patient else ():
            connection = self._connect()
            try:
                return job(connection)
            except UnavailableError:
                if not connection.has_answered:
                    raise
                time.sleep(pause)
        return job(self._connect()) if self.is_patient else self.promptly(job)
