"""Every user's events in order, and what people did just before and after some of them.

A user's events lie on a line, the further apart the longer the pause between them was among all
the collection's pauses. So sessions stand out, whether they last seconds or weeks.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from propcache.api import cached_property

from ranking.data.arrays import Floats, Ints
from ranking.data.vectors import SparseVector

WINDOW = 6  # events on either side of one
SHORTEST = 0.2  # the distance between two events without a pause. The longest pause adds 1.
APART = 100.0  # the distance between two users
QUANTILES = 64
ERROR = 1e-9  # days
_SPAN = 2**32  # more than any tick


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The events around some anchors, in the sequences of the anchors' users."""

    anchors: Ints  # for each event, the position of its anchor among those given
    images: Ints
    distances: Floats  # from the anchor, negative before it
    ticks: Floats
    _asked: list[Ints] = field(default_factory=list, init=False, repr=False)

    @cached_property
    def _slots(self) -> tuple[Ints, Ints]:
        """For each event, the one that stands for its image, and all those that do."""
        positions = np.arange(len(self.images))
        standing = np.empty(self.images.max(initial=0) + 1, np.int64)  # only written cells are read
        standing[self.images] = positions
        slots = standing.take(self.images)
        return slots, np.flatnonzero(slots == positions)

    def by_image(self, weights: Floats) -> SparseVector:
        slots, distinct = self._slots
        sums = np.bincount(slots, weights, len(slots)).take(distinct)
        return SparseVector(self.images.take(distinct), sums.astype(np.float32))

    def sums_at(self, images: Ints, weights: Floats) -> Floats:
        """`by_image` at some images. Several features ask about the same ones in turn."""
        if not self._asked or self._asked[0] is not images:
            slots = SparseVector.of(images, np.arange(1, len(images) + 1)).at(self.images)
            self._asked[:] = images, slots.astype(np.intp)
        return np.bincount(self._asked[1], weights, len(images) + 1)[1:].astype(np.float32)


class Sequences:
    """Events user by user, and each user's by time. An event is known by its position here."""

    def __init__(self, users: Ints, images: Ints, days: Floats, ticks: Ints) -> None:
        # Events of one moment are shuffled, or the order of their ids would pass for one in time.
        shuffled = np.random.default_rng(0).permutation(len(users))
        order = shuffled[np.argsort((users * _SPAN + ticks)[shuffled], kind="stable")]
        self.users, self.images, self.ticks = users[order], images[order], ticks[order]
        self._gaps = np.where(np.diff(self.users) == 0, np.diff(days[order]), np.nan)

    @property
    def pauses(self) -> Floats:
        """The days between one user's consecutive events."""
        return self._gaps[~np.isnan(self._gaps)]

    @cached_property
    def _quantiles(self) -> Floats:
        pauses = np.sort(self.pauses)
        return pauses[len(pauses) * np.arange(QUANTILES) // QUANTILES] if len(pauses) else pauses

    def steps(self, pauses: Floats) -> Floats:
        """The distance between two events, from the days between them."""
        # Equal pauses differ by rounding. They all get the rank in the middle of theirs.
        lower, upper = (self._quantiles.searchsorted(pauses + error) for error in (-ERROR, ERROR))
        return SHORTEST + (lower + upper) / (2 * QUANTILES)

    @cached_property
    def _windows(self) -> list[NDArray[Any]]:
        """For each event, the places on the line, images and ticks of those around it."""
        steps = np.where(np.isnan(self._gaps), APART, self.steps(self._gaps))
        places = np.append(0, steps.cumsum())
        columns = (places, self.images, self.ticks.astype(np.float32))
        padded = (
            np.pad(column, (WINDOW, WINDOW + 1), constant_values=-APART) for column in columns
        )
        return [sliding_window_view(column, 2 * WINDOW + 1) for column in padded]

    @cached_property
    def _by_image(self) -> tuple[Ints, Ints]:
        """The events image by image and then by time, with the keys of that order."""
        keys = self.images * _SPAN + self.ticks
        return (order := np.argsort(keys, kind="stable")), keys[order]

    def count(self, images: Ints, first: int, last: int) -> Floats:
        """How many events each image had after one tick and up to another."""
        _, keys = self._by_image
        ticks = np.array([max(first, 0), min(last, _SPAN - 1)])
        bounds = keys.searchsorted(images[:, None] * _SPAN + ticks, "right")
        return np.asarray(bounds[:, 1] - bounds[:, 0], np.float32)

    def of_images(self, images: Ints, tick: int, most: Ints) -> tuple[Ints, Ints, Ints]:
        """At `most` so many of each image's events, those around a tick.

        It gives the events, the position of each one's image, and how many each image has in all.
        """
        order, keys = self._by_image
        starts, middles, stops = keys.searchsorted(images * _SPAN + [[0], [tick], [_SPAN]])
        counts = np.minimum(stops - starts, most)
        firsts = np.minimum(np.maximum(middles - counts // 2, starts), stops - counts)
        sources = np.arange(len(images)).repeat(counts)
        offsets = (firsts + counts - counts.cumsum()).take(sources)
        return order.take(offsets + np.arange(len(sources))), sources, stops - starts

    def around(self, events: Ints) -> Surroundings:
        """These events too, at a distance of 0."""
        places, images, ticks = (window[events] for window in self._windows)
        distances = (places - places[:, WINDOW, None]).astype(np.float32).ravel()
        (cells,) = (abs(distances) < APART / 2).nonzero()
        anchors = cells // (2 * WINDOW + 1)
        return Surroundings(anchors, images.take(cells), distances.take(cells), ticks.take(cells))
