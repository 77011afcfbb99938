"""Lets the solvers feel the links that are newer than their Laplacian, until the next compaction.

A query vertex's new links are added to y, and a new vertex scores what one step of the walk
brings it from its neighbours.
"""

from collections.abc import Collection

import numpy as np

from graph.model import UNBINDING, Kind, Relation
from ranking.data.arrays import Floats
from ranking.data.state import State
from ranking.data.vectors import EMPTY, SparseVector


def new_adjacency(
    state: State, roots: Floats, without: Collection[Relation], kind: Kind, number: int
) -> SparseVector:
    """About how a vertex's row of A has changed, over the vertices of the base."""
    graph, changes = state.graph, EMPTY
    for side, change in state.overlay.links.changes(kind, number):
        if side.relation not in (*UNBINDING, *without):
            change = change.where(change.indices < graph.count(side.other))
            rows = change.indices + graph.span(side.other).start
            changes += SparseVector(rows, change.values / (2 + (side.relation is Relation.TAGGING)))
    if not len(changes):
        return changes
    sizes = np.abs(changes.values)
    degree = roots[graph.span(kind).start + number] ** 2 if number < graph.count(kind) else 0
    degrees = (degree + sizes.sum()) * (roots[changes.indices] ** 2 + sizes)
    return changes.times((degrees + 1e-30) ** -0.5)
