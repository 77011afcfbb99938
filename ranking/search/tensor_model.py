"""A trained model of the user-image-tag tensor, with the topics that were found with it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from propcache.api import cached_property

from graph.artifacts import Artifact
from graph.model import Kind
from ranking.data.arrays import Floats, Ints
from ranking.data.base import Base
from ranking.data.embeddings import Embeddings
from ranking.data.id_tables import embeddings_of
from ranking.data.models import ModelSpec
from ranking.models.tucker import MODES
from ranking.search.topics import Topics


@dataclass(frozen=True, eq=False)
class TensorModel:
    """Ŷ = core ×₁ users ×₂ images ×₃ tags. Vertices newer than the model have no factors."""

    artifact: Artifact
    base: Base

    @cached_property
    def factors(self) -> dict[Kind, Embeddings]:
        return {kind: embeddings_of(self.base.graph, kind, self.artifact[kind]) for kind in MODES}

    @cached_property
    def topics(self) -> Topics:
        return Topics.of(self.artifact, self.base)

    def known(self, kind: Kind, numbers: Sequence[int] | Ints) -> Ints:
        """Those of these vertices that the model was trained on."""
        numbers = np.array(numbers, np.int64)
        return numbers[self.factors[kind].has(numbers)]

    def vector(self, kind: Kind, numbers: Sequence[int] | Ints) -> Floats:
        """The mean vector of those that are known, or else one that stands for all of the kind."""
        if len(known := self.known(kind, numbers)):
            return np.asarray(self.factors[kind].rows(known).mean(axis=0))
        return np.asarray(self.artifact[f"any_{kind}"])

    def of_user(self, users: Sequence[int]) -> Floats:
        """The matrix between image and tag vectors."""
        return np.tensordot(self.vector(Kind.USER, users), self.artifact["core"], 1)

    def image_query(self, users: Sequence[int], tags: Ints) -> Floats:
        """The vector whose product with an image's is Ŷ[user, image, tag]."""
        return self.of_user(users) @ self.vector(Kind.TAG, tags)


@dataclass(frozen=True)
class TensorSpec(ModelSpec[TensorModel]):
    method: str

    @property
    def name(self) -> str:
        return self.method

    def load(self, artifact: Artifact, base: Base) -> TensorModel:
        return TensorModel(artifact, base)


HOSVD = TensorSpec("hosvd")
RMTF = TensorSpec("rmtf")  # whose predictions the blend and the stored topics rest on
