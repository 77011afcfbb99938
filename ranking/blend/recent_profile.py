"""What follows from the order of a query's latest images: what others went on to, and who did."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from propcache.api import cached_property

from ranking.data.arrays import Floats, Ints
from ranking.data.embeddings import Embeddings
from ranking.data.history import History
from ranking.data.momentum import Momentum
from ranking.data.picture_taste import PictureTaste
from ranking.data.sequences import Sequences, Surroundings
from ranking.data.trends import event_key
from ranking.data.vectors import SparseVector

# Of each of the latest images, the latest first, so many of other people's events are looked at.
ANCHORS = np.array([192, 96, 64, 48, *[32] * 4, *[16] * 8])
LATEST = len(ANCHORS)  # images; earlier ones would weigh next to nothing
LAST, RECENT, LONG = 4.0, 0.8, 0.2  # how fast an image's weight falls with its distance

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
    _weights: dict[float, Floats] = field(default_factory=dict, init=False)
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
        if fading not in self._weights:
            self._weights[fading] = np.exp(self.distances * -fading, dtype=np.float32)
        return self._weights[fading]

    def weighted(self, fading: float) -> SparseVector:
        weights = self.weights(fading)
        count = np.count_nonzero(weights > 0.02)
        return SparseVector(self.images[:count], weights[:count])

    @cached_property
    def pictures(self) -> PictureTaste:
        return PictureTaste.of(self.history.state.pictures, self.weighted(RECENT))

    @cached_property
    def tick(self) -> int:
        """Of the latest."""
        return int(self.momentum.ticks(self.days[:1])[0]) if len(self) else 0

    @cached_property
    def idle(self) -> float:
        """The time since the latest, in the collection's time scales."""
        return (self.momentum.now - self.tick) / self.momentum.log.scale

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
        return np.asarray(weights @ self.cosines(embeddings, targets) / np.add.reduce(weights))

    # Item-based: what people did around the same images

    @cached_property
    def _anchors(self) -> tuple[Ints, Ints, Floats]:
        """Others' events with the images, the position of each one's image, and image weights.

        An image's weight makes up for those of its events that were left out.
        """
        most = ANCHORS[: len(self)]
        events, sources, totals = self.sequences.of_images(self.images, self.tick, most)
        weights = (np.maximum(totals / most, 1) / np.sqrt(totals + 2)).astype(np.float32)
        is_other = (self.sequences.users.take(events) != self.history.users[:, None]).all(axis=0)
        return events[is_other], sources[is_other], weights

    @cached_property
    def around(self) -> Surroundings:
        return self.sequences.around(self._anchors[0])

    @cached_property
    def sources(self) -> Ints:
        """For each event in `around`, the position of the image that led to it."""
        return self._anchors[1].take(self.around.anchors)

    def led_by(self, fading: float) -> Floats:
        """For each event in `around`, the weight of the image that led to it."""
        return (self.weights(fading) * self._anchors[2]).take(self.sources)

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
    def of_late(self) -> Floats:
        """For each event in `around`, 1 if it is of now, and a half if it is a time scale old."""
        ages = (self.momentum.now - self.around.ticks) / self.momentum.log.scale
        return np.asarray(1 / (1 + ages * ages))

    # User-based: who shares the images

    @cached_property
    def neighbours(self) -> SparseVector:
        favorites = self.history.state.base.interactions.favorites
        weights = favorites.damp(self.weighted(LONG), 0, 0.5)
        return favorites.damped(rows=0.5).T.sum_rows(weights).without(self.history.users)
