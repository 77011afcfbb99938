"""Images for words, and which features a collection and a user call for."""

from dataclasses import replace
from functools import partial

import numpy as np

from graph.model import Kind, Relation
from ranking.blend.features import Feature, FeatureSet, QueryContext
from ranking.blend.latent_factors import FINE
from ranking.blend.tasks import uploads
from ranking.blend.terms import Direct, Dot, Latent, Static, Term
from ranking.data.arrays import row_numbers
from ranking.data.hypergraph import Hypergraph
from ranking.search.explanation import FAVOURED, MATCHES, RELATED, TOPIC
from ranking.search.tensor_model import RMTF
from ranking.splits import PROTOCOLS, Split, hiding

FAVOURED_POSTS = 0.6  # the most of the hidden posts that keep their favorite
_ALIKE = "like the photos that you gave this word"


def _topic(q: QueryContext) -> Term:
    words = q.state.models[RMTF].topics.query_words(q.query.of(Kind.USER), q.search.match.tags)
    return Dot(words, q.items.tfidf)


def _predicted(q: QueryContext) -> Term:
    model = q.state.models[RMTF]
    wanted = model.image_query(q.query.of(Kind.USER), q.search.match.tags)
    return Latent(wanted, model.factors[Kind.IMAGE])


_words = partial(Feature, "words", reason=MATCHES)
_CARRIED = _words(lambda q: Direct(q.search.words_carried), candidates=20, prior=6)
_RELATED = Feature(
    "related tags", lambda q: Direct(q.search.found.related), RELATED, candidates=60, prior=0.5
)
_PERSONAL = (
    _CARRIED,
    _words(lambda q: Direct(q.search.match.relevance), candidates=150, prior=1),
    _RELATED,
    Feature(
        "your use of the word",
        lambda q: Dot(q.search.meaning, q.items.tfidf),
        _ALIKE,
        f"tagged {{names}} {_ALIKE}",
        Kind.TAG,
        candidates=120,
        prior=2,
    ),
    Feature(
        "taste",
        lambda q: Dot(q.search.taste, q.items.tfidf),
        "tagged like photos that you care for",
        "tagged {names} like photos that you care for",
        Kind.TAG,
        candidates=100,
        prior=3,
    ),
    Feature("topic", _topic, TOPIC, prior=1),
    Feature("predicted tags", _predicted, "fits your tagging", prior=0.3),
)
_PEOPLE = (
    Feature("favorites", lambda q: Direct(q.history.favorites), FAVOURED, candidates=60, prior=1),
    Feature(
        "friends",
        lambda q: Dot(q.history.contacts, q.interactions.interests.T),
        "your contacts care for it",
        "{count:contact/contacts} of yours took, tagged or favoured it",
        candidates=30,
        prior=1,
    ),
    Feature(
        "like-minded people",
        lambda q: Dot(q.user.by_interests**3, q.interactions.interests.T),
        "people with a taste like yours care for it",
        candidates=120,
        prior=0.5,
    ),
)
_CROWD = (
    _words(lambda q: Dot(q.search.named_tags, q.items.tag_counts)),
    _words(lambda q: Dot(q.search.named_tags, q.items.tfidf)),
    Feature(
        "your use of the word",
        lambda q: Dot(q.search.audience, q.interactions.audiences),
        _ALIKE,
        prior=0.5,
    ),
    Feature("like-minded people", lambda q: q.user.als(FINE, Kind.IMAGE), "fits your taste"),
    Feature(
        "popularity", lambda q: Static(q.statistics.row_sums(q.interactions.interests.T)), "popular"
    ),
)
_LIKE_OWN = tuple(
    replace(feature, candidates=feature.candidates // 2)
    for feature in uploads.FEATURES
    if feature.name in ("tags", "places", "time")
)


def _of_a_crowd(q: QueryContext) -> bool:
    return not q.history.is_empty and q.base.tags.by_a_crowd


def _of_an_owner(q: QueryContext) -> bool:
    return len(q.history.uploads) > 0 and not q.base.tags.by_a_crowd


def _of_a_viewer(q: QueryContext) -> bool:
    if q.history.is_empty or q.base.tags.by_a_crowd:
        return False
    return len(q.history.favorites) > 0 or not _of_an_owner(q)


def _split_posts(graph: Hypergraph, seed: int) -> Split:
    """Hide posts, and if most are on favorites, some of those favorites too.

    Where people tag only what they favour, favorites alone would find every hidden post, and
    nothing would teach the order of images that are new to the user.
    """
    split = PROTOCOLS["search"](graph, seed)
    posts = np.stack([split.asked[Kind.USER][row_numbers(split.truth)], split.truth.indices])
    users, images = np.unique(posts, axis=1)
    edges = split.train.of_kind(Relation.FAVORITE)
    favoured, _ = hiding.holding(split.train, edges, (Kind.USER, users), (Kind.IMAGE, images))
    gone = np.random.default_rng(seed).permutation(favoured)[int(FAVOURED_POSTS * len(users)) :]
    return replace(split, train=hiding.without_edges(split.train, gone))


# One image with this very word says as much about the user as a few others would.
_fitted = partial(
    FeatureSet, gate=lambda q: q.search.tiers > 0, history=lambda q: 3 * len(q.search.tagged_so)
)
CROWD = _fitted("search", (*_PERSONAL, *_PEOPLE, *_CROWD), _of_a_crowd, _split_posts)
OWNERS = _fitted(
    "search-uploads", (*_PERSONAL, *_LIKE_OWN), _of_an_owner, PROTOCOLS["search-uploads"]
)
# Finding hidden uploads cannot teach what favorites and friends are worth, so these are not fitted.
VIEWERS = FeatureSet("search-viewers", (*_PERSONAL, *_PEOPLE), _of_a_viewer)
ANYONE = FeatureSet(
    "search-words",
    (_CARRIED, _words(lambda q: Direct(q.search.found.plain), candidates=60, prior=6), _RELATED),
    lambda q: q.history.is_empty,
)
FEATURE_SETS = (CROWD, OWNERS, VIEWERS, ANYONE)
