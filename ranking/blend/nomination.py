"""Finds a few hundred candidates for each query: the best of each signal that nominates."""

from collections.abc import Iterator, Sequence

import numpy as np

from graph.model import Kind
from ranking.arrays import Floats, Ints, Mask, row_numbers
from ranking.blend.evidence import transposed
from ranking.blend.matrices import best, cells, inverse, is_empty, walk
from ranking.blend.recipe import Block, Recipe, Signal
from ranking.hypergraph import Hypergraph
from ranking.methods import METHODS

NOISE = 0.01  # of a factor model's best score, which it gives even to what is unrelated
SHORTLIST = 1_000  # of its best images, where other owners are looked for
AT_ONCE = 32  # queries for which it scores every target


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
            for i, targets, values in _reach(block, signal, tier, shares, count):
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


def _reach(
    block: Block, signal: Signal, allowed: Mask, shares: Floats, count: int
) -> Iterator[tuple[int, Ints, Floats]]:
    """Each row with a share of allowed targets, some of those that score best, and their scores."""
    scores, rows = signal.through(block), np.flatnonzero(shares)
    onto = signal.onto(block.context) if signal.onto else None
    if isinstance(onto, np.ndarray):
        for some in np.split(rows, range(AT_ONCE, len(rows), AT_ONCE)):
            for i, values in zip(some.tolist(), scores[some] @ onto.T, strict=True):
                noise = NOISE * values.max(initial=0)
                values *= allowed[i]
                last = max(len(values) - max(count, SHORTLIST), 0)
                targets = np.flatnonzero(
                    values >= max(np.partition(values, last)[last], noise, 1e-9)
                )
                yield i, targets, values[targets]
        return
    if signal.onto:
        # The fewer targets are allowed, the farther a walk must go to find as many.
        efforts = count / signal.nominates * inverse(shares)
        scores = walk(scores, transposed(block.context, signal.onto), efforts)
    for i in rows.tolist():
        targets, values = cells(scores, i)
        kept = allowed[i, targets]
        yield i, targets[kept], values[kept]


def _one_per_owner(graph: Hypergraph, images: Ints, values: Floats, count: int) -> Ints:
    """The best image of each of the best owners, so that one owner's series leaves room."""
    order = np.argsort(-values)
    _, firsts = np.unique(graph.owners[images[order]], return_index=True)
    return images[order[np.sort(firsts)[:count]]]
