"""Images for a user, learned from what people favour."""

from functools import partial

import numpy as np

from graph.model import Kind
from ranking.blend import picture_terms
from ranking.blend.features import Feature, FeatureSet, QueryContext
from ranking.blend.latent_factors import COARSE, FINE
from ranking.blend.tasks import uploads
from ranking.blend.terms import Computed, Dot, Static, Term
from ranking.blend.user_profile import PHOTOS
from ranking.data.arrays import Floats, Ints
from ranking.data.hypergraph import Hypergraph
from ranking.data.matrices import SparseMatrix
from ranking.data.vectors import SparseVector
from ranking.splits import PROTOCOLS, Split

HIDDEN = 0.12
NEWCOMERS = 0.08  # of the users, who keep about two favorites while the reranker is fitted


def _split(graph: Hypergraph, seed: int) -> Split:
    random, protocol = np.random.default_rng(seed), PROTOCOLS["favorites"]
    facts = protocol.facts(graph)
    counts = np.bincount(facts[0], minlength=graph.count(Kind.USER))
    shares = np.where(random.random(len(counts)) < NEWCOMERS, 1 - 2 / counts.clip(3), HIDDEN)
    return protocol.hide(graph, facts[:, random.random(facts.shape[1]) < shares[facts[0]]])


def _favorites(q: QueryContext) -> SparseVector:
    return q.history.favorites


def _like(images: SparseVector, feature: SparseMatrix) -> Term:
    """Similarity to some images in a feature, damped so that one series does not drown the rest."""
    if not images or feature.is_empty:
        return Term()
    return Dot((feature.sum_rows(images.sample(PHOTOS)) ** 0.7).unit(), feature)


def _of_fans(q: QueryContext, people: SparseVector) -> Term:
    return Dot(people, q.interactions.fans)


def _rare_fans(q: QueryContext) -> SparseMatrix:
    return q.interactions.fans.damped(rows=0.5)


def _ease_of_owners(q: QueryContext) -> Term:
    weights, owner_of = q.user.ease_of_users(), q.items.owner_of

    def score(images: Ints) -> Floats:
        owners = owner_of[images]
        return weights.score(owners) * (owners >= 0)

    return Computed(score)


_fits = partial(Feature, "taste", reason="fits your taste", prior=0.3)
_taste = partial(
    Feature,
    "taste",
    reason="favoured by people with a taste like yours",
    template="{count:person/people} with a taste like yours favoured it",
    prior=0.3,
)
_circle = partial(
    Feature,
    "wider circle",
    reason="favoured in your wider circle",
    template="{count:person/people} in your wider circle favoured it",
    prior=0.1,
)
_popularity = partial(Feature, "popularity")

