"""The change feed: tells cheaply what any client has written since the last look.

The journal gives every `add`. The bookmark counts all commits, so it tells whether there were
others. Only then are hidden and deleted images and new hyperedges sought, and an export is due.
"""

import time
from dataclasses import dataclass, field

from graph.delta import Delta, Key
from graph.model import Kind
from graph.store import journal, schema
from graph.store.connection import Connection, commits_between
from graph.store.journal import Entry
from graph.store.new_hyperedges import NewHyperedges
from graph.store.rules import DIGEST, Rules
from graph.store.shown_images import ShownImages

SCAN_PAUSE = 0.75  # seconds between looks at the images, while their number stays the same

_STATE = f"""
    CALL () {{ MATCH (n:Image) RETURN count(n) AS images }}
    OPTIONAL MATCH {journal.HEAD} RETURN head.sequence, {DIGEST}, timestamp(), images"""


@dataclass(frozen=True)
class News:
    sequence: int  # the journal's last number
    entries: list[Entry] = field(default_factory=list)
    by_cypher: Delta = field(default_factory=Delta)  # as it stood after all the entries
    forgotten: frozenset[str] = frozenset()  # the hashes that are new
    is_incomplete: bool = False  # there were writes that only an export can tell


@dataclass(frozen=True)
class _Mark:
    bookmark: str
    sequence: int
    quiet_commits: int


@dataclass(frozen=True)
class _OtherCommits:
    """How many commits were neither adds nor quiet, in all, at each of the last few looks.

    A commit that is under way may be counted at one look and explained at the next. So any move
    is worth a cheap search, but only a rise that lasts is worth an export.
    """

    totals: tuple[int, ...] = (0, 0, 0, 0)
    level: int = 0  # the total that has lasted
    has_risen: bool = False

    @property
    def has_moved(self) -> bool:
        return len(set(self.totals[-3:])) > 1

    def plus(self, commits: int) -> "_OtherCommits":
        totals = (*self.totals[1:], self.totals[-1] + commits)
        level = min(max(self.level, min(totals)), max(totals))
        return _OtherCommits(totals, level, level > self.level)


class Feed:
    """Make it before the export that it is to follow. One thread at a time may use it."""

    def __init__(self, connection: Connection, quiet_commits: int) -> None:
        schema.prepare(connection)
        connection.write(journal.enter)
        [[sequence, _, now, _]], bookmark = connection.read_marked(_STATE)
        self._mark = _Mark(bookmark, sequence, quiet_commits)
        self._rules = Rules.of(schema.read_header(connection))
        self._hyperedges = NewHyperedges(now)
        self._shown: ShownImages | None = None
        self._others = _OtherCommits()
        self._is_scan_due = False
        self._scanned_at, self._scanned_images = 0.0, -1

    @property
    def sequence(self) -> int:
        return self._mark.sequence

    @property
    def forgotten(self) -> frozenset[str]:
        return self._rules.header.forgotten

    @property
    def expected(self) -> set[str]:
        """The images that an `add` has named since the last look at them."""
        return self._shown.expected if self._shown else set()

    def follow(self, shown: ShownImages) -> None:
        """From now on, report the images that leave this export."""
        self._shown = shown

    def _expect(self, delta: Delta) -> None:
        """An image that an `add` has named must be reported if Cypher takes it away at once."""
        named = (*delta.vertices, *(k for link in delta.links if link.weight for k in link.members))
        if self._shown:
            self._shown.expect([id_ for kind, id_ in named if kind is Kind.IMAGE])

    def poll(self, connection: Connection, quiet_commits: int, is_urgent: bool = False) -> News:
        """`quiet_commits` counts this client's own that change nothing which it must read back."""
        [[sequence, digest, now, images]], bookmark = connection.read_marked(_STATE)
        if sequence is None:  # the database was emptied, or replaced
            schema.prepare(connection)
            sequence = connection.write(journal.enter)
        last, mark = self._mark, _Mark(bookmark, sequence, quiet_commits)
        appended = sequence - last.sequence
        entries = journal.entries(connection.read, last.sequence, sequence) if appended > 0 else []
        for entry in entries:
            self._expect(entry.delta)

        commits = commits_between(last.bookmark, bookmark)
        is_lost = len(entries) != appended or (bookmark != last.bookmark and (commits or 0) <= 0)
        others = self._others.plus((commits or 0) - appended - (quiet_commits - last.quiet_commits))
        has_others = is_lost or others.has_moved
        rules = self._rules
        if digest != rules.digest:
            rules = Rules.of(schema.read_header(connection))

        links = []
        if has_others:
            self._is_scan_due = True
            links = self._hyperedges.links(connection.read, now, rules.header.forgotten)
        else:
            self._hyperedges.skip_to(now)
        gone = self._gone_images(connection, images, is_urgent)
        forgotten = frozenset[str]()
        if rules is not self._rules:
            forgotten = rules.header.forgotten - self._rules.header.forgotten
        self._mark, self._rules, self._others = mark, rules, others
        by_cypher = Delta(links=links, withdrawn=[Key(Kind.IMAGE, id_) for id_ in gone])
        return News(sequence, entries, by_cypher, forgotten, is_lost or others.has_risen)

    def _gone_images(self, connection: Connection, images: int, is_urgent: bool) -> list[str]:
        is_time = time.monotonic() > self._scanned_at + SCAN_PAUSE or images < self._scanned_images
        if not (self._shown and self._is_scan_due and (is_time or is_urgent)):
            return []
        gone = self._shown.gone(connection.read)
        self._is_scan_due, self._scanned_at, self._scanned_images = False, time.monotonic(), images
        return gone
