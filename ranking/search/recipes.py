"""The blend's signals for search, and which of them a collection and a query call for."""

from dataclasses import replace
from functools import partial

import numpy as np

from graph.model import Kind, Relation
from ranking.arrays import row_numbers
from ranking.blend import circles, comparing, evidence, taste
from ranking.blend.recipe import Recipe, Signal, constant
from ranking.blend.tasks import favorites, uploads
from ranking.holdout import PROTOCOLS, Split, hiding
from ranking.hypergraph import Hypergraph
from ranking.scoring import Query
from ranking.search import signals
from ranking.search.signals import profiles
from ranking.search.words.tags import tags_of

FAVOURED_POSTS = 0.6  # the most of the hidden posts that keep their favorite
MATCHES, RELATED, TOPIC = "matches the words", "has related tags", "fits your topic"
FAVOURED = "you favoured it"
_ALIKE = "like the photos that you gave this word"

_CARRIED = Signal("words", signals.carried, None, MATCHES, nominates=20, prior=6)
_RELATED = Signal("related tags", signals.related, None, RELATED, nominates=60, prior=0.5)
_PERSONAL = (
    _CARRIED,
    Signal("words", signals.relevance, None, MATCHES, nominates=150, prior=1),
    _RELATED,
    Signal(
        "your use of the word",
        signals.meaning,
        profiles,
        _ALIKE,
        f"tagged {{names}} {_ALIKE}",
        Kind.TAG,
        nominates=120,
        prior=2,
    ),
    Signal(
        "taste",
        signals.taste,
        profiles,
        "tagged like photos that you care for",
        "tagged {names} like photos that you care for",
        Kind.TAG,
        nominates=100,
        prior=3,
    ),
    Signal("topic", signals.query_words, profiles, TOPIC, prior=1),
    Signal("predicted tags", signals.wanted, signals.image_factors, "fits your tagging", prior=0.3),
)
_carers = partial(evidence.transposed, links=evidence.interests)
_PEOPLE = (
    Signal("favorites", favorites.favoured, None, FAVOURED, nominates=60, prior=1),
    Signal(
        "friends",
        circles.contacts,
        _carers,
        "your contacts care for it",
        "{stops:contact/contacts} of yours took, tagged or favoured it",
        nominates=30,
        prior=1,
    ),
    Signal(
        "like-minded people",
        partial(circles.sharing, links=evidence.interests, power=3),
        _carers,
        "people with a taste like yours care for it",
        nominates=120,
        prior=0.5,
    ),
)
_CROWD = (
    Signal("words", signals.named, evidence.tag_counts, MATCHES),
    Signal("words", signals.named, profiles, MATCHES),
    Signal("your use of the word", signals.audience, comparing.audiences, _ALIKE, prior=0.5),
    Signal(
        "like-minded people",
        partial(taste.leanings, name="fine"),
        partial(taste.factors, name="fine", kind=Kind.IMAGE),
        "fits your taste",
    ),
    constant("popularity", lambda context: _carers(context).sum(axis=1), "popular"),
)
_LIKE_OWN = tuple(
    replace(signal, nominates=signal.nominates // 2)
    for signal in uploads.SIGNALS
    if signal.name in ("tags", "places", "time")
)


def is_personal(graph: Hypergraph, query: Query) -> bool:
    """Whether the query is of a user who has any history."""
    degrees = graph.memo(
        "user degrees", lambda: graph.members[:, graph.span(Kind.USER)].sum(axis=0)
    )
    return bool(degrees[list(query.of(Kind.USER))].any())


def _has(relation: Relation, graph: Hypergraph, query: Query) -> bool:
    starts = graph.links(relation, Kind.USER, Kind.IMAGE).indptr
    return any(starts[user] < starts[user + 1] for user in query.of(Kind.USER))


def _of_a_crowd(graph: Hypergraph, query: Query) -> bool:
    return tags_of(graph).by_a_crowd and is_personal(graph, query)


def _of_an_owner(graph: Hypergraph, query: Query) -> bool:
    return not tags_of(graph).by_a_crowd and _has(Relation.OWNERSHIP, graph, query)


def _of_a_viewer(graph: Hypergraph, query: Query) -> bool:
    if tags_of(graph).by_a_crowd or not is_personal(graph, query):
        return False
    return _has(Relation.FAVORITE, graph, query) or not _of_an_owner(graph, query)


def _hide_posts(graph: Hypergraph, seed: int) -> Split:
    """Posts, and if most are on favorites, some of those favorites too.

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


_fitted = partial(Recipe, gate=signals.admitted, history=signals.experience)
CROWD = _fitted("search", (*_PERSONAL, *_PEOPLE, *_CROWD), _of_a_crowd, _hide_posts)
OWNERS = _fitted(
    "search-uploads", (*_PERSONAL, *_LIKE_OWN), _of_an_owner, PROTOCOLS["search-uploads"]
)
# Finding hidden uploads cannot teach what favorites and friends are worth, so these are not fitted.
VIEWERS = Recipe("search-viewers", (*_PERSONAL, *_PEOPLE), _of_a_viewer)
ANYONE = Recipe(
    "search-words",
    (
        _CARRIED,
        Signal("words", signals.plain_relevance, None, MATCHES, nominates=60, prior=6),
        _RELATED,
    ),
    lambda graph, query: not is_personal(graph, query),
)
RECIPES = (CROWD, OWNERS, VIEWERS, ANYONE)
