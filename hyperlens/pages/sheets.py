"""The offline map in square sheets, which are numbered as map tiles are.

A sheet holds SVG paths and towns in its own units. The page draws each zoom from the most
detailed sheet that it has.
"""

from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graph.errors import InputError
from graph.towns import towns
from hyperlens.pages.outlines import Lines, Points, mercator, within

TOWNS = 200  # the largest of a sheet
OVERLAP = 0.1  # of a sheet's side: a town so near may reach into it
BLEED = 0.02  # of a sheet's side, so that a stroke does not end at its edge


class Detail(NamedTuple):
    resolution: str  # GSHHG's: crude is 25 km, low 5 km and intermediate 1 km
    units: int  # along a sheet's side
    layers: tuple[str, ...]


_ALL = ("gshhs", "rivers", "states", "countries")  # "gshhs" is land, with lakes as its holes
LEVELS = {
    0: Detail("c", 1024, ("gshhs", "countries")),
    3: Detail("l", 1024, ("gshhs", "states", "countries")),
    6: Detail("i", 2048, _ALL),
    9: Detail("i", 4096, _ALL),
}


@lru_cache(maxsize=256)
def sheet(level: int, x: int, y: int) -> dict[str, Any]:
    """A sheet as JSON. Each town is its name, x, y and population, the largest first."""
    if level not in LEVELS or not (0 <= x < 2**level and 0 <= y < 2**level):
        raise InputError(f"The map has no sheet {level}/{x}/{y}.")
    (resolution, units, layers), corner = LEVELS[level], np.array([x, y])
    low, high = (corner - BLEED) / 2**level, (corner + 1 + BLEED) / 2**level

    def in_units(points: Points) -> Points:
        return np.asarray(((points * 2**level - corner) * units).round())

    paths = {}
    for layer in layers:
        points, line = within(layer, resolution, low, high)
        paths[layer] = _path(Lines(in_units(points), line), 4 if layer == "gshhs" else 2)
    known, positions = _towns()
    chosen = np.flatnonzero(
        (np.abs(positions * 2**level - corner - 0.5) < 0.5 + OVERLAP).all(axis=1)
    )[:TOWNS]
    spots = in_units(positions[chosen]).astype(int).tolist()
    named = [
        [name, *spot, size] for (name, size), spot in zip(known[chosen].rows(), spots, strict=True)
    ]
    return {"units": units, "paths": paths, "towns": named}


def _path(lines: Lines, fewest: int) -> str:
    """In relative steps. A line that rounding leaves with too few points is dropped."""
    moves = np.diff(lines.points, axis=0, prepend=np.nan).any(axis=1)
    points, line = lines.where(moves | (np.diff(lines.line, prepend=-1) != 0))
    parts = np.split(points.astype(int), np.flatnonzero(np.diff(line)) + 1)
    steps = (
        np.diff(part, axis=0, prepend=0).ravel().tolist() for part in parts if len(part) >= fewest
    )
    drawn = (f"M{x} {y}l{' '.join(map(str, rest))}" for x, y, *rest in steps)
    return "".join(drawn).replace(" -", "-")


@cache
def _towns() -> tuple[pl.DataFrame, Points]:
    known = towns().select("name", "population", "lat", "lon")
    known = known.sort("population", descending=True, maintain_order=True)
    return known.select("name", "population"), mercator(known["lat"], known["lon"])
