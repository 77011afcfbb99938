"""The methods that are one feature each: popularity, and visual likeness."""

from graph.model import Kind
from ranking.data.arrays import Floats, extended
from ranking.data.state import State
from ranking.data.statistics import COUNTED
from ranking.data.vectors import SparseVector
from ranking.lists.scores import Request, Scores, explained_alike

UNRATED = 1e-3  # the popularity of an image that is newer than the base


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
    """Images that look alike, read off the Similarity hyperedges."""
    asked = SparseVector.of(request.query.of(Kind.IMAGE))
    return by_looks(request.state.items.looks.sum_rows(asked))


def by_looks(likeness: SparseVector) -> Scores:
    return Scores(likeness.indices, likeness.values, explained_alike("looks like it", "looks"))
