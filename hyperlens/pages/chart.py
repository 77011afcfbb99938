"""What a map shows: a pin for each result that has a position, and the sheets around them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from hyperlens.pages.outlines import MAX_LATITUDE, Points, mercator
from hyperlens.pages.sheets import LEVELS
from hyperlens.pages.wording import map_label
from ranking.lists.answers import Result

WIDEST = 1.5  # sheets between the pins, past which a level has only the sheets under a pin
MARGIN = 0.25  # of a sheet's side, at least, around the pins

SheetKey = tuple[int, int, int]


class Pin(NamedTuple):
    result: Result
    lat: float  # a pole is drawn at the map's edge
    lon: float  # past 180 if the pins straddle the date line


@dataclass(frozen=True)
class Chart:
    pins: list[Pin]
    subjects: list[Pin]  # what was asked about
    own: list[Pin]  # the user's photos, which the first view need not show
    landmarks: list[tuple[str, float, float, int]]  # label, lat, lon, photographers

    def sheets(self) -> list[SheetKey]:
        """Those that a saved page needs for the first view, and to zoom in on a pin."""
        points = mercator(*np.array([pin[1:] for pin in self.pins + self.subjects]).T)
        keys = []
        for level in LEVELS:
            spots = points * 2**level
            margin = max(np.ptp(spots, axis=0).max(), MARGIN)
            if margin <= WIDEST:
                keys += _covering(level, spots.min(axis=0) - margin, spots.max(axis=0) + margin)
            else:
                keys += [key for spot in spots for key in _covering(level, spot, spot)]
        return list(dict.fromkeys(keys))


def chart(
    results: Iterable[Result],
    subjects: Iterable[Result] = (),
    own: Iterable[Result] = (),
    landmarks: Iterable[tuple[str | None, float, float, int]] = (),
) -> Chart | None:
    """The map of those that have a position, or None if no result or subject has."""
    pins, asked, others = map(_pins, (results, subjects, own))
    if not pins and not asked:
        return None
    middle = _middle([pin.lon for pin in pins + asked])

    def unwrapped(lon: float) -> float:
        return round(lon - 360 * round((lon - middle) / 360), 6)

    pins, asked, others = (
        [pin._replace(lon=unwrapped(pin.lon)) for pin in some] for some in (pins, asked, others)
    )
    marks = [(map_label(name), round(lat, 5), unwrapped(lon), n) for name, lat, lon, n in landmarks]
    return Chart(pins, asked, others, marks)


def _pins(results: Iterable[Result]) -> list[Pin]:
    return [
        Pin(result, min(max(result.lat, -MAX_LATITUDE), MAX_LATITUDE), result.lon)
        for result in results
        if result.lat is not None and result.lon is not None
    ]


def _middle(longitudes: Sequence[float]) -> float:
    """The middle of the shortest arc that holds them all."""
    ordered = np.sort(longitudes)
    gaps = np.diff(ordered, prepend=ordered[-1] - 360)
    return float(ordered[gaps.argmax()] + (360 - gaps.max()) / 2)


def _covering(level: int, low: Points, high: Points) -> list[SheetKey]:
    side = 2**level
    columns, rows = (range(int(a // 1), int(b // 1) + 1) for a, b in zip(low, high, strict=True))
    return [(level, x % side, y) for x, y in product(columns, rows) if 0 <= y < side]
