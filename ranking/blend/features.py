"""What the blend is made of: features, and the sets of them that serve one kind of query."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from propcache.api import cached_property

from graph.artifacts import Artifact
from graph.model import Kind, Relation
from ranking.blend.image_profile import ImageProfile
from ranking.blend.recent_profile import RecentProfile, Verb
from ranking.blend.search_profile import SearchProfile
from ranking.blend.terms import Term
from ranking.blend.user_profile import UserProfile
from ranking.data.arrays import Floats, Ints, Mask
from ranking.data.base import Base
from ranking.data.hypergraph import Hypergraph
from ranking.data.models import ModelSpec
from ranking.data.picture_taste import PictureTaste
from ranking.data.sequences import Sequences
from ranking.data.vectors import SparseVector
from ranking.lists.scores import Request
from ranking.models.reranker import LOG, ROOT, TRANSFORMS, Reranker
from ranking.splits import Split

SETTLED = 10  # with this much history, a query is halfway from a newcomer to a regular


class QueryContext:
    """What features are computed from. It keeps what several of them share, for one query."""

    def __init__(self, request: Request) -> None:
        self.state, self.query, self.history = request.state, request.query, request.history
        self.items, self.base = request.state.items, request.state.base
        self.interactions, self.statistics = self.base.interactions, self.base.statistics
        self.user, self.now = UserProfile(request.history), request.now
        self.log = self.base.feed_index.log

    @cached_property
    def image(self) -> ImageProfile:
        return ImageProfile(self.query, self.history)

    @cached_property
    def search(self) -> SearchProfile:
        return SearchProfile(self.query, self.history)

    @cached_property
    def liked(self) -> RecentProfile:
        """The users' latest favorites, or a visitor's session, among everyone's favorites."""
        if not self.query.of(Kind.USER):
            return self._session(self.log.liked)
        verb: Verb = "viewed" if self.base.graph.liking is Relation.VIEW else "favoured"
        images = self.history.favorites.without(self.history.dislikes.indices).indices
        return RecentProfile.of_users(self.history, self.log.liked, verb, images)

    @cached_property
    def viewed(self) -> RecentProfile | None:
        """The same for views, among everyone's views and favorites, if views are apart."""
        if self.base.graph.liking is Relation.VIEW:
            return None
        if not self.query.of(Kind.USER):
            return None if self.log.seen is self.log.liked else self._session(self.log.seen)
        if not len(views := self.history.views.without(self.history.dislikes.indices)):
            return None
        return RecentProfile.of_users(self.history, self.log.seen, "viewed", views.indices)

    @cached_property
    def asked_pictures(self) -> PictureTaste:
        """Of the query's images. In a session the last weighs most."""
        return PictureTaste.of(self.state.pictures, self.image.images)

    @cached_property
    def tagged_pictures(self) -> PictureTaste:
        """Of the images that have the query's tags."""
        images = self.items.tags.T.sum_rows(self.asked(Kind.TAG))
        return PictureTaste.of(self.state.pictures, images)

    def _session(self, sequences: Sequences) -> RecentProfile:
        images = self.query.session or self.query.of(Kind.IMAGE)
        return RecentProfile.of_session(self.history, sequences, np.array(images, np.int64))

    def asked(self, kind: Kind) -> SparseVector:
        """1 at each of the query's vertices of this kind."""
        return SparseVector.of(self.query.of(kind))


@dataclass(frozen=True)
class Feature:
    """One score from a query to its targets, and the words that explain it.

    Features of one name are reported as one. In `template`, `{names}` stands for the main
    evidence, `{count:friend/friends}` for how much there is, and `{alike}` for how many of the
    images in `basis` share the evidence that is named.
    """

    name: str
    term: Callable[[QueryContext], Term]
    reason: str  # the short form, which names no person
    template: str | None = None  # the long form, if it differs
    via: Kind | None = None  # what the evidence is, if an explanation may name it
    basis: Callable[[QueryContext], SparseVector] | None = None
    candidates: int = 0  # how many of its best targets it retrieves
    prior: float = 0.0  # its weight where the collection says nothing; below 0, a fixed penalty
    steers: bool = False  # the targets that it reaches come before all that it does not
    silent: bool = False  # it helps the score, but is not worth saying as a reason
    stands_in_for_tags: bool = False  # by it, a photo without tags gets what others get for theirs


