"""Finds a few hundred candidates for each query: the best of each signal that nominates."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from graph.model import Kind
from ranking.arrays import Floats, Ints, Mask, row, row_numbers
from ranking.blend.evidence import transposed
from ranking.blend.matrices import Matrix, best, cells, inverse, is_empty, walk
from ranking.blend.recipe import Block, Recipe, Signal, per_graph
from ranking.hypergraph import Hypergraph
from ranking.methods import METHODS
from ranking.scoring import Context

FEW = 300  # targets that a query steers to are all candidates
POOL = 30_000  # targets with the longest factors, among which a factor model's best lie
NARROW = 0.1  # of the targets: if no more are allowed, a factor model scores them all
NOISE = 0.01  # of a factor model's best score, which it gives even to what is unrelated
AT_ONCE = 32  # queries, whose scores for the pool stay in the cache

Reached = Iterator[tuple[int, Ints, Floats]]  # a row, some targets, their scores if allowed


def nominate(block: Block, recipes: Sequence[Recipe], target: Kind, allowed: Mask, k: int) -> Ints:
    """A row of candidates for each query, ascending after a padding of -1."""
    signals = [signal for recipe in recipes for signal in recipe.signals]
    for recipe in recipes:
        allowed = allowed & recipe.gate(block) if recipe.gate else allowed
    found: list[Ints] = [np.empty(0, np.int32)] * len(allowed)
    for tier, steered in _tiers(block, signals, allowed):
        parts, shares = [[some] for some in found], np.zeros(len(found))
        for i, some in enumerate(found):
            size = 0 if is_enough(block.graph, target, some, k) else np.count_nonzero(tier[i])
            if size > FEW * steered:
                shares[i] = size / tier.shape[1]
            elif size:
                parts[i].append(np.flatnonzero(tier[i]))
        for signal in signals:
            if not signal.nominates or not shares.any() or is_empty(signal.through(block)):
                continue
            count = max(signal.nominates, 2 * k)
            for i, targets, values in _reach(block, signal, tier, shares, count):
                at = best(values, count)
                parts[i].append(top := targets[at[values[at] > 0]])
                if len(top) == count and not is_enough(block.graph, target, top, 2 * k):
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
    over_cap = (owners[cap:] == owners[:-cap]) & (owners[cap:] >= 0)
    return len(owners) - int(np.count_nonzero(over_cap)) >= k


def _tiers(block: Block, signals: Sequence[Signal], allowed: Mask) -> Iterator[tuple[Mask, bool]]:
    """The allowed targets by how many steering signals reach them, and whether any does."""
    steering = [signal for signal in signals if signal.steers]
    if not steering:
        yield allowed, False
        return
    reaches = np.zeros(allowed.shape, np.int8)
    for signal in steering:
        reached = csr_array(signal.through(block))
        if signal.onto:
            reached = reached @ transposed(block.context, signal.onto)
        reaches[row_numbers(reached), reached.indices] += 1
    for count in range(len(steering), -1, -1):
        yield allowed & (reaches == count), count > 0


def _reach(block: Block, signal: Signal, allowed: Mask, shares: Floats, count: int) -> Reached:
    """A signal's better targets, for the rows in which a share of the targets is wanted."""
    scores = signal.through(block)
    if signal.onto and isinstance(signal.onto(block.context), np.ndarray):
        yield from _by_factors(block.context, scores, signal.onto, allowed, shares)
        return
    if signal.onto:
        # The fewer targets are allowed, the farther a walk must go to find as many.
        efforts = count / signal.nominates * inverse(shares)
        scores = walk(scores, transposed(block.context, signal.onto), efforts)
    for i in np.flatnonzero(shares).tolist():
        targets, values = cells(scores, i) if isinstance(scores, np.ndarray) else row(scores, i)
        yield i, targets, values * allowed[i].take(targets)


def _by_factors(
    context: Context,
    queries: Matrix,
    onto: Callable[[Context], Matrix],
    allowed: Mask,
    shares: Floats,
) -> Reached:
    pool, factors = _pool(context, onto)
    rows = np.flatnonzero(shares)
    for some in np.split(rows, range(AT_ONCE, len(rows), AT_ONCE)):
        for i, values in zip(some.tolist(), queries[some] @ factors.T, strict=True):
            targets, noise = pool, NOISE * values.max(initial=0)
            if shares[i] < NARROW:
                targets = np.flatnonzero(allowed[i])
                values = onto(context)[targets] @ queries[i]
            above = np.flatnonzero(values > noise)
            above = above[allowed[i].take(targets[above])]
            yield i, targets[above], values[above]


@per_graph
def _pool(context: Context, onto: Callable[[Context], Matrix]) -> tuple[Ints, Floats]:
    factors = onto(context)
    pool = np.sort(best(np.vecdot(factors, factors), POOL))
    return pool, factors[pool]


def _one_per_owner(graph: Hypergraph, images: Ints, values: Floats, count: int) -> Ints:
    """The best image of each of the best owners, so that one owner's series leaves room."""
    owners, peaks = graph.owners.take(images), np.zeros(graph.count(Kind.USER) + 1, values.dtype)
    np.maximum.at(peaks, owners, values)
    leading = np.flatnonzero((values == peaks[owners]) & (values > 0))
    order = leading[np.argsort(-values[leading])]
    _, firsts = np.unique(owners[order], return_index=True)
    return images[order[np.sort(firsts)[:count]]]
