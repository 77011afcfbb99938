"""Tag recommendation and tag search on the taggings."""

import numpy as np
import polars as pl
from scipy.sparse import block_array, diags_array, hstack
from sklearn.preprocessing import normalize

from benchmarks.peers.queries import indicator
from graph.model import Kind, Relation

USER_IMAGE = (Relation.TAGGING, Kind.USER, Kind.IMAGE)
USER_TAG = (Relation.TAGGING, Kind.USER, Kind.TAG)
IMAGE_TAG = (Relation.TAGGING, Kind.IMAGE, Kind.TAG)
READS = [USER_IMAGE, USER_TAG, IMAGE_TAG]


def most_used(train, user_share):
    """Jäschke and others (2008): the user's and the image's counts, each over its largest."""
    users, images = (normalize(train.links(*links), "max") for links in (USER_TAG, IMAGE_TAG))
    return lambda queries: (
        user_share * indicator(train, queries, Kind.USER) @ users
        + (1 - user_share) * indicator(train, queries, Kind.IMAGE) @ images
    )


def folkrank(train, damping, user_share):
    """Hotho and others (2006): PageRank that prefers the user and the image, less the plain one."""
    ui, ut, it = (train.links(*links) for links in READS)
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


def most_tagged(train):
    return _by_word(train, train.links(*IMAGE_TAG))


def bm25(train, k1, b):
    """An image's tags are its text. A query is one tag, so its IDF changes no order."""
    counts = train.links(*IMAGE_TAG)
    lengths = counts.sum(axis=1)
    relative = diags_array(1 / (1 - b + b * np.maximum(lengths, 1) / lengths[lengths > 0].mean()))
    weights = relative @ counts
    weights.data /= weights.data + k1
    return _by_word(train, weights)


def _by_word(train, weights):
    by_tag = weights.T.tocsr()
    return lambda queries: by_tag[train.numbers(Kind.TAG, pl.Series([q.words for q in queries]))]
