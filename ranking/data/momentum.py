"""The event log's clock and trends, up to the last write."""

from dataclasses import dataclass

import numpy as np
from propcache.api import cached_property

from ranking.data.arrays import Floats, Ints, lookup
from ranking.data.event_log import MIDDLE, EventLog
from ranking.data.sorted_map import SortedMap
from ranking.data.trends import REMOVED, event_key, event_parts


@dataclass(frozen=True, eq=False)
class Momentum:
    log: EventLog
    written: SortedMap  # the day of each event that was written since the base

    @cached_property
    def _days(self) -> Floats:
        """An event that is written without a time is the latest."""
        return np.where(np.isnan(self.written.values), np.inf, self.written.values)

    @cached_property
    def _in_order(self) -> Floats:
        return np.sort(self._days[self._days > REMOVED])

    @cached_property
    def now(self) -> int:
        return len(self.log.dated) + len(self._in_order)

    def days(self, keys: Ints) -> Floats:
        """The day of each event. One that is stored without a time is the earliest."""
        stored = self.log.dated.get(keys, -np.inf)
        return (
            SortedMap(self.written.keys, self._days).get(keys, stored) if self.written else stored
        )

    @cached_property
    def latest(self) -> float:
        """The day of the latest event."""
        return max(self.log.latest, self._in_order.max(initial=-np.inf))

    def liked_on(self, image: int) -> Floats:
        """The days of an image's favorites."""
        bounds = event_key(np.array([image, image + 1]), False, 0)
        both = (self.log.dated.keys, self.written.keys)
        keys = np.union1d(*(each[slice(*each.searchsorted(bounds))] for each in both))
        days = self.days(keys[self.log.are_likes(keys)])
        return days[days > REMOVED]

    def ticks(self, days: Floats) -> Ints:
        return self.log.ticks(days) + self._in_order.searchsorted(days, "right")

    @cached_property
    def _left(self) -> Floats:
        """What is left of the base's trends."""
        return self.log.decays(np.array([len(self._in_order)]))[:, 0]

    @cached_property
    def _gains(self) -> tuple[SortedMap, Floats]:
        """For each image with a written event, its row in what those add to the trends."""
        keys, log = self.written.keys, self.log
        replaced = log.dated.get(keys, REMOVED)
        gains = log.weights(keys, self.now - self.ticks(self._days)) * (self._days > REMOVED)
        gains -= log.weights(keys, self.now - log.ticks(replaced)) * (replaced > REMOVED)
        starts = np.flatnonzero(np.diff(images := event_parts(keys)[0], prepend=-1))
        sums = np.vstack([np.add.reduceat(gains, starts, axis=1).T, np.zeros(len(gains))])
        return SortedMap(images[starts], np.arange(len(starts), dtype=float)), sums

    def trends(self, images: Ints) -> Floats:
        """A row for each image, and a column for each trend."""
        stored = lookup(self.log.trends, images)
        if not self.written:
            return stored
        rows, gains = self._gains
        return np.asarray(
            (stored * self._left + gains[rows.get(images, -1).astype(int)]).astype(np.float32)
        )

    @cached_property
    def _gainers(self) -> Ints:
        if not self.written:
            return self.written.keys
        rows, gains = self._gains
        return rows.keys[np.argsort(-gains[:-1, MIDDLE])]

    def leaders(self, count: int) -> Ints:
        """Images among which the `count` with the highest middle trend lie, or nearly all."""
        stored = self.log.by_trend[:count]
        return np.union1d(stored, self._gainers[:count]) if self.written else stored
