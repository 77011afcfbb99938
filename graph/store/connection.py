"""Sessions and transactions on a server, several at a time."""

import copy
import random
import re
import threading
import time
import uuid
from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar

import neo4j
from neo4j.exceptions import ClientError, ConfigurationError, DriverError, Neo4jError

from graph.errors import InputError
from graph.store.address import Address, failure
from graph.threads import CORES, overlapped

T = TypeVar("T")
R = TypeVar("R")
Run = Callable[..., list[neo4j.Record]]  # takes a query, and its parameters by name

SESSIONS = max(2, min(4, CORES))
WRITING = {"hyperlens": "writing"}  # the metadata of our write transactions
CONFLICT_ATTEMPTS = 20
# Another transaction held a lock that this one needed, or deleted what it was about to link.
_CONFLICTS = ("DeadlockDetected", "EntityNotFound")
_STARTED = """
    CALL dbms.queryJmx('java.lang:type=Runtime') YIELD attributes
    RETURN toString(attributes.StartTime.value)"""
_BOOKMARK = re.compile(rb"\x91\xcc\x10(?P<uuid>.{16})[\xc9-\xcb]?(?P<number>.{1,8})\x90", re.DOTALL)


class Connection:
    """Threads may share one. In a cluster it reads from the leader, as a follower may lag."""

    def __init__(self, to: Address) -> None:
        self.address = to
        self.commits = 0  # how many of our transactions have changed the database
        self.has_answered = False
        self._counting = threading.Lock()
        self._after: str | None = None
        self._lasting_start: str | None = None
        malformed = InputError("NEO4J_URI must look like neo4j://host:7687 or bolt://host:7687.")
        if not to.uri.startswith(("neo4j", "bolt")):  # Browser's address is the usual mistake
            raise malformed
        try:
            self._driver = neo4j.GraphDatabase.driver(
                to.uri,
                auth=(to.username, to.password),
                connection_timeout=4,
                connection_acquisition_timeout=8,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (ConfigurationError, ValueError):
            raise malformed from None

    def close(self) -> None:
        self._driver.close()

    def after(self, bookmark: str | None) -> Self:
        """A view for one job: its sessions carry `bookmark`, and it counts its own commits."""
        view = copy.copy(self)
        view.commits, view._after = 0, bookmark
        return view

    @contextmanager
    def session(self, write: bool = True, after: str | None = None) -> Iterator[neo4j.Session]:
        """A session, which waits until the server has applied all up to the bookmark `after`.

        Without `write` the server refuses to write, and a cluster's follower may answer.
        """
        after = after or self._after
        try:
            with self._driver.session(
                database=self.address.database,
                default_access_mode=neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS,
                bookmarks=neo4j.Bookmarks.from_raw_values([after] if after else []),
            ) as session:
                yield session
            self.has_answered = True
        except (Neo4jError, DriverError) as error:
            raise failure(self.address, error) from error

    @contextmanager
    def pinned(self, bookmark: str | None = None) -> Iterator[None]:
        """Keep node ids valid: none that is freed is reused while an older transaction is open."""
        with self.session(after=bookmark) as session, session.begin_transaction(timeout=0) as pin:
            pin.run("RETURN 1").consume()
            yield

    def read(self, query: str, **parameters: Any) -> list[neo4j.Record]:
        with self.session() as session:
            return list(session.run(query, parameters))

    def write(self, job: Callable[[Run], R]) -> R:
        """Do `job` in one transaction, and again if it conflicts with another.

        The driver's own retries would also wait half a minute for a server that has died.
        """
        with self.session(write=True) as session:
            return _despite_conflicts(lambda: self._commit(session, job))

    def write_once(self, query: str, **parameters: Any) -> list[neo4j.Record]:
        """Run and commit one statement in a single round trip."""
        with self.session(write=True) as session:
            return _despite_conflicts(lambda: list(session.run(query, parameters)))

    def read_marked(self, query: str, **parameters: Any) -> tuple[list[neo4j.Record], str]:
        """The records of a query, and the bookmark just after it."""
        with self.session() as session:
            records = list(session.run(query, parameters))
            return records, max(session.last_bookmarks().raw_values)

    def write_each(self, job: Callable[[Run, T], R], batches: Iterable[T]) -> Iterator[R]:
        """Do `job` for each batch, in a transaction of its own, several at a time."""
        return overlapped(lambda batch: self.write(lambda run: job(run, batch)), batches, SESSIONS)

    def _commit(self, session: neo4j.Session, job: Callable[[Run], R]) -> R:
        changed = False

        def run(query: str, /, **parameters: Any) -> list[neo4j.Record]:
            nonlocal changed
            result = transaction.run(query, parameters)
            records = list(result)
            changed |= result.consume().counters.contains_updates
            return records

        with session.begin_transaction(metadata=WRITING) as transaction:
            outcome = job(run)
        with self._counting:
            self.commits += changed
        return outcome

    def bookmark(self) -> str:
        """A text that changes with every write to the database, by anyone."""
        return self.read_marked("RETURN 1")[1]

    def bookmark_and_start(self) -> tuple[str, str]:
        """In one round trip: the bookmark, and a text that changes when the server is restarted.

        Old bookmarks come again after a backup is restored, which takes a restart. A connection to
        the home's own server ends with its process, so that server is asked once. If a server does
        not tell, the text is new for each connection.
        """
        if self._lasting_start is None:
            with self.session() as session:
                try:
                    if started := session.run(_STARTED).value():
                        self._lasting_start = started[0] if self.address.pid else None
                        return max(session.last_bookmarks().raw_values), str(started[0])
                except ClientError as error:
                    if not any(part in str(error.code) for part in (".Procedure.", ".Forbidden")):
                        raise
            self._lasting_start = uuid.uuid4().hex
        return self.bookmark(), self._lasting_start

    def version(self) -> str:
        with self.session() as session:
            return session.run("RETURN 1").consume().server.agent


def _despite_conflicts(commit: Callable[[], R]) -> R:
    for attempt in range(CONFLICT_ATTEMPTS):
        try:
            return commit()
        except Neo4jError as error:
            if not str(error.code).endswith(_CONFLICTS):
                raise
            time.sleep(random.uniform(0, 0.05 * attempt))
    return commit()


def violates_constraint(error: Exception) -> bool:
    """Whether one of our errors came from Neo4j's refusal to break a constraint."""
    return str(getattr(error.__cause__, "code", "")).endswith("ConstraintValidationFailed")


def commits_between(earlier: str, later: str) -> int | None:
    """How many transactions changed the database between two bookmarks, if they tell.

    The form of a bookmark is not promised: this knows Neo4j 5's, a database's UUID and the
    number of its last transaction in PackStream. Any other gives None, which only costs time.
    """
    try:
        first, last = (b64decode(mark.removeprefix("FB:")) for mark in (earlier, later))
    except ValueError:
        return None
    found = [_BOOKMARK.fullmatch(mark) for mark in (first, last)]
    if not (found[0] and found[1] and found[0]["uuid"] == found[1]["uuid"]):
        return None
    return int.from_bytes(found[1]["number"]) - int.from_bytes(found[0]["number"])
