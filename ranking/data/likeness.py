"""How alike two pictures are, by their embeddings.

Any two embeddings of an image-text model have a cosine of about a half, and that of a plain picture
is higher with everything. So they are compared as seen from the collection's mean.
"""

from dataclasses import dataclass

import numpy as np
from propcache.api import cached_property

from ranking.data.arrays import Floats, Ints, Mask
from ranking.data.pictures import Pictures

# Two pictures show the same kind of thing if they reach both of these cosines, as the mean of a
# small or lopsided collection misleads, or if they reach `SURELY` alone.
CENTRED, PLAIN = 0.4, 0.65
SURELY = 0.82
SHORTEST = 0.01  # the squared distance from the mean, below which a picture has no direction


@dataclass(frozen=True, eq=False)
class Centred:
    """Some embeddings, with what it takes to centre them. They are never copied for that."""

    rows: Floats
    has: Mask  # the other rows are zeros
    mean: Floats

    @staticmethod
    def of(pictures: Pictures, images: Ints) -> "Centred":
        return Centred(pictures.rows(images), pictures.has(images), pictures.mean)

    @cached_property
    def offsets(self) -> Floats:
        """The product of two centred embeddings is their cosine less the offset of each."""
        return np.asarray(self.rows @ self.mean - self.mean @ self.mean / 2)

    @cached_property
    def scales(self) -> Floats:
        """One over each centred embedding's length, and 0 for an image without one."""
        squares = np.maximum(1 - 2 * self.offsets, SHORTEST)
        return np.asarray(self.has / np.sqrt(squares))

    def directions(self, weights: Floats) -> Floats:
        """Weighted sums of the centred embeddings of length 1."""
        weights = weights * self.scales
        return np.asarray(weights @ self.rows - weights.sum(axis=-1, keepdims=True) * self.mean)


class Likeness:
    """Of each of some pictures, in rows, to each of some others."""

    def __init__(self, some: Centred, others: Centred) -> None:
        self.plain: Floats = some.rows @ others.rows.T
        products = self.plain - some.offsets[:, None] - others.offsets
        self.centred: Floats = products * some.scales[:, None] * others.scales

    @cached_property
    def same_kind(self) -> Mask:
        """Where "looks like" is true."""
        is_alike = (self.centred >= CENTRED) & (self.plain >= PLAIN)
        return np.asarray(is_alike | (self.plain >= SURELY))
