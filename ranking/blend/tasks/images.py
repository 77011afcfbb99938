"""Images for any mix of users, places, images and tags. Each part of a query adds its features."""

from functools import partial

from graph.model import Kind
from ranking.blend import picture_terms
from ranking.blend.features import Feature, FeatureSet, QueryContext, asks
from ranking.blend.image_profile import around
from ranking.blend.tasks import timely
from ranking.blend.tasks.favorites import DISLIKES, FAVORITES
from ranking.blend.tasks.like_images import LIKE_IMAGES
from ranking.blend.tasks.uploads import SUBJECTS, UPLOADS
from ranking.blend.terms import Dot, Static, Term
from ranking.data.matrices import SparseMatrix
from ranking.data.vectors import SparseVector
from ranking.splits import PROTOCOLS


def _popular(q: QueryContext, query: SparseVector, feature: SparseMatrix) -> Term:
    return Dot(query, feature, boosts=q.statistics.popularity(Kind.IMAGE).values)


def _popular_there(q: QueryContext) -> Term:
    return _popular(q, q.asked(Kind.PLACE), q.items.places)


def _popular_nearby(q: QueryContext) -> Term:
    places = q.asked(Kind.PLACE)
    return _popular(q, around(q.state, places).without(places.indices), q.items.places)


def _typical(q: QueryContext, feature: SparseMatrix) -> Term:
    return Dot(q.base.places.typical(feature).sum_rows(q.asked(Kind.PLACE)), feature)


def _related_tags(q: QueryContext) -> Term:
    """The other tags of the images that have the query's."""
    tags, tfidf = q.asked(Kind.TAG), q.items.tfidf
    return Dot(tfidf.sum_rows(tfidf.T.sum_top_rows(tags)).without(tags.indices).unit(), tfidf)


_place = partial(Feature, "place", via=Kind.PLACE)
_tagged = partial(Feature, "tag", reason="has the tag", template="tagged {names}", via=Kind.TAG)
_of_place = partial(Feature, prior=0.3)
_POPULAR = Feature(
    "popularity", lambda q: Static(q.statistics.popularity(Kind.IMAGE)), "popular", prior=1
)

_AT_PLACE = (
    _place(
        _popular_there,
        "taken at the place",
        "taken at {names}",
        candidates=60,
        prior=1,
        steers=True,
    ),
    _place(_popular_nearby, "taken nearby", "taken nearby, at {names}", candidates=40, prior=2),
)
_TYPICAL = (
    Feature("popularity", _popular_there, "one of the place's most popular", prior=8),
    _of_place(
        "tags",
        lambda q: _typical(q, q.items.tfidf),
        "has tags that are typical of the place",
        candidates=100,
    ),
    _of_place(
        "tags",
        lambda q: _typical(q, q.items.tag_set),
        "tagged just like photos of the place",
        silent=True,
    ),
    _of_place(
        "photographer",
        lambda q: _typical(q, q.items.owners),
        "by someone who photographs the place",
        candidates=50,
    ),
    _of_place(
        "time",
        lambda q: _typical(q, q.items.outing),
        "from a day that its owner spent at the place",
        silent=True,
        candidates=50,
    ),
    _of_place(
        "looks",
        lambda q: _typical(q, q.items.looks),
        "looks like photos of the place",
        candidates=30,
    ),
)
_WITH_TAG = (
    _tagged(lambda q: Dot(q.asked(Kind.TAG), q.items.tags), prior=10, steers=True),
    _tagged(lambda q: _popular(q, q.asked(Kind.TAG), q.items.tfidf), candidates=100, prior=1),
    Feature(
        "related tags",
        _related_tags,
        "has related tags",
        "also tagged {names}",
        Kind.TAG,
        candidates=40,
        prior=1,
    ),
    _POPULAR,
)
_SHOWING_TAG = (
    picture_terms.near(lambda q: q.tagged_pictures, prior=3, candidates=40),
    picture_terms.looks_like(lambda q: q.tagged_pictures, "looks like photos with the tag", 0.3),
)

FEATURE_SETS = (
    FAVORITES,
    timely.FOR_USERS,
    UPLOADS,
    SUBJECTS,
    DISLIKES,
    FeatureSet("at a place", _AT_PLACE, asks(Kind.PLACE)),
    FeatureSet("geo", _TYPICAL, lambda q: q.query.is_only(Kind.PLACE), PROTOCOLS["geo"]),
    FeatureSet("with a tag", _WITH_TAG, asks(Kind.TAG), picture_features=_SHOWING_TAG),
    *timely.for_visitors(LIKE_IMAGES),
)
