"""Builds the next base of a live collection beside its queries, and keeps its models current."""

import threading
import time
from dataclasses import replace

import polars as pl

from graph.model import Kind
from graph.store.nodes import StoredSnapshot
from graph.store.shown_images import ShownImages
from hyperlens.api.live.following import Follower
from hyperlens.api.live.models import LiveModels, LiveReader
from hyperlens.api.live.schedule import Schedule
from hyperlens.api.live.states import States
from hyperlens.api.live.warming import QueryKind, after_sample_writes, warm, warm_indexes
from hyperlens.api.workspace import Workspace
from loaders.visibility import public
from ranking.data.hypergraph import Hypergraph
from ranking.data.models import Models
from ranking.data.overlay import Overlay
from ranking.data.query import Task
from ranking.data.state import State
from ranking.precompute import owners

_USUAL = QueryKind(Task.IMAGES, "blend", frozenset({"user"}))
_KINDS_WARMED = 32
_IN_USE = 3600  # seconds since a kind of query was last asked


class Compactor:
    """One compaction runs at a time."""

    def __init__(
        self, workspace: Workspace, follower: Follower, states: States, models: LiveModels
    ) -> None:
        self.schedule = Schedule()
        self.kinds: dict[QueryKind, float] = {}  # when each was last asked
        self.compactions = 0
        self.refreshed_at = 0.0  # Unix time
        self.is_unfinished = False  # the base was exported during a load
        self.has_withdrawn = False  # something has gone that stored lists may still name
        self.changed_users: set[str] | None = None  # gathered once someone has asked for them
        self._workspace, self._follower = workspace, follower
        self._states, self._models = states, models
        self._fingerprint: str | None = None
        self._forgotten: frozenset[str] | None = None
        self._digests: pl.DataFrame | None = None
        self._lock = threading.RLock()

    def compact(self, insist: bool) -> None:
        """Unless it is to `insist`, it derives later rather than wait for a load or an `add`."""
        with self._lock:
            started, schedule = time.monotonic(), self.schedule
            mark = self._follower.mark()
            schedule.begin()
            has_withdrawn, self.has_withdrawn = self.has_withdrawn, False
            try:
                self._replace_base(mark, insist, has_withdrawn)
            except BaseException:
                schedule.note(is_written=True)
                self.has_withdrawn |= has_withdrawn
                raise
            finally:
                schedule.ended_at = time.monotonic()
                schedule.seconds = schedule.ended_at - started

    def _replace_base(self, mark: int, insist: bool, has_withdrawn: bool) -> None:
        is_first, refreshed_at = self._fingerprint is None, time.time()
        stored = self._export(insist, must_derive=has_withdrawn, may_derive=not is_first)
        snapshot, current = stored.snapshot, self._states.current
        self.schedule.was_fruitless = snapshot.fingerprint == self._fingerprint
        if self.schedule.was_fruitless:
            state = replace(current, overlay=Overlay.empty(current.base))
        else:
            shown = public(snapshot)
            state = State.of(Hypergraph.of(shown, self._workspace.pictures.source(shown)))
            state = replace(state, models=self._warmed_models(state))
        self._follower.rebase(state, ShownImages(stored), mark, snapshot.forgotten)
        self._fingerprint, self.is_unfinished = snapshot.fingerprint, snapshot.unfinished
        self.refreshed_at = refreshed_at
        if not self.schedule.was_fruitless:
            self.compactions += not is_first
            self._find_changed_users(current, state)
        if has_withdrawn:
            self._workspace.store.withhold(public)
        if self._forgotten != snapshot.forgotten:
            self._workspace.purger.snapshot()
            self._forgotten = snapshot.forgotten

    def _export(self, insist: bool, must_derive: bool, may_derive: bool) -> StoredSnapshot:
        store = self._workspace.store
        if insist or must_derive or store.has_underived():
            if may_derive and (stored := store.update_derived(self._workspace.rederived, insist)):
                return stored
            self.schedule.note(is_written=True)
        started = time.monotonic()
        stored = store.stored()
        self.schedule.export_seconds = time.monotonic() - started
        return stored

    def reload_models(self) -> None:
        """Serve the models that were stored since they were last read."""
        with self._lock:
            if self._models.have_changed():
                current = self._states.current
                bare = replace(current, overlay=Overlay.empty(current.base))
                self._states.put_models(current.base, self._warmed_models(bare))

    def _warmed_models(self, state: State) -> Models:
        models = Models({**state.models.loaded, **self._models.read(state.base).loaded})
        reader = LiveReader(replace(state, models=models), (), self._models.made)
        warm_indexes(state)
        asked = self.kinds.copy()
        recent = [kind for kind, at in asked.items() if at > time.monotonic() - _IN_USE]
        for kind in {_USUAL, *sorted(recent, key=asked.__getitem__)[-_KINDS_WARMED:]}:
            warm(reader, kind)
        reader.state = after_sample_writes(reader.state)
        warm(reader, _USUAL)
        return reader.state.models

    def _find_changed_users(self, old: State, new: State) -> None:
        if self.changed_users is not None:
            before = _digests(old) if self._digests is None else self._digests
            self._digests = _digests(new)
            self.changed_users.update(self._digests.join(before, before.columns, "anti")["id"])


def _digests(state: State) -> pl.DataFrame:
    return owners(state.graph).filter(kind=Kind.USER.value).select("id", "digest")
