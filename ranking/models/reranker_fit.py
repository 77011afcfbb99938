"""Fits the reranker by a listwise loss: the cross-entropy of a softmax over the candidates."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import nnls

from ranking.data.arrays import Floats, Ints, Mask, sparse
from ranking.models.reranker import Reranker, transforms

RIDGE = 2.0  # towards the features' priors
FLOOR = 0.3  # of a prior, so that a feature still counts where another explains every example
HIDDEN_UNITS = 32
BATCH = 32  # queries
FEWEST_BATCHES = 16  # with fewer, the model stays linear
STEPS, EPOCHS = 1_400, 8  # the least of each
RATE = 3e-3


class Examples(NamedTuple):
    """Candidates of many queries, query after query, along the last axis."""

    query: Ints
    values: Floats  # of each feature
    peaks: Floats  # the query's largest value of each feature
    situation: Floats  # the query's
    chance: Floats  # of being in this sample
    right: Mask


@dataclass(frozen=True, eq=False)
class _Loss:
    query: Ints  # counted from 0
    right: Mask
    offset: Floats  # makes up for the candidates that were not sampled

    def part(self, rows: slice) -> Self:
        return type(self)(
            self.query[rows] - self.query[rows][0], self.right[rows], self.offset[rows]
        )

    @cached_property
    def firsts(self) -> Ints:
        return np.flatnonzero(np.diff(self.query, prepend=-1))

    @cached_property
    def _answers(self) -> Floats:
        return np.bincount(self.query, self.right).astype(float)[self.query]

    @cached_property
    def mass(self) -> Floats:
        """For each candidate, its query's weight, which grows slowly with its answers."""
        return np.sqrt(np.minimum(self._answers, 10))

    def at(self, scores: Floats) -> tuple[float, Floats, Floats]:
        """The loss, its gradient in the scores, and each candidate's chance within its query."""
        logits = scores + self.offset
        logits -= np.maximum.reduceat(logits, self.firsts)[self.query]
        logits -= np.log(np.bincount(self.query, np.exp(logits)))[self.query]
        target, chances = self.right * self.mass / self._answers, np.exp(logits)
        return float(-target @ logits), (chances * self.mass - target).astype(np.float32), chances


def fit_reranker(examples: Examples, prior: Reranker, seed: int, decay: float = 0.0) -> Reranker:
    typical = [np.median(values[values > 0]) if values.any() else 1 for values in examples.values]
    scales = np.array(typical, np.float32)
    transformed = transforms(examples.values, examples.peaks, scales[:, None])
    varied = transformed.any(axis=1)  # the other transforms keep their priors
    design = np.ascontiguousarray(transformed[varied].T)
    query = np.unique(examples.query, return_inverse=True)[1]
    loss = _Loss(query, examples.right, -np.log(examples.chance))
    slopes = prior.linear_weights.copy()
    slopes[varied] = _newton(design, loss, slopes[varied])
    if len(loss.firsts) < FEWEST_BATCHES * BATCH:
        return Reranker.linear(scales, slopes)

    inputs = np.zeros((HIDDEN_UNITS, len(slopes)), np.float32)
    given = np.column_stack([design, examples.situation.T])
    centre, spread = given.mean(axis=0), given.std(axis=0) + 0.05
    rest = _Loss(query, loss.right, loss.offset + design @ slopes[varied])
    weights, biases, outputs, direct = _adam((given - centre) / spread, rest, seed, decay)
    weights, width = weights.T / spread, design.shape[1]
    inputs[:, varied] = weights[:, :width]
    slopes[varied] += (direct / spread)[:width]
    return Reranker(
        scales,
        slopes,
        inputs,
        np.column_stack([biases - weights @ centre, weights[:, width:]]).astype(np.float32),
        outputs,
    )


def _newton(design: Floats, loss: _Loss, prior: Floats) -> Floats:
    """The linear model, in which every feature keeps a part of its prior and no slope is negative.

    Negative slopes would mostly cancel noise in other features, and then punish what lies far
    beyond the examples, such as a new photo that everyone favours.
    """

    def penalised(slopes: Floats) -> float:
        return loss.at(design @ slopes)[0] + RIDGE / 2 * float(np.sum((slopes - prior) ** 2))

    slopes, cells, shape = prior, np.arange(len(design)), (len(loss.firsts), len(design))
    floor = FLOOR * np.minimum(prior, 1)
    for _ in range(25):
        _, errors, chances = loss.at(design @ slopes)
        centred = design - (sparse(loss.query, cells, shape, chances) @ design)[loss.query]
        centred *= np.sqrt(chances * loss.mass + 1e-12, dtype=np.float32)[:, None]
        hessian = centred.T @ centred + RIDGE * np.eye(len(prior))
        root = np.linalg.cholesky(hessian).T
        gradient = errors @ design + RIDGE * (slopes - prior)
        above, _ = nnls(root, root @ (slopes - floor) - np.linalg.solve(root.T, gradient))
        move = (slopes - floor - above).astype(np.float32)
        before = penalised(slopes)
        while (after := penalised(slopes - move)) > before and abs(move).max() > 1e-6:
            move /= 2
        slopes = slopes - move
        if before - after < 1e-3 * len(loss.firsts):
            break
    return slopes


def _adam(design: Floats, loss: _Loss, seed: int, decay: float) -> list[Floats]:
    """The hidden layer by AdamW, as of the epoch that did best on queries that were held back."""
    random, width = np.random.default_rng(seed), design.shape[1]
    edges = [*loss.firsts[::BATCH], len(design)]
    batches = [(design[a:b], loss.part(slice(a, b))) for a, b in pairwise(edges)]
    held, used = batches[::8], [batch for i, batch in enumerate(batches) if i % 8]
    weights = random.standard_normal((width, HIDDEN_UNITS), np.float32) / width**0.5
    biases, outputs, direct = (np.zeros(n, np.float32) for n in (HIDDEN_UNITS, HIDDEN_UNITS, width))
    model = [weights, biases, outputs, direct]
    means, squares = ([np.zeros_like(part) for part in model] for _ in range(2))

    def run(x: Floats, part: _Loss) -> tuple[float, list[Floats]]:
        active = np.maximum(x @ weights + biases, 0)
        value, errors, _ = part.at(active @ outputs + x @ direct)
        back = (active > 0) * errors[:, None] * outputs
        return value, [x.T @ back, back.sum(axis=0), errors @ active, errors @ x]

    def checkpoint() -> tuple[float, list[Floats]]:
        return sum(run(*batch)[0] for batch in held), [part.copy() for part in model]

    checkpoints = [checkpoint()]
    epochs = max(STEPS // len(used) + 1, EPOCHS)
    order = np.concatenate([random.permutation(len(used)) for _ in range(epochs)])
    for t, i in enumerate(order, start=1):
        rate = RATE * min(1, 2 * (1 - t / len(order))) * (1 - 0.99**t) ** 0.5 / (1 - 0.9**t)
        for part, slope, mean, square in zip(model, run(*used[i])[1], means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            part -= rate * (mean / (np.sqrt(square) + 1e-8) + decay * part)
        if t % len(used) == 0:
            checkpoints.append(checkpoint())
    return min(checkpoints, key=lambda checkpoint: checkpoint[0])[1]
