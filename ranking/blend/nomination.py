"""Finds a few hundred candidates for each query: the best of each signal that nominates."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import issparse

from graph.model import Kind
from ranking.arrays import Floats, Ints, Mask, row_numbers
from ranking.blend.evidence import transposed
from ranking.blend.matrices import Matrix, best, cells, inverse, is_empty, walk
from ranking.blend.recipe import Block, Recipe, Signal
from ranking.hypergraph import Hypergraph
from ranking.methods import METHODS

NOISE = 0.01  # of a factor model's best score, which it gives even to what is unrelated
SHORTLIST = 2_000  # of a signal's best images, where other owners are looked for


def nominate(block: Block, recipes: Sequence[Recipe], target: Kind, allowed: Mask, k: int) -> Ints:
    """A row of candidates for each query, ascending after a padding of -1."""
    signals = [signal for recipe in recipes for signal in recipe.signals]
    for recipe in recipes:
        allowed = allowed & recipe.gate(block) if recipe.gate else allowed
    found: list[Ints] = [np.empty(0, np.int32)] * len(allowed)
    for tier in _tiers(block, signals, allowed):
        short = [not is_enough(block.graph, target, some, k) for some in found]
        shares = np.array([np.count_nonzero(some) for some in tier]) * short / max(tier.shape[1], 1)
        if not shares.any():
            continue
        parts = [[some] for some in found]
        for signal in signals:
            if not signal.nominates or is_empty(signal.through(block)):
                continue
            count = max(signal.nominates, 2 * k)
            # The fewer targets are allowed, the farther a walk must go to find as many.
            reached = _reach(block, signal, count / signal.nominates * inverse(shares))
            for i in np.flatnonzero(shares):
                targets, values = _allowed_cells(reached, i, tier[i], count)
                parts[i].append(targets[best(values, count)])
                if target is Kind.IMAGE and not is_enough(block.graph, target, parts[i][-1], 2 * k):
                    parts[i].append(_one_per_owner(block.graph, targets, values, 2 * k))
        found = [np.unique(np.concatenate(some)) for some in parts]
    candidates = np.full((len(found), max(1, *map(len, found))), -1, np.int32)
    for padded, some in zip(candidates, found, strict=True):
        padded[len(padded) - len(some) :] = some
    return candidates


def is_enough(graph: Hypergraph, target: Kind, candidates: Ints, k: int) -> bool:
    """Whether these fill a list, even with the default cap on one owner's images."""
    if target is not Kind.IMAGE or len(candidates) < k:
        return len(candidates) >= k
    owners, cap = np.sort(graph.owners[candidates]), METHODS["blend"].per_owner
    return (
        len(owners) - np.count_nonzero((owners[cap:] == owners[:-cap]) & (owners[cap:] >= 0)) >= k
    )


def _tiers(block: Block, signals: Sequence[Signal], allowed: Mask) -> Iterator[Mask]:
    """The allowed targets, split by how many steering signals reach them, the most first."""
    steering = [signal for signal in signals if signal.steers]
    if not steering:
        yield allowed
        return
    reaches = np.zeros(allowed.shape, np.int8)
    for signal in steering:
        reached = signal.through(block)
        if signal.onto:
            reached = reached @ transposed(block.context, signal.onto)
        reaches[row_numbers(reached), reached.indices] += 1
    for count in range(len(steering), -1, -1):
        yield allowed & (reaches == count)


def _reach(block: Block, signal: Signal, efforts: Floats) -> Matrix:
    through = signal.through(block)
    if signal.onto is None:
        return through
    if issparse(onto := signal.onto(block.context)):
        return walk(through, transposed(block.context, signal.onto), efforts)
    scores = through @ onto.T
    return np.subtract(scores, NOISE * scores.max(axis=1, keepdims=True, initial=0), out=scores)


def _allowed_cells(scores: Matrix, index: int, allowed: Mask, count: int) -> tuple[Ints, Floats]:
    """A row's positive scores for allowed targets: of a long dense row, only the best."""
    if isinstance(scores, np.ndarray):
        values, count = scores[index] * allowed, max(count, SHORTLIST)
        floor = np.partition(values, -count)[-count] if len(values) > count else 0
        targets = np.flatnonzero(values >= floor if floor > 0 else values > 0)
        return targets, values[targets]
    targets, values = cells(scores, index)
    kept = allowed[targets]
    return targets[kept], values[kept]


def _one_per_owner(graph: Hypergraph, images: Ints, values: Floats, count: int) -> Ints:
    """The best image of each of the best owners, so that one owner's series leaves room."""
    order = np.argsort(-values)
    _, firsts = np.unique(graph.owners[images[order]], return_index=True)
    return images[order[np.sort(firsts)[:count]]]
