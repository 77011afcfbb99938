"""Fits a recipe's weights: hides a part of the collection, and learns to rank that part first."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from graph.progress import step
from ranking.arrays import Floats, Ints, Mask, sparse
from ranking.blend.nomination import nominate
from ranking.blend.recipe import Block, Recipe
from ranking.blend.weighing import Weights, experience, measure, transforms
from ranking.holdout import Split
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context

QUERIES = 5_000  # to learn from, however large the collection is
FOLDS = 4  # a small collection is hidden in several ways
FEWEST = 40  # queries whose answer is among their candidates; with fewer there is no fit
WRONG = 64  # wrong candidates that stand for all of a query's
RIDGE = 2.0
BLOCK = 128


class Examples(NamedTuple):
    """Candidates of many queries, a row each, query after query."""

    query: Ints
    values: Floats  # of each signal
    peaks: Floats  # the query's largest value of each signal
    experience: Floats
    chance: Floats  # of being in this sample
    right: Mask


def fit(
    context: Context, recipe: Recipe, hide: Callable[[Hypergraph, int], Split]
) -> Weights | None:
    """The weights that best find what `hide` hides, or None if there is too little of it."""
    with step(f"Learning what predicts {recipe.name}", QUERIES) as advance:
        parts = list(_gather(context, recipe, hide, advance))
        if sum(len(np.unique(part.query)) for part in parts) < FEWEST:
            return None
        return learn(
            Examples(*map(np.concatenate, zip(*parts, strict=True))), Weights.prior(recipe)
        )


def _gather(
    context: Context,
    recipe: Recipe,
    hide: Callable[[Hypergraph, int], Split],
    advance: Callable[[float], None],
) -> Iterator[Examples]:
    random, asked = np.random.default_rng(context.tuning.seed), 0
    for _ in range(FOLDS):
        seed = int(random.integers(2**31))
        split = hide(context.graph, seed).sample(QUERIES - asked, seed)
        fold = Context(split.train, tuning=context.tuning)
        for start in range(0, len(split), BLOCK):
            part = split.only(np.arange(start, min(start + BLOCK, len(split))))
            examples = _examples(Block(fold, part.queries), recipe, part, random)
            yield examples._replace(query=examples.query + asked + start)
            advance(len(part))
        asked += len(split)
        if not 0 < asked < 0.9 * QUERIES:
            return


def _examples(block: Block, recipe: Recipe, split: Split, random: np.random.Generator) -> Examples:
    """The right candidates, and a sample of the wrong ones that favours the plausible."""
    allowed = split.selection().allowed(block.graph, split.task, block.queries)
    candidates = nominate(block, [recipe], split.task.target, allowed, k=10)
    right = np.take_along_axis(split.truth.astype(bool).toarray(), candidates, axis=1)
    right &= candidates >= 0
    values = measure(block, recipe, candidates)
    peaks = values.max(axis=2, keepdims=True)
    appeal = (values / np.maximum(peaks, 1e-30)).sum(axis=0) ** 2
    chance = np.minimum(WRONG * appeal / np.maximum(appeal.sum(axis=1, keepdims=True), 1e-30), 1)
    chance[right] = 1
    rows, slots = np.nonzero((random.random(chance.shape) < chance) & right.any(axis=1)[:, None])
    return Examples(
        rows,
        values[:, rows, slots].T,
        peaks[:, rows, 0].T,
        experience(block, recipe)[rows],
        chance[rows, slots],
        right[rows, slots],
    )


def learn(examples: Examples, prior: Weights) -> Weights:
    scales = np.array(
        [np.median(v[v > 0]) if v.any() else 1 for v in examples.values.T], np.float32
    )
    views = np.hstack(transforms(examples.values, examples.peaks, scales))
    # Shared slopes, and how they change with experience: a change needs evidence of its own.
    design = np.hstack([views, views * (examples.experience[:, None] - 0.5)])
    start = np.concatenate([prior.slopes[0].ravel(), np.zeros(views.shape[1], np.float32)])
    shared, change = _softmax_regression(design, examples, start).reshape(prior.slopes.shape)
    return Weights(scales, np.stack([shared - change / 2, shared + change / 2]))


def _softmax_regression(design: Floats, examples: Examples, prior: Floats) -> Floats:
    """Newton's method on the cross-entropy within each query, with a ridge towards the prior."""
    _, firsts, query = np.unique(examples.query, return_index=True, return_inverse=True)
    answers = np.bincount(query, examples.right)
    mass = np.sqrt(answers)  # a query with many answers counts for more, but not in proportion
    target = examples.right * (mass / answers)[query]
    offset = -np.log(examples.chance)

    def loss(slopes: Floats) -> tuple[float, Floats]:
        logits = design @ slopes + offset
        logits -= np.maximum.reduceat(logits, firsts)[query]
        logs = logits - np.log(np.bincount(query, np.exp(logits)))[query]
        return float(RIDGE / 2 * np.sum((slopes - prior) ** 2) - target @ logs), np.exp(logs)

    slopes = prior
    current, chances = loss(slopes)
    for _ in range(25):
        expected = chances * mass[query]
        gradient = (expected - target).astype(np.float32) @ design + RIDGE * (slopes - prior)
        means = sparse(query, np.arange(len(query)), (len(mass), len(query)), chances) @ design
        centred = design - means[query]
        centred *= np.sqrt(expected, dtype=np.float32)[:, None]
        hessian = centred.T @ centred + RIDGE * np.eye(len(prior))
        move = np.linalg.solve(hessian, gradient).astype(np.float32)
        while (tried := loss(slopes - move))[0] > current and abs(move).max() > 1e-6:
            move /= 2
        slopes, gain, (current, chances) = slopes - move, current - tried[0], tried
        if gain < 1e-3 * mass.sum():
            break
    return slopes
