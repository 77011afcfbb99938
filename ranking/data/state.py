"""All that a query reads. It never changes: a write or a training makes the next state."""

from dataclasses import dataclass, replace
from typing import Self

from graph.delta import Delta
from graph.model import Kind
from ranking.data.base import Base
from ranking.data.hypergraph import Hypergraph
from ranking.data.item_features import ItemFeatures
from ranking.data.models import Model, Models, ModelSpec
from ranking.data.overlay import Overlay
from ranking.data.pictures import Pictures
from ranking.data.vertices import Vertices


@dataclass(frozen=True, eq=False)
class State:
    base: Base
    models: Models
    overlay: Overlay

    @classmethod
    def of(cls, graph: Hypergraph) -> Self:
        """With no models and no recent writes."""
        base = Base(graph)
        return cls(base, Models(), Overlay.empty(base))

    @property
    def graph(self) -> Hypergraph:
        return self.base.graph

    @property
    def items(self) -> ItemFeatures:
        return self.overlay.items

    @property
    def pictures(self) -> Pictures:
        return self.overlay.pictures

    def vertices(self, kind: Kind) -> Vertices:
        return self.overlay.vertices[kind]

    def applied(self, delta: Delta) -> Self:
        """The state after a write, at a cost that follows the overlay and not the collection."""
        return replace(self, overlay=self.overlay.applied(delta))

    def with_model(self, spec: ModelSpec[Model], model: Model) -> Self:
        return replace(self, models=self.models.including(spec, model))
