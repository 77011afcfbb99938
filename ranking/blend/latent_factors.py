"""The blend's latent factor models: a spectral embedding, and ALS at two sizes.

Both describe a user by a profile over images, users and groups. A query is folded in from its
history as it is now, so a new user or favorite counts at once.
"""

from dataclasses import dataclass

import numpy as np
from propcache.api import cached_property
from scipy.sparse import hstack, vstack

from graph.artifacts import Artifact
from graph.model import Kind
from ranking.data.arrays import Floats, Ints, Sparse
from ranking.data.base import Base
from ranking.data.embeddings import Embeddings
from ranking.data.history import History
from ranking.data.id_tables import embeddings_of, vectors_of
from ranking.data.matrices import SparseMatrix
from ranking.data.models import ModelSpec
from ranking.data.vectors import SparseVector
from ranking.data.weighting import damped, sampled_rows
from ranking.models import als

PROFILED = (Kind.IMAGE, Kind.USER, Kind.GROUP)  # a profile's columns are these vertices' rows
POPULAR = 0.25  # the power of its sum that a column is damped by
BROAD = 64  # of the spectral directions, those that say which communities a user is in
TAG_USES = 4  # images that a tag needs to take part in ALS
LINKS = 1_000  # of one user's, that are folded in


def _blocks(base: Base) -> tuple[SparseMatrix, ...]:
    return base.interactions.interests, base.interactions.circles, base.interactions.memberships


def profiles(base: Base, activity: float, social: float) -> tuple[Sparse, float]:
    """Every user's profile, and what it was multiplied by to make the mean cell 1.

    A user's links are damped by the power `activity` of their sum, and those to users and groups
    weigh `social`.
    """
    parts = zip(_blocks(base), (1, social, social), strict=True)
    weighted = [damped(block.csr, activity, POPULAR) * weight for block, weight in parts]
    matrix = hstack(weighted, "csr", np.float32)
    matrix.eliminate_zeros()
    scale = 1 / float(matrix.data.mean()) if matrix.nnz else 1.0
    return matrix * np.float32(scale), scale


def profile(history: History, activity: float, social: float) -> SparseVector:
    """The row of `profiles` for a query, before it is scaled."""
    base, indices, values = history.state.base, [], []
    own = (history.interests, history.circle, history.groups)
    for kind, block, links in zip(PROFILED, _blocks(base), own, strict=True):
        if kind is Kind.IMAGE or social:
            links = block.damp(links, activity, POPULAR)
            if history.state.vertices(kind).new:
                links = links.where(links.indices < base.graph.count(kind))
            indices.append(links.indices + base.graph.span(kind).start)
            values.append(links.values if kind is Kind.IMAGE else links.values * social)
    return SparseVector(np.concatenate(indices), np.concatenate(values)).sample(LINKS)


def shared_columns(matrix: Sparse) -> Ints:
    """The columns of more than one row, as the others teach nothing."""
    return np.flatnonzero(np.bincount(matrix.indices) > 1)


class SpectralModel:
    """The leading eigenvectors of the users' Gram matrix."""

    def __init__(self, base: Base, users: Embeddings, eigenvalues: Floats) -> None:
        self.users, self.eigenvalues = users, eigenvalues
        self.is_broad = (np.arange(len(eigenvalues)) < BROAD).astype(np.float32)
        matrix, self.scale = profiles(base, activity=0.5, social=1)
        self.by_column = SparseMatrix(matrix.T.tocsr())
        self._summed: dict[SparseMatrix, Embeddings] = {}
        self._directions: dict[SparseMatrix, Embeddings] = {}

    def summed(self, links: SparseMatrix) -> Embeddings:
        """For each row of a matrix over users, the sum of its users' embeddings."""
        if links not in self._summed:
            self._summed[links] = Embeddings.summed(links.csr, self.users.dense())
        return self._summed[links]

    def directions(self, links: SparseMatrix) -> Embeddings:
        """For cosines: the normalised sum of the users' normalised embeddings."""
        if links not in self._directions:
            stretched = self.users.vectors * self.eigenvalues**0.5 * self.is_broad
            users = Embeddings(self.users.slots, stretched).normalised().dense()
            self._directions[links] = Embeddings.summed(links.csr, users).normalised()
        return self._directions[links]


