"""The ways in which a feature scores targets for one query. Most are a sparse dot product."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from propcache.api import cached_property

from ranking.data.arrays import Floats, Ints, Mask, lookup
from ranking.data.embeddings import Embeddings
from ranking.data.matrices import SparseMatrix
from ranking.data.statistics import Statistic
from ranking.data.vectors import EMPTY, SparseVector

MOST = 0.5  # of the targets: if a filter allows fewer, the champion lists may not hold enough
RETRIEVED_BY = 2_000  # entries of a sparse part, among which the largest of the whole lie


class Term:
    """A feature, bound to one query. This one scores nothing."""

    @property
    def is_void(self) -> bool:
        """Whether it is known to score nothing, as when the collection lacks its relation."""
        return type(self) is Term

    def score(self, targets: Ints) -> Floats:
        return np.zeros(len(targets), np.float32)

    def retrieve(self, allowed: Mask, share: float, effort: float) -> SparseVector:
        """The better targets and their scores, given that a `share` of all targets is allowed."""
        return self.reach()

    def reach(self) -> SparseVector:
        """Every target that scores, if those are few enough to list."""
        return EMPTY

    def evidence(self, target: int) -> SparseVector:
        """What the query and a target have in common, and how much of the score each part gives."""
        return EMPTY

    def sharing(self, images: Ints, evidence: Ints) -> int:
        """How many of these images have some of this evidence too."""
        return 0

    def usual(self) -> float:
        """The feature's words are true only of higher values."""
        return 0.0

    def words(self, target: int) -> tuple[str, list[str]] | None:
        """Words for this target in place of the feature's own, and the ids that they name."""
        return None


@dataclass(slots=True, eq=False)
class Dot(Term):
    """The dot product of the query's sparse vector and each target's row."""

    query: SparseVector
    rows: SparseMatrix
    boosts: Floats | None = None  # a factor for each target
    unrated: float = 0.1  # that of a target that is newer than the boosts

    @property
    def is_void(self) -> bool:
        return not len(self.query.indices)

    def score(self, targets: Ints) -> Floats:
        products = self.rows.dot_rows(targets, self.query)
        return (
            products
            if self.boosts is None
            else products * lookup(self.boosts, targets, self.unrated)
        )

    def retrieve(self, allowed: Mask, share: float, effort: float) -> SparseVector:
        if not len(self.query):
            return EMPTY
        # The fewer targets are allowed, the more of the inverted index must be read for as many.
        index, effort = self.rows.T, effort / share
        if self.boosts is not None:
            return index.sum_top_rows(self.query, effort).scaled(self.boosts, self.unrated)
        return (index.champions if share > MOST else index).sum_top_rows(self.query, effort)

    def reach(self) -> SparseVector:
        return self.rows.T.sum_rows(self.query)

    def evidence(self, target: int) -> SparseVector:
        row = self.rows.row(target)
        return row.times(self.query.at(row.indices))

    def sharing(self, images: Ints, evidence: Ints) -> int:
        return int(np.count_nonzero(self.rows.dot_rows(images, SparseVector.of(evidence))))


@dataclass(eq=False)
class Vote(Term):
    """Each entry of the query's vector votes for the targets in its row."""

    query: SparseVector
    rows: SparseMatrix

    @cached_property
    def _votes(self) -> SparseVector:
        return self.rows.sum_rows(self.query)

    def score(self, targets: Ints) -> Floats:
        return self._votes.at(targets)

    def reach(self) -> SparseVector:
        return self._votes

    def evidence(self, target: int) -> SparseVector:
        return self.query.times(self.rows.dot_rows(self.query.indices, SparseVector.of([target])))


@dataclass(slots=True, eq=False)
class Direct(Term):
    """The query's vector is over the targets themselves."""

    scores: SparseVector

    def score(self, targets: Ints) -> Floats:
        return self.scores.at(targets)

    def reach(self) -> SparseVector:
        return self.scores


@dataclass(slots=True, eq=False)
class Latent(Term):
    """The inner product of dense vectors."""

    query: Floats
    targets: Embeddings

    def score(self, targets: Ints) -> Floats:
        return self.targets.rows(targets) @ self.query

    def retrieve(self, allowed: Mask, share: float, effort: float) -> SparseVector:
        return self.targets.search(self.query, allowed, share) if self.query.any() else EMPTY


@dataclass(slots=True, eq=False)
class LowRankDot(Term):
    """`Dot` for a query vector that is sparse plus low rank, and so is never written out.

    `correction` scores the targets by the low-rank part, and `weights` gives the whole vector at
    the entries that are asked for.
    """

    sparse: Dot
    correction: Term
    weights: Term

    def score(self, targets: Ints) -> Floats:
        return self.sparse.score(targets) + self.correction.score(targets)

    def retrieve(self, allowed: Mask, share: float, effort: float) -> SparseVector:
        entries = self.sparse.query.top(RETRIEVED_BY).indices
        whole = Dot(SparseVector(entries, self.weights.score(entries)), self.sparse.rows)
        return whole.retrieve(allowed, share, effort)

    def evidence(self, target: int) -> SparseVector:
        row = self.sparse.rows.row(target)
        return row.times(self.weights.score(row.indices))


@dataclass(slots=True, eq=False)
class Static(Term):
    """The same for every query."""

    statistic: Statistic

    def score(self, targets: Ints) -> Floats:
        return lookup(self.statistic.values, targets)

    def usual(self) -> float:
        return self.statistic.notable


@dataclass(slots=True, eq=False)
class Computed(Term):
    """Any function of the targets. It retrieves none."""

    function: Callable[[Ints], Floats]

    def score(self, targets: Ints) -> Floats:
        return self.function(targets)
