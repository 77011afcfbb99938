"""The home's trained models: read while they fit the collection, and trained when they do not."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from graph.artifacts import Artifact, ArtifactStore
from graph.snapshot import Snapshot
from graph.store import Store
from hyperlens.api import word_embeddings
from ranking.data.arrays import Floats
from ranking.data.base import Base
from ranking.data.models import ModelSpec, PreparedSpec
from ranking.data.state import State
from ranking.search.tensor_model import HOSVD
from ranking.training import staleness
from ranking.training.provider import Source, TrainingOptions, prepare

_HOSVD_OPTIONS = ("ranks", "energy")
_FORMAT_1_PREFIX = "blend-"  # of the first release's models that no later one overwrites


class ModelStore:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.artifacts = ArtifactStore(store.home.models)

    def source(self, snapshot: Snapshot) -> Source:
        """For a state that was built from `snapshot`: each model is trained at first need."""

        def fetch(spec: ModelSpec[Any], state: State) -> Artifact:
            stored = self.read(spec)
            if stored is not None and not staleness.is_stale(state.base, stored):
                return stored
            return self.train(spec, state, snapshot, self.options(spec))

        return fetch

    def read(self, spec: ModelSpec[Any]) -> Artifact | None:
        """The stored artifact, stale or not, unless another version of the model wrote it."""
        stored = self.artifacts.get(spec.name) if spec.name else None
        return stored if stored and staleness.is_readable(stored) and spec.accepts(stored) else None

    def options(self, spec: ModelSpec[Any]) -> TrainingOptions:
        """HOSVD keeps the ranks or the energy that it was last given."""
        if spec != HOSVD or not (last := self.artifacts.get(HOSVD.name)):
            return TrainingOptions()
        ranks, energy = (tuple(last[name].tolist()) or None for name in _HOSVD_OPTIONS)
        return replace(TrainingOptions(), ranks=ranks, energy=energy)

    def train(
        self, spec: ModelSpec[Any], state: State, snapshot: Snapshot, options: TrainingOptions
    ) -> Artifact:
        """Train a model and store it, without whatever has been forgotten since `snapshot`."""
        if isinstance(spec, PreparedSpec):
            artifact = prepare(spec, state)
        else:
            from ranking.training.train import train  # Numba and SciPy's optimisers are slow

            artifact = train(spec, state, replace(options, embed_words=self.embed_words))
        if spec.name:
            with self._store.saving() as now:
                is_clean = now.forgotten == snapshot.forgotten
                if kept := artifact if is_clean else staleness.purged(artifact, now):
                    self.artifacts.put(spec.name, kept)
                for name in self.artifacts.names():
                    if name.startswith(_FORMAT_1_PREFIX):
                        self.artifacts.remove(name)
        return artifact

    def embed_words(self, model: str, words: Sequence[str]) -> dict[str, Floats]:
        """The text embeddings of tags. Each is made once, and then kept with the models."""
        known = word_embeddings.unpacked(self.artifacts.get(word_embeddings.NAME), model)
        if new := word_embeddings.embedded(model, [word for word in words if word not in known]):
            known |= new
            with self._store.saving() as now:
                artifact = word_embeddings.packed(known, model)
                self.artifacts.put(word_embeddings.NAME, staleness.without_gone(artifact, now))
        return {word: known[word] for word in words if word in known}

    def purge(self, snapshot: Snapshot) -> None:
        """Take out of the stored models whatever `snapshot` no longer holds, and keep the rest."""
        for name in self.artifacts.names():
            stored = self.artifacts.get(name)
            if kept := stored and staleness.purged(stored, snapshot):
                self.artifacts.put(name, kept)
            elif stored and name == word_embeddings.NAME:
                self.artifacts.put(name, staleness.without_gone(stored, snapshot))
            elif stored and name == HOSVD.name:
                self.artifacts.put(name, {option: stored[option] for option in _HOSVD_OPTIONS})
            else:
                self.artifacts.remove(name)

    def counts(self, base: Base) -> dict[str, int]:
        """How many learned models are stored, and how many of those are stale."""
        stored = filter(None, map(self.artifacts.get, self.artifacts.names()))
        stale = [staleness.is_stale(base, each) for each in stored if staleness.is_learned(each)]
        return {"trained": len(stale), "stale": sum(stale)}
