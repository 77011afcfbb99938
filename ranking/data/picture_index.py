"""Finds the largest inner products among many embeddings, by a scan of one-bit codes.

It follows RaBitQ (Gao and Long, 2024): the signs of a centred and randomly rotated embedding,
with one scale, give an unbiased estimate of its product with any query. A text lies far from all
pictures, which misleads a graph or a clustering of them, but not a scan. Embeddings are first
divided, and queries multiplied, by the fourth root of the covariance. That leaves their products
alone, and shrinks the part of a text's vector along which pictures do not differ.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ranking.data import primitives
from ranking.data.arrays import Floats, Ints

Codes = NDArray[np.uint64]

INDEXED_FROM = 10_000  # embeddings. Fewer are scanned exactly
_LEAST_BITS = 768  # of a code
_FITTED_ON = 20_000
_BLOCK = 8192  # embeddings that are coded at once
_LEAST_VARIANCE = 0.01  # of the mean one, in any direction
_STEP = 0.586  # standard deviations between 8 even levels, at which a Gaussian loses least


@dataclass(frozen=True, eq=False)
class PictureIndex:
    mean: Floats
    coding: Floats  # turns a centred embedding into the numbers whose signs are its code
    asking: Floats  # turns a query likewise
    fitted_at: Ints  # how many embeddings there were then
    codes: Codes  # a row for each 64 bits, and a column for each embedding
    scales: Floats

    @classmethod
    def of(cls, vectors: Floats) -> Self:
        sample = np.array(vectors[:: len(vectors) // _FITTED_ON + 1])
        mean, dimensions = sample.mean(axis=0), sample.shape[1]
        sample -= mean
        variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
        roots = np.maximum(variances, _LEAST_VARIANCE * variances.mean() + 1e-12) ** 0.25
        words = -(-max(dimensions, _LEAST_BITS) // 64)
        noise = np.random.default_rng(0).standard_normal((64 * words, dimensions), np.float32)
        rotation = np.linalg.qr(noise).Q.T
        coding, asking = axes / roots @ rotation, axes * roots @ rotation
        none = np.empty((words, 0), np.uint64), np.empty(0, np.float32)
        return cls(mean, coding, asking, np.array(len(vectors)), *none).covering(vectors)

    def covering(self, vectors: Floats) -> Self:
        """With codes for the rows that were appended. Once they have doubled, it is fitted anew."""
        if len(vectors) > 2 * self.fitted_at:
            return self.of(vectors)
        codes, scales = [self.codes], [self.scales]
        for start in range(len(self.scales), len(vectors), _BLOCK):
            turned = (vectors[start : start + _BLOCK] - self.mean) @ self.coding
            codes.append(_packed(turned > 0).T)
            scales.append(np.vecdot(turned, turned) / (np.abs(turned).sum(axis=1) + 1e-30))
        return replace(self, codes=np.ascontiguousarray(np.hstack(codes)), scales=np.hstack(scales))

    def without(self, rows: Ints) -> Self:
        """With nothing left of these rows. The others keep their places."""
        codes, scales = self.codes.copy(), self.scales.copy()
        codes[:, rows], scales[rows] = 0, 0
        return replace(self, codes=codes, scales=scales)

    def estimates(self, query: Floats, share: float = 1) -> Floats:
        """For each embedding a number that rises with its product, from a `share` of its bits."""
        words = max(round(share * len(self.codes)), 1)
        turned = query @ self.asking[:, : 64 * words]
        levels = np.floor(turned / (_STEP * turned.std() + 1e-30)).clip(-4, 3).astype(np.int8) + 4
        planes = _packed(levels & np.array([[1], [2], [4]]) > 0)
        estimates: Floats = primitives.backend.agreements(self.codes, planes, self.scales)
        return estimates


def _packed(bits: NDArray[np.bool_]) -> Codes:
    return np.packbits(bits, axis=1).view(np.uint64)