@dataclass(frozen=True, eq=False)
class FeatureSet(ModelSpec[Reranker | None]):
    """The features for one kind of query. The scores of all the sets that apply to one add up.

    As a model, it is its reranker, or None if the collection has too little to fit one.
    """

    title: str
    features: tuple[Feature, ...]
    applies: Callable[[QueryContext], bool]
    split: Callable[[Hypergraph, int], Split] | None = None  # to fit on; None keeps the priors
    gate: Callable[[QueryContext], Mask] | None = None  # no other targets are returned
    history: Callable[[QueryContext], float] | None = None  # a count that the weights vary with
    instead: "FeatureSet | None" = None  # takes its place if there is too little to fit this one
    instead_if: Callable[[QueryContext], bool] = lambda context: True  # for which queries
    folds: int = 4  # the ways in which a small collection is hidden, at most
    # In place of `split`: cuts in time, each with the share of the queries that it may give.
    cuts: Callable[[Hypergraph], Iterable[tuple[Split, float]]] | None = None
    decay: float = 0.0  # the weight decay of its hidden layer
    circumstances: Callable[[QueryContext], Sequence[float]] | None = None  # as `history`, 0 to 1
    picture_features: tuple[Feature, ...] = ()  # they follow the others in `with_pictures`
    sees_pictures: bool = False  # IRH does not, so where it cannot be fitted its priors serve

    @cached_property
    def with_pictures(self) -> "FeatureSet":
        """The set for a collection with embeddings. It has a name and a reranker of its own."""
        if not self.picture_features:
            return self
        title, features = f"{self.title} with pictures", (*self.features, *self.picture_features)
        return replace(
            self, title=title, features=features, picture_features=(), sees_pictures=True
        )

    def on(self, base: Base) -> "FeatureSet":
        """The set that serves this collection."""
        return self.with_pictures if base.pictures.model else self

    @property
    def is_learned(self) -> bool:
        return bool(self.split or self.cuts)

    @property
    def name(self) -> str:
        return f"reranker-{self.title}"

    @property
    def feature_names(self) -> list[str]:
        return [f"{feature.name}: {feature.reason}" for feature in self.features]

    @cached_property
    def priors(self) -> Reranker:
        weights = np.zeros((TRANSFORMS, len(self.features)), np.float32)
        for i, feature in enumerate(self.features):
            # A penalty follows the feature's own size, so that a faint likeness costs little.
            weights[LOG if feature.prior < 0 else ROOT, i] = feature.prior
        return Reranker.linear(np.ones(len(self.features), np.float32), weights.ravel())

    def situation(self, context: QueryContext) -> Floats:
        """The query's experience, from 0 with no history towards 1, and its circumstances."""
        count = self.history(context) if self.history else 0
        more = self.circumstances(context) if self.circumstances else ()
        return np.array([count / (count + SETTLED), *more], np.float32)

    def accepts(self, artifact: Artifact) -> bool:
        return "features" in artifact and artifact["features"].tolist() == self.feature_names

    def load(self, artifact: Artifact, base: Base) -> Reranker | None:
        if "scales" not in artifact:
            return None
        return Reranker(*(artifact[field.name] for field in fields(Reranker)))


def asks(kind: Kind) -> Callable[[QueryContext], bool]:
    """For `FeatureSet.applies`: whether a query has a vertex of this kind."""
    return lambda context: bool(context.query.of(kind))


def feature_values(terms: Sequence[Term], candidates: Ints) -> Floats:
    """Features by candidates. Nothing is negative."""
    values = np.zeros((len(terms), len(candidates)), np.float32)
    for i, term in enumerate(terms):
        if not term.is_void:
            values[i] = term.score(candidates)
    values *= values > 1e-12
    return values
