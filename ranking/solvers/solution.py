"""What the two solvers share."""

from dataclasses import dataclass

import numpy as np

from ranking.data.arrays import Floats, Mask

SMALLEST_THETA = 1e-9  # below this, f no longer changes in the digits that are shown


@dataclass(frozen=True, eq=False)
class Solution:
    """A panel of scores. `L f + damping · (f − y) = 0` holds at the kind that is ranked."""

    f: Floats
    damping: Floats  # for each column; infinite where f is held at y
    converged: Mask


def ratio(a: Floats, b: Floats) -> Floats:
    """a / b, and 0 for a column that has nothing left to divide by."""
    return np.divide(a, b, out=np.zeros(np.broadcast(a, b).shape), where=b > 0)
