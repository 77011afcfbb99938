"""The workspace of a live collection, and the threads that keep it current."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from graph.delta import Delta
from graph.errors import HyperlensError
from graph.home import Home
from graph.model import Kind
from graph.outage import UnavailableError
from graph.progress import log
from graph.snapshot import Snapshot
from graph.store import address, pairs
from graph.store.feed import Feed, News
from hyperlens.api.live.compaction import Compactor
from hyperlens.api.live.embedder import Embedder
from hyperlens.api.live.following import Follower
from hyperlens.api.live.models import LiveModels, LiveReader
from hyperlens.api.live.states import Change, States
from hyperlens.api.workspace import UNFINISHED, Reader, Tables, Workspace
from loaders.adding.outcome import AddReport
from ranking.data.hypergraph import Hypergraph
from ranking.data.models import ModelSpec, PreparedSpec
from ranking.data.primitives import use_compiled
from ranking.data.state import State

TICK = 0.25  # seconds between looks at the graph, and for work
_AFTER_FAILURE = 15.0  # seconds
_TRAINING_REST = 3  # times as long as a training took, before one for staleness alone
_PATIENCE = 2.0  # seconds that `close` waits for the threads


@dataclass(frozen=True)
class LiveStatus:
    overlay_size: int  # the writes that the next compaction will fold into the base
    compactions: int
    compaction_seconds: float  # of the last one
    refreshed_at: float  # the Unix time of the last export
    is_connected: bool  # whether Neo4j answered the last look
    is_training: bool
    models_wanted: int  # missing or stale


class LiveWorkspace(Workspace):
    """Queries read memory alone. The verbs that work on the whole graph read it from Neo4j."""

    is_lenient = True

    def __init__(self, home: Home) -> None:
        super().__init__(home)
        use_compiled()
        self._stopping = threading.Event()
        self._preparing, self._reviving = threading.RLock(), threading.Lock()
        self.forgetting = threading.Lock()  # held by a `forget`, to which other work gives way
        self._is_connected, self._retrain_at = True, 0.0
        self._states = States(State.of(Hypergraph.of(Snapshot())))
        self._live_models = LiveModels(self.models, home)
        self.embedder = Embedder(self.store)
        try:
            self._open()
        except BaseException:
            self.store.close()
            raise
        jobs = {"following": self._follow, "compaction": self._upkeep, "training": self._train}
        jobs["embedding"] = self._embed
        self._threads = [
            threading.Thread(target=self._repeat, args=job, name=f"hyperlens {job[0]}", daemon=True)
            for job in jobs.items()
        ]
        for thread in self._threads:
            thread.start()

    def _open(self) -> None:
        self._adder = self.new_adder()
        feed = self.store.promptly(lambda connection: Feed(connection, self.store.quiet_commits))
        self.purger.snapshot()
        self._follower = Follower(self.store, feed, self._states, self._heard)
        self.compactor = Compactor(self, self._follower, self._states, self._live_models)
        self.compactor.compact(insist=False)
        # The first one also loads the libraries, so it says little of how long the next will take.
        self.compactor.schedule.seconds = self.compactor.schedule.export_seconds
        self.store.promptly(pairs.plan_ahead)
        self.store.is_patient = False

    def close(self) -> None:
        self._stopping.set()
        self._live_models.close()
        deadline = time.monotonic() + _PATIENCE
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))
        self.store.close(for_good=True)

    def reader(self) -> Reader:
        notes = (UNFINISHED,) if self.compactor.is_unfinished else ()
        return LiveReader(self._states.current, notes, self._provide)

    def _provide(self, spec: ModelSpec[Any], state: State) -> object:
        if not isinstance(spec, PreparedSpec):
            return self._live_models.made(spec, state)
        with self._preparing:  # so that threads do not all work out the same model
            now = self._states.current
            if now.base is state.base and spec in now.models:
                return now.models[spec]
            model = self._live_models.made(spec, state)
            self._states.add_model(state.base, spec, model)
            return model

    def add(self, tables: Tables) -> AddReport:
        try:
            report, delta, sequence, is_entry = self._adder.add(tables)
        except UnavailableError:
            self.revive()
            raise
        self._note(self._states.apply([Change(sequence, is_entry, delta)]))
        return report

    def compact(self) -> None:
        self.compactor.compact(insist=True)

    def after_forgetting(self) -> None:
        self._follower.poll(is_urgent=True)

    def after_loading(self) -> None:
        self.compactor.compact(insist=False)

    def take_changed_users(self) -> set[str]:
        """The users whose own data may have changed since the last call. The first gives none."""
        known, taken = self.compactor.changed_users, set[str]()
        if known is None:
            self.compactor.changed_users = set()
        while known:  # one at a time, as other threads go on adding to it
            with suppress(KeyError):
                taken.add(known.pop())
        return taken

    def status(self) -> LiveStatus:
        compactor, models = self.compactor, self._live_models
        return LiveStatus(
            self._states.pending,
            compactor.compactions,
            compactor.schedule.seconds,
            compactor.refreshed_at,
            self._is_connected,
            models.is_training,
            len(models.wanted),
        )

    def revive(self) -> None:
        """Start the home's own server again, in the background. Only a write asks for that."""

        def start() -> None:
            try:
                address(self.home)
            except HyperlensError as error:
                log.warning("%s", error)
            finally:
                self._reviving.release()

        if not self._stopping.is_set() and self._reviving.acquire(blocking=False):
            threading.Thread(target=start, name="hyperlens server", daemon=True).start()

    def _heard(self, deltas: Sequence[Delta], news: News) -> None:
        self._note(deltas)
        self.compactor.schedule.note(is_written=bool(news.entries), is_doubted=news.is_incomplete)
        self.compactor.schedule.is_urgent |= bool(news.forgotten)

    def _note(self, deltas: Sequence[Delta]) -> None:
        compactor = self.compactor
        compactor.schedule.note(is_written=bool(deltas))
        for delta in deltas:
            self.embedder.expect(k.id for k, given in delta.vertices.items() if given.get("path"))
            if delta.withdrawn or any(len(link.members) == 1 for link in delta.links):
                compactor.has_withdrawn = True
            if compactor.changed_users is not None:
                keys = (key for link in delta.links for key in link.members)
                compactor.changed_users.update(id_ for kind, id_ in keys if kind is Kind.USER)

    def _repeat(self, name: str, job: Callable[[], None]) -> None:
        """Do `job` until the collection is closed."""
        rest = TICK
        while not self._stopping.wait(rest):
            rest = TICK
            try:
                job()
            except UnavailableError:
                self._is_connected, rest = False, 2 * TICK
            except Exception:
                if not self._stopping.is_set():
                    log.exception("The %s of a live collection failed, and is tried again.", name)
                rest = 1.0 if job == self._follow else _AFTER_FAILURE

    def _follow(self) -> None:
        self._follower.poll()
        self._is_connected = True

    def _upkeep(self) -> None:
        if self.forgetting.locked() and self.compactor.schedule.yields():
            return
        if self._is_connected and time.monotonic() >= self.compactor.schedule.due_at:
            self.compactor.compact(insist=False)
        self.compactor.reload_models()

    def _embed(self) -> None:
        if self._is_connected and not self.forgetting.locked():
            self.embedder.embed_some(self._states.current.graph)

    def _train(self) -> None:
        state, wanted = self._states.current, self._live_models.wanted
        if not (wanted and self._is_connected and state.graph.vertices.height):
            return
        is_missing = wanted - {spec.name for spec in state.models}
        if not is_missing and time.monotonic() < self._retrain_at:
            return
        started = time.monotonic()
        self._live_models.train(wanted)
        self._retrain_at = time.monotonic() + _TRAINING_REST * (time.monotonic() - started)
        self.compactor.reload_models()
