"""The reranker: a linear model and one hidden layer of ReLUs, over transforms of the features.

Its score is exactly the sum of one contribution for each feature, which explanations rest on.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ranking.data.arrays import Floats

TRANSFORMS = 4  # of each feature
ROOT, LOG = 0, 2  # two of their positions


def transforms(values: Floats, peaks: Floats, scales: Floats) -> Floats:
    """Each feature relative to the query's best, and on its own. All vanish with the feature."""
    relative = values / np.maximum(peaks, 1e-30)
    return np.concatenate([np.sqrt(relative), relative, np.log1p(values / scales), values > 0])


@dataclass(frozen=True, eq=False)
class Reranker:
    """`values` are features by candidates. `situation` is a few numbers about the query."""

    scales: Floats  # a typical value of each feature
    linear_weights: Floats  # for each transform of each feature
    hidden_weights: Floats  # hidden units by those transforms
    hidden_biases: Floats  # for each hidden unit, a constant and weights for the situation
    output_weights: Floats  # for each hidden unit

    @classmethod
    def linear(cls, scales: Floats, weights: Floats) -> Self:
        none = np.zeros((0, len(weights)), np.float32)
        return cls(scales, weights, none, none[:, :2], none[:, 0])

    def score(self, values: Floats, situation: Floats) -> Floats:
        peaks = values.max(axis=1, keepdims=True, initial=0)
        (present,) = peaks[:, 0].nonzero()  # many features are zero for a whole query
        inputs = transforms(values[present], peaks[present], self.scales[present, None])
        columns = (np.arange(TRANSFORMS)[:, None] * len(values) + present).ravel()
        activations = self._activations(self.hidden_weights[:, columns] @ inputs, situation)
        return np.asarray(self.linear_weights[columns] @ inputs + self.output_weights @ activations)

    def contributions(self, values: Floats, situation: Floats) -> Floats:
        """What each feature adds to each candidate's score, in the shape of `values`.

        A hidden unit's output is shared among its inputs in proportion to what they give it.
        """
        peaks = values.max(axis=1, keepdims=True, initial=0)
        inputs = transforms(values, peaks, self.scales[:, None])
        activations = self._activations(given := self.hidden_weights @ inputs, situation)
        gains = activations / np.where(given == 0, np.float32(1), given)
        weights = (self.hidden_weights.T * self.output_weights) @ gains
        weights += self.linear_weights[:, None]
        return np.asarray((weights * inputs).reshape(TRANSFORMS, *values.shape).sum(axis=0))

    def _activations(self, given: Floats, situation: Floats) -> Floats:
        """Each hidden unit's output for what its inputs give it, above that for no input."""
        constants, weights = self.hidden_biases[:, :1], self.hidden_biases[:, 1:]
        bias = constants + weights @ situation[: weights.shape[1], None]
        return np.asarray(np.maximum(given + bias, 0) - np.maximum(bias, 0))