BY_ALS = _fits(lambda q: q.user.als(FINE, Kind.IMAGE), candidates=150)
BY_NEIGHBOURS = (
    _taste(lambda q: _of_fans(q, q.user.by_favorites)),
    _taste(lambda q: _of_fans(q, q.user.by_favorites**2), candidates=40, prior=1),
)
_LATENT = (
    _fits(lambda q: q.user.als(COARSE, Kind.IMAGE)),
    _fits(lambda q: q.user.spectral(q.interactions.fans), candidates=150),
    _fits(lambda q: q.user.spectral_cosine(q.interactions.fans)),
    _taste(lambda q: q.user.ease(q.interactions.fans)),
    _taste(lambda q: q.user.ease(_rare_fans(q))),
)
_BY_TAGGERS = Feature(
    "taste",
    lambda q: q.user.ease(q.interactions.taggers),
    "tagged by people with a taste like yours",
)
_BY_OWNER = Feature("photographer", _ease_of_owners, "by someone with a taste like yours")
_PEOPLE = (
    Feature(
        "friends",
        lambda q: _of_fans(q, q.history.friends),
        "favoured by your friends",
        "{count:friend/friends} of yours favoured it ({names})",
        Kind.USER,
        candidates=40,
        prior=1,
    ),
    Feature(
        "follows",
        lambda q: _of_fans(q, q.history.follows),
        "favoured by people you follow",
        "{count:person/people} you follow favoured it ({names})",
        Kind.USER,
        candidates=40,
        prior=1,
    ),
    _circle(lambda q: _of_fans(q, q.user.contacts_of_contacts)),
    _circle(lambda q: _of_fans(q, q.user.by_contacts)),
    _circle(lambda q: Dot(q.user.by_contacts**2, _rare_fans(q))),
    Feature(
        "groups",
        lambda q: _of_fans(q, q.user.by_groups),
        "favoured by members of your groups",
        candidates=30,
        prior=0.5,
    ),
    Feature(
        "photographer",
        lambda q: _like(q.history.favorites, q.items.owners),
        "by a photographer whose work you favoured",
        "by {names}, who took {alike} of your favorites",
        Kind.USER,
        _favorites,
        candidates=40,
        prior=1,
    ),
)
_CONTENT = (
    Feature(
        "tags",
        lambda q: _like(q.history.favorites, q.items.tfidf),
        "tagged like your favorites",
        "tagged {names} like {alike} of your favorites",
        Kind.TAG,
        _favorites,
        candidates=50,
        prior=1,
    ),
    Feature(
        "tags",
        lambda q: Dot(q.history.tags, q.items.tfidf),
        "has tags that you use",
        "tagged {names}, which you use too",
        Kind.TAG,
        candidates=40,
        prior=1,
    ),
    Feature(
        "places",
        lambda q: _like(q.history.favorites, q.items.places),
        "taken where your favorites were",
        "taken at {names} like {alike} of your favorites",
        Kind.PLACE,
        _favorites,
        candidates=30,
        prior=0.5,
    ),
    Feature(
        "places",
        lambda q: _like(q.history.uploads, q.items.quarter),
        "taken near your photos",
        candidates=30,
        prior=0.5,
    ),
    Feature(
        "places", lambda q: _like(q.history.favorites, q.items.region), "taken near your favorites"
    ),
    *uploads.KNOWN,
    _popularity(lambda q: Static(q.statistics.row_sums(q.interactions.fans)), "often favoured"),
    _popularity(
        lambda q: Static(q.statistics.row_sums(q.interactions.taggers)), "often tagged", silent=True
    ),
    _popularity(lambda q: Static(q.statistics.views), "often viewed"),
    Feature("recency", lambda q: Static(q.statistics.recency), "taken lately", silent=True),
)
EXPLICIT = (*_PEOPLE, *_CONTENT)  # these need no model


def _applies(q: QueryContext) -> bool:
    graph = q.base.graph
    return bool(q.query.of(Kind.USER) and graph.sizes[graph.liking]) and not q.log.is_timed


FAVORITES = FeatureSet(
    "favorites",
    (BY_ALS, *_LATENT, *BY_NEIGHBOURS, _BY_TAGGERS, *_PEOPLE, _BY_OWNER, *_CONTENT),
    _applies,
    _split,
    history=lambda q: len(q.history.favorites),
    instead=uploads.UPLOADS,
    picture_features=picture_terms.OF_A_USER,
)


def _unwanted(q: QueryContext, feature: SparseMatrix) -> Term:
    """How much more an image is like the user's dislikes than like their favorites."""
    disliked, liked = (_like(some, feature) for some in (q.history.dislikes, q.history.favorites))
    return Computed(lambda images: disliked.score(images) - liked.score(images))


_dislike = partial(Feature, "dislikes", reason="like what you disliked", prior=-3)
DISLIKES = FeatureSet(
    "dislikes",
    (
        _dislike(lambda q: _unwanted(q, q.items.tfidf)),
        _dislike(lambda q: _unwanted(q, q.interactions.audiences)),
        _dislike(lambda q: _unwanted(q, q.items.looks)),
    ),
    lambda q: len(q.history.dislikes) > 0,
    picture_features=(_dislike(picture_terms.unwanted, prior=-6),),
)
