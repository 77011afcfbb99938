"""The tagger: for a picture's embedding, the probability of each of the collection's tags.

Its log-odds add up two scores: a kernel ridge regression on the tagged pictures, and how well the
picture matches the tag's own text embedding.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from propcache.api import cached_property
from scipy.sparse import csr_array, vstack

from graph.artifacts import Artifact
from graph.model import Kind
from graph.pictures import unit
from ranking.data.arrays import Floats, Ints, Mask, Sparse, extended, mask_of, sparse
from ranking.data.base import Base
from ranking.data.id_tables import vectors_of
from ranking.data.models import ModelSpec
from ranking.data.state import State
from ranking.data.weighting import top_per_row

SHARPNESS = 2.0  # of the kernel
FLOOR = 0.1  # added to the regression's output before its logarithm
CONFIDENT, MOST = 0.5, 5  # the least probability of a predicted tag, and the most for one picture
_BLOCK = 1_024  # pictures that are scored at once


def kernel(centred: Floats, landmarks: Floats) -> Floats:
    """A Gaussian kernel of embeddings less their mean, shifted to 0 for unrelated pictures."""
    cosines = unit(centred) @ landmarks.T
    return np.asarray(np.expm1(SHARPNESS * cosines) / np.float32(np.expm1(SHARPNESS)))


def log_share(regressed: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(regressed, 0) + np.float32(FLOOR)))


@dataclass(frozen=True, eq=False)
class Tagger:
    """Its columns are `tags`. A tag that is gone has none, and a forgotten landmark no row."""

    artifact: Artifact
    base: Base

    @cached_property
    def _words(self) -> dict[str, NDArray[Any]]:
        table = self.artifact[Kind.TAG.value]
        numbers = self.base.graph.numbers(Kind.TAG, table[Kind.TAG.value])
        table = table.with_columns(number=numbers).filter(numbers >= 0)
        return {column.name: column.to_numpy() for column in table[:, 1:]}

    @property
    def tags(self) -> Ints:
        return np.asarray(self._words["number"], np.int64)

    @cached_property
    def praise(self) -> Mask:
        """Which of the base's tags are awards and the like, which say nothing of a photo."""
        graph = self.base.graph
        numbers = graph.numbers(Kind.TAG, self.artifact["praise"][Kind.TAG.value])
        return mask_of(graph.count(Kind.TAG), numbers[numbers >= 0])

    def reads(self, model: str) -> bool:
        """Whether it has learned any tag, and from this image-text model's embeddings."""
        return str(self.artifact["picture_model"]) == model and len(self.tags) > 0

    def matches(self, pictures: Floats) -> Floats:
        """How well each picture matches each tag's text, in standard deviations above the mean."""
        return np.asarray((pictures - self.artifact["mean"]) @ self._words["text"].T)

    def probabilities(self, pictures: Floats) -> Floats:
        words, landmarks = self._words, self.artifact["landmarks"]
        similarities = kernel(pictures - self.artifact["mean"], vectors_of(landmarks))
        regressed = (similarities @ vectors_of(landmarks, "weights"))[:, words["column"]]
        logits = self.artifact["slope"] * log_share(regressed + words["share"])
        logits += words["slope"] * self.matches(pictures) + words["intercept"]
        return np.asarray((1 + np.tanh(logits / 2)) / 2)


@dataclass(frozen=True)
class TaggerSpec(ModelSpec[Tagger]):
    @property
    def name(self) -> str:
        return "tagger"

    def load(self, artifact: Artifact, base: Base) -> Tagger:
        return Tagger(artifact, base)


TAGGER = TaggerSpec()


def tagger_of(state: State) -> Tagger | None:
    """None, with no need of a model, in a collection that lacks embeddings or tags."""
    if not state.pictures or not state.graph.count(Kind.TAG):
        return None
    tagger = state.models[TAGGER]
    return tagger if tagger.reads(state.pictures.model) else None


def is_no_praise(state: State) -> Mask:
    """Which tags are not awards or the like. Only the tagger can tell some of those."""
    count, tagger = len(state.vertices(Kind.TAG)), tagger_of(state)
    return ~extended(tagger.praise, count) if tagger else np.ones(count, bool)


def predicted_tags(state: State, images: Ints) -> Sparse:
    """These images by tags: the probability of the descriptive tags that each likely shows."""
    tags = state.vertices(Kind.TAG)
    if not (len(images) and (tagger := tagger_of(state))):
        return csr_array((len(images), len(tags)), dtype=np.float32)
    is_word = (tags.eligible & tags.descriptive)[tagger.tags] & ~tagger.praise[tagger.tags]

    def confident(block: Ints) -> Sparse:
        chances = tagger.probabilities(state.pictures.rows(block))
        cells = np.nonzero((chances >= CONFIDENT) & is_word & state.pictures.has(block)[:, None])
        shape = (len(block), len(tags))
        return top_per_row(sparse(cells[0], tagger.tags[cells[1]], shape, chances[cells]), MOST)

    blocks = np.split(images, range(_BLOCK, len(images), _BLOCK))
    return vstack([confident(block) for block in blocks], format="csr")
