"""From signals to a score that is the sum of one term for each signal."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ranking.arrays import Floats, Ints
from ranking.blend.matrices import dense, is_empty, product
from ranking.blend.recipe import Block, Recipe

VIEWS = 4  # of each signal
SETTLED = 10  # with this much history, a query is halfway from a newcomer to a regular


def measure(block: Block, recipe: Recipe, candidates: Ints) -> Floats:
    """Signals by queries by candidates. Nothing is negative, and the padding has zeros."""
    values = np.zeros((len(recipe.signals), *candidates.shape), np.float32)
    rows, slots = np.nonzero(candidates >= 0)
    targets, columns = np.unique(candidates[rows, slots], return_inverse=True)
    for measured, signal in zip(values, recipe.signals, strict=True):
        if is_empty(through := signal.through(block)):
            continue
        if signal.onto is None:
            measured[rows, slots] = dense(through[:, targets])[rows, columns]
        elif not is_empty(onto := signal.onto(block.context)[targets]):
            measured[rows, slots] = product(through, onto)[rows, columns]
    return values * (values > 1e-12)


def experience(block: Block, recipe: Recipe) -> Floats:
    """For each query, from 0 with no history towards 1."""
    counts = recipe.history(block) if recipe.history else np.zeros(len(block.queries))
    return (counts / (counts + SETTLED)).astype(np.float32)


def views(values: Floats, peaks: Floats, scales: Floats) -> Floats:
    """Each signal beside the query's best, and on its own. All of them vanish with the signal."""
    relative = values / np.maximum(peaks, 1e-30)
    return np.concatenate([np.sqrt(relative), relative, np.log1p(values / scales), values > 0])


@dataclass(frozen=True, eq=False)
class Weights:
    """A linear model over the views, and a layer of rectifiers for how they act together."""

    scales: Floats  # a typical value of each signal
    slopes: Floats  # for each view
    inputs: Floats  # rectifiers by views
    biases: Floats  # rectifiers by two: a constant, and a slope for experience
    outputs: Floats  # for each rectifier

    @classmethod
    def linear(cls, scales: Floats, slopes: Floats) -> Self:
        none = np.zeros((0, len(slopes)), np.float32)
        return cls(scales, slopes, none, none[:, :2], none[:, 0])

    @classmethod
    def prior(cls, recipe: Recipe) -> Self:
        slopes = np.zeros((VIEWS, len(recipe.signals)), np.float32)
        slopes[0] = [signal.prior for signal in recipe.signals]
        return cls.linear(np.ones(len(recipe.signals), np.float32), slopes.ravel())

    def terms(self, values: Floats, experience: Floats) -> Floats:
        """What each signal adds to each candidate's score, in the shape of `values`.

        A rectifier's rise from rest is shared among the views in proportion to their push on it.
        """
        terms = np.empty_like(values)
        for i, settled in enumerate(experience):
            own = values[:, i]
            seen = views(own, own.max(axis=1, keepdims=True), self.scales[:, None])
            rest = self.biases[:, :1] + self.biases[:, 1:] * settled
            push = self.inputs @ seen
            rise = np.maximum(rest + push, 0) - np.maximum(rest, 0)
            passed = np.divide(rise, push, out=np.zeros_like(push), where=push != 0)
            slopes = self.slopes[:, None] + (self.inputs.T * self.outputs) @ passed
            terms[:, i] = (slopes * seen).reshape(VIEWS, *own.shape).sum(axis=0)
        return terms
