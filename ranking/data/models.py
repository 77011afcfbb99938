"""The models that a state holds, and how a query says that it lacks one.

A query never trains or reads a file. It raises `MissingModel`; its caller fetches or trains that
model, and asks again.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeVar, cast

from graph.artifacts import Artifact
from ranking.data.base import Base

Model = TypeVar("Model")


class ModelSpec(ABC, Generic[Model]):
    """Says which model is meant. It is hashable, and `ranking.training` knows how to fit it.

    An artifact keeps ids, in table columns that are named after their `Kind`, so that it serves
    a collection that has changed a little, and so that forgotten ids can be taken out of it.
    """

    @property
    @abstractmethod
    def name(self) -> str | None:
        """What its artifact is stored as, if it is worth storing."""

    @abstractmethod
    def load(self, artifact: Artifact, base: Base) -> Model:
        """The model, in the numbering of `base`."""

    def accepts(self, artifact: Artifact) -> bool:
        """Whether a stored artifact was made for this version of the model."""
        return True


class PreparedSpec(ModelSpec[Model]):
    """A model that is not learned, but worked out quickly from one collection exactly."""

    @abstractmethod
    def prepare(self, base: Base, models: "Models") -> Artifact: ...


class MissingModel(Exception):
    def __init__(self, spec: ModelSpec[Any]) -> None:
        super().__init__(spec.name)
        self.spec = spec


@dataclass(frozen=True, eq=False)
class Models:
    loaded: Mapping[ModelSpec[Any], object] = field(default_factory=dict)

    def __getitem__(self, spec: ModelSpec[Model]) -> Model:
        try:
            return cast(Model, self.loaded[spec])
        except KeyError:
            raise MissingModel(spec) from None

    def __iter__(self) -> Iterator[ModelSpec[Any]]:
        return iter(self.loaded)

    def __contains__(self, spec: object) -> bool:
        return spec in self.loaded

    def including(self, spec: ModelSpec[Model], model: Model) -> Self:
        """With one more model. Of one sort that is not worth storing, only the latest stays."""
        others = self.loaded.items()
        kept = {s: m for s, m in others if s.name or spec.name or type(s) is not type(spec)}
        return type(self)({**kept, spec: model})
