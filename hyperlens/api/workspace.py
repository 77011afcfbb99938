"""What the verbs work on: a home's store, its hypergraph of the moment, and its models."""

import gc
from functools import cached_property

from graph.artifacts import ArtifactStore
from graph.errors import InputError
from graph.home import Home
from graph.progress import note
from graph.snapshot import Snapshot
from graph.store import Store
from hyperlens.api.purging import Purger
from loaders.visibility import public
from ranking.engine import Ranker
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context, Task, Tuning

UNFINISHED = "The last load is unfinished, so a part may be missing. Run it again, or wait for it."
KEPT_RANKERS = 8


class Workspace:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.models = ArtifactStore(home.models)
        self._graph: Hypergraph | None = None
        self._rankers: dict[tuple[Task, str, str], Ranker] = {}

    @cached_property
    def store(self) -> Store:
        return Store(self.home)

    @cached_property
    def purger(self) -> Purger:
        return Purger(self.store, self.purge_models)

    def snapshot(self) -> Snapshot:
        snapshot = self.purger.snapshot()
        if snapshot.unfinished:
            note(UNFINISHED)
        return snapshot

    def graph(self, snapshot: Snapshot | None = None) -> Hypergraph:
        """The hypergraph as Neo4j has it now. It is built again only after a change."""
        snapshot = snapshot or self.snapshot()
        if snapshot.vertices.is_empty():
            raise InputError(
                f"The collection in {self.home.path} is empty. "
                "Fill it with `hyperlens load`, or try `hyperlens demo`."
            )
        if self._graph is None or self._graph.fingerprint != snapshot.fingerprint:
            self.let_go()
            self._graph = Hypergraph.of(public(snapshot))
        return self._graph

    def ranker(self, graph: Hypergraph, task: Task, method: str, tuning: Tuning) -> Ranker:
        """A ranker that stays prepared for the next query of its kind."""
        key = (task, method, repr(tuning))
        ranker = self._rankers.pop(key, None) or Ranker(self.context(graph, tuning), task, method)
        self._rankers = dict([*self._rankers.items(), (key, ranker)][-KEPT_RANKERS:])
        return ranker

    def context(self, graph: Hypergraph, tuning: Tuning | None = None) -> Context:
        return Context(graph, self.models, tuning or Tuning())

    def purge_models(self, snapshot: Snapshot) -> None:
        """Take out of the stored models whatever `snapshot` no longer holds."""
        self.let_go()
        self.models.clear()

    def let_go(self) -> None:
        """Drop from memory all that was derived from the collection or its models."""
        if self._graph:
            self._graph, self._rankers = None, {}
            gc.collect()  # a hypergraph and what it memoises refer to each other
