"""Reads and writes which image is in which geocluster, with the centres and ids that follow."""

from collections import Counter

import numpy as np
import polars as pl

from graph.model import Kind, Relation
from graph.snapshot import Snapshot
from graph.sphere import unit_vectors
from loaders import edits
from loaders.derived.grid import Array
from loaders.edits import Ints, Mask, owners_of
from loaders.tables import MENTIONED

CLUSTERED, NAMED = "geoclusters", "images"  # the origins of the Locations that loads maintain
_SAME_CENTRE = 1e-8  # degrees, or a millimetre


def maintained(snapshot: Snapshot) -> Mask:
    """The Locations that follow from the images, as against those made by hand."""
    is_location = edits.of_relation(snapshot, Relation.LOCATION)
    return is_location & edits.from_origins(snapshot, CLUSTERED, NAMED)


def places_of(snapshot: Snapshot, locations: Mask) -> Ints:
    """For each vertex that is an image in one of these `locations`, its geocluster; else -1."""
    hyperedges = snapshot.hyperedges.filter(locations)
    edge, member = edits.flat(hyperedges)
    places = np.full(snapshot.vertices.height, -1)
    places[member] = edits.member_of_kind(snapshot, hyperedges, Kind.PLACE)[edge]
    places[edits.span(snapshot, Kind.IMAGE).stop :] = -1
    return places


def placement(snapshot: Snapshot, origin: str) -> Ints:
    """For each vertex, its geocluster by the Locations of one origin, or -1."""
    locations = edits.of_relation(snapshot, Relation.LOCATION)
    locations[locations] = (snapshot.hyperedges["origin"].filter(locations)).eq_missing(origin)
    return places_of(snapshot, locations)


def hidden(snapshot: Snapshot) -> Mask:
    """Which vertices are hidden."""
    return snapshot.vertices["hidden"].fill_null(False).to_numpy()


def shown_points(snapshot: Snapshot) -> Array:
    """Each vertex's unit vector, which is NaN unless it is a shown image with a position."""
    images = edits.span(snapshot, Kind.IMAGE)
    points = np.full((snapshot.vertices.height, 3), np.nan)
    points[images] = unit_vectors(
        *(snapshot.vertices[c][images].to_numpy() for c in ("lat", "lon"))
    )
    points[hidden(snapshot) | np.isnan(points[:, 0])] = np.nan
    return points


def centres_of(clusters: Ints, points: Array) -> pl.DataFrame:
    """The `row`, `lat` and `lon` of each cluster: the mean on the sphere of its known points."""
    rows, cluster = np.unique(clusters, return_inverse=True)
    x, y, z = (np.bincount(cluster, axis, len(rows)) for axis in np.nan_to_num(points).T)
    known = np.bincount(cluster, ~np.isnan(points[:, 0]), len(rows)) > 0
    angles = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).round(10)
    lat, lon = np.where(known, angles, np.nan)
    return pl.DataFrame({"row": rows, "lat": lat, "lon": lon}).fill_nan(None)


def off_centre(snapshot: Snapshot, places: Ints, points: Array) -> Ints:
    """The geoclusters whose stored centre is not the mean of their `points`.

    So the centre is a checksum, which tells that an image has come, gone or moved.
    """
    centres = centres_of(places[places >= 0], points[places >= 0])
    stored = snapshot.vertices.select("lat", "lon")[centres["row"]]
    lat, lon = (
        ((centres[c] - stored[c]).abs() > _SAME_CENTRE).fill_null(centres[c].ne_missing(stored[c]))
        for c in ("lat", "lon")
    )
    return centres["row"].filter(lat | lon).to_numpy()


def relocate(
    snapshot: Snapshot, places: Ints, points: Array, is_named: Mask, bereft: Ints
) -> Snapshot:
    """Store `places`: for each vertex, a geocluster's row, -1, or below that a new cluster.

    The `bereft` clusters have lost an image that their names and ids may have come from. They
    lose their names, and their ids too unless the remaining images account for them.
    """
    bereft = np.setdiff1d(bereft, places[is_named])
    no_names = snapshot.vertices.select("name").clear(len(bereft))
    snapshot = edits.set_properties(snapshot, bereft, no_names)
    renewed = np.isin(places, _unaccounted(snapshot, places, points, bereft))
    places = np.where(renewed, places.min(initial=0) - 2 - places, places)
    snapshot, places = _found(snapshot, places, points)
    return _locate(snapshot, places, points, is_named)


