"""Estimates a query's inner product with each of many embeddings, by a scan of short codes.

A text lies far from all pictures, which misleads a graph or a clustering of them, but not a scan.
An embedding's *head* is a byte for each of its main axes. The rest is coded as in RaBitQ (Gao and
Long, 2024): its signs after a random rotation, with one scale, give an unbiased estimate. Before
that it is divided, and the query multiplied, by the fourth root of its covariance. That leaves
their product alone, and shrinks the part of a text along which pictures hardly differ.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from graph.pictures import unit
from ranking.data import primitives
from ranking.data.arrays import Floats, Ints, extended

INDEXED_FROM = 10_000  # embeddings. Fewer are scanned exactly
_HEAD, _WORDS = 32, 12  # the axes of a head, and the least 64-bit words of the rest
_TILE = 128  # embeddings whose codes lie side by side, so that a scan is all vector instructions
_FITTED_ON = 20_000
_BLOCK = 64 * _TILE  # embeddings that are coded at once
_LEAST_VARIANCE = 0.01  # of the mean one, along any axis
_STEP = 0.586  # standard deviations between 8 even levels, at which a Gaussian loses least


@dataclass(frozen=True, eq=False)
class PictureIndex:
    mean: Floats
    coding: Floats  # turns a centred embedding into its head, and the numbers whose signs are kept
    asking: Floats  # turns a query likewise
    counts: Ints  # of the embeddings: when it was fitted, and now
    heads: NDArray[np.int8]  # by tile, axis and embedding
    signs: NDArray[np.uint64]  # by tile, word and embedding
    scales: Floats  # by tile and embedding

    @classmethod
    def of(cls, vectors: Floats) -> Self:
        sample = vectors[:: len(vectors) // _FITTED_ON + 1]
        sample = sample[sample.any(axis=1)]
        mean, rng = sample.mean(axis=0), np.random.default_rng(0)
        # Pictures hardly differ along their mean, but most of a picture as a query lies there.
        covariance, along = np.cov(sample.T, dtype=np.float32), unit(mean)[:, None]
        across = np.eye(len(mean), dtype=np.float32) - along @ along.T
        variances, axes = np.linalg.eigh(across @ covariance @ across + along @ along.T)
        head = extended(axes.T[::-1][:_HEAD], _HEAD).T
        rest, variances = axes[:, :-_HEAD], variances[:-_HEAD]
        steps = np.abs((sample - mean) @ head).max(axis=0) / 127 + 1e-12
        least = _LEAST_VARIANCE * covariance.diagonal().mean() + 1e-12
        roots, words = np.maximum(variances, least) ** 0.25, max(-(-len(mean) // 64), _WORDS)
        rotation = np.linalg.qr(rng.standard_normal((64 * words, len(roots)), np.float32)).Q.T
        return cls(
            mean,
            np.hstack([head / steps, rest / roots @ rotation]),
            np.hstack([head * steps, rest * roots @ rotation]),
            np.array([len(vectors), 0]),
            np.empty((0, _HEAD, _TILE), np.int8),
            np.empty((0, words, _TILE), np.uint64),
            np.empty((0, _TILE), np.float32),
        ).covering(vectors)

    def covering(self, vectors: Floats) -> Self:
        """With codes for the rows that were appended. Once they have doubled, it is fitted anew."""
        fitted, coded = self.counts
        if len(vectors) > 2 * fitted:
            return self.of(vectors)
        full = coded // _TILE
        heads, signs, scales = [self.heads[:full]], [self.signs[:full]], [self.scales[:full]]
        for start in range(full * _TILE, len(vectors), _BLOCK):
            turned = (vectors[start : start + _BLOCK] - self.mean) @ self.coding
            turned = extended(turned, len(turned) + -len(turned) % _TILE)
            turned = turned.reshape(-1, _TILE, turned.shape[1])
            head, rest = turned[..., :_HEAD], turned[..., _HEAD:]
            heads.append(head.round().clip(-127, 127).astype(np.int8).swapaxes(1, 2))
            signs.append(_packed(rest > 0).swapaxes(1, 2))
            scales.append(np.vecdot(rest, rest) / (np.abs(rest).sum(axis=2) + 1e-30))
        return replace(
            self,
            counts=np.array([fitted, len(vectors)]),
            heads=np.ascontiguousarray(np.concatenate(heads)),
            signs=np.ascontiguousarray(np.concatenate(signs)),
            scales=np.concatenate(scales),
        )

    def without(self, rows: Ints) -> Self:
        """With nothing left of these rows. The others keep their places."""
        heads, signs, scales = self.heads.copy(), self.signs.copy(), self.scales.copy()
        tiles, places = np.divmod(rows, _TILE)
        heads[tiles, :, places] = signs[tiles, :, places] = scales[tiles, places] = 0
        return replace(self, heads=heads, signs=signs, scales=scales)

    def estimates(self, query: Floats, by_heads: bool = False) -> Floats:
        """A number for each embedding that rises with its product. Heads alone suit no text."""
        head, rest = np.split(query @ self.asking, [_HEAD])
        head_step, step = np.abs(head).max() / 63 + 1e-30, _STEP * rest.std() + 1e-30
        levels = np.floor(rest / step).clip(-4, 3).astype(np.int8) + 4
        planes = _packed(levels[: 0 if by_heads else None] & np.array([[1], [2], [4]]) > 0)
        estimates: Floats = primitives.backend.coded_products(
            self.heads,
            np.round(head / head_step).astype(np.int16),
            self.signs,
            planes,
            self.scales,
            np.float32(step / head_step),
        )
        return estimates.ravel()[: self.counts[1]]


def _packed(bits: NDArray[np.bool_]) -> NDArray[np.uint64]:
    return np.ascontiguousarray(np.packbits(bits, axis=-1)).view(np.uint64)
