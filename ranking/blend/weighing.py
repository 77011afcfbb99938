"""From signals to a score: each signal's value at the candidates, transformed and weighted."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ranking.arrays import Floats, Ints
from ranking.blend.matrices import dense, is_empty, product
from ranking.blend.recipe import Block, Recipe

TRANSFORMS = 4
SETTLED = 10  # with this much history, a query is halfway from a newcomer's weights to a regular's


def measure(block: Block, recipe: Recipe, candidates: Ints) -> Floats:
    """Signals by queries by candidates. Nothing is negative, and the padding has zeros."""
    values = np.zeros((len(recipe.signals), *candidates.shape), np.float32)
    rows, slots = np.nonzero(candidates >= 0)
    targets, columns = np.unique(candidates[rows, slots], return_inverse=True)
    for measured, signal in zip(values, recipe.signals, strict=True):
        if is_empty(through := signal.through(block)):
            continue
        if signal.onto is None:
            scores = dense(through[:, targets])
        elif not is_empty(onto := signal.onto(block.context)[targets]):
            scores = product(through, onto)
        else:
            continue
        measured[rows, slots] = scores[rows, columns]
    return np.maximum(values, 0, out=values)


def experience(block: Block, recipe: Recipe) -> Floats:
    """For each query, from 0 with no history towards 1."""
    counts = recipe.history(block) if recipe.history else np.zeros(len(block.queries))
    return (counts / (counts + SETTLED)).astype(np.float32)


def transforms(values: Floats, peaks: Floats, scales: Floats) -> list[Floats]:
    """Views of a signal that all vanish with it: beside the query's best, and on its own."""
    relative = values / np.maximum(peaks, 1e-30)
    return [np.sqrt(relative), relative, np.log1p(values / scales), (values > 0).astype(np.float32)]


@dataclass(frozen=True, eq=False)
class Weights:
    """What is fitted for a recipe."""

    scales: Floats  # a typical value of each signal
    slopes: Floats  # for a newcomer and for a regular, by transform and signal

    @classmethod
    def prior(cls, recipe: Recipe) -> Self:
        slopes = np.zeros((2, TRANSFORMS, len(recipe.signals)), np.float32)
        slopes[:, 0] = [signal.prior for signal in recipe.signals]
        return cls(np.ones(len(recipe.signals), np.float32), slopes)

    def terms(self, values: Floats, experience: Floats) -> Floats:
        """What each signal adds to each candidate's score, in the shape of `values`."""
        newcomer, regular = self.slopes[..., None]
        slopes = newcomer + (regular - newcomer) * experience
        views = transforms(values, values.max(axis=2, keepdims=True), self.scales[:, None, None])
        return np.asarray(
            sum(view * slope[..., None] for view, slope in zip(views, slopes, strict=True))
        )
