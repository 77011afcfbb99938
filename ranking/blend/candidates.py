"""Candidate generation: a few hundred targets, the best of each feature that retrieves."""

from collections.abc import Iterator, Sequence

import numpy as np

from graph.model import Kind
from ranking.blend.features import Feature
from ranking.blend.terms import Term
from ranking.data.arrays import Ints, Mask
from ranking.data.vectors import SparseVector
from ranking.lists.scores import Request

FEW = 300  # targets that a query steers to are all candidates
PER_OWNER = 2  # the blend's default cap on one owner's images


def generate_candidates(
    request: Request, features: Sequence[Feature], terms: Sequence[Term], allowed: Mask
) -> Ints:
    """In ascending order. A lower tier is searched only if the higher ones cannot fill the list."""
    found: Ints = np.empty(0, np.int64)
    k = request.k
    steering = [term for feature, term in zip(features, terms, strict=True) if feature.steers]
    for tier, is_steered in _tiers(steering, allowed):
        parts, size = [found], np.count_nonzero(tier)
        if size <= FEW * (is_steered or not request.per_owner):
            parts.append(np.flatnonzero(tier))
        else:
            for feature, term in zip(features, terms, strict=True):
                if feature.candidates and not term.is_void:
                    count = max(feature.candidates, 2 * k)
                    reached = term.retrieve(tier, size / len(tier), count / feature.candidates)
                    parts += _best(request, reached, tier, count)
        found = np.sort(np.concatenate(parts))
        found = found[np.diff(found, prepend=-1) > 0]
        if fills_a_list(request, found, k):
            break
    return found


def fills_a_list(request: Request, candidates: Ints, k: int) -> bool:
    """Whether these make k results, even with the default cap on one owner's images."""
    if request.task.target is not Kind.IMAGE or len(candidates) < k:
        return len(candidates) >= k
    owners = request.state.items.owner_of.take(candidates)
    owners.sort()
    over_cap = (owners[PER_OWNER:] == owners[:-PER_OWNER]) & (owners[PER_OWNER:] >= 0)
    return len(owners) - int(np.count_nonzero(over_cap)) >= k


def _tiers(steering: Sequence[Term], allowed: Mask) -> Iterator[tuple[Mask, bool]]:
    """The allowed targets by how many steering features reach them, and whether any does."""
    if not steering:
        yield allowed, False
        return
    reaches = np.zeros(len(allowed), np.int8)
    for term in steering:
        reaches[term.reach().indices] += 1
    for count in range(len(steering), -1, -1):
        yield allowed & (reaches == count), count > 0


def _best(request: Request, reached: SparseVector, allowed: Mask, count: int) -> list[Ints]:
    """The best targets, and if one owner's series crowds those, the best of other owners too."""
    if not len(reached):
        return []
    top = reached.top(count, allowed).indices
    if len(top) < count or fills_a_list(request, top, 2 * request.k):
        return [top]
    owners = request.state.items.owner_of.take(reached.indices)
    values = reached.values * allowed.take(reached.indices)
    peaks = np.zeros(len(request.state.vertices(Kind.USER)) + 1, np.float32)
    np.maximum.at(peaks, owners, values)
    leading = SparseVector(reached.indices, values).where(values == peaks.take(owners))
    # Photos of one series tie, so one of each owner's best is kept.
    _, firsts = np.unique(request.state.items.owner_of.take(leading.indices), return_index=True)
    distinct = SparseVector(leading.indices[firsts], leading.values[firsts])
    return [top, distinct.top(2 * request.k).indices]
