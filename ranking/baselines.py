"""The methods that are one feature each: popularity, and visual likeness."""

import numpy as np

from graph.model import Kind
from ranking.data.arrays import Floats, Ints, extended
from ranking.data.likeness import Centred, Likeness
from ranking.data.state import State
from ranking.data.statistics import COUNTED
from ranking.data.vectors import EMPTY, SparseVector
from ranking.lists.scores import Explanation, Request, Scores, explained_alike

UNRATED = 1e-3  # the popularity of an image that is newer than the base
SPARE = 2  # times as many neighbours are read as a list has places
_LINKED = Explanation("looks like it", {"looks": 1.0})
_SAME_KIND = Explanation("shows the same kind of thing", {"looks": 1.0})


def popularity(state: State, kind: Kind) -> Floats:
    """The base's counts, and the links that were written since."""
    stored = state.base.statistics.popularity(kind).values
    counts = extended(stored, len(state.vertices(kind)), UNRATED * (kind is Kind.IMAGE))
    relations, other = COUNTED[kind]
    gains = state.overlay.links.gains(kind, relations, other)
    counts[gains.indices] += gains.values
    return counts


def popular(request: Request) -> Scores:
    """What a user without history gets, and the floor of every evaluation."""
    counts = popularity(request.state, request.task.target)
    return Scores(None, counts, explained_alike("popular in this collection", "popularity"))


def visual(request: Request) -> Scores:
    """The images that Similarity hyperedges link, and after them those of the same kind.

    With embeddings, a linked image scores 1 more than its link, and another its cosine.
    """
    state, query = request.state, request.query
    asked = SparseVector.of(query.of(Kind.IMAGE))
    linked = state.items.looks.sum_rows(asked) + query.look_alikes
    if not state.pictures:
        return by_looks(linked)
    scores = _same_kind(request).maximum(SparseVector(linked.indices, 1 + linked.values))

    def explain(chosen: Ints) -> list[Explanation]:
        return [_LINKED if is_linked else _SAME_KIND for is_linked in linked.at(chosen) > 0]

    return Scores(scores.indices, scores.values, explain)


def _same_kind(request: Request) -> SparseVector:
    """The nearest pictures that show what the query's do, and no others."""
    pictures, query = request.state.pictures, request.query
    if query.picture is not None:
        own = Centred(query.picture[None], np.ones(1, bool), pictures.mean)
    else:
        own = Centred.of(pictures, np.array(query.of(Kind.IMAGE), np.int64))
    if not own.has.any():
        return EMPTY
    count = SPARE * request.k + 100
    near = pictures.nearest(own.rows.sum(axis=0), count, request.allowed).indices
    likeness = Likeness(own, Centred.of(pictures, near))
    cosines = (likeness.centred.clip(-1, 1) + likeness.plain.clip(0, 1)) / 2
    return SparseVector.of(near, (cosines.clip(0.01) * likeness.same_kind).max(axis=0))


def by_looks(likeness: SparseVector) -> Scores:
    return Scores(likeness.indices, likeness.values, explained_alike("looks like it", "looks"))
