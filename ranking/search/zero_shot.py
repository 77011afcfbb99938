"""Whether pictures show what a text says, by the image-text model alone.

Every figure here is in the model's log-odds. A caption's own picture has about 0, and a picture
of something else about -14. A bare word fits a picture of its subject with about -4.
"""

import numpy as np
from propcache.api import cached_property

from graph.pictures import unit
from ranking.data.arrays import Floats, Ints
from ranking.data.pictures import Pictures
from ranking.data.query import Texts
from ranking.data.vectors import SparseVector
from ranking.search.prompts import PEOPLE, PLACES

BEST = 20  # pictures, by which a text is judged
# What the best of a thousand pictures must reach. Among more, chance alone reaches higher.
PRESENT, PER_DECADE, LOWEST, HIGHEST = -6.2, 1.4, -8.0, -5.0
SHOWN, CLEAR = -8.0, -6.5  # from which on a picture counts, and counts as much as a tag
BELOW_BEST = 7.0  # and it is never further below the best
# Nonsense fits every picture a little. So a text with unfamiliar words must reach higher, by how
# well the worst tenth of the pictures fit it.
UNRELATED, PER_EXCESS, VAGUEST = -14.5, 1.5, 2.5
SAMPLE = 512  # pictures, among which that tenth is found
PERSON, PLACE = 0.004, 0.07  # by how much a name's cosine with other names is the larger
UNMISTAKABLE = -2.0  # `robin` is a name, unless a picture has this much


class Prompt:
    """One text, held against a collection's pictures."""

    def __init__(self, text: str, texts: Texts, pictures: Pictures) -> None:
        self.text, self._texts, self._pictures = text, texts, pictures
        self.weights: Floats = texts.scale * texts.vectors[text]

    def fit(self, rows: Floats) -> Floats:
        return np.asarray(rows @ self.weights + self._texts.bias)

    def fit_of(self, images: Ints) -> Floats:
        """An image without an embedding has the bias, which is far below any threshold."""
        return self.fit(self._pictures.rows(images))

    @cached_property
    def best(self) -> SparseVector:
        """The pictures that show it best, if any may show it at all, with their log-odds."""
        nearest = self._pictures.nearest(self.weights, BEST)
        fits = SparseVector(nearest.indices, nearest.values + np.float32(self._texts.bias))
        return fits.where(fits.values > SHOWN + self._vagueness)

    @property
    def margin(self) -> float:
        """By how much the best picture passes what chance would reach. Below 0, none shows it."""
        by_size = PRESENT + PER_DECADE * np.log10(max(len(self._pictures.numbers), 1) / 1000)
        return self._peak - float(np.clip(by_size, LOWEST, HIGHEST)) - self._vagueness

    @property
    def shown(self) -> float:
        """What a picture must reach to be returned."""
        return max(SHOWN + self._vagueness, self._peak - BELOW_BEST)

    @property
    def clear(self) -> float:
        return self.shown + CLEAR - SHOWN

    @property
    def names_a_person(self) -> bool:
        return self._leaning(*PEOPLE) > PERSON and self._peak < UNMISTAKABLE

    @property
    def names_a_place(self) -> bool:
        return self._leaning(*PLACES) > PLACE

    @property
    def _peak(self) -> float:
        return float(self.best.values.max(initial=-np.inf))

    @cached_property
    def _vagueness(self) -> float:
        if self.text in self._texts.familiar:
            return 0
        sample = self._pictures.sample
        fits = np.sort(self.fit(sample[:: len(sample) // SAMPLE + 1]))
        excess = fits[len(fits) // 10] - UNRELATED if len(fits) else 0
        return float(np.clip(PER_EXCESS * excess, 0, VAGUEST))

    def _leaning(self, *groups: tuple[str, ...]) -> float:
        vectors = self._texts.vectors
        names, others = unit(np.array([sum(vectors[text] for text in each) for each in groups]))
        return float(vectors[self.text] @ (names - others))
