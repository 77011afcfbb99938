"""Images like the query's. Nothing tells which are, so the weights are fixed."""

from functools import partial

from graph.model import Kind
from ranking.blend import picture_terms
from ranking.blend.features import Feature, FeatureSet, QueryContext, asks
from ranking.blend.subject_terms import same_subject, worded
from ranking.blend.terms import Dot, Static, Term
from ranking.data.matrices import SparseMatrix
from ranking.data.vectors import SparseVector


def _like_it(q: QueryContext, feature: SparseMatrix) -> Term:
    return Dot(q.image.of(feature), feature)


def _subject(q: QueryContext) -> SparseVector:
    return worded(q, q.image.tags)


def _by_tags(q: QueryContext) -> Term:
    return Term() if len(q.image.implied_tags) else same_subject(q, _subject(q))


def _by_caption(q: QueryContext) -> Term:
    return same_subject(q, _subject(q)) if len(q.image.implied_tags) else Term()


_alike = partial(Feature, candidates=50)
_tagged = partial(_alike, "subject", via=Kind.TAG, prior=6)

_FEATURES = (
    _alike("looks", lambda q: Dot(q.image.images, q.items.looks), "looks like the image", prior=4),
    _tagged(_by_tags, "tagged like the image", "tagged {names} like the image"),
    _tagged(_by_caption, "matches the image's caption", "tagged {names}, matching the image"),
    Feature(
        "subject",
        lambda q: Dot(_subject(q), q.items.implied_tags),
        "its caption matches the image",
        "its caption mentions {names}",
        Kind.TAG,
    ),
    _alike(
        "subject",
        lambda q: _like_it(q, q.items.caption_words),
        "its caption shares words with the image's",
        prior=3,
    ),
    _alike(
        "audience",
        lambda q: _like_it(q, q.interactions.audiences),
        "liked by the same people as the image",
        prior=3,
    ),
    _alike("nearness", lambda q: _like_it(q, q.items.street), "taken close to the image", prior=1),
    _alike("nearness", lambda q: _like_it(q, q.items.quarter), "taken near the image", prior=0.5),
    _alike(
        "nearness", lambda q: _like_it(q, q.items.places), "taken at the image's place", prior=0.5
    ),
    Feature(
        "popularity", lambda q: Static(q.statistics.popularity(Kind.IMAGE)), "popular", prior=1
    ),
)

_PICTURE_FEATURES = (
    picture_terms.main(lambda q: q.asked_pictures, prior=8),
    picture_terms.looks_like(lambda q: q.asked_pictures, "looks like the image", prior=1),
)

LIKE_IMAGES = FeatureSet(
    "like an image", _FEATURES, asks(Kind.IMAGE), picture_features=_PICTURE_FEATURES
)
