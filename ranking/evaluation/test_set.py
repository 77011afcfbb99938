"""Splits whose answers come from a test collection, matched to the real one by id."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graph.model import Kind
from ranking.data.arrays import Ints
from ranking.data.hypergraph import Hypergraph
from ranking.splits import PROTOCOLS, Split

# What people did in the test is kept from every protocol. A test photo's owner, place and own
# tags are what describes it, so each of those is hidden only by the protocol that asks for it.
_ACTIONS = ("favorites", "friends", "follows", "groups", "search")


@dataclass(frozen=True, eq=False)
class GivenAnswers:
    graph: Hypergraph
    test: Hypergraph  # with its spellings unmerged: the collection's merges are the ones that count

    def split(self, name: str) -> Split:
        return PROTOCOLS[name].hide(self._train, self._aligned(name)[0])

    def unknown(self, name: str) -> int:
        """How many of the test's facts name something that the collection lacks."""
        return self._aligned(name)[1]

    @cached_property
    def _train(self) -> Hypergraph:
        train = self.graph
        for name in _ACTIONS:
            train = PROTOCOLS[name].hide(train, self._aligned(name)[0]).train
        return train

    def _aligned(self, name: str) -> tuple[Ints, int]:
        kinds, facts = PROTOCOLS[name].kinds, PROTOCOLS[name].facts(self.test)
        if kinds == (Kind.USER, Kind.PLACE):  # the test's photos are asked about one by one
            return facts[:, :0], 0
        rows = [self._numbers(kind)[row] for kind, row in zip(kinds, facts, strict=True)]
        if kinds == (Kind.IMAGE, Kind.PLACE):
            rows[1] = self._places()[facts[0]]
        aligned = np.stack(rows)
        known = ((aligned >= 0) | (facts < 0)).all(axis=0)
        return aligned[:, known], int((~known).sum())

    def _numbers(self, kind: Kind) -> Ints:
        """The collection's number for each of the test's, or -1. A last entry maps -1 to -1."""
        numbers = self.graph.numbers(kind, self.test.table(kind)["id"])
        if kind is Kind.TAG and self.graph.settings.merge_tags:
            mains = np.append(self.graph.numbers(kind, self.graph.table(kind)["variant_of"]), -1)
            numbers = np.where(mains[numbers] >= 0, mains[numbers], numbers)
        return np.append(numbers, -1)

    def _places(self) -> Ints:
        """Each test image's geocluster: its stored one, else the nearest, else the one it names."""
        from scipy.spatial import KDTree

        places = self._numbers(Kind.PLACE)[self.test.places]
        centres, points = self.graph.positions(Kind.PLACE), self.test.positions(Kind.IMAGE)
        centred, located = np.flatnonzero(~np.isnan(centres[:, 0])), ~np.isnan(points[:, 0])
        if len(centred):
            places[located] = centred[KDTree(centres[centred]).query(points[located])[1]]
        stored = np.append(self.graph.places, -1)[self._numbers(Kind.IMAGE)[:-1]]
        return np.where(stored >= 0, stored, places)
