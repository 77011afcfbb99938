"""Gives queries the models that they lack. This is the only place where a state gains one."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from graph.artifacts import Artifact
from ranking.data.arrays import Floats
from ranking.data.models import MissingModel, ModelSpec, PreparedSpec
from ranking.data.state import State
from ranking.training.staleness import stamp

T = TypeVar("T")
# From an image-text model's name and some tags to the text embeddings of those that have one.
WordEmbedder = Callable[[str, Sequence[str]], Mapping[str, Floats]]


@dataclass(frozen=True)
class TrainingOptions:
    ranks: tuple[int, int, int] | None = None  # of HOSVD
    energy: tuple[float, float, float] | None = None  # in place of its ranks
    seed: int = 0
    embed_words: WordEmbedder | None = None  # for the tagger, which also does without


# Reads a model's artifact from somewhere, or trains it. It may raise `MissingModel` in turn.
Source = Callable[[ModelSpec[Any], State], Artifact]
Maker = Callable[[ModelSpec[Any], State], object]  # the same for the model itself


def loading_from(source: Source) -> Maker:
    return lambda spec, state: spec.load(source(spec, state), state.base)


class ModelProvider:
    """A state that gains models as they are needed. Threads may share it."""

    def __init__(self, state: State, make: Maker) -> None:
        self.state, self._make = state, make
        self._lock = threading.RLock()

    def run(self, job: Callable[[State], T]) -> T:
        """Do `job`, and whenever it lacks a model, provide that and do it again."""
        while True:
            try:
                return job(self.state)
            except MissingModel as missing:
                spec = missing.spec
            self.provide(spec)

    def provide(self, spec: ModelSpec[Any]) -> None:
        with self._lock:
            if spec not in self.state.models:
                model = self.run(lambda state: self._make(spec, state))
                self.state = self.state.with_model(spec, model)


def prepare(spec: PreparedSpec[Any], state: State) -> Artifact:
    """The artifact of a model that needs no learning."""
    return {**spec.prepare(state.base, state.models), **stamp(state.base)}