def cell_id(lat: float, lon: float) -> str:
    return f"{abs(lat):.3f}{'NS'[lat < 0]}{abs(lon):.3f}{'EW'[lon < 0]}"


def _unaccounted(snapshot: Snapshot, places: Ints, points: Array, clusters: Ints) -> list[int]:
    """The `clusters` whose id gives neither their centre nor the position of an image in them."""
    images = np.flatnonzero(np.isin(places, clusters))
    own = snapshot.vertices.select("lat", "lon")[images].with_columns(row=places[images])
    positions = pl.concat([centres_of(places[images], points[images]), own], how="diagonal_relaxed")
    cells = {(row, cell_id(lat, lon)) for row, lat, lon in positions.unique().iter_rows()}
    ids = edits.ids_at(snapshot, clusters).str.replace(r"-\d+$", "")
    return [row for row, id_ in zip(clusters.tolist(), ids, strict=True) if (row, id_) not in cells]


def _found(snapshot: Snapshot, places: Ints, points: Array) -> tuple[Snapshot, Ints]:
    """Make a vertex for each new cluster, with the position where it arose as its id."""
    ids = edits.ids_at(snapshot, places)
    taken = Counter(snapshot.vertices["id"][edits.span(snapshot, Kind.PLACE)])
    is_new = places < -1
    centres = centres_of(places[is_new], points[is_new])
    new = [unused(cell_id(lat, lon), "-", taken) for _, lat, lon in centres.iter_rows()]
    fresh = pl.Series("id", new, pl.String)
    ids = ids.fill_null(pl.Series(places).replace_strict(centres["row"], fresh, default=None))
    vertices = fresh.to_frame().with_columns(
        kind=pl.lit(Kind.PLACE.value), origin=pl.lit(MENTIONED)
    )
    snapshot = edits.add_vertices(snapshot, vertices)
    rows = edits.rows_of(snapshot, Kind.PLACE, ids)
    return snapshot, rows.cast(pl.Int64).fill_null(-1).to_numpy()


def unused(stem: str, joint: str, taken: Counter[str]) -> str:
    """`stem`, numbered if need be so that it is not `taken`. From now on it is."""
    name = stem
    while name in taken:
        taken[stem] += 1
        name = f"{stem}{joint}{taken[stem]}"
    taken[name] = 1
    return name


def _locate(snapshot: Snapshot, places: Ints, points: Array, is_named: Mask) -> Snapshot:
    """Write the centres and the Locations, and remove the geoclusters that are left empty."""
    images = np.flatnonzero(places >= 0)
    place = places[images]
    centres = centres_of(place, points[images])
    snapshot = edits.set_properties(snapshot, centres["row"], centres.drop("row"))
    owner = owners_of(snapshot, np.ones(snapshot.hyperedges.height, bool))[images]
    owner[hidden(snapshot)[images]] = -1  # a hidden image does not tell where its owner has been
    lists = edits.member_lists(
        np.concatenate([place, place, place[owner >= 0]]),
        np.concatenate([place, images, owner[owner >= 0]]),
    )
    ours = maintained(snapshot)
    stored = snapshot.hyperedges.filter(ours)
    stored = stored.select("weight", "at", key=edits.member_of_kind(snapshot, stored, Kind.PLACE))
    was_named = pl.col("key").is_in(pl.Series(place[is_named[images]]).implode())
    locations = lists.join(stored.unique("key"), "key", "left", maintain_order="left").with_columns(
        kind=pl.lit(Relation.LOCATION.value),
        origin=pl.when(was_named).then(pl.lit(NAMED)).otherwise(pl.lit(CLUSTERED)),
    )
    snapshot = edits.put_hyperedges(snapshot, locations, ours)
    ours_too = snapshot.vertices.select(
        (pl.col("kind") == Kind.PLACE.value) & pl.col("origin").is_not_null()
    )
    used = edits.in_use(snapshot, snapshot.hyperedges)
    return edits.drop_vertices(snapshot, ours_too.to_series().to_numpy() & ~used)
