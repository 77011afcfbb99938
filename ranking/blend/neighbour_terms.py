"""Terms in which similar photos vote. All of them count, but a reason speaks of the close ones."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graph.model import Kind
from graph.sphere import metres
from ranking.blend.features import QueryContext
from ranking.blend.image_profile import ImageProfile, Similarity, around
from ranking.blend.terms import Direct, Term, Vote
from ranking.data.state import State
from ranking.data.vectors import SparseVector

NEARBY = 50  # km
# The least similarity at which a reader would agree: a day apart, and 200 metres.
CLOSE: dict[Similarity, float] = {
    ImageProfile.in_tags: 0.3,
    ImageProfile.in_audience: 0.2,
    ImageProfile.in_time: 0.0399,
    ImageProfile.in_space: 0.2,
}


@dataclass(eq=False)
class NeighbourVote(Vote):
    """In `phrase`, `{count}` is how many voters with a similarity of `least` have the target.

    `{s}` is the plural's ending.
    """

    similarities: SparseVector
    least: float
    phrase: str

    def words(self, target: int) -> tuple[str, list[str]]:
        close = self.similarities.indices[self.similarities.values >= self.least]
        count = np.count_nonzero(self.rows.dot_rows(close, SparseVector.of([target])))
        return counted(self.phrase, int(count)), []


@dataclass(eq=False)
class Worded(Direct):
    """`Direct`, with words of its own for each target. Where they are empty, it says nothing."""

    say: Callable[[int], str]

    def words(self, target: int) -> tuple[str, list[str]]:
        return self.say(target), []


def near(state: State, places: SparseVector, whose: str) -> Term:
    """The surroundings of some places. Its words give the distance to the nearest of those."""

    def say(place: int) -> str:
        centres = state.vertices(Kind.PLACE).positions
        km = np.fmin.reduce(metres(centres[places.indices], centres[place]), initial=np.inf) / 1000
        return f"{km:.{int(km < 3)}f} km from {whose}" if 0.1 <= km < NEARBY else ""

    return Worded(around(state, places), say)


def photographer(q: QueryContext) -> str:
    """What a reason calls the one whose photos it counts."""
    return "you" if q.query.of(Kind.USER) else "the owner"


def counted(phrase: str, count: int) -> str:
    """Nothing, if there is nothing to count."""
    return phrase.format(count=f"{count:,}", s="s" * (count != 1)) if count else ""
