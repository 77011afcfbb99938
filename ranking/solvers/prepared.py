"""The solvers' matrices as models, which are prepared from one collection exactly."""

from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from graph.artifacts import Artifact
from graph.model import Kind, Relation
from ranking.data.arrays import Sparse
from ranking.data.base import Base
from ranking.data.models import Models, PreparedSpec
from ranking.solvers.irh import THETA, Irh
from ranking.solvers.laplacian import Laplacian, normalised

_CSR = ("data", "indices", "indptr", "shape")


@dataclass(frozen=True)
class LaplacianSpec(PreparedSpec[Laplacian]):
    without: tuple[Relation, ...] = ()

    @property
    def name(self) -> str:
        return "-no-".join(["laplacian", *sorted(self.without)])

    def prepare(self, base: Base, models: Models) -> Artifact:
        return _pack(Laplacian.of(base.graph, self.without), "laplacian")

    def load(self, artifact: Artifact, base: Base) -> Laplacian:
        laplacian: Laplacian = _unpack(Laplacian, artifact, "laplacian")
        return laplacian


@dataclass(frozen=True)
class IrhSpec(PreparedSpec[Irh]):
    without: tuple[Relation, ...] = ()
    theta: float = THETA

    @property
    def name(self) -> str | None:
        return "-no-".join(["irh", *sorted(self.without)]) if self.theta == THETA else None

    def prepare(self, base: Base, models: Models) -> Artifact:
        laplacian = models[LaplacianSpec(self.without)]
        return _pack(Irh.of(laplacian, base.graph.span(Kind.IMAGE), self.theta), "irh")

    def load(self, artifact: Artifact, base: Base) -> Irh:
        solver: Irh = _unpack(Irh, artifact, "irh")
        return solver


@dataclass(frozen=True)
class HyperedgesSpec(PreparedSpec[tuple[Sparse, Sparse, pl.Series]]):
    """For explanations: the normalised incidence matrix, its transpose, and each edge's kind."""

    without: tuple[Relation, ...] = ()

    @property
    def name(self) -> None:
        return None

    def prepare(self, base: Base, models: Models) -> Artifact:
        return {}

    def load(self, artifact: Artifact, base: Base) -> tuple[Sparse, Sparse, pl.Series]:
        graph = base.graph
        edges, _ = normalised(*graph.incidence(self.without))
        return edges, edges.T.tocsr(), graph.hyperedges["kind"].filter(graph.kept(self.without))


def _pack(value: Any, path: str) -> Artifact:
    if isinstance(value, csr_array):
        return {f"{path}.{part}": getattr(value, part) for part in _CSR}
    if is_dataclass(value):
        parts = (_pack(getattr(value, f.name), f"{path}.{f.name}") for f in fields(value))
        return {key: array for part in parts for key, array in part.items()}
    return {path: np.asarray(value)}


def _unpack(kind: Any, artifact: Artifact, path: str) -> Any:
    if kind is csr_array:
        *arrays, shape = (artifact[f"{path}.{part}"] for part in _CSR)
        return csr_array(tuple(arrays), shape=tuple(shape))
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(*(_unpack(f.type, artifact, f"{path}.{f.name}") for f in fields(kind)))
    return artifact[path][()]
