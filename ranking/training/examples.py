"""Training examples for a reranker: a part of the collection is hidden, and asked for back."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import numpy as np

from graph.progress import step
from ranking.blend.candidates import generate_candidates
from ranking.blend.features import FeatureSet, QueryContext, feature_values
from ranking.data.arrays import Floats, Ints, Mask, row
from ranking.data.hypergraph import Hypergraph
from ranking.data.primitives import use_compiled
from ranking.data.query import Query
from ranking.data.state import State
from ranking.engine import Ranker
from ranking.models.reranker import Reranker
from ranking.models.reranker_fit import Examples, fit_reranker
from ranking.splits import Split
from ranking.training.provider import ModelProvider

QUERIES = 1_500, 5_000  # the least and the most that are asked
WORK = 2e9  # queries times hyperedges: each query costs more in a larger collection
IN_TIME = 7  # times as many are asked of cuts in time, where most answers are out of reach
FEWEST = 40  # queries whose answer is among their candidates; with fewer there is no fit
NEGATIVES = 48  # wrong candidates that stand for all of a query's

Provide = Callable[[Hypergraph], ModelProvider]  # the models of a fold, trained on that fold


def train_reranker(
    graph: Hypergraph, features: FeatureSet, provide: Provide, seed: int
) -> Reranker | None:
    """The reranker that best finds what the set's splits hide, or None if there is too little."""
    wanted = int(np.clip(WORK / (graph.hyperedges.height + 1), *QUERIES))
    wanted *= IN_TIME if features.cuts else 1
    random = np.random.default_rng(seed)
    parts: list[Examples] = []
    with step(f"Fitting the blend for {features.title}", wanted) as advance:
        for split in _folds(graph, features, wanted, random):
            for examples in _examples(provide(split.train), features, split, random):
                parts += [examples] if examples else []
                advance(1)
            del split
        if len(parts) < FEWEST:
            return None
        if features.cuts:  # they differ in kind, and every batch should have each
            parts = [parts[i] for i in random.permutation(len(parts))]
        numbered = (part._replace(query=part.query + i) for i, part in enumerate(parts))
        examples = Examples(*map(np.hstack, zip(*numbered, strict=True)))
        return fit_reranker(examples, features.priors, seed, features.decay)


def _folds(
    graph: Hypergraph, features: FeatureSet, wanted: int, random: np.random.Generator
) -> Iterator[Split]:
    """Splits with about so many queries together."""
    asked, cuts = 0, iter(features.cuts(graph) if features.cuts else ())
    for fold in count():
        seed = int(random.integers(2**31))
        if features.split and fold < features.folds:
            split = features.split(graph, seed).sample(wanted - asked, seed)
            if len(split) < FEWEST / 4:
                return
        elif cut := next(cuts, None):
            split = cut[0].sample(min(wanted - asked, int(cut[1] * wanted)), seed)
        else:
            return
        asked += len(split)
        yield split
        del split
        if asked > 0.7 * wanted:  # too few more to be worth another fold's models
            return


def _examples(
    models: ModelProvider, features: FeatureSet, split: Split, random: np.random.Generator
) -> Iterator[Examples | None]:
    """For each query its right candidates, and a sample of negatives that favours the hard ones."""
    use_compiled(len(split))
    ranker = Ranker(split.task, selection=split.selection())
    for i, query in enumerate(split.queries):
        measured = models.run(partial(_measure, ranker, features, query, row(split.truth, i)[0]))
        yield measured and _sampled(*measured, random)


def _measure(
    ranker: Ranker, features: FeatureSet, query: Query, answers: Ints, state: State
) -> tuple[Mask, Floats, Floats] | None:
    """Which candidates are right, their features and the query's situation, if any is right."""
    request = ranker.request(state, query)
    context = QueryContext(request)
    terms = [feature.term(context) for feature in features.features]
    allowed = request.allowed & features.gate(context) if features.gate else request.allowed
    candidates = generate_candidates(request, features.features, terms, allowed)
    if not (right := np.isin(candidates, answers)).any():
        return None
    return right, feature_values(terms, candidates), features.situation(context)


def _sampled(
    right: Mask, values: Floats, situation: Floats, random: np.random.Generator
) -> Examples:
    peaks = values.max(axis=1, keepdims=True)
    hardness = (values / np.maximum(peaks, 1e-30)).sum(axis=0) ** 2
    chance = np.where(right, 1, np.minimum(NEGATIVES * hardness / max(hardness.sum(), 1e-30), 1))
    taken = np.flatnonzero(random.random(len(chance)) < chance)
    return Examples(
        query=np.zeros(len(taken), np.int64),
        values=values[:, taken],
        peaks=peaks.repeat(len(taken), axis=1),
        situation=situation[:, None].repeat(len(taken), axis=1),
        chance=chance[taken],
        right=right[taken],
    )
