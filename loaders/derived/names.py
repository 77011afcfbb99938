"""Names each geocluster: as its photographers do, or else by the closest thing that has a name."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from graph.model import Kind
from graph.snapshot import Snapshot
from graph.sphere import metres, unit_vectors
from graph.towns import EXTENT, towns
from loaders import edits
from loaders.derived.grid import Array
from loaders.derived.locations import CLUSTERED, NAMED, placement, unused
from loaders.edits import Ints

# A cluster's `description` says what its name rests on. The first release wrote none.
BY_PEOPLE, BY_POSITION = "Named by its photographers", "Named by its position"

_TOWNS_TRIED, _CITY = 6, 50_000  # of the nearest towns, and as many of those with so many people
_IN_CENTRE, _NEAR, _NEAR_IN_THE_WILD, _FARTHEST = 700, 1_000, 5_000, 500_000  # metres
_CENTRAL = "central "  # what is called "2 km N of Dresden" would seem to lie outside it
_COMPASS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW"


def name_geoclusters(snapshot: Snapshot) -> Snapshot:
    """Give clustered places distinct names. A place that was given outright is called by its id."""
    places = placement(snapshot, CLUSTERED)
    rows, sizes = np.unique(places[places >= 0], return_counts=True)
    rows = rows[np.argsort(-sizes, kind="stable")]  # larger places choose first
    every = snapshot.vertices.with_row_index()[edits.span(snapshot, Kind.PLACE)]
    others = every.filter(~edits.mask(snapshot, rows)[every["index"].to_numpy()])
    given = others.select(pl.coalesce("name", "id"))
    snapshot = edits.set_properties(snapshot, others["index"], given)
    if not len(rows):
        return snapshot
    from loaders.derived.landmarks import landmarks  # a query starts sooner without it

    clusters = snapshot.vertices.select("id", "lat", "lon")[rows]
    clusters = clusters.with_columns(*_towns(clusters), place=pl.Series(rows, dtype=pl.UInt32))
    called = landmarks(snapshot, places, clusters)
    own = [
        _with_town(called[place], town) if place in called else None
        for place, town in clusters.select("place", "town").iter_rows()
    ]
    clusters = clusters.with_columns(name=pl.Series(own, dtype=pl.String))
    taken = Counter(given["name"])
    outright = np.unique(placement(snapshot, NAMED))
    known = snapshot.vertices.select("lat", "lon", "name")[outright[outright >= 0]]
    sights = pl.concat([known, clusters.select(known.columns)]).drop_nulls()
    chosen = [_first_free(names, taken) for names in _choices(clusters, sights)]
    grounds = [BY_PEOPLE if name else BY_POSITION for name in own]
    named = pl.DataFrame({"name": chosen, "description": grounds})
    return edits.set_properties(snapshot, rows, named)


def _first_free(names: Iterable[str], taken: Counter[str]) -> str:
    """The first of the `names` that no place has yet, or else the last one with a number."""
    for name in names:
        if name not in taken:
            break
    return unused(name, " no. ", taken)


def _with_town(name: str, town: str | None) -> str:
    return name if not town or f" {town.lower()} " in f" {name.lower()} " else f"{name}, {town}"


def _towns(clusters: pl.DataFrame) -> pl.DataFrame:
    """The `town` that each cluster lies in, if any, with its `keys`, and the `closest` town."""
    known = towns()
    cities = (known["population"] >= _CITY).arg_true().to_numpy()
    to_towns, near_towns = _nearest(known, clusters, _TOWNS_TRIED)
    to_cities, near_cities = _nearest(known.select("lat", "lon")[cities], clusters, _TOWNS_TRIED)
    distance, near = np.hstack([to_towns, to_cities]), np.hstack([near_towns, cities[near_cities]])
    extent = known.select(EXTENT).to_series().to_numpy()[near]
    # A city reaches farther than the villages and districts around it.
    pull = np.maximum(known["population"].to_numpy()[near], 1000) ** 0.5 / (distance + 500)
    best = np.arange(len(near)), (pull * (distance <= extent)).argmax(axis=1)
    town: pl.DataFrame = known[near[best]].select(town="name", keys="keys")
    town = town.select(pl.when(pl.Series((distance <= extent)[best])).then(pl.all()))
    # The gazetteer lists districts as towns. One that lies well inside a city is taken for such.
    ours, closest = (unit_vectors(*known["lat", "lon"][rows]) for rows in (near[best], near[:, 0]))
    is_district = (metres(ours, closest) <= extent[best] / 2) & town[
        "town"
    ].is_not_null().to_numpy()
    return town.with_columns(closest=pl.Series(near[:, 0]), is_district=pl.Series(is_district))


def _nearest(sites: pl.DataFrame, to: pl.DataFrame, k: int) -> tuple[Array, Ints]:
    """The distances and rows of the `k` nearest `sites` to each point."""
    from scipy.spatial import KDTree

    points, centres = (unit_vectors(f["lat"], f["lon"]) for f in (sites, to))
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    _, near = tree.query(centres, k=np.arange(k) + 1)
    return metres(points[near], centres[:, None]), near


def _choices(clusters: pl.DataFrame, sights: pl.DataFrame) -> Iterator[Iterable[str]]:
    """For each cluster the names that fit it, from the plainest to the most exact."""
    centre = pl.when(pl.col("population") >= _CITY).then(pl.lit(_CENTRAL)).otherwise(pl.lit(""))
    settlements = towns()[clusters["closest"].unique().sort()]
    settlements = settlements.select("lat", "lon", name=centre + pl.col("name"))
    anchors = pl.concat([settlements, sights])
    distance, near = (found[:, 0] for found in _nearest(anchors, clusters, 1))
    anchor = anchors[near]
    east = ((clusters["lon"] - anchor["lon"] + 180) % 360 - 180) * anchor["lat"].radians().cos()
    turns = np.arctan2(east.to_numpy(), (clusters["lat"] - anchor["lat"]).to_numpy()) / (2 * np.pi)
    for (id_, own, town, is_district), name, is_town, far, turn in zip(
        clusters.select("id", "name", "town", "is_district").iter_rows(),
        anchor["name"],
        near < settlements.height,
        distance.tolist(),
        turns.tolist(),
        strict=True,
    ):
        if own or far > _FARTHEST:
            yield [own or id_]
            continue
        if is_town:
            name = _with_town(name, town) if is_district else name.removeprefix(_CENTRAL)
        yield _by_position(name, is_town, bool(town), far, turn)


def _by_position(
    anchor: str, is_town: bool, in_town: bool, far: float, turn: float
) -> Iterator[str]:
    """Names for a place that is `far` from `anchor`, at a bearing of so much of a `turn`."""
    if is_town and far <= _IN_CENTRE:
        yield anchor.removeprefix(_CENTRAL)
    if far <= (_NEAR if in_town else _NEAR_IN_THE_WILD):
        yield f"near {anchor}"
    compass = _COMPASS.split()
    yield f"{_length(far, 0)} {compass[2 * round(8 * turn) % 16]} of {anchor}"
    for digits in (0, 1):
        yield f"{_length(far, digits)} {compass[round(16 * turn) % 16]} of {anchor}"


def _length(far: float, digits: int) -> str:
    """Such as "400 m", "3.2 km" or "48 km", or so many `digits` more exact."""
    if far < 950:
        return f"{max(round(far, digits - 2), 10):.0f} m"
    return f"{round(far / 1000, digits + (far < 10_000)):g} km"
