"""QGSO: minimise equation 3, ½ fᵀLf + ϑ Σ √γ ‖f − y‖ over the kinds, by restarted FISTA.

‖L‖ ≤ 1, so a whole step down the gradient is safe, and no linear system is solved.
"""

from dataclasses import dataclass
from types import ModuleType

import numpy as np

from graph.model import Kind
from ranking.arrays import Floats
from ranking.solvers.laplacian import Split
from ranking.solvers.solution import Solution, ratio

GAMMA = {Kind.IMAGE: 0.9, Kind.USER: 0.9, Kind.GROUP: 0.6, Kind.PLACE: 0.2, Kind.TAG: 0.8}
RELATIVE_THETA = 0.1
TOLERANCE = 1e-3
MOST_STEPS = 20_000


@dataclass(frozen=True, eq=False)
class Qgso:
    """A block is the rows of one kind of vertex. The images' comes first."""

    laplacian: Split
    blocks: list[slice]
    gamma: Floats  # for each block
    theta: float | None
    ranked: int  # which block is

    def solve(self, ops: ModuleType, y: Floats, floor: float) -> Solution:
        f, ahead, point = (ops.panel(len(y)) for _ in range(3))
        scratch = ops.panel(self.laplacian.factor.shape[0])
        f[:] = ahead[:] = y
        self.laplacian.apply(ops, y, scratch, point)
        theta = self.theta or self.relative_theta(ops, point)
        threshold = theta * np.sqrt(self.gamma)[:, None]
        active, age = np.ones(ops.COLUMNS), np.zeros(ops.COLUMNS)
        for _ in range(MOST_STEPS):
            distance = np.sqrt([ops.descend(point[s], ahead[s], y[s]) for s in self.blocks])
            # Equation 9, corrected: a block moves `threshold` towards y, and stops there.
            pull = np.where(distance > threshold, ratio(threshold, distance), 1)
            momentum = age / (age + 3)
            moves = [
                ops.advance(f[s], ahead[s], point[s], y[s], share, momentum, active, floor)
                for s, share in zip(self.blocks, pull, strict=True)
            ]
            step, along = np.array(moves).transpose(1, 0, 2)
            age = np.where(along.sum(axis=0) < 0, 0, age + 1)
            # The weakest pull is the least that a step shrinks the error by.
            active *= step.max(axis=0) > TOLERANCE * pull.min(axis=0)
            if not active.any():
                break
            self.laplacian.apply(ops, ahead, scratch, point)
        share = pull[self.ranked]
        return Solution(y, f, np.where(share < 1, ratio(share, 1 - share), np.inf), active == 0)

    def relative_theta(self, ops: ModuleType, gradient: Floats) -> Floats:
        """A tenth of the ϑ that would hold the images at y, given the gradient L y."""
        squares = [ops.dots(gradient[s], gradient[s]) for s in self.blocks]
        critical = np.sqrt(squares / self.gamma[:, None])
        least = np.min(critical, axis=0, where=critical > 0, initial=np.finfo(float).max)
        return RELATIVE_THETA * np.where(critical[0] > 0, critical[0], least)
