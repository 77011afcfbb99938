"""The base's favorites and views in the order of time, for the features that learn from it.

Time is told by a clock that ticks once for each event. A quiet year then ages nothing, a burst
ages much, and one click on a collection that ended years ago leaves its trends as they were.
"""

import numpy as np
from propcache.api import cached_property

from graph.model import Kind, Relation
from ranking.data.arrays import Floats, Ints, Mask, sparse
from ranking.data.hypergraph import Hypergraph
from ranking.data.matrices import SparseMatrix
from ranking.data.sequences import Sequences
from ranking.data.sorted_map import SortedMap
from ranking.data.timelines import MINUTE, days_of, trusted
from ranking.data.trends import event_parts, stored_events

# To learn from time, so many events, and such a share of all, must follow another of their user's
# after a pause that a person could have made.
STEPS, STEP_SHARE, HUMAN = 200, 0.05, MINUTE / 120
LATELY = 0.1  # of the events: the longest that the time scale can be
FORGOTTEN = 0.01  # of an event's first weight
FAST, MIDDLE, SLOW, VIEWS = range(4)  # the trends: three of favorites, and one of views
HALF_LIVES = np.array([0.04, 0.2, 1.0, 0.1])  # of each, in time scales
_EVENTS = (Relation.FAVORITE, Relation.VIEW)


class EventLog:
    """Each array is built at first use."""

    def __init__(self, graph: Hypergraph) -> None:
        self._graph = graph
        self._lately: dict[int, SparseMatrix] = {}

    @cached_property
    def events(self) -> SortedMap:
        """The day of each event as it is stored, by its key."""
        return stored_events(self._graph)

    @cached_property
    def dated(self) -> SortedMap:
        """The events whose day can be trusted."""
        has_time = self._graph.hyperedges["at"].is_not_null()
        if not has_time.any() or not has_time.filter(self._graph.of_kind(*_EVENTS)).any():
            return SortedMap()
        is_dated = ~np.isnan(trusted(self.events.values))
        return SortedMap(self.events.keys[is_dated], self.events.values[is_dated])

    @cached_property
    def is_timed(self) -> bool:
        """Whether enough of the feedback has an order to learn from."""
        if len(self.dated) <= STEPS:
            return False
        steps = np.count_nonzero(self.liked.pauses >= HUMAN)
        return bool(steps >= max(STEPS, STEP_SHARE * self._graph.sizes[self._graph.liking]))

    def are_likes(self, keys: Ints) -> Mask:
        """Which events are favorites, or views that stand in for them."""
        return np.asarray(event_parts(keys)[1] == (self._graph.liking is Relation.VIEW))

    @cached_property
    def liked(self) -> Sequences:
        return self._sequences(self.are_likes(self.dated.keys))

    @cached_property
    def seen(self) -> Sequences:
        """Favorites and views. An image that a user favoured counts only then."""
        if (is_like := self.are_likes(self.dated.keys)).all():
            return self.liked
        images, _, users = event_parts(self.dated.keys)
        pairs = (images << 32) + users
        return self._sequences(is_like | ~np.isin(pairs, pairs[is_like]))

    def _sequences(self, kept: Mask) -> Sequences:
        images, _, users = event_parts(self.dated.keys[kept])
        return Sequences(users, images, self.dated.values[kept], self._ticks[kept])

    # The clock

    @cached_property
    def _clock(self) -> tuple[Floats, Ints]:
        """The distinct days, how many events there were before each and in all."""
        days, counts = np.unique(self.dated.values, return_counts=True)
        return days, np.append(0, counts.cumsum())

    @property
    def latest(self) -> float:
        """The day of the latest event."""
        return float(self._clock[0][-1]) if self.dated else -np.inf

    def ticks(self, days: Floats) -> Ints:
        """How many events there had been by each of these days."""
        moments, counts = self._clock
        return counts[moments.searchsorted(days, "right")]

    @cached_property
    def _ticks(self) -> Ints:
        _, moments, counts = np.unique(self.dated.values, return_inverse=True, return_counts=True)
        return np.asarray(counts.cumsum()[moments])

    @cached_property
    def _debuts(self) -> Floats:
        """The tick of each image's upload or first event, or infinity."""
        uploaded = trusted(days_of(self._graph.table(Kind.IMAGE)["uploaded"]))
        debuts = np.where(np.isnan(uploaded), np.inf, self.ticks(uploaded))
        np.minimum.at(debuts, event_parts(self.dated.keys)[0], self._ticks.astype(float))
        return debuts

    @cached_property
    def scale(self) -> float:
        """In ticks, how old images usually are when they get attention, up to a limit."""
        is_late = self._ticks > (1 - LATELY) * len(self.dated)
        ages = self._ticks[is_late] - self._debuts[event_parts(self.dated.keys[is_late])[0]]
        usual = np.median(ages[ages > 0]) if (ages > 0).any() else np.inf
        return float(max(min(usual, LATELY * len(self.dated)), 1))

    # What follows from it for each image

    @cached_property
    def novelty(self) -> Floats:
        """1 for an image that has just appeared, and a half for one a time scale old."""
        ages = abs(len(self.dated) - self._debuts)
        return (1 / (1 + ages / self.scale)).astype(np.float32)

    def decays(self, ages: Floats | Ints) -> Floats:
        """What is left of an event after so many ticks, in a row for each trend."""
        return np.asarray(np.exp2(np.maximum(ages / (-self.scale * HALF_LIVES[:, None]), -60)))

    def weights(self, keys: Ints, ages: Floats | Ints) -> Floats:
        """What events count for, in a row for each trend."""
        is_of_likes = np.arange(len(HALF_LIVES))[:, None] != VIEWS
        return np.asarray(self.decays(ages) * (self.are_likes(keys) == is_of_likes))

    @cached_property
    def trends(self) -> Floats:
        """The sums of `weights` for each image."""
        images, count = event_parts(self.dated.keys)[0], self._graph.count(Kind.IMAGE)
        rows = self.weights(self.dated.keys, len(self.dated) - self._ticks)
        return np.array([np.bincount(images, row, count) for row in rows], np.float32).T.copy()

    @cached_property
    def by_trend(self) -> Ints:
        """The images in the order of the middle trend."""
        return np.argsort(-self.trends[:, MIDDLE], kind="stable")

    def lately(self, trend: int) -> SparseMatrix:
        """Images by their fans, each with what their favorite adds to a trend."""
        if trend not in self._lately:
            liked, count = self.liked, self._graph.count
            weights = self.decays(len(self.dated) - liked.ticks)[trend]
            kept, shape = weights > FORGOTTEN, (count(Kind.IMAGE), count(Kind.USER))
            fans = sparse(liked.images[kept], liked.users[kept], shape, weights[kept])
            self._lately[trend] = SparseMatrix(fans)
        return self._lately[trend]
