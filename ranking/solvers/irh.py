"""IRH: equation 2, which is (L + ϑI) f = ϑy, by conjugate gradients.

Most vertices are images, and most images touch no other image, so their scores follow directly
from their neighbours'. They are eliminated exactly. The iteration runs on the small core that is
left: users, tags, places, groups, and one more unknown for each large hyperedge.
"""

from dataclasses import dataclass
from types import ModuleType
from typing import Self

import numpy as np
from scipy.sparse import block_array, diags_array, eye_array, vstack

from ranking.data.arrays import Floats, Mask, Sparse
from ranking.solvers.laplacian import FactoredMatrix, Laplacian
from ranking.solvers.solution import SMALLEST_THETA, Solution, ratio

THETA = 1 / 9
TOLERANCE = 2e-3


@dataclass(frozen=True, eq=False)
class Irh:
    """Equation 2 for one ϑ, as `core · x = reduce · y` and `f = expand · x + own · y`."""

    theta: float
    core: FactoredMatrix
    reduce: Sparse
    expand: Sparse
    own: Sparse

    @classmethod
    def of(cls, laplacian: Laplacian, images: slice, theta: float) -> Self:
        theta, count = max(theta, SMALLEST_THETA), len(laplacian.roots)
        direct, factor = laplacian.matrix.direct, laplacian.matrix.factor / np.sqrt(1 + theta)
        damped = (direct + theta * eye_array(count, format="csr")) / (1 + theta)
        hubs = eye_array(factor.shape[0], format="csr")
        system = block_array([[damped, -factor.T.tocsr()], [-factor, hubs]], format="csr")
        diagonal = system.diagonal()

        free = np.zeros(len(diagonal), bool)
        free[:count] = laplacian.roots == 0
        free[images] = _touch_no_other(damped[images][:, images])
        inner, outer = np.flatnonzero(~free), np.flatnonzero(free)
        outer_scale, inner_rows = diags_array(diagonal[outer] ** -0.5), system[inner]
        links = outer_scale @ -system[outer][:, inner]
        # The core is the Schur complement, scaled to a unit diagonal as its preconditioner.
        scale = diags_array((diagonal[inner] - links.power(2).sum(axis=0)) ** -0.5, format="csr")
        links = (links @ scale).sorted_indices()
        core = FactoredMatrix.of(scale @ inner_rows[:, inner] @ scale, links)

        by_vertex = np.argsort(np.concatenate([inner, outer]))[:count]
        expand = vstack([scale, outer_scale @ links], format="csr")[by_vertex].sorted_indices()
        own = diags_array((free / diagonal)[:count], format="csr")
        share = theta / (1 + theta)
        return cls(theta, core, share * expand.T.tocsr(), expand, share * own)

    def solve(self, ops: ModuleType, y: Floats, floor: float) -> Solution:
        """Overwrites `y`."""
        b = ops.panel(self.reduce.shape[0])
        ops.product(self.reduce, y, b)
        # The inverse magnifies a residual, and a rounding error, by about 1 / ϑ.
        tolerance = TOLERANCE * min(self.theta, THETA)
        steps = ops.MOST_STEPS if tolerance > 50 * ops.PRECISION else 0
        x, converged = conjugate_gradients(ops, self.core, b, tolerance, floor, steps)
        ops.products(self.own, y, self.expand, x, out=y)
        return Solution(y, np.full(ops.COLUMNS, self.theta), converged)


def conjugate_gradients(
    ops: ModuleType, matrix: FactoredMatrix, r: Floats, tolerance: float, floor: float, steps: int
) -> tuple[Floats, Mask]:
    """Solve `matrix · x = r` for each column, using up `r`, and say which have converged.

    A column stops once the residual is small at every unknown, relative to that unknown. A norm
    would hear only the query's neighbours, and the best candidate may be far from them.
    """
    x, direction, product = (ops.panel(len(r)) for _ in range(3))
    one, previous = np.ones(ops.COLUMNS), np.zeros(ops.COLUMNS)
    for _ in range(steps):
        active = ops.worst(r, x, floor) > tolerance
        if not active.any():
            break
        squared = ops.dots(r, r) * active
        ops.mix(ratio(squared, previous), direction, one, r)
        ops.factored_product(matrix, direction, product)
        length = ratio(squared, ops.dots(direction, product))
        ops.mix(one, x, length, direction)
        ops.mix(one, r, -length, product)
        previous = squared
    return x, ops.worst(r, x, floor) <= tolerance


def _touch_no_other(block: Sparse) -> Mask:
    """The rows that hold nothing but their diagonal."""
    return np.asarray(np.diff(block.indptr) == 1)
