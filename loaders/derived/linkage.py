"""Exact complete-linkage clustering of points on the sphere, in about linear time.

The hierarchy is built in levels whose radius doubles. The clusters that survive one level are too
wide to merge at it, so only a few lie near any point, and a grid finds them. Within a level the
nearest-neighbour chain does the merging. A cluster is kept as the corners of its convex hull, as
nothing inside can be the farthest point from anywhere within a quarter of the globe.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graph.jit import kernel
from loaders.derived.grid import COLUMNS, cell_keys

Array = NDArray[Any]

_CROWD = 6  # points in the average point's cell at the first level
_FINEST = 1e-10  # under a millimetre
_LONGEST_LIST = 24  # points that a cluster may hold before it is cut back to its hull


def complete_linkage(points: Array, chord: float = 2.1, count: int = 1) -> Array:
    """The first point of each one's cluster, cut at a width or at a number of clusters.

    The `points` are distinct unit vectors. Ties go to the earlier point.
    """
    n = len(points)
    parent, height = np.arange(n), np.full(n, np.inf)
    following, last, length = np.full(n, -1), np.arange(n), np.zeros(n, np.int64)
    lists = (np.arange(n), following, last, length)
    for radius in _radii(points, chord):
        roots = np.flatnonzero(np.isinf(height))
        if len(roots) <= count:
            break
        keys = cell_keys(points[roots], radius)
        order = np.argsort(keys)
        keys, roots = keys[order], roots[order]
        starts = np.stack([np.searchsorted(keys, keys + (c - 1)) for c in COLUMNS], axis=1)
        _merge_level(points, roots, keys, starts, COLUMNS, radius**2, lists, parent, height)
    undone = np.argsort(height, kind="stable")[max(n - count, 0) :]
    parent[undone] = undone
    while not np.array_equal(parent, grandparent := parent[parent]):
        parent = grandparent
    return parent


def _radii(points: Array, chord: float) -> list[float]:
    radii = [chord]
    while radii[-1] > _FINEST:
        _, counts = np.unique(cell_keys(points, radii[-1]), return_counts=True)
        if counts @ counts <= _CROWD * len(points):
            break
        radii.append(radii[-1] / 2)
    return radii[::-1]


@kernel()
def _merge_level(
    points: Array,
    roots: Array,
    keys: Array,
    starts: Array,
    columns: Array,
    limit: float,
    lists: tuple[Array, Array, Array, Array],
    parent: Array,
    height: Array,
) -> None:
    """Make every merge whose squared chord is at most `limit`. A slot is an index of `roots`."""
    first, following, last, length = lists
    anchors = points[roots]
    is_open = np.ones(len(roots), np.bool_)
    chain = np.empty(len(roots), np.int64)
    for start in range(len(roots)):
        depth = 0
        while depth or is_open[start]:
            if depth == 0:
                chain[0], depth = start, 1
            slot, nearest, best = chain[depth - 1], -1, limit
            for column in range(len(columns)):
                other, end = starts[slot, column], keys[slot] + columns[column] + 1
                while other < len(keys) and keys[other] <= end:
                    if is_open[other] and other != slot and _gap(anchors, slot, other) <= best:
                        a, b = first[roots[slot]], first[roots[other]]
                        width = _width(points, following, a, b, best)
                        wins_tie = nearest < 0 or roots[other] < roots[nearest]
                        if width < best or (width == best and wins_tie):
                            nearest, best = other, width
                    other += 1
            if nearest < 0:
                is_open[slot] = False
                depth -= 1
            elif depth > 1 and nearest == chain[depth - 2]:
                kept, lost = (slot, nearest) if roots[slot] < roots[nearest] else (nearest, slot)
                a, b = roots[kept], roots[lost]
                is_open[lost], parent[b], height[b] = False, a, best
                following[last[a]], last[a] = first[b], last[b]
                length[a] += length[b] + 1
                if length[a] > _LONGEST_LIST and best < 1:
                    first[a], last[a], length[a] = _keep_hull(
                        points, following, first[a], length[a]
                    )
                depth -= 2
            else:
                chain[depth] = nearest
                depth += 1


@kernel(inline="always")
def _gap(points: Array, a: int, b: int) -> float:
    x, y, z = points[a, 0] - points[b, 0], points[a, 1] - points[b, 1], points[a, 2] - points[b, 2]
    return float(x * x + y * y + z * z)


@kernel(inline="always")
def _width(points: Array, following: Array, a: int, others: int, enough: float) -> float:
    """The largest gap between two lists of points, or any gap above `enough`."""
    widest = 0.0
    while a >= 0 and widest <= enough:
        b = others
        while b >= 0:
            widest = max(widest, _gap(points, a, b))
            b = following[b]
        a = following[a]
    return widest


@kernel()
def _keep_hull(points: Array, following: Array, first: int, length: int) -> tuple[int, int, int]:
    """Relink a list as its hull's corners, by gift wrapping. Gives first, last and length."""
    members = np.empty(length + 1, np.int64)
    corner = point = first
    for i in range(length + 1):
        members[i] = point
        if _gap(points, first, point) > _gap(points, first, corner):
            corner = point
        point = following[point]
    first, left = corner, length + 1
    while True:
        # The start stays a candidate, so that the wrapping can close; other corners are used up.
        at, best = -1, first
        for i in range(left):
            turn = _turn(points, corner, best, members[i])
            is_farther = _gap(points, corner, members[i]) > _gap(points, corner, best)
            if turn < 0 or (turn == 0 and is_farther):
                at, best = i, members[i]
        if best == first:
            following[corner] = -1
            return first, corner, length + 1 - left
        left -= 1
        members[at], following[corner], corner = members[left], best, best


@kernel(inline="always")
def _turn(points: Array, origin: int, a: int, b: int) -> float:
    """Negative if `b` lies to the right of the great circle from `origin` through `a`."""
    x, y, z = points[origin, 0], points[origin, 1], points[origin, 2]
    ax, ay, az = points[a, 0] - x, points[a, 1] - y, points[a, 2] - z
    bx, by, bz = points[b, 0] - x, points[b, 1] - y, points[b, 2] - z
    return float(x * (ay * bz - az * by) + y * (az * bx - ax * bz) + z * (ax * by - ay * bx))
