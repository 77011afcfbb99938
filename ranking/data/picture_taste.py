"""What some pictures say about a taste, such as a user's favorites or a visitor's session."""

import numpy as np
from propcache.api import cached_property

from ranking.data.arrays import Floats, Ints, Mask
from ranking.data.likeness import CENTRED, Centred, Likeness
from ranking.data.pictures import Pictures
from ranking.data.vectors import SparseVector

EXAMPLES = 48  # pictures, which show a taste about as well as more would
INTERESTS = 6  # at most
MINOR = 0.15  # of the main interest's weight: a lesser one is taken for chance
STRONG = 0.45  # of the same, with which an interest is sure of places in a list
SEARCHES = 3  # for neighbours. The lesser interests share the last
EFFORT = 0.33  # of each search, as neighbours need not be exact to be candidates
# The centred cosines below which likeness is chance, and above which it is only a repeat.
CHANCE, SAME = 0.175, 0.6


def sample(images: SparseVector, most: int) -> SparseVector:
    """A systematic sample with chances that follow the weights, which keeps their sum."""
    if len(images) <= most:
        return images
    step = images.sum() / most
    drawn = images.values.cumsum().searchsorted((np.arange(most) + 0.5) * step)
    slots, counts = np.unique(drawn, return_counts=True)
    return SparseVector.of(images.indices[slots], counts * step)


class PictureTaste:
    """Weighted examples, which all have an embedding. An image without one scores 0."""

    def __init__(self, pictures: Pictures, examples: SparseVector) -> None:
        self._pictures, self.images, self._weights = pictures, examples.indices, examples.values
        self._shares = examples.shares().values
        self._last: tuple[Ints, Likeness] | None = None

    @staticmethod
    def of(pictures: Pictures, images: SparseVector, most: int = EXAMPLES) -> "PictureTaste":
        """Of those of the images that have an embedding, or of a sample of many."""
        return PictureTaste(pictures, sample(images.where(pictures.has(images.indices)), most))

    def __len__(self) -> int:
        return len(self.images)

    @cached_property
    def _examples(self) -> Centred:
        return Centred.of(self._pictures, self.images)

    def likeness(self, targets: Ints) -> Likeness:
        """The examples by the targets. Several features ask about the same targets in turn."""
        if self._last is None or self._last[0] is not targets:
            self._last = targets, Likeness(self._examples, Centred.of(self._pictures, targets))
        return self._last[1]

    # Scores

    def first(self, targets: Ints) -> Floats:
        """The cosine to the first example."""
        return np.asarray(np.minimum(self.likeness(targets).centred[0], SAME))

    def mean(self, targets: Ints) -> Floats:
        """The mean cosine to the examples."""
        return np.asarray(self._shares @ np.minimum(self.likeness(targets).centred, SAME))

    def density(self, targets: Ints) -> Floats:
        """A kernel density, in which an example counts only for what lies near it."""
        near = self.likeness(targets).centred.clip(0, SAME)
        return np.asarray(self._shares @ (near * np.sqrt(near)))

    def weight_around(self, targets: Ints) -> Floats:
        """The examples' own weights under a narrow kernel, which is 1 for the same picture."""
        near = (self.likeness(targets).centred - CHANCE).clip(0) / (1 - CHANCE)
        return np.asarray(self._weights @ (near * near))

    def nearest(self, targets: Ints) -> Floats:
        """Above 0 only if an example shows the same kind of thing. A faint one counts less."""
        likeness, sureness = self.likeness(targets), np.sqrt(np.minimum(self._weights, 1))
        near = likeness.same_kind * likeness.centred.clip(CENTRED, SAME)
        return np.asarray((near * sureness[:, None]).max(axis=0))

    def by_interest(self, targets: Ints, power: float) -> Floats:
        """How well each fits some interest, from 0 to 1, times a power of that one's strength."""
        mixes, strengths = self._interests
        fits = (mixes @ self.likeness(targets).centred - CHANCE) / (SAME - CHANCE)
        return np.asarray((fits.clip(0, 1) * strengths[:, None] ** power).max(axis=0))

    # Interests

    @cached_property
    def _interests(self) -> tuple[Floats, Floats]:
        """Clusters of the examples: each one's centre as a mix of them, and its relative weight.

        The example with the most weight around it starts a cluster, and takes that weight away.
        """
        cosines = Likeness(self._examples, self._examples).centred
        np.fill_diagonal(cosines, 1)
        kernel, left = cosines.clip(0, SAME) ** 2, self._shares
        mixes, strengths = list[Floats](), list[float]()
        while len(mixes) < INTERESTS:
            mix = kernel[(kernel @ left).argmax()] * left
            mix /= np.sqrt(mix @ cosines @ mix + 1e-30)
            taken = left * (mix @ cosines / SAME).clip(0, 1) ** 2
            if mixes and taken.sum() <= MINOR * max(strengths):
                break
            mixes.append(mix)
            strengths.append(float(taken.sum()))
            left = left - taken
        return np.array(mixes), np.array(strengths, np.float32) / max(strengths)

    def main_interests(self, targets: Ints) -> tuple[Mask, Floats]:
        """For each of the stronger interests, which targets belong to it, and its share."""
        mixes, strengths = self._interests
        mixes, strengths = mixes[strengths >= STRONG], strengths[strengths >= STRONG]
        cosines = mixes @ self.likeness(targets).centred
        return (cosines == cosines.max(axis=0)) & (cosines >= CENTRED), strengths / strengths.sum()

    def retrieve(self, count: int, allowed: Mask) -> SparseVector:
        """About `count` images near the interests, with places for each by its strength."""
        mixes, strengths = self._interests
        searches = np.minimum(np.argsort(-strengths, kind="stable").argsort(), SEARCHES - 1)
        shares = (searches == np.arange(searches.max() + 1)[:, None]) * strengths
        votes, found = np.sqrt(shares.sum(axis=1)), []
        directions = self._examples.directions(shares @ mixes)
        for direction, vote in zip(directions, votes / votes.sum(), strict=True):
            near = self._pictures.nearest(direction, int(count * vote) + 1, allowed, EFFORT).indices
            found.append(SparseVector.of(near, vote / np.arange(1, len(near) + 1)))
        return SparseVector.merged(found, np.maximum)
