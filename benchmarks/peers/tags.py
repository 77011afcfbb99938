"""Tag recommendation on the taggings."""

import numpy as np
from scipy.sparse import block_array, hstack
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from benchmarks.peers.queries import indicator
from graph.model import Kind, Relation
from ranking.data.arrays import pair_keys, row_numbers, sparse
from ranking.data.weighting import with_values

USER_IMAGE = (Relation.TAGGING, Kind.USER, Kind.IMAGE)
USER_TAG = (Relation.TAGGING, Kind.USER, Kind.TAG)
IMAGE_TAG = (Relation.TAGGING, Kind.IMAGE, Kind.TAG)
IMAGE_FAN = (Relation.FAVORITE, Kind.IMAGE, Kind.USER)
READS = [USER_IMAGE, USER_TAG, IMAGE_TAG, IMAGE_FAN]


def most_used(train, user_share):
    """Jäschke and others (2008): the user's and the image's counts, each over its largest."""
    users, images = (normalize(train.links(*links), "max") for links in (USER_TAG, IMAGE_TAG))
    return lambda queries: (
        user_share * indicator(train, queries, Kind.USER) @ users
        + (1 - user_share) * indicator(train, queries, Kind.IMAGE) @ images
    )


def folkrank(train, damping, user_share):
    """Hotho and others (2006): PageRank that prefers the user and the image, less the plain one."""
    ui, ut, it = (train.links(*links) for links in (USER_IMAGE, USER_TAG, IMAGE_TAG))
    edges = block_array([[None, ui, ut], [ui.T, None, it], [ut.T, it.T, None]], format="csr")
    walk = (damping * normalize(edges, "l1")).T.tocsr()
    size, first_tag = edges.shape[0], sum(ui.shape)

    def pagerank(visits):
        total = np.zeros_like(visits[first_tag:])
        for _ in range(int(np.log(0.01) / np.log(damping)) + 1):
            visits = walk @ visits
            total += visits[first_tag:]
        return total.T

    plain = pagerank(np.full((size, 1), 1 / size, np.float32))

    def score(queries):
        users, images = (indicator(train, queries, kind) for kind in (Kind.USER, Kind.IMAGE))
        preferred = hstack([user_share * users, (1 - user_share) * images], format="csr")
        preferred.resize(len(queries), size)
        return pagerank(preferred.T.toarray(order="C")) - plain

    return score


def like_users(train, sharpness, habit):
    """Marinho and Schmidt-Thieme (2008): the image's posts, by the authors' likeness."""
    authors, images, tags = _posts(train)
    vectors, habits = _tfidf(train, USER_TAG), normalize(train.links(*USER_TAG), "max")

    def score(queries):
        users = indicator(train, queries, Kind.USER)
        posts = indicator(train, queries, Kind.IMAGE) @ images.T
        weights = _weighted(posts, users @ vectors @ vectors.T, authors, sharpness)
        return weights @ tags + habit * users @ habits

    return score


def like_images(train, sharpness, audience, given, habit, both):
    """The user's own posts, by how like the image theirs are, mixed with the most used tags.

    `both` weighs the product of the user's and the image's use of a tag.
    """
    authors, images, tags = _posts(train)
    fans = TfidfTransformer().fit_transform(train.links(*IMAGE_FAN).sign())
    vectors = normalize(hstack([_tfidf(train, IMAGE_TAG), audience * fans], format="csr"))
    habits, crowd = (normalize(train.links(*links), "max") for links in (USER_TAG, IMAGE_TAG))

    def score(queries):
        users, asked = (indicator(train, queries, kind) for kind in (Kind.USER, Kind.IMAGE))
        own = _weighted(users @ authors.T, asked @ vectors @ vectors.T, images, sharpness) @ tags
        usual, its = users @ habits, asked @ crowd
        return own + given * its + habit * usual + both * usual.multiply(its).sqrt()

    return score


def _tfidf(train, links):
    return TfidfTransformer(sublinear_tf=True).fit_transform(train.links(*links))


def _posts(train):
    """Posts by their user, by their image and by their tags."""
    users, images, tags = (part[train.taggings.user >= 0] for part in train.taggings)
    _, firsts, post = np.unique(pair_keys(users, images), True, True)
    posts = np.arange(len(firsts))
    return (
        sparse(posts, users[firsts], (len(posts), train.count(Kind.USER))),
        sparse(posts, images[firsts], (len(posts), train.count(Kind.IMAGE))),
        sparse(post, tags, (len(posts), train.count(Kind.TAG))),
    )


def _weighted(posts, cosines, sides, sharpness):
    """Each query's posts, by a power of the cosine to their user or image. Rows add up to 1."""
    cosines = cosines.toarray()[row_numbers(posts), sides.indices[posts.indices]]
    return normalize(with_values(posts, cosines**sharpness), "l1")
