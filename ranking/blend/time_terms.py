"""The terms whose words depend on when things happened."""

import math
from dataclasses import dataclass

import numpy as np

from graph.model import Kind
from ranking.blend.recent_profile import RecentProfile
from ranking.blend.terms import Term
from ranking.data.arrays import Floats, Ints, Mask
from ranking.data.event_log import MIDDLE
from ranking.data.momentum import Momentum
from ranking.data.timelines import CLOCK_ERROR
from ranking.data.vectors import SparseVector
from ranking.lists.filters import nameable
from ranking.lists.naming import label

JUST = 1 / 8  # days
WEEK = 7  # days
SEVERAL = 3  # favorites in a week, with which an image may be called popular or rising
RISING = 2  # times as many as in the week before
TRENDING = 0.02  # of the images at most are called so
LEADERS = 60


@dataclass(slots=True, eq=False)
class Following(Term):
    """Weighs what others did around the images that the query came to last."""

    recent: RecentProfile
    weights: Floats  # of each event in `recent.around`
    now: float

    def reach(self) -> SparseVector:
        return self.recent.around.by_image(self.weights)

    def score(self, targets: Ints) -> Floats:
        return self.recent.around.sums_at(targets, self.weights)

    def words(self, target: int) -> tuple[str, list[str]]:
        recent = self.recent
        given = np.bincount(recent.sources, self.weights * (recent.around.images == target))
        slot, state = int(given.argmax()), recent.history.state
        day = float(recent.days[slot])
        is_just = day == math.inf or -CLOCK_ERROR <= self.now - day <= JUST
        did = f"you {'just ' * is_just}{recent.verb}"
        source = recent.images[[slot]]
        # No reason says who viewed what.
        source = source[nameable(Kind.IMAGE, source, recent.history) & (recent.verb != "viewed")]
        title = label(state, Kind.IMAGE, int(source[0])) if len(source) else None
        if recent.verb != "opened":
            text = f"because {did} “{title}”" if title else f"goes with a photo that {did}"
        elif title:
            text = f"goes with “{title}”"
        else:
            text = "goes with an earlier image" if slot else "goes with the image"
        return text, state.vertices(Kind.IMAGE).ids(source.tolist())


@dataclass(slots=True, eq=False)
class Trending(Term):
    """One of the event log's trends."""

    momentum: Momentum
    trend: int
    now: float

    def score(self, targets: Ints) -> Floats:
        return self.momentum.trends(targets)[:, self.trend]

    def retrieve(self, allowed: Mask, share: float, effort: float) -> SparseVector:
        leaders = self.momentum.leaders(int(2 * LEADERS * effort / share))
        return SparseVector.of(leaders, self.score(leaders))

    def usual(self) -> float:
        """Nothing is trending in a collection where nothing has happened for a week."""
        log = self.momentum.log
        if self.trend != MIDDLE or not self.momentum.latest >= self.now - WEEK:
            return math.inf
        return max(float(self.score(log.by_trend[[int(TRENDING * len(log.by_trend))]])[0]), 1)

    def words(self, target: int) -> tuple[str, list[str]]:
        weeks = (self.now - self.momentum.liked_on(target)) / WEEK
        weeks = weeks[np.isinf(weeks) | (weeks >= -CLOCK_ERROR / WEEK)]
        this, last = np.count_nonzero(weeks < 1), np.count_nonzero((weeks >= 1) & (weeks < 2))
        if this < SEVERAL:
            return "", []
        return "rising this week" if this >= RISING * last else "popular this week", []
