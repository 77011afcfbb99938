"""Keeps each image in its geocluster, redoing only the regions in which something moved.

A hidden image is in no cluster, and joins one by its position once it is shown again. It stays in
a place that was given outright, as nothing else would tell that place, but adds nothing to it.
"""

import numpy as np
import polars as pl

from graph.model import Kind, Relation, Settings
from graph.snapshot import Snapshot
from graph.sphere import EARTH_RADIUS
from loaders import edits
from loaders.derived.audit import bereft_clusters, bereft_since
from loaders.derived.grid import Array, reachable
from loaders.derived.locations import (
    CLUSTERED,
    NAMED,
    maintained,
    off_centre,
    placement,
    places_of,
    relocate,
    shown_points,
)
from loaders.edits import Ints, Mask

__all__ = ["NAMED", "maintained", "places_of", "update_geoclusters"]


def update_geoclusters(
    snapshot: Snapshot, placed: pl.DataFrame | None, afresh: bool, before: Snapshot | None = None
) -> Snapshot:
    """`placed` gives images a place outright, or with a null leaves them to their positions.

    With the snapshot from `before` the change, an image that moved a little is told from one
    that was deleted, and its cluster is sure to keep its id.
    """
    named = placement(snapshot, NAMED)
    if placed is not None:
        images = edits.rows_of(snapshot, Kind.IMAGE, placed["image"]).to_numpy()
        given = edits.rows_of(snapshot, Kind.PLACE, placed["place"])
        named[images] = given.cast(pl.Int64).fill_null(-1).to_numpy()
    old, points = placement(snapshot, CLUSTERED), shown_points(snapshot)
    bereft = bereft_since(before, snapshot) if before else bereft_clusters(snapshot, old, points)
    by_hand = edits.of_relation(snapshot, Relation.LOCATION) & ~maintained(snapshot)
    is_taken = (named >= 0) | (places_of(snapshot, by_hand) >= 0)
    free = np.flatnonzero(~np.isnan(points[:, 0]) & ~is_taken)
    old = np.where(np.isin(old, named), -1, old)[free]  # a place that is named takes no others

    moved = afresh | (old < 0) | np.isin(old, off_centre(snapshot, old, points[free]))
    clusters = _recluster(points[free], old, moved, snapshot.settings)
    places = named.copy()
    places[free] = _inherit(clusters, old)
    return relocate(snapshot, places, points, named >= 0, bereft)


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
