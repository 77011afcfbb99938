"""How much attention each image has had lately: its favorites and views, decayed with time.

An event is one user's favorite or latest view of one image. All events decay at the same rate, so
the order of the images changes only with a write. Scores are therefore given as of the latest event
and not of the present, which also serves a collection whose events are all old.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from propcache.api import cached_property

from graph.model import Kind, Relation
from ranking.data.arrays import Floats, Ints, Mask, lookup, one_per_row
from ranking.data.hypergraph import Hypergraph
from ranking.data.sorted_map import SortedMap
from ranking.data.timelines import days_of

HALF_LIFE = 3.0  # days
VIEW = 0.2  # of a favorite
FADED = 0.01  # of a favorite: the most that all-time popularity adds, which orders the quiet images
STRAYS = 2  # a large collection's latest events, which count as no later than the one before them
UNDATED, REMOVED = math.nan, -math.inf  # in place of an event's day
IMAGE_SHIFT, IS_VIEW = 33, 2**32  # an event's key is its image, whether it is a view, and its user


def event_key(image: Any, is_view: Any, user: Any) -> Any:
    """For integers, or for arrays of int64."""
    return (image << IMAGE_SHIFT) + is_view * IS_VIEW + user


def event_parts(keys: Ints) -> tuple[Ints, Mask, Ints]:
    """Each event's image, whether it is a view, and its user."""
    return keys >> IMAGE_SHIFT, (keys & IS_VIEW) > 0, keys & (IS_VIEW - 1)


def stored_events(graph: Hypergraph) -> SortedMap:
    """The day of each event, by its key."""
    rows = np.flatnonzero(graph.of_kind(Relation.FAVORITE, Relation.VIEW) & (graph.weights > 0))
    members = graph.members[rows]
    users, images = (one_per_row(members[:, graph.span(kind)]) for kind in (Kind.USER, Kind.IMAGE))
    is_whole = (users >= 0) & (images >= 0)
    keys = event_key(images.astype(np.int64), graph.of_kind(Relation.VIEW)[rows], users)
    keys, firsts = np.unique(keys[is_whole], return_index=True)
    return SortedMap(keys, days_of(graph.hyperedges["at"].gather(rows[is_whole][firsts])))


def _decayed(keys: Ints, days: Floats, as_of: float) -> Floats:
    """What each event counts for. A day that is NaN gives 0."""
    decay = np.exp2(np.clip((days - as_of) / HALF_LIFE, -60, 0), dtype=np.float32)
    return np.where(days > REMOVED, decay * np.where(keys & IS_VIEW, VIEW, 1), 0)


class StoredTrend:
    """The base's scores. Events after `horizon` are mistakes, and count as undated."""

    def __init__(self, events: SortedMap, popularity: Floats, horizon: float) -> None:
        self.horizon = horizon
        self.events = SortedMap(
            events.keys, np.where(events.values <= horizon, events.values, UNDATED)
        )
        days = np.sort(self.events.values[events.values <= horizon])
        self.as_of = float(days[-1 - min(len(days) // 100, STRAYS)]) if len(days) else None
        self.faded = FADED / float(popularity.max(initial=1))  # for each unit of popularity
        if self.as_of is None:
            self.counted = np.where(events.keys & IS_VIEW, 0.0, 1.0)
            self.scores = popularity.astype(np.float64)
        else:
            self.counted = _decayed(events.keys, self.events.values, self.as_of)
            recent = np.bincount(events.keys >> IMAGE_SHIFT, self.counted, len(popularity))
            self.scores = recent + self.faded * popularity
        self.order = np.argsort(-self.scores, kind="stable")


@dataclass(frozen=True, eq=False)
class Trend:
    """The base's scores, with the events that were written since in place of the stored ones."""

    stored: StoredTrend
    written: SortedMap

    @cached_property
    def as_of(self) -> float | None:
        """The day of the latest event, or None if no event has a time."""
        days, stored = self.written.values, self.stored.as_of
        latest = days.max(
            where=days <= self.stored.horizon, initial=REMOVED if stored is None else stored
        )
        return None if latest == REMOVED else float(latest)

    @cached_property
    def _stored_share(self) -> float:
        """What is left of the base's scores. It never reaches 0, so that they keep their order."""
        if self.as_of is None:
            return 1.0
        if self.stored.as_of is None:
            return self.stored.faded
        return max(math.exp2((self.stored.as_of - self.as_of) / HALF_LIFE), FADED / 100)

    @cached_property
    def _changed(self) -> SortedMap:
        """The scores of the images that have a written event."""
        keys, days, stored = self.written.keys, self.written.values, self.stored
        as_of = self.as_of or 0.0
        days = np.where(days <= stored.horizon, days, as_of)
        replaced = SortedMap(stored.events.keys, stored.counted).get(keys, 0)
        starts = np.flatnonzero(np.diff(images := keys >> IMAGE_SHIFT, prepend=-1))
        kept = lookup(stored.scores, images[starts]) - np.add.reduceat(replaced, starts)
        added = np.add.reduceat(_decayed(keys, days, as_of), starts)
        return SortedMap(images[starts], kept * self._stored_share + added)

    @cached_property
    def changed_order(self) -> Ints:
        """The images that have a written event, best first."""
        return self._changed.keys[np.argsort(-self._changed.values)]

    def is_changed(self, images: Ints) -> Mask:
        return self._changed.has(images)

    def scores(self, images: Ints) -> Floats:
        """Above 0, also for an image that is newer than the base."""
        scores = self._changed.get(images, lookup(self.stored.scores, images) * self._stored_share)
        return np.maximum(scores, self.stored.faded * self._stored_share / 1000)

    def days(self, image: int) -> tuple[list[float], list[float]]:
        """The days of an image's favorites and of its views, as far as they are known."""
        bounds = image << IMAGE_SHIFT, (image + 1) << IMAGE_SHIFT
        favorites, views = list[float](), list[float]()
        events = self.stored.events.between(*bounds) | self.written.between(*bounds)
        for key, day in events.items():
            if REMOVED < day <= self.stored.horizon:
                (views if key & IS_VIEW else favorites).append(day)
        return favorites, views
