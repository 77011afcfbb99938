"""The models of a live collection: read from the home's store, and trained by another process."""

import subprocess
import sys
import threading
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import psutil

from graph.errors import HyperlensError
from graph.home import Home
from hyperlens.api.live.trainer import LEARNED, OWN_SERVER
from hyperlens.api.model_store import ModelStore
from hyperlens.api.workspace import ModelNotReady
from ranking.data.base import Base
from ranking.data.models import Models, ModelSpec, PreparedSpec
from ranking.data.state import State
from ranking.training import staleness
from ranking.training.provider import Maker, ModelProvider, prepare

_LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)


class LiveReader(ModelProvider):
    """Runs queries on one state. It reads no file, and waits for no training."""

    def __init__(self, state: State, notes: tuple[str, ...], make: Maker) -> None:
        super().__init__(state, make)
        self.notes = notes


class LiveModels:
    def __init__(self, store: ModelStore, home: Home) -> None:
        self._store, self._home = store, home
        self._wanted: set[str] = set()  # missing or stale, by name
        self._read: object = None  # the files as they were when last read
        self._child: subprocess.Popen[bytes] | None = None
        self._is_closed = False
        self._lock = threading.Lock()

    @property
    def wanted(self) -> frozenset[str]:
        with self._lock:
            return frozenset(self._wanted)

    @property
    def is_training(self) -> bool:
        return self._child is not None

    def made(self, spec: ModelSpec[Any], state: State) -> object:
        """A model that needs no learning. Any other is asked of the trainer."""
        if isinstance(spec, PreparedSpec):
            return spec.load(prepare(spec, state), state.base)
        with self._lock:
            self._wanted.add(str(spec.name))
        raise ModelNotReady(f"The model {spec.name} is still being trained.")

    def have_changed(self) -> bool:
        """Whether any process has stored a model since they were last read."""
        return self._files() != self._read

    def read(self, base: Base) -> Models:
        """All that are stored. A stale one serves until it has been trained again."""
        self._read, models = self._files(), Models()
        fresh, stale = set[str](), set[str]()
        for name, spec in LEARNED.items():
            if artifact := self._store.read(spec):
                models = models.including(spec, spec.load(artifact, base))
                (stale if staleness.is_stale(base, artifact) else fresh).add(name)
        with self._lock:
            self._wanted = (self._wanted - fresh) | stale
        return models

    def _files(self) -> object:
        files = {}
        for name in LEARNED:
            with suppress(OSError):
                files[name] = (self._home.models / f"{name}.zip").stat().st_mtime_ns
        return files

    def train(self, names: Collection[str]) -> None:
        """Wait for a child process, which has its own GIL and memory, and yields to the queries."""
        server = OWN_SERVER if self._home.ignores_uri else "any"
        command = [sys.executable, "-P", "-m", "hyperlens.api.live.trainer", str(self._home.path)]
        with self._lock:
            if self._is_closed:
                return
            child = self._child = subprocess.Popen(
                [*command, server, *sorted(names)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
            )
        with child:
            with suppress(psutil.Error):
                psutil.Process(child.pid).nice(_LOW_PRIORITY)
            said = child.stderr.read().decode(errors="replace").strip() if child.stderr else ""
            child.wait()
        with self._lock:
            self._child = None
            if not child.returncode:
                self._wanted.difference_update(names)
        if child.returncode and not self._is_closed:
            cause = said.rpartition("\n")[2] or f"it ended with status {child.returncode}"
            raise HyperlensError(f"Training failed: {cause}")

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._child:
                self._child.kill()
