"""Makes examples for a recipe: hides a part of the collection, and asks for it back."""

import gc
from collections.abc import Callable, Iterator

import numpy as np

from graph.progress import step
from ranking.blend.learning import Examples, learn
from ranking.blend.nomination import nominate
from ranking.blend.recipe import Block, Hide, Recipe
from ranking.blend.weighing import Weights, experience, measure
from ranking.engine import BLOCK
from ranking.holdout import Split
from ranking.scoring import Context

QUERIES = 1_500, 5_000  # the least and the most that are asked
WORK = 2e9  # queries times hyperedges: each query costs more in a larger collection
FOLDS = 4  # a small collection is hidden in several ways
FEWEST = 40  # queries whose answer is among their candidates; with fewer there is no fit
WRONG = 48  # wrong candidates that stand for all of a query's


def fit(context: Context, recipe: Recipe, hide: Hide) -> Weights | None:
    """The weights that best find what `hide` hides, or None if there is too little of it."""
    wanted = int(np.clip(WORK / (context.graph.hyperedges.height + 1), *QUERIES))
    with step(f"Fitting the blend for {recipe.name}", wanted) as advance:
        parts = list(_gather(context, recipe, hide, wanted, advance))
        gc.collect()  # each fold's hypergraph and what it memoises refer to each other
        if sum(len(np.unique(part.query)) for part in parts) < FEWEST:
            return None
        examples = Examples(*map(np.hstack, zip(*parts, strict=True)))
        return learn(examples, Weights.prior(recipe), context.tuning.seed)


def _gather(
    context: Context, recipe: Recipe, hide: Hide, wanted: int, advance: Callable[[float], None]
) -> Iterator[Examples]:
    random, asked = np.random.default_rng(context.tuning.seed), 0
    for _ in range(FOLDS):
        seed = int(random.integers(2**31))
        split = hide(context.graph, seed).sample(wanted - asked, seed)
        if len(split) < FEWEST / FOLDS:
            return
        fold = Context(split.train, tuning=context.tuning)
        for start in range(0, len(split), BLOCK):
            part = split.only(np.arange(start, min(start + BLOCK, len(split))))
            examples = _examples(Block(fold, part.queries), recipe, part, random)
            yield examples._replace(query=examples.query + asked + start)
            advance(len(part))
        asked += len(split)
        if asked > 0.7 * wanted:  # too few more to be worth another fold's models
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
    rows, slots = np.nonzero((random.random(chance.shape) < chance) & right.any(1, keepdims=True))
    return Examples(
        query=rows,
        values=values[:, rows, slots],
        peaks=peaks[:, rows, 0],
        experience=experience(block, recipe)[rows],
        chance=chance[rows, slots],
        right=right[rows, slots],
    )
