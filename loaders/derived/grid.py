"""A grid of cubes over the unit sphere, in which near points have the same or adjacent keys."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Far cells of a very fine grid may share a key, which adds candidates and loses none.
_STRIDES = np.array([198_491_317, 6_542_989, 1])

# The offsets of the nine columns of three cells that surround a cell.
COLUMNS = np.array([[x, y, 0] for x in (0, -1, 1) for y in (0, -1, 1)]) @ _STRIDES


def cell_keys(points: Array, side: float) -> Array:
    return np.asarray(np.floor(points / max(side, 1e-10)).astype(np.int64) @ _STRIDES)


def reachable(points: Array, seeds: Array, hop: float) -> Array:
    """Every point that steps of at most `hop` lead to from the `seeds`, and a few more."""
    cells, cell = np.unique(cell_keys(points, hop), return_inverse=True)
    around = (COLUMNS[:, None] + [-1, 0, 1]).ravel()
    reached = np.zeros(len(cells), bool)
    frontier = np.unique(cell[seeds])
    while len(frontier):
        reached[frontier] = True
        wanted = (around[:, None] + cells[frontier]).ravel()
        found = np.minimum(np.searchsorted(cells, wanted), len(cells) - 1)
        frontier = np.unique(found[(cells[found] == wanted) & ~reached[found]])
    return reached[cell]