@dataclass(frozen=True)
class SpectralSpec(ModelSpec[SpectralModel]):
    rank: int = 80

    @property
    def name(self) -> str:
        return "spectral"

    def load(self, artifact: Artifact, base: Base) -> SpectralModel:
        users = embeddings_of(base.graph, Kind.USER, artifact[Kind.USER])
        return SpectralModel(base, users, artifact["eigenvalues"])


@dataclass(frozen=True, eq=False)
class AlsModel:
    spec: "AlsSpec"
    base: Base
    columns: Embeddings  # of a profile
    scale: float

    @cached_property
    def factors(self) -> dict[Kind, Embeddings]:
        slots, span = self.columns.slots, self.base.graph.span
        return {kind: Embeddings(slots[span(kind)], self.columns.vectors) for kind in PROFILED}

    def user_factors(self, history: History) -> Floats:
        links = profile(history, self.spec.activity, self.spec.social)
        links = links.where(self.columns.has(links.indices))
        confidences = links.values * (self.scale * self.spec.confidence)
        return als.fold_in(confidences, self.columns.rows(links.indices))


@dataclass(frozen=True)
class AlsSpec(ModelSpec[AlsModel]):
    size: str
    most_factors: int
    confidence: float
    ridge: float
    social: float  # the weight of links to people and groups, beside those to images
    tagged: float  # the weight of links from tags to images
    activity: float = 0.25

    @property
    def name(self) -> str:
        return f"als-{self.size}"

    def confidences(self, base: Base) -> tuple[Sparse, float]:
        """The profiles, below them each tag as a user who likes its images, and the scale."""
        matrix, scale = profiles(base, self.activity, self.social)
        if self.tagged:
            tags = base.items.tfidf.T
            rows = damped(tags.csr[tags.row_lengths >= TAG_USES], rows=0.25)
            rows = rows * (self.tagged / rows.data.mean() if rows.nnz else 1)
            rows.resize((rows.shape[0], matrix.shape[1]))
            matrix = vstack([matrix, rows], "csr", np.float32)
        return matrix * np.float32(self.confidence), scale

    def load(self, artifact: Artifact, base: Base) -> AlsModel:
        graph, width = base.graph, base.graph.span(PROFILED[-1]).stop
        found = [(graph.numbers(kind, artifact[kind][kind]), kind) for kind in PROFILED]
        numbers = np.concatenate([np.where(n < 0, -1, n + graph.span(k).start) for n, k in found])
        vectors = np.concatenate([vectors_of(artifact[kind]) for kind in PROFILED])
        columns = Embeddings.of(width, numbers, vectors)
        if not graph.matches(artifact["fingerprint"]):
            columns = self._with_new_columns(columns, base, artifact["basis"])
        return AlsModel(self, base, columns, float(artifact["scale"]))

    def _with_new_columns(self, columns: Embeddings, base: Base, basis: Floats) -> Embeddings:
        """Fold in what several users have linked to since the training."""
        links, _ = self.confidences(base)
        shared = shared_columns(links)
        if not len(new := shared[~columns.has(shared)]):
            return columns
        linkers = links[:, new].T.tocsr()
        rows = np.unique(linkers.indices)
        theirs = sampled_rows(links[rows], LINKS)
        used = np.unique(theirs.indices)
        known = als.fold_in_rows(theirs[:, used], columns.rows(used))
        return columns.including(new, als.fold_in_columns(linkers[:, rows], known, basis))


SPECTRAL = SpectralSpec()
FINE = AlsSpec("fine", most_factors=256, confidence=20, ridge=100, social=0.5, tagged=0.6)
COARSE = AlsSpec("coarse", most_factors=32, confidence=8, ridge=30, social=0, tagged=0)
