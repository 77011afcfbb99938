"""Keeps the stored RECOMMENDED lists of the users whose data changed up to date."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import islice

import polars as pl

from graph.model import Kind
from graph.store import live_lists
from graph.store.live_lists import Head
from hyperlens.api import stamps
from hyperlens.api.live.collection import LiveCollection
from hyperlens.api.options import ListSettings
from hyperlens.api.workspace import ModelNotReady
from hyperlens.service import limits
from hyperlens.service.logs import log
from ranking.data.query import Task
from ranking.data.state import State
from ranking.engine import Ranker
from ranking.methods import BLEND, methods_for
from ranking.precompute import owners, recent_digests, with_lists

_USERS = 32  # in one step
_RUN = "service"  # the last part of a stamp, where `rank` names its run

Options = tuple[str, int]  # a method and a `k`
_USUAL = (BLEND.name, 10)  # those of a plain `rank`


class ListKeeper:
    """A list keeps the method and the `k` that `rank` gave it. A new one takes the usual ones."""

    def __init__(self, collection: LiveCollection) -> None:
        self.stored = 0  # lists, so far
        self._collection, self._workspace = collection, collection.workspace
        self._waiting: dict[str, None] = {}  # users, in the order that their data changed
        self._swept: str | None = None  # the fingerprint of the graph that was last gone through
        self._options: dict[str, Options | None] = {}  # by their digest
        collection.take_changed_users()  # it gathers them from the first call on

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def refresh_some(self) -> bool:
        """Store the next few lists, and tell whether any were waiting."""
        if self._workspace.forgetting.locked():  # each write would make it read the graph again
            return False
        self._queue(self._collection.take_changed_users())
        self._workspace.reader().run(self._sweep)
        if not (users := list(islice(self._waiting, _USERS))):
            return False
        for user in users:  # to the back, so that a step that fails holds up no other
            self._waiting[user] = self._waiting.pop(user)
        try:
            self._workspace.reader().run(partial(self._refresh, users))
        except ModelNotReady:
            return False
        for user in users:
            del self._waiting[user]
        return True

    def _queue(self, users: Iterable[str]) -> None:
        self._waiting.update(dict.fromkeys(users))

    def _sweep(self, state: State) -> None:
        """Find the lists that went stale unseen: while no service ran, or by losing an image."""
        if state.graph.fingerprint == self._swept:
            return
        stored = self._workspace.store.list_stamps().filter(kind=Kind.USER.value)
        if stored.height:
            users = owners(state.graph).filter(kind=Kind.USER.value).join(stored, on="id")
            stale = users.rename({"stamp": "stored"}).remove(stamps.HAS_SAME_DATA)
            self._queue(stale["id"].to_list())
        self._swept = state.graph.fingerprint

    def _refresh(self, users: list[str], state: State) -> None:
        store, vertices = self._workspace.store, state.vertices(Kind.USER)
        heads = store.promptly(partial(live_lists.heads, users))
        own = {user: head for user, head in heads.items() if stamps.options_in(head.stamp)}
        usual = self._usual_options(state) if len(own) < len(users) else None
        groups: dict[Options, list[tuple[str, str, int]]] = defaultdict(list)
        for user in users:
            options = self._options_of(own[user], state) if user in own else usual
            if options and (number := vertices.find(user)) is not None:
                groups[options].append((Kind.USER.value, user, number))
        for options, rows in groups.items():
            self._store(
                state, options, pl.DataFrame(rows, ["kind", "id", "number"], orient="row"), own
            )

    def _store(
        self, state: State, options: Options, users: pl.DataFrame, heads: dict[str, Head]
    ) -> None:
        ranker = _ranker(*options, state)
        users = users.with_columns(digest=recent_digests(state, users["number"].to_list()))
        starts = stamps.starts(users, ranker, state)
        is_current = [
            (head := heads.get(user)) is not None
            and not head.has_lost
            and head.stamp.startswith(start)
            for user, start in zip(users["id"], starts, strict=True)
        ]
        due = users.with_columns(stamp=starts + _RUN).remove(pl.Series(is_current))
        if due.height:
            lists = with_lists(ranker, due, state)
            write = partial(live_lists.replace, lists, ranker.method.name, _nameable(state))
            self.stored += self._workspace.store.write_results(write)

    def _usual_options(self, state: State) -> Options | None:
        sample = self._workspace.store.promptly(live_lists.sample)
        counts = Counter(self._options_of(h, state) for h in sample if stamps.options_in(h.stamp))
        return counts.most_common(1)[0][0] if counts else _USUAL

    def _options_of(self, head: Head, state: State) -> Options | None:
        """None if `rank` was given more, such as a filter that a list must not lose."""
        digest = str(stamps.options_in(head.stamp))
        if digest not in self._options:
            self._options[digest] = _method_and_k(digest, head.method, state)
            if self._options[digest] is None:
                log.info(
                    "Some stored lists were made by an earlier release, or with options besides "
                    "a method and k. Only `hyperlens rank` renews those."
                )
        return self._options[digest]


def _ranker(method: str, k: int, state: State) -> Ranker:
    return ListSettings.of(Task.IMAGES, method, k, False, {}).ranker(state)


def _method_and_k(options: str, method: str | None, state: State) -> Options | None:
    """What a `rank` was given, if that was no more than a method and a `k`.

    A stamp holds only a digest of the options, so each is tried.
    """
    known = methods_for(Task.IMAGES)
    for name in [method] if method in known else known:
        for k in range(1, limits.RESULTS + 1):
            if stamps.options_digest(_ranker(name, k, state)) == options:
                return name, k
    return None


def _nameable(state: State) -> pl.DataFrame:
    """The vertices that a stored reason can name, which are tags and places."""
    kinds = [state.vertices(kind) for kind in (Kind.TAG, Kind.PLACE)]
    tables = [(state.graph.table(v.kind), v.table(v.changed)) for v in kinds]
    return pl.concat(table.select("id", "name", "title") for pair in tables for table in pair)
