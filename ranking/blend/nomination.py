"""Finds a few hundred candidates for each query, at a bounded cost."""

from collections.abc import Sequence

import numpy as np

from graph.model import Kind
from ranking.arrays import Floats, Ints, Mask, row_numbers
from ranking.blend.evidence import transposed
from ranking.blend.matrices import Matrix, best, cells, inverse, is_empty, walk
from ranking.blend.recipe import Block, Recipe, Signal
from ranking.hypergraph import Hypergraph

PER_OWNER = 2


def nominate(block: Block, recipes: Sequence[Recipe], target: Kind, allowed: Mask, k: int) -> Ints:
    """A row of candidates for each query, ascending after a padding of -1."""
    signals = [signal for recipe in recipes for signal in recipe.signals]
    for recipe in recipes:
        allowed = allowed & recipe.gate(block) if recipe.gate else allowed
    found = [np.empty(0, np.int32)] * len(allowed)
    for tier in _tiers(block, signals, allowed):
        short = np.array([not is_enough(block.graph, target, some, k) for some in found])
        wanted = tier & short[:, None]
        shares = np.array([np.count_nonzero(some) for some in wanted]) / max(wanted.shape[1], 1)
        parts = [[some] for some in found]
        for signal in signals:
            if not signal.nominates or not shares.any() or is_empty(signal.through(block)):
                continue
            reached = _reach(block, signal, shares, max(1, 2 * k / signal.nominates))
            for i in np.flatnonzero(shares):
                targets, values = cells(reached, i)
                targets, values = targets[wanted[i, targets]], values[wanted[i, targets]]
                parts[i].append(targets[best(values, max(signal.nominates, 2 * k))])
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
    owners = np.sort(graph.owners[candidates])
    over_cap = (owners[PER_OWNER:] == owners[:-PER_OWNER]) & (owners[PER_OWNER:] >= 0)
    return bool(len(owners) - over_cap.sum() >= k)


def _tiers(block: Block, signals: Sequence[Signal], allowed: Mask) -> list[Mask]:
    """The allowed targets, split by how many steering signals reach them, the most first."""
    steering = [signal for signal in signals if signal.steers]
    if not steering:
        return [allowed]
    reaches = np.zeros(allowed.shape, np.int8)
    for signal in steering:
        reached = signal.through(block)
        if signal.onto:
            reached = reached @ transposed(block.context, signal.onto)
        reaches[row_numbers(reached), reached.indices] += 1
    return [allowed & (reaches == count) for count in range(len(steering), -1, -1)]


def _reach(block: Block, signal: Signal, shares: Floats, depth: float) -> Matrix:
    """A signal's scores through its strongest stops: more of them where few targets are allowed."""
    through = signal.through(block)
    if signal.onto is None:
        return through
    return walk(through, transposed(block.context, signal.onto), depth * inverse(shares))


def _one_per_owner(graph: Hypergraph, images: Ints, values: Floats, count: int) -> Ints:
    """The best image of each of the best owners, so that one owner's series leaves room."""
    order = np.argsort(-values)
    _, firsts = np.unique(graph.owners[images[order]], return_index=True)
    return images[order[np.sort(firsts)[:count]]]
