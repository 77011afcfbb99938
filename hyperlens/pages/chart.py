"""Lays out a map that needs no network: pins, the towns around them, and a scale bar.

It is in Web Mercator at a whole zoom level, so that tiles fit it if the reader wants them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graph.sphere import EARTH_RADIUS
from graph.towns import towns
from ranking.lists.answers import Result

SIZE, MARGIN, TILE = 400, 28, 256  # pixels
MAX_LATITUDE = 85
MAX_ZOOM, REGION_ZOOM = 15, 8  # results in one spot are shown in their region
PIN_REACH = 28  # results closer than this share a pin
MAX_NAMES, DOT_GRID = 12, 4
TOWN_REACH = 10_000  # metres around each town are drawn as land

Points = NDArray[np.float64]
Box = tuple[float, float, float, float]  # left, top, right, bottom


class Mark(NamedTuple):
    x: float
    y: float
    text: str


@dataclass(frozen=True)
class Pin:
    x: float
    y: float
    results: list[Result]

    @property
    def text(self) -> str:
        first, *others = (result.rank for result in self.results)
        return f"{first} +{len(others)}" if others else str(first)

    @property
    def width(self) -> int:
        return max(22, 10 + 7 * len(self.text))


@dataclass(frozen=True)
class Chart:
    pins: list[Pin]
    own: list[tuple[float, float]]
    dots: list[tuple[float, float]]  # towns, which together outline the land
    reach: int  # of the land around a dot
    names: list[Mark]
    tiles: list[Mark]  # each tile's corner, and its "zoom/x/y"
    scale: tuple[float, str]  # the bar's length and label
    size: int = SIZE


def chart(results: Sequence[Result], own: Sequence[Result] = ()) -> Chart | None:
    """The map of the results that have a position, with those of `own` that fall inside it."""
    placed, own = ([r for r in rs if None not in (r.lat, r.lon)] for rs in (results, own))
    if not placed:
        return None
    centre, zoom = _frame(_positions(placed))
    world = TILE * 2**zoom
    metres_per_pixel = math.tau * EARTH_RADIUS / world / math.cosh(math.tau * (0.5 - centre[1]))
    reach = max(3, round(TOWN_REACH / metres_per_pixel))

    def pixels(points: Points) -> Points:
        offsets = points - centre
        offsets[:, 0] -= offsets[:, 0].round()  # the short way round
        return np.asarray(np.round(offsets * world + SIZE / 2, 1))

    pins = _pins(placed, pixels(_positions(placed)))
    town_names, town_points = _towns()
    spots = pixels(town_points)
    near = np.flatnonzero(_inside(spots, reach))
    names = [(p.x, p.y, p.results[0].place or p.results[0].name) for p in pins]
    names += [(*spots[town].tolist(), town_names[town]) for town in near[:200]]
    mine = pixels(_positions(own))
    return Chart(
        pins=pins,
        own=mine[_inside(mine)].tolist(),
        dots=(np.unique(spots[near] // DOT_GRID, axis=0).astype(int) * DOT_GRID).tolist(),
        reach=reach,
        names=_legible([Mark(x, y, text) for x, y, text in names if text], pins),
        tiles=_tiles(centre * world - SIZE / 2, zoom),
        scale=_scale(metres_per_pixel),
    )


@cache
def _towns() -> tuple[list[str], Points]:
    """Names and positions, the largest town first."""
    known = towns().sort("population", descending=True, maintain_order=True)
    return known["name"].to_list(), _mercator(known["lat"], known["lon"])


def _mercator(lat: ArrayLike, lon: ArrayLike) -> Points:
    """Positions in the unit square, from its north-west corner."""
    phi = np.radians(np.clip(np.asarray(lat), -MAX_LATITUDE, MAX_LATITUDE))
    return np.column_stack([np.asarray(lon) / 360 + 0.5, 0.5 - np.arcsinh(np.tan(phi)) / math.tau])


def _positions(results: Sequence[Result]) -> Points:
    return _mercator(*np.array([(r.lat, r.lon) for r in results], float).reshape(-1, 2).T)


def _frame(points: Points) -> tuple[Points, int]:
    """The centre and the closest zoom that show all points. The widest gap in longitude is cut."""
    xs = np.sort(points[:, 0])
    gaps = np.diff(xs, prepend=xs[-1] - 1)
    corner = np.array([xs[gaps.argmax()], points[:, 1].min()])
    extent = np.array([1 - gaps.max(), np.ptp(points[:, 1])])
    zoom = math.floor(math.log2((SIZE - 2 * MARGIN) / TILE / max(extent.max(), 1e-9)))
    return corner + extent / 2, zoom if zoom <= MAX_ZOOM else REGION_ZOOM


def _inside(points: Points, margin: int = 0) -> NDArray[np.bool_]:
    return np.asarray(((points > -margin) & (points < SIZE + margin)).all(axis=1))


def _pins(results: Sequence[Result], points: Points) -> list[Pin]:
    pins: list[Pin] = []
    for result, (x, y) in zip(results, points.tolist(), strict=True):
        if close := [pin for pin in pins if math.hypot(pin.x - x, pin.y - y) < PIN_REACH]:
            close[0].results.append(result)
        else:
            pins.append(Pin(x, y, [result]))
    return pins


def _legible(names: Sequence[Mark], pins: Sequence[Pin]) -> list[Mark]:
    """The first names that fit by their points, clear of the pins, the scale and each other."""
    taken: list[Box] = [(p.x - p.width / 2, p.y - 11, p.x + p.width / 2, p.y + 11) for p in pins]
    taken.append((0, SIZE - 36, 130, SIZE))
    kept: dict[str, Mark] = {}
    for (x, y, text), drop in product(names, (1, 12, -27)):
        half = 3.3 * len(text) + 4
        if 0 < x < SIZE:  # a name at the edge moves inwards
            x = round(min(max(x, half + 1), SIZE - half - 1), 1)
        left, top, right, bottom = box = (x - half, y + drop, x + half, y + drop + 15)
        clear = all(right < a or c < left or bottom < b or d < top for a, b, c, d in taken)
        if clear and min(box) > 0 and max(box) < SIZE and text not in kept:
            taken.append(box)
            kept[text] = Mark(x, round(bottom - 3, 1), text)
    return list(kept.values())[:MAX_NAMES]


def _tiles(corner: Points, zoom: int) -> list[Mark]:
    left, top = corner.tolist()
    columns, rows = (range(int(at // TILE), int((at + SIZE) // TILE) + 1) for at in (left, top))
    return [
        Mark(round(x * TILE - left, 1), round(y * TILE - top, 1), f"{zoom}/{x % 2**zoom}/{y}")
        for x, y in product(columns, rows)
        if 0 <= y < 2**zoom
    ]


def _scale(metres_per_pixel: float) -> tuple[float, str]:
    """The longest round distance within a quarter of the map, true at its centre."""
    most = metres_per_pixel * SIZE / 4
    power = 10 ** math.floor(math.log10(most))
    metres = max(step * power for step in (1, 2, 5) if step * power <= most)
    label = f"{metres // 1000:,} km" if metres >= 1000 else f"{metres} m"
    return round(metres / metres_per_pixel, 1), label
