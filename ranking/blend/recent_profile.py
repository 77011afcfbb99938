"""What follows from the order of a query's latest images: what others did next, and at the time."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from propcache.api import cached_property

from ranking.data.arrays import Floats, Ints
from ranking.data.embeddings import Embeddings
from ranking.data.history import History
from ranking.data.momentum import Momentum
from ranking.data.sequences import Sequences, Surroundings
from ranking.data.trends import event_key
from ranking.data.vectors import SparseVector

# Of each of the latest images, the latest first, so many of other people's events are looked at.
ANCHORS = np.array([192, 96, 64, 48, *[32] * 4, *[16] * 8])
LATEST = 24  # images; earlier ones would weigh next to nothing
LAST, RECENT, LONG = 4.0, 0.8, 0.2  # how fast an image's weight falls with its distance
NEIGHBOURS = 48

Verb = Literal["favoured", "viewed", "opened"]


@dataclass(frozen=True, eq=False)
class RecentProfile:
    """The images that a user or a visitor came to last, the latest first."""

    history: History
    sequences: Sequences
    verb: Verb
    images: Ints
    days: Floats  # infinite for the present, and minus that for a time that is unknown
    distances: Floats  # from the latest
    _cosines: dict[Embeddings, tuple[Ints, Floats]] = field(default_factory=dict, init=False)

    @staticmethod
    def of_users(
        history: History, sequences: Sequences, verb: Verb, images: Ints
    ) -> "RecentProfile":
        momentum = history.state.overlay.feed_index.momentum
        keys = event_key(images, verb == "viewed", history.users[:, None])
        days = momentum.days(keys.ravel()).reshape(keys.shape).max(axis=0, initial=-np.inf)
        order = np.argsort(-days, kind="stable")[:LATEST]
        finite = days[order].clip(-1e9, 1e9)
        steps = sequences.steps(finite[:-1] - finite[1:])
        # The images of one moment have no order, so they all weigh as the first of them.
        distances = np.append(0, steps.cumsum())[(-finite).searchsorted(-finite)]
        return RecentProfile(history, sequences, verb, images[order], days[order], distances)

    @staticmethod
    def of_session(history: History, sequences: Sequences, session: Ints) -> "RecentProfile":
        images = session[::-1][:LATEST]
        days, distances = np.full(len(images), np.inf), np.arange(len(images)) / 2
        return RecentProfile(history, sequences, "opened", images, days, distances)

    def __len__(self) -> int:
        return len(self.images)

    @property
    def momentum(self) -> Momentum:
        return self.history.state.overlay.feed_index.momentum

    def weights(self, fading: float) -> Floats:
        return np.asarray(np.exp(self.distances * -fading, dtype=np.float32))

    def weighted(self, fading: float) -> SparseVector:
        weights = self.weights(fading)
        count = np.count_nonzero(weights > 0.02)
        return SparseVector(self.images[:count], weights[:count])

    @cached_property
    def ticks(self) -> Ints:
        return self.momentum.ticks(self.days)

    @cached_property
    def tick(self) -> int:
        """Of the latest."""
        return int(self.ticks[0]) if len(self) else 0

    @cached_property
    def idle(self) -> float:
        """The time since the latest, in the collection's time scales."""
        return (self.momentum.now - self.tick) / self.momentum.log.scale

    def closeness(self, ticks: Floats | Ints, to: Ints | int, scales: float) -> Floats:
        """1 at the same time, and a half so many time scales apart."""
        gaps = abs(ticks - to).astype(np.float32)
        return np.asarray(1 / (1 + np.square(gaps / np.float32(scales * self.momentum.log.scale))))

    def cosines(self, embeddings: Embeddings, targets: Ints) -> Floats:
        """The images by the targets. Several features ask about the same targets in turn."""
        known = self._cosines.get(embeddings)
        if known is None or known[0] is not targets:
            cosines = embeddings.rows(self.images) @ embeddings.rows(targets).T
            cosines *= embeddings.inverse_lengths(self.images)[:, None]
            cosines *= embeddings.inverse_lengths(targets)
            known = self._cosines[embeddings] = targets, cosines
        return known[1]

    def mean_cosine(self, embeddings: Embeddings, fading: float, targets: Ints) -> Floats:
        weights = self.weights(fading)
        return np.asarray((weights / weights.sum()) @ self.cosines(embeddings, targets))

    # Item-based: what people did around the same images

    @cached_property
    def _anchors(self) -> tuple[Ints, Ints, Floats]:
        """Others' events with the images, the position of each one's image, and its weight."""
        images = self.images[: len(ANCHORS)]
        most = ANCHORS[: len(images)]
        events, sources, totals = self.sequences.of_images(images, self.tick, most)
        weights = (np.maximum(totals / most, 1) / np.sqrt(totals + 2)).astype(np.float32)
        is_other = (self.sequences.users.take(events) != self.history.users[:, None]).all(axis=0)
        return events[is_other], sources[is_other], weights.take(sources[is_other])

    @cached_property
    def around(self) -> Surroundings:
        return self.sequences.around(self._anchors[0])

    @cached_property
    def sources(self) -> Ints:
        """For each event in `around`, the position of the image that led to it."""
        return self._anchors[1].take(self.around.anchors)

    def _anchor_weights(self, fading: float) -> Floats:
        _, sources, weights = self._anchors
        return self.weights(fading).take(sources) * weights

    def led_by(self, fading: float) -> Floats:
        """For each event in `around`, the weight of the image that led to it."""
        return self._anchor_weights(fading).take(self.around.anchors)

    @cached_property
    def near(self) -> Floats:
        """For each event in `around`, how close it is to its anchor."""
        return np.asarray(np.exp(abs(self.around.distances) * np.float32(-0.4)))

    @cached_property
    def next(self) -> Floats:
        """The same for what came right after it."""
        return np.asarray(np.square(np.square(self.near)) * (self.around.distances > 0))

    @cached_property
    def nearby(self) -> Floats:
        return self.near * self.led_by(RECENT)

    @property
    def at_the_time(self) -> Floats:
        return self.closeness(self.around.ticks, self.tick, 0.5)

    @property
    def of_late(self) -> Floats:
        return self.closeness(self.around.ticks, self.momentum.now, 1)

    @cached_property
    def fellowship(self) -> Floats:
        """For each event in `around`, how much of the recent images its user shares."""
        users = self.sequences.users.take(self._anchors[0])
        _, slots = np.unique(users, return_inverse=True)
        shared = np.bincount(slots, self._anchor_weights(LONG)).astype(np.float32)
        return shared.take(slots).take(self.around.anchors)

    # User-based: what those who share the images did at the time

    @cached_property
    def neighbours(self) -> SparseVector:
        favorites = self.history.state.base.interactions.favorites
        weights = favorites.damp(self.weighted(LONG), 0, 0.5)
        return favorites.damped(rows=0.5).T.sum_rows(weights).without(self.history.users)

    @cached_property
    def meanwhile(self) -> tuple[Surroundings, Floats]:
        """The nearest neighbours' events around the latest one, and the weight of each's user."""
        nearest = self.neighbours.top(NEIGHBOURS)
        events = self.sequences.of_users(nearest.indices, self.tick)
        weights = nearest.values * (self.sequences.users.take(events) == nearest.indices)
        around = self.sequences.around(events)
        return around, weights.take(around.anchors)
