"""Images for words, and which features a collection and a user call for."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from graph.model import Kind
from ranking.blend.features import Feature, FeatureSet, QueryContext
from ranking.blend.latent_factors import FINE
from ranking.blend.tasks import uploads
from ranking.blend.tasks.search_pictures import BY_PICTURES, sees
from ranking.blend.terms import Computed, Direct, Dot, Latent, Static, Term
from ranking.data.arrays import Floats, Mask, lookup
from ranking.data.vectors import SparseVector
from ranking.search.explanation import FAVOURED, MATCHES, RELATED, TOPIC
from ranking.search.tensor_model import RMTF
from ranking.splits import PROTOCOLS

SCORED = 8_000  # matches: so few are scored sooner than they are found in an inverted index
SHORTLIST = 800  # matches whose latent factors are read to find candidates
NEAR = 100  # images whose latent factors stand for more
_ALIKE = "like the photos that you gave this word"


class _Dot(Dot):
    """A dot product whose targets are few of all, as those of a search mostly are."""

    def retrieve(self, allowed: Mask, share: float, effort: float) -> SparseVector:
        if not len(self.query) or share * len(allowed) > SCORED:
            return super().retrieve(allowed, share, effort)
        images = np.flatnonzero(allowed)
        return SparseVector(images, self.score(images))


@dataclass(slots=True, eq=False)
class _Among(Computed):
    """It retrieves by scoring the best allowed targets of a shortlist."""

    shortlist: SparseVector

    def retrieve(self, allowed: Mask, share: float, effort: float) -> SparseVector:
        images = self.shortlist.top(SHORTLIST, allowed).indices
        return SparseVector(images, self.score(images))


def _liked(q: QueryContext) -> Term:
    return _Among(q.user.als(FINE, Kind.IMAGE).score, q.search.shortlist)


def _near(q: QueryContext, images: SparseVector) -> Term:
    """The cosine of the latent factors with those of some images."""
    if not len(images):
        return Term()
    factors = q.state.models[FINE].factors[Kind.IMAGE]
    centre = _unit(factors.rows(images.sample(NEAR).indices)).mean(axis=0)
    return Computed(lambda targets: _unit(factors.rows(targets)) @ centre)


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-12)[:, None])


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
        lambda q: _Dot(q.search.meaning, q.items.tfidf),
        _ALIKE,
        f"tagged {{names}} {_ALIKE}",
        Kind.TAG,
        candidates=120,
        prior=2,
    ),
    Feature(
        "taste",
        lambda q: _Dot(q.search.taste, q.items.tfidf),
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
        lambda q: _Dot(q.history.contacts, q.interactions.interests.T),
        "your contacts care for it",
        "{count:contact/contacts} of yours took, tagged or favoured it",
        candidates=30,
        prior=1,
    ),
    Feature(
        "like-minded people",
        lambda q: _Dot(q.user.by_interests**3, q.interactions.interests.T),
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
    Feature(
        "your use of the word",
        lambda q: Dot(q.search.companions, q.items.tfidf),
        "has tags that you give with this word",
    ),
    Feature("your use of the word", lambda q: _near(q, q.search.tagged_so), _ALIKE),
    Feature("taste", lambda q: _near(q, q.search.cared_for), "like the matches that you care for"),
    Feature("like-minded people", _liked, "fits your taste", candidates=100),
    Feature(
        "popularity", lambda q: Static(q.statistics.row_sums(q.interactions.interests.T)), "popular"
    ),
)
# Squared, since the weight of a prior is on a feature's root.
_typical = partial(Feature, "typical", reason="described as other photographers describe it")
_VIEWS = Feature(
    "views",
    lambda q: Computed(lambda images: np.log1p(lookup(q.statistics.views.values, images)) ** 2),
    "often viewed",
    prior=1,
    silent=True,
)
_TYPICAL = (
    _typical(lambda q: Computed(lambda images: q.search.typical(images)[0] ** 2), prior=4),
    _typical(lambda q: Computed(lambda images: q.search.typical(images)[1] ** 2), prior=4),
    _VIEWS,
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


def _of_an_owner_by_texts(q: QueryContext) -> bool:
    """What hidden owners teach is that a photo without the words is never wanted."""
    return _of_an_owner(q) and not sees(q)


def _of_a_viewer(q: QueryContext) -> bool:
    if q.history.is_empty or q.base.tags.by_a_crowd:
        return False
    return len(q.history.favorites) > 0 or not _of_an_owner_by_texts(q)


# One image with this very word says as much about the user as a few others would.
_fitted = partial(
    FeatureSet, gate=lambda q: q.search.tiers > 0, history=lambda q: 3 * len(q.search.tagged_so)
)
CROWD = _fitted("search", (*_PERSONAL, *_PEOPLE, *_CROWD), _of_a_crowd, PROTOCOLS["search"])
OWNERS = _fitted(
    "search-uploads", (*_PERSONAL, *_LIKE_OWN), _of_an_owner_by_texts, PROTOCOLS["search-uploads"]
)
# Finding hidden uploads cannot teach what favorites and friends are worth, so these are not fitted.
VIEWERS = FeatureSet("search-viewers", (*_PERSONAL, *_PEOPLE), _of_a_viewer)
ANYONE = FeatureSet(
    "search-words",
    (
        _CARRIED,
        _words(lambda q: Direct(q.search.found.plain), candidates=150, prior=6),
        _RELATED,
        *_TYPICAL,
    ),
    lambda q: q.history.is_empty and not sees(q),
)
# Where the pictures show the words, they say what is typical.
ANYONE_SEEING = FeatureSet(
    "search-words-shown",
    (
        _CARRIED,
        _words(lambda q: Direct(q.search.found.plain), candidates=150, prior=1),
        _RELATED,
        _VIEWS,
    ),
    lambda q: q.history.is_empty and sees(q),
)
OWNERS_SEEING = FeatureSet("search-uploads-shown", _LIKE_OWN, lambda q: _of_an_owner(q) and sees(q))
FEATURE_SETS = (CROWD, OWNERS, VIEWERS, ANYONE, ANYONE_SEEING, OWNERS_SEEING, *BY_PICTURES)
