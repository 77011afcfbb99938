"""What is left to learn from, what is asked, and the right answers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from propcache.api import cached_property

from graph.model import Kind
from ranking.data.arrays import Ints, Mask, Sparse, sparse
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Query, Task
from ranking.lists.selection import Selection


@dataclass(frozen=True, eq=False)
class Split:
    """`train` is numbered like the whole collection. Every query has a right answer."""

    task: Task
    train: Hypergraph
    asked: Mapping[Kind, Ints]  # each query's vertex of a kind, or -1; a search's word is a tag
    truth: Sparse  # a row for each query, with 1 at its right answers
    among: Mask | None = None
    include_seen: bool = False

    @classmethod
    def of(
        cls,
        task: Task,
        train: Hypergraph,
        asked: Mapping[Kind, Ints],
        answers: Ints,
        among: Mask | None = None,
    ) -> Self:
        """Group hidden facts by query, without the answers that no method may return."""
        possible = train.eligible(task.target) & (True if among is None else among)
        kept = possible[answers]
        keys = np.zeros(kept.sum(), np.int64)
        for kind, numbers in asked.items():
            keys = keys * (train.count(kind) + 1) + numbers[kept] + 1
        _, firsts, rows = np.unique(keys, return_index=True, return_inverse=True)
        truth = sparse(rows, answers[kept], (len(firsts), len(possible))).sign()
        distinct = {kind: numbers[kept][firsts] for kind, numbers in asked.items()}
        return cls(task, train, distinct, truth, among)

    def __len__(self) -> int:
        return int(self.truth.shape[0])

    @cached_property
    def queries(self) -> list[Query]:
        columns = {kind: numbers.tolist() for kind, numbers in self.asked.items()}
        words = [""] * len(self)
        if self.task is Task.SEARCH:
            words = self.train.table(Kind.TAG)["id"].gather(columns.pop(Kind.TAG)).to_list()
        return [
            Query({kind: (of[i],) for kind, of in columns.items() if of[i] >= 0}, words[i])
            for i in range(len(self))
        ]

    def only(self, rows: Ints | Mask) -> Self:
        """The same split with some of its queries."""
        asked = {kind: numbers[rows] for kind, numbers in self.asked.items()}
        return replace(self, asked=asked, truth=self.truth[rows])

    def sample(self, size: int, seed: int = 0) -> Self:
        """The same split with at most `size` queries."""
        return self.only(np.sort(np.random.default_rng(seed).permutation(len(self))[:size]))

    def selection(self, k: int = 10, per_owner: int | None = None) -> Selection:
        """The candidates, which are the same for every method.

        What a user is known to have is never the answer. Left in, it would count against exactly
        the methods that know the user best.
        """
        return Selection(k, self.among, include_seen=self.include_seen, per_owner=per_owner)
