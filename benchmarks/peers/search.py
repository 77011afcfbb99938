"""Search for a user and a tag: by the tag alone, and with the user's preference."""

from functools import lru_cache

import numpy as np
import polars as pl
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix, diags_array
from scipy.spatial import KDTree
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from benchmarks.peers.queries import indicator
from graph.model import Kind, Relation
from graph.sphere import EARTH_RADIUS
from ranking.data.arrays import sparse

TAGS = (Relation.TAGGING, Kind.IMAGE, Kind.TAG)
TAGGED = (Relation.TAGGING, Kind.USER, Kind.IMAGE)
FAVORITES = (Relation.FAVORITE, Kind.USER, Kind.IMAGE)
UPLOADS = (Relation.OWNERSHIP, Kind.USER, Kind.IMAGE)
READS = [TAGS, TAGGED, FAVORITES, UPLOADS]


def bm25(train, k1, b):
    """An image's tags are its text. A query is one tag, so its IDF changes no order."""
    counts = train.links(*TAGS)
    lengths = counts.sum(axis=1)
    relative = diags_array(1 / (1 - b + b * np.maximum(lengths, 1) / lengths[lengths > 0].mean()))
    weights = relative @ counts
    weights.data /= weights.data + k1
    by_tag = weights.T.tocsr()
    return lambda queries: by_tag[_words(train, queries)]


def times_als(train, factors, regularization, **parameters):
    return _counts_times(train, [_by_als(train, factors, regularization)], **parameters)


def times_neighbours(train, sharpness, **parameters):
    return _counts_times(train, [_by_neighbours(train, sharpness)], **parameters)


def times_profile(train, same_word, sharpness, **parameters):
    return _counts_times(train, [_by_profile(train, same_word, sharpness)], **parameters)


def times_both(train, factors, regularization, same_word, sharpness, **parameters):
    both = [_by_als(train, factors, regularization), _by_profile(train, same_word, sharpness)]
    return _counts_times(train, both, **parameters)


def like_own_photos(train, dates, days, places, metres):
    """Among the photos with the tag: the cosine with the tags of the user's own, and how near
    each is in time and in place to the nearest of those."""
    vectors, uploads, having = _tfidf(train), train.links(*UPLOADS), train.links(*TAGS).T.tocsr()
    profiles = normalize((uploads @ vectors).power(0.5))
    taken = (train.table(Kind.IMAGE)["taken"].dt.epoch("s") / 86_400).to_numpy()[:, None]
    spaces = [(dates, taken / days), (places, train.positions(Kind.IMAGE) * EARTH_RADIUS / metres)]
    asking = np.flatnonzero(train.owners < 0)

    @lru_cache(8)
    def likeness(user):
        total = vectors @ profiles[[user]].toarray()[0] + 1e-3
        for weight, points in spaces:
            own, others = (
                each[~np.isnan(points[each, 0])] for each in (uploads[[user]].indices, asking)
            )
            if len(own):
                total[others] += weight / (1 + KDTree(points[own]).query(points[others])[0])
        return total

    return lambda queries: (
        having[_words(train, queries)].sign().toarray()
        * np.array([likeness(query.of(Kind.USER)[0]) for query in queries])
    )


def _counts_times(train, preferences, saturation, floor):
    """How often an image was given the tag, times each preference over its largest."""
    counts = train.links(*TAGS).T.tocsr().power(saturation)

    def score(queries):
        scores = counts[_words(train, queries)].toarray()
        for preference in preferences:
            liking = np.maximum(preference(queries), 0) * (scores > 0)
            scores *= floor + liking / np.maximum(liking.max(axis=1, keepdims=True), 1e-30)
        return scores

    return score


@lru_cache(4)
def _by_als(train, factors, regularization):
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors, regularization, alpha=10, random_state=0)
        model.fit(csr_matrix(_interests(train)), show_progress=False)
    return lambda queries: _users(train, queries) @ model.user_factors @ model.item_factors.T


def _by_neighbours(train, sharpness):
    """The votes of the users who favoured and tagged the same images."""
    interests = _interests(train)
    unit = normalize(interests)

    def votes(queries):
        users = _users(train, queries)
        cosines = (users @ unit @ unit.T).toarray() * (1 - users.toarray())
        return (interests.T @ (cosines**sharpness).T).T

    return votes


def _by_profile(train, same_word, sharpness):
    """The cosine of an image's tags with those of the user's images, above all of the images that
    the user gave this very word."""
    vectors, (users, images, tags) = _tfidf(train), train.taggings
    profiles = normalize(_interests(train) @ vectors)

    def cosines(queries):
        asked = zip((q.of(Kind.USER)[0] for q in queries), _words(train, queries), strict=True)
        given = [images[(users == user) & (tags == tag)] for user, tag in asked]
        rows = np.arange(len(given)).repeat([len(each) for each in given])
        own = sparse(rows, np.concatenate(given), (len(given), vectors.shape[0])) @ vectors
        wanted = (1 - same_word) * _users(train, queries) @ profiles + same_word * normalize(own)
        return (vectors @ wanted.T.toarray()).T ** sharpness

    return cosines


def _interests(train):
    return (train.links(*FAVORITES) + train.links(*TAGGED)).sign()


def _tfidf(train):
    return TfidfTransformer(sublinear_tf=True).fit_transform(train.links(*TAGS))


def _users(train, queries):
    return indicator(train, queries, Kind.USER)


def _words(train, queries):
    return train.numbers(Kind.TAG, pl.Series([query.words for query in queries]))
