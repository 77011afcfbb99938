"""Ranking metrics for each query, and bootstrap intervals for their means."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from graph.threads import one_blas_thread
from ranking.data.arrays import Floats, Ints, Mask, pair_keys, row_numbers
from ranking.data.primitives import use_compiled
from ranking.data.query import Query
from ranking.data.state import State
from ranking.engine import BATCH, Ranker
from ranking.evaluation.report import Estimate
from ranking.lists.scores import Method
from ranking.splits import Split
from ranking.training.provider import ModelProvider

RESAMPLES = 1000
SearchEmbedder = Callable[[State, Query], Query]  # gives a search the embeddings of its words


@dataclass(frozen=True, eq=False)
class Hits:
    """Each query's list, and where it is right. The curves have a column for each list length."""

    lists: Ints  # filled up with -1
    hits: Mask
    wanted: Ints  # each query's number of right answers

    def ndcg(self, k: int) -> Floats:
        discounts = 1 / np.log2(np.arange(min(k, self.hits.shape[1])) + 2)
        ideal = np.cumsum(discounts)[np.minimum(self.wanted, len(discounts)) - 1]
        return np.asarray(self.hits[:, :k] @ discounts / ideal)

    def precision(self) -> Floats:
        return np.asarray(self.hits.cumsum(axis=1) / self._lengths())

    def recall(self) -> Floats:
        return np.asarray(self.hits.cumsum(axis=1) / self.wanted[:, None])

    def f1(self) -> Floats:
        return np.asarray(2 * self.hits.cumsum(axis=1) / (self._lengths() + self.wanted[:, None]))

    def distinct(self, k: int) -> int:
        """How many different things the lists show."""
        return len(np.setdiff1d(self.lists[:, :k], [-1]))

    def _lengths(self) -> Ints:
        return np.arange(self.hits.shape[1]) + 1


def hits_of(
    models: ModelProvider,
    method: Method,
    split: Split,
    depth: int,
    embed: SearchEmbedder | None = None,
) -> Hits:
    """Ask for each query's list, as a user would get it, and hold it against the truth."""
    lists = np.full((len(split), depth), -1, np.int32)
    use_compiled(len(split))
    ranker = Ranker(split.task, method, split.selection(depth))
    for start in range(0, len(split), BATCH):
        queries = split.queries[start : start + BATCH]
        if embed:
            queries = [embed(models.state, query) for query in queries]
        with one_blas_thread():
            batch = models.run(partial(ranker.rank, queries=queries))
        for i, ranked in enumerate(batch, start):
            lists[i, : len(ranked.numbers)] = ranked.numbers
    right = pair_keys(row_numbers(split.truth), split.truth.indices)
    hits = np.isin(pair_keys(np.arange(len(split))[:, None], lists), right)
    return Hits(lists, hits, np.diff(split.truth.indptr))


def resampled_means(values: Floats, seed: int) -> Floats:
    """The means of a row of values for each method, over the same resamples of the queries."""
    rng, count = np.random.default_rng(seed), values.shape[1]
    means = [values[:, rng.integers(count, size=count)].mean(axis=1) for _ in range(RESAMPLES)]
    return np.stack(means, axis=1)


def estimate(value: float, resampled: Floats) -> Estimate:
    return Estimate(float(value), *np.percentile(resampled, [2.5, 97.5]).tolist())
