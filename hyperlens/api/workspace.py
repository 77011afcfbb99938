"""What the verbs work on: a home's store, its models, and its state of the moment."""

import threading
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from graph.errors import HyperlensError, InputError
from graph.home import Home
from graph.progress import note
from graph.snapshot import Snapshot
from graph.store import Store
from hyperlens.api.model_store import ModelStore
from hyperlens.api.picture_cache import PictureCache
from hyperlens.api.purging import Purger
from hyperlens.api.shown import shown_part
from loaders.flickr.migration import migrate
from loaders.visibility import public
from ranking.data.hypergraph import Hypergraph
from ranking.data.picture_table import PictureSource
from ranking.data.primitives import use_compiled
from ranking.data.state import State
from ranking.training.provider import ModelProvider, loading_from

if TYPE_CHECKING:
    from loaders.adding.adder import Adder
    from loaders.adding.outcome import AddReport

T = TypeVar("T")
Rows = Iterable[Mapping[str, Any]] | None
Tables = Mapping[str, Rows]  # by their names

UNFINISHED = "The last load is unfinished, so a part may be missing. Run it again, or wait for it."


class ModelNotReady(HyperlensError):
    """A reader that does not wait for training lacks a model."""


class Reader(Protocol):
    """Runs queries on a state."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What every answer from it should say."""

    def run(self, job: Callable[[State], T]) -> T:
        """Do `job`, perhaps several times, until the state has the models that it needs."""


class Version(ModelProvider):
    """The collection exactly as one snapshot has it. Its models are trained at first need."""

    def __init__(
        self,
        snapshot: Snapshot,
        shown: Snapshot,
        models: ModelStore,
        pictures: PictureSource,
    ) -> None:
        state = State.of(Hypergraph.of(shown, pictures))
        super().__init__(state, loading_from(models.source(snapshot)))
        self.snapshot = snapshot

    @property
    def notes(self) -> tuple[str, ...]:
        return (UNFINISHED,) if self.snapshot.unfinished else ()


class Workspace:
    """Before each call it asks Neo4j whether the graph has changed. Threads may share it."""

    is_lenient = False  # whether an unknown id is passed over with a note, or an error

    def __init__(self, home: Home, one_query: bool = False) -> None:
        """With `one_query`, it starts sooner and answers more slowly, as suits a command."""
        self.home, self.store = home, Store(home)
        self.models = ModelStore(self.store)
        self.pictures = PictureCache(self.store)
        self.purger = Purger(self.store, self.purge_models)
        self._one_query = one_query
        self._version: Version | None = None
        self._lock = threading.Lock()

    def close(self) -> None:
        with self.store:
            self.purger.catch_up()

    def snapshot(self) -> Snapshot:
        snapshot = self.purger.snapshot()
        if snapshot.unfinished:
            note(UNFINISHED)
        return snapshot

    def version(self, snapshot: Snapshot | None = None) -> Version:
        """The collection as Neo4j has it now. It is built again only after a change."""
        snapshot = snapshot or self.snapshot()
        if snapshot.vertices.is_empty():
            raise InputError(
                f"The collection in {self.home.path} is empty. "
                "Fill it with `hyperlens load`, or try `hyperlens demo`."
            )
        with self._lock:
            if self._version is None or self._version.snapshot.fingerprint != snapshot.fingerprint:
                self._version = None  # so that two hypergraphs are never in memory at once
                shown = shown_part(snapshot, self.home)
                self._version = Version(snapshot, shown, self.models, self.pictures.source(shown))
            self._version.snapshot = snapshot
            return self._version

    def reader(self) -> Reader:
        """What answers queries. Its notes are for the answers."""
        if not self._one_query:
            use_compiled()
        return self.version(self.purger.snapshot())

    def add(self, tables: Tables) -> "AddReport":
        return self._adder.add(tables).report

    def compact(self) -> None:
        """Derive from the whole collection what `add` has left provisional."""
        self.purger.snapshot()
        migrate(self.store)
        self.store.update_derived(self.rederived, insist=True)
        self.store.withhold(public)

    def after_forgetting(self) -> None:
        """Called once a `forget` is in the graph. Here the next call reads the graph anyway."""

    def after_loading(self) -> None:
        """Called once a `load` is in the graph."""

    @cached_property
    def _adder(self) -> "Adder":
        return self.new_adder()

    def new_adder(self) -> "Adder":
        from loaders.adding.adder import Adder  # a query starts sooner without the merge

        migrate(self.store)
        return Adder(self.store)

    def rederived(self, snapshot: Snapshot) -> Snapshot:
        from loaders.adding.compaction import rederived

        return rederived(snapshot, self.home)

    def purge_models(self, snapshot: Snapshot) -> None:
        self.release()
        self.models.purge(snapshot)

    def release(self) -> None:
        """Drop from memory all that was derived from the collection or its models."""
        self._version = None
