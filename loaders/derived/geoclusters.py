"""Keeps each image in its geocluster, redoing only the regions in which something moved."""

from collections import Counter

import numpy as np
import polars as pl

from graph.model import Kind, Relation, Settings
from graph.snapshot import Snapshot
from graph.sphere import EARTH_RADIUS, unit_vectors
from loaders import edits
from loaders.derived.grid import Array, reachable
from loaders.edits import Ints, Mask
from loaders.merging.hyperedges import owners_of
from loaders.merging.vertices import MENTIONED

CLUSTERED, NAMED = "geoclusters", "images"  # the origins of the Locations that loads maintain


def update_geoclusters(snapshot: Snapshot, placed: pl.DataFrame | None, afresh: bool) -> Snapshot:
    """`placed` gives images a place outright, or with a null leaves them to their positions."""
    locations = edits.of_relation(snapshot, Relation.LOCATION)
    ours = maintained(snapshot)
    named = places_of(snapshot, locations & edits.from_origins(snapshot, NAMED))
    if placed is not None:
        images = edits.rows_of(snapshot, Kind.IMAGE, placed["image"]).to_numpy()
        given = edits.rows_of(snapshot, Kind.PLACE, placed["place"])
        named[images] = given.cast(pl.Int64).fill_null(-1).to_numpy()
    old = places_of(snapshot, locations & edits.from_origins(snapshot, CLUSTERED))
    points = unit_vectors(snapshot.vertices["lat"].to_numpy(), snapshot.vertices["lon"].to_numpy())
    is_image = (snapshot.vertices["kind"] == Kind.IMAGE.value).to_numpy()
    is_taken = (named >= 0) | (places_of(snapshot, locations & ~ours) >= 0)
    free = np.flatnonzero(is_image & ~np.isnan(points).any(axis=1) & ~is_taken)
    old = np.where(np.isin(old, named), -1, old)[free]  # a place that is named takes no others

    moved = np.ones(len(free), bool) if afresh else _moved(snapshot, old, points[free])
    clusters = _recluster(points[free], old, moved, snapshot.settings)
    places = named.copy()
    places[free] = _inherit(clusters, old)
    return _locate(*_found(snapshot, places, points), points, named >= 0)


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


def _centres(clusters: Ints, points: Array) -> pl.DataFrame:
    """The `row`, `lat` and `lon` of each cluster: the mean on the sphere of its known points."""
    rows, cluster = np.unique(clusters, return_inverse=True)
    x, y, z = (np.bincount(cluster, axis, len(rows)) for axis in np.nan_to_num(points).T)
    known = np.bincount(cluster, ~np.isnan(points[:, 0]), len(rows)) > 0
    angles = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).round(10)
    lat, lon = np.where(known, angles, np.nan)
    return pl.DataFrame({"row": rows, "lat": lat, "lon": lon}).fill_nan(None)


def _moved(snapshot: Snapshot, old: Ints, points: Array) -> Mask:
    """The images without a cluster, or in one that changed: its stored centre is a checksum."""
    centres = _centres(old[old >= 0], points[old >= 0])
    stored = snapshot.vertices[centres["row"]]
    same = centres["lat"].eq_missing(stored["lat"]) & centres["lon"].eq_missing(stored["lon"])
    return ~np.isin(old, centres["row"].filter(same).to_numpy())


def _recluster(points: Array, old: Ints, moved: Mask, settings: Settings) -> Ints:
    """Each point's cluster: its `old` one, or a number below -1 where clusters were made anew."""
    if settings.places and len(np.unique(old)) != settings.places:
        moved = np.ones_like(moved)
    if not moved.any():
        return old
    from loaders.derived.linkage import complete_linkage  # Numba is slow to import

    chord = 2 * np.sin(min(settings.place_size / EARTH_RADIUS, np.pi) / 2)
    everywhere = settings.places or moved.all()
    redone = np.ones_like(moved) if everywhere else reachable(points, moved, chord)
    order = np.lexsort(points[redone].T)
    ordered = points[redone][order]
    is_new = np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)]
    if settings.places:
        labels = complete_linkage(ordered[is_new], count=settings.places)
    else:
        labels = complete_linkage(ordered[is_new], chord)
    clusters = old.copy()
    clusters[np.flatnonzero(redone)[order]] = -2 - labels[np.cumsum(is_new) - 1]
    return clusters


def _inherit(clusters: Ints, old: Ints) -> Ints:
    """Give a new cluster the row of an old one that has most of its images in it."""
    heirs = (
        pl.DataFrame({"new": clusters, "old": old})
        .filter(pl.col("new") < 0, pl.col("old") >= 0)
        .group_by("new", "old")
        .len()
        .filter(pl.col("len") * 2 > pl.col("len").sum().over("old"))
        .sort("len", "old")
        .unique("new", keep="last")
    )
    return pl.Series(clusters).replace(heirs["new"], heirs["old"]).to_numpy()


def _found(snapshot: Snapshot, places: Ints, points: Array) -> tuple[Snapshot, Ints]:
    """Make a vertex for each new cluster, with the position where it arose as its id."""
    ids = edits.ids_at(snapshot, places)
    taken = Counter(snapshot.vertices["id"][edits.span(snapshot, Kind.PLACE)])
    is_new = places < -1
    centres = _centres(places[is_new], points[is_new])
    new = []
    for _, lat, lon in centres.iter_rows():
        stem = f"{abs(lat):.3f}{'NS'[lat < 0]}{abs(lon):.3f}{'EW'[lon < 0]}"
        new.append(unused(stem, "-", taken))
    fresh = pl.Series("id", new, pl.String)
    ids = ids.fill_null(pl.Series(places).replace_strict(centres["row"], fresh, default=None))
    vertices = fresh.to_frame().with_columns(
        kind=pl.lit(Kind.PLACE.value), origin=pl.lit(MENTIONED)
    )
    snapshot = edits.add_vertices(snapshot, vertices)
    return snapshot, edits.rows_of(snapshot, Kind.PLACE, ids).cast(pl.Int64).fill_null(
        -1
    ).to_numpy()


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
    centres = _centres(place, points[images]).drop_nulls()
    snapshot = edits.set_properties(snapshot, centres["row"], centres.drop("row"))
    owner = owners_of(snapshot, np.ones(snapshot.hyperedges.height, bool))[images]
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
