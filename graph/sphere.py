"""Positions and distances on the Earth."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

EARTH_RADIUS = 6_371_008.8  # metres


def unit_vectors(lat: ArrayLike, lon: ArrayLike) -> NDArray[np.float64]:
    """Degrees as points of the unit sphere, with x, y and z on the last axis."""
    phi, lam = np.radians(lat), np.radians(lon)
    return np.stack([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)], axis=-1)


def metres(a: ArrayLike, b: ArrayLike) -> NDArray[np.float64]:
    """The haversine distance between unit vectors: half their chord is the half angle's sine."""
    chord = np.linalg.norm(np.subtract(a, b), axis=-1)
    return np.asarray(2 * EARTH_RADIUS * np.arcsin(np.minimum(chord / 2, 1)))
