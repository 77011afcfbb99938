"""Popularity: what a user without history gets, and the floor of every evaluation."""

from collections.abc import Sequence

import numpy as np

from graph.model import Kind, Relation
from ranking.arrays import Floats, Ints, Mask
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context, Query, Scorer, Scores, Task, Why

_COUNTED = {
    Kind.IMAGE: (Relation.FAVORITE, Kind.USER),
    Kind.USER: (Relation.FRIENDSHIP, Kind.USER),
    Kind.GROUP: (Relation.MEMBERSHIP, Kind.USER),
    Kind.PLACE: (Relation.LOCATION, Kind.IMAGE),
    Kind.TAG: (Relation.TAGGING, Kind.IMAGE),
}
_REASON = "popular in this collection"


def popularity(graph: Hypergraph, kind: Kind) -> Floats:
    """Favorites, friends and followers, members, photos or uses: a count for each vertex."""
    relation, other = _COUNTED[kind]
    counts = graph.links(relation, other, kind).sum(axis=0)
    if kind is Kind.USER:
        counts = counts + graph.links(Relation.FOLLOW, other, kind).sum(axis=0)
    if kind is Kind.IMAGE:
        # Views and tags add less than one favorite, so they order only what favorites leave tied.
        views = graph.table(kind)["views"].fill_null(0).clip(0).to_numpy()
        tags = np.bincount(graph.taggings.image, minlength=len(views))
        attention = np.log1p(views + tags + 1.0)
        counts = counts + attention / (attention.max(initial=0) + 1)
    return np.asarray(counts, np.float32)


def popular(context: Context, task: Task) -> Scorer:
    counts = popularity(context.graph, task.target)

    def explain(_: int, chosen: Ints) -> list[Why]:
        return [Why(_REASON, {"popularity": 1.0})] * len(chosen)

    def score(queries: Sequence[Query], allowed: Mask, k: int) -> Scores:
        return Scores(np.broadcast_to(counts, allowed.shape), explain)

    return score
