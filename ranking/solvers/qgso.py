"""QGSO: minimise equation 3, ½ fᵀLf + ϑ Σ √γ ‖f − y‖ over the kinds, by restarted FISTA.

‖L‖ ≤ 1, so a whole step down the gradient is safe, and no linear system is solved. L is flat along
Dv^½·1, where such steps would crawl, so each one also lifts f along that line to its best level.
"""

from dataclasses import dataclass
from types import ModuleType
from typing import Self

import numpy as np

from graph.model import Kind
from ranking.data.arrays import Floats
from ranking.solvers.laplacian import Laplacian
from ranking.solvers.solution import SMALLEST_THETA, Solution, ratio

GAMMA = {Kind.IMAGE: 0.9, Kind.USER: 0.9, Kind.GROUP: 0.6, Kind.PLACE: 0.2, Kind.TAG: 0.8}
RELATIVE_THETA = 0.1
TOLERANCE = 1e-6
BRISK = 100  # steps


@dataclass(frozen=True, eq=False)
class Qgso:
    """A block is the rows of one kind of vertex. The images' comes first."""

    laplacian: Laplacian
    blocks: list[slice]
    gamma: Floats  # for each block
    theta: float | None
    ranked: int  # the block whose scores are wanted

    def solve(self, ops: ModuleType, y: Floats, floor: float) -> Solution:
        line = _FlatLine.of(self.laplacian, self.blocks, y)
        f, ahead, point = (ops.panel(len(y)) for _ in range(3))
        f[:] = ahead[:] = y
        self.laplacian.apply(ops, ahead, point)
        theta = np.maximum(self.theta or self._relative_theta(ops, point), SMALLEST_THETA)
        threshold = theta * np.sqrt(self.gamma)[:, None]
        active, converged = np.ones(ops.COLUMNS), np.zeros(ops.COLUMNS, bool)
        age = np.zeros(ops.COLUMNS)  # steps since the last restart
        for steps in range(ops.MOST_STEPS):
            descents = [ops.descend(point[s], ahead[s], y[s], line.flat[s]) for s in self.blocks]
            squared, excess = np.swapaxes(descents, 0, 1)
            # Equation 9, corrected: a block moves by its threshold towards y, and stops there.
            pull = threshold / np.maximum(np.sqrt(squared), threshold)
            lift, momentum = line.lift(pull, excess, steps) * active, age / (age + 3)
            moves = [
                ops.advance(
                    (f[s], ahead[s], point[s], y[s]), line.flat[s], (*own, momentum, active), floor
                )
                for s, *own in zip(self.blocks, pull, lift, strict=True)
            ]
            step, along = np.swapaxes(moves, 0, 1)
            age = np.where(along.sum(axis=0) < 0, 0, age + 1)

            # A step is about the weakest pull's share of the error, or less near a critical ϑ.
            weakest = pull.min(axis=0)
            small = np.maximum(TOLERANCE * weakest, 16 * ops.PRECISION)
            done = (active > 0) & (step.max(axis=0) <= small)
            # Where rounding stops it earlier, only a brisk descent shows that the error is small.
            converged |= done & (small < weakest * (2e-2 if steps < BRISK else 3e-4))
            active[done] = 0
            if not active.any():
                break
            self.laplacian.apply(ops, ahead, point)
        with np.errstate(divide="ignore"):
            return Solution(f, pull[self.ranked] / (1 - pull[self.ranked]), converged)

    def _relative_theta(self, ops: ModuleType, gradient: Floats) -> Floats:
        """A tenth of the ϑ that would hold the images at y, given the gradient L y."""
        squared = [ops.dots(gradient[s], gradient[s]) for s in self.blocks]
        critical = np.sqrt(squared / self.gamma[:, None])
        least = np.min(critical, axis=0, where=critical > 0, initial=1 + critical.max())
        return np.asarray(RELATIVE_THETA * np.where(critical[0] > 0, critical[0], least))


@dataclass(frozen=True, eq=False)
class _FlatLine:
    """Dv^½·1 on the component that holds most of the queries. L maps it to 0."""

    flat: Floats
    volumes: Floats  # its square on each block
    noise: Floats  # for each query, the lift that rounding alone may ask for

    @classmethod
    def of(cls, laplacian: Laplacian, blocks: list[slice], y: Floats) -> Self:
        mass = np.bincount(laplacian.components, np.einsum("ij->i", y), minlength=1)
        flat = np.where(laplacian.components == mass.argmax(), laplacian.roots, 0)
        volumes = np.array([np.square(flat[s]).sum() for s in blocks])
        level = ratio(np.einsum("i,ij", flat, y), volumes.sum())
        return cls(flat, volumes, 100 * np.finfo(y.dtype).eps * level)

    def lift(self, pull: Floats, excess: Floats, steps: int) -> Floats:
        """For each block, how far along the line to go for the pulls to balance."""
        # Any block that is held at y forbids a lift that is sure to descend. Heeding that from the
        # start would double the steps, so the caution grows with them.
        stiffness = self.volumes @ (pull / np.maximum(1 - pull, 10 / (10 + steps)))
        lift = ratio(-(pull * excess).sum(axis=0), stiffness)
        # Noise, spread over all vertices, would drown the distant ones.
        return np.asarray((1 - pull) * np.where(abs(lift) > self.noise, lift, 0))
