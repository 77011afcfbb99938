"""Each vertex's links as they are now: the base's rows, and the changes since."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import NamedTuple, Self

import numpy as np

from graph.model import DIRECTED, Kind, Relation
from ranking.data.arrays import row
from ranking.data.hypergraph import HEAVIEST_LINK, Hypergraph
from ranking.data.vectors import EMPTY, SparseVector

Vertex = tuple[Kind, int]
Tagging = tuple[int, int, int]  # a user or -1, an image and a tag


class Side(NamedTuple):
    """One sort of link that a vertex has."""

    relation: Relation
    other: Kind
    inward: bool = False  # of a directed relation: the other end is the source


Patch = Mapping[Side, Mapping[int, float]]  # the new weight of each link; 0 is none


@dataclass(frozen=True, eq=False)
class Links:
    graph: Hypergraph
    patches: Mapping[Vertex, Patch] = field(default_factory=dict)
    taggings: Mapping[int, Mapping[Tagging, float]] = field(default_factory=dict)  # by image
    # For each sort of link that a kind has, by how much each vertex's total weight has changed.
    totals: Mapping[tuple[Kind, Side], Mapping[int, float]] = field(default_factory=dict)

    def of(
        self, relation: Relation, kind: Kind, number: int, other: Kind, inward: bool = False
    ) -> SparseVector:
        """The summed weight of the `relation` hyperedges that a vertex shares with each `other`."""
        stored = self._stored(relation, kind, number, other, inward)
        patch = self.patches.get((kind, number))
        if not patch or not (weights := patch.get(Side(relation, other, inward))):
            return stored
        changed = SparseVector.of(weights, np.array(list(weights.values())))
        return stored.without(changed.indices) + changed.where(changed.values > 0)

    def changes(self, kind: Kind, number: int) -> Iterator[tuple[Side, SparseVector]]:
        """How much the weight of each of a vertex's links has changed since the base."""
        for side, weights in self.patches.get((kind, number), {}).items():
            now = SparseVector.of(weights, np.array(list(weights.values())))
            before = self._stored(side.relation, kind, number, side.other, side.inward)
            yield side, SparseVector(now.indices, now.values - before.at(now.indices))

    def gains(self, kind: Kind, relations: Iterable[Relation], other: Kind) -> SparseVector:
        """By how much the weight of such links that lead to each vertex has changed."""
        gains = EMPTY
        for relation in relations:
            totals = self.totals.get((kind, Side(relation, other, relation in DIRECTED)), {})
            gains += SparseVector.of(totals, np.array(list(totals.values())))
        return gains

    def taggings_of(self, image: int) -> list[Tagging]:
        graph = self.graph
        given: dict[Tagging, float] = {}
        if image < graph.count(Kind.IMAGE):
            cells, _ = row(graph.taggings_by_image, image)
            columns = (column[cells].tolist() for column in graph.taggings)
            given = dict.fromkeys(zip(*columns, strict=True), 1.0)
        return [key for key, weight in {**given, **self.taggings.get(image, {})}.items() if weight]

    def with_weights(self, given: Iterable[tuple[Relation, Sequence[Vertex], float]]) -> Self:
        """With these hyperedges at these weights. Only what they touch is copied."""
        patches, taggings = dict(self.patches), dict(self.taggings)
        links = replace(self, patches=patches, taggings=taggings)
        totals: dict[tuple[Kind, Side], dict[int, float]] = {}
        for relation, members, weight in given:
            weight = min(weight, HEAVIEST_LINK)
            if relation is Relation.TAGGING:  # a pair may be in many taggings, so those add up
                numbers = dict(members)
                key = (numbers.get(Kind.USER, -1), numbers[Kind.IMAGE], numbers[Kind.TAG])
                known = taggings.get(key[1], {})
                step = weight - known.get(key, key in links.taggings_of(key[1]))
                taggings[key[1]] = {**known, key: weight}
            for vertex, (kind, number) in permutations(members, 2):
                side = Side(relation, kind, relation in DIRECTED and vertex != members[0])
                before = links._weight(vertex, side, number)
                now = max(before + step, 0) if relation is Relation.TAGGING else weight
                patch = patches.get(vertex, {})
                patches[vertex] = {**patch, side: {**patch.get(side, {}), number: now}}
                if (sort := (vertex[0], side)) not in totals:
                    totals[sort] = dict(self.totals.get(sort, {}))
                totals[sort][vertex[1]] = totals[sort].get(vertex[1], 0) + now - before
        return replace(links, totals={**self.totals, **totals})

    def _weight(self, vertex: Vertex, side: Side, number: int) -> float:
        known = self.patches.get(vertex, {}).get(side, {})
        if number in known:
            return known[number]
        stored = self._stored(side.relation, *vertex, side.other, side.inward)
        return stored.where(stored.indices == number).sum()

    def _stored(
        self, relation: Relation, kind: Kind, number: int, other: Kind, inward: bool
    ) -> SparseVector:
        if not self.graph.sizes[relation]:
            return EMPTY
        matrix = self.graph.links(relation, kind, other, inward)
        if number >= matrix.shape[0]:
            return EMPTY
        indices, values = row(matrix, number)
        return SparseVector(indices.astype(np.int64), values) if len(indices) else EMPTY
