"""Finds and corrects geoclusters that still reflect an image or a position that is not shown.

Plain Cypher can hide or delete an image at any time, so this needs no record of the past.
"""

import numpy as np
import polars as pl

from graph.model import Kind, Relation
from graph.snapshot import Snapshot
from graph.sphere import metres, unit_vectors
from loaders import edits
from loaders.derived.grid import Array
from loaders.derived.locations import (
    CLUSTERED,
    NAMED,
    hidden,
    maintained,
    off_centre,
    placement,
    relocate,
    shown_points,
)
from loaders.derived.names import name_geoclusters
from loaders.edits import Ints, Mask, owners_of


def with_shown_places(snapshot: Snapshot, unshown_tags: pl.Series) -> Snapshot:
    """`snapshot` itself if its geoclusters come from shown images alone, and else a corrected one.

    No image changes its cluster, so this is much quicker than a load.
    """
    clustered, named = placement(snapshot, CLUSTERED), placement(snapshot, NAMED)
    places = np.where(named >= 0, named, clustered)
    if not (places >= 0).any():
        return snapshot
    points = shown_points(snapshot)
    bereft = bereft_clusters(snapshot, clustered, points)
    misnamed = _named_after(snapshot, clustered, unshown_tags)
    changed = len(bereft) or len(misnamed) or len(off_centre(snapshot, places, points))
    if not changed and not _has_absent_owners(snapshot, places):
        return snapshot
    places[(named < 0) & np.isnan(points[:, 0])] = -1
    no_names = snapshot.vertices.select("name").clear(len(misnamed))
    snapshot = edits.set_properties(snapshot, misnamed, no_names)
    snapshot = relocate(snapshot, places, points, named >= 0, bereft)
    return name_geoclusters(snapshot, only_unnamed=True)


def bereft_clusters(snapshot: Snapshot, clustered: Ints, points: Array) -> Ints:
    """The clusters in which an image is hidden, has lost its position, or may have been deleted.

    A deleted image leaves the centre off. So does one that moved, which is evident only if it
    now lies outside its cluster.
    """
    images = np.flatnonzero(clustered >= 0)
    cluster, points = clustered[images], points[images]
    doubtful = off_centre(snapshot, cluster, points)
    if len(doubtful) and not snapshot.settings.places:
        centres = snapshot.vertices.select("lat", "lon")[cluster]
        away = metres(points, unit_vectors(centres["lat"].to_numpy(), centres["lon"].to_numpy()))
        doubtful = np.setdiff1d(doubtful, cluster[away > snapshot.settings.place_size])
    return np.union1d(doubtful, cluster[np.isnan(points[:, 0])])


def bereft_since(before: Snapshot, now: Snapshot) -> Ints:
    """The clusters of `now` that were bereft `before`, or have lost a shown position since."""
    clustered = placement(before, CLUSTERED)
    images = np.flatnonzero(clustered >= 0)
    rows = edits.rows_of(now, Kind.IMAGE, edits.ids_at(before, images))
    has_position = now.vertices["lat"].is_not_null() & ~pl.Series(hidden(now))
    lost = images[~has_position.gather(rows).fill_null(False).to_numpy()]
    bereft = np.union1d(clustered[lost], bereft_clusters(before, clustered, shown_points(before)))
    found = edits.rows_of(now, Kind.PLACE, edits.ids_at(before, bereft))
    return found.drop_nulls().cast(pl.Int64).to_numpy()


def empty_places(snapshot: Snapshot) -> Mask:
    """The geoclusters that hold no shown image, but for hand-made ones that never held any."""
    locations = snapshot.hyperedges.filter(edits.of_relation(snapshot, Relation.LOCATION))
    edge, member = edits.flat(locations)
    place = edits.member_of_kind(snapshot, locations, Kind.PLACE)[edge]
    is_image = (member < edits.span(snapshot, Kind.IMAGE).stop) & (place >= 0)
    empty = edits.mask(snapshot, place[is_image])
    rows = edits.span(snapshot, Kind.PLACE)
    empty[rows] |= snapshot.vertices["origin"][rows].is_not_null().to_numpy()
    empty[place[is_image & ~hidden(snapshot)[member]]] = False
    return empty


def _named_after(snapshot: Snapshot, clustered: Ints, tags: pl.Series) -> Ints:
    """The clusters that are called after one of these tags, as in `Zwinger, Dresden`."""
    rows = np.unique(clustered[clustered >= 0]) if len(tags) else np.empty(0, np.int64)
    words = snapshot.vertices["name"][rows].str.split(", ").list.first()
    return np.compress(words.is_in(tags.str.to_titlecase().implode()).fill_null(False), rows)


def _has_absent_owners(snapshot: Snapshot, places: Ints) -> bool:
    """Whether a Location holds a user who owns no shown image in it."""
    locations = snapshot.hyperedges.filter(maintained(snapshot))
    edge, member = edits.flat(locations)
    users = edits.span(snapshot, Kind.USER)
    is_user = (member >= users.start) & (member < users.stop)
    place = edits.member_of_kind(snapshot, locations, Kind.PLACE)[edge[is_user]]
    owners = owners_of(snapshot, np.ones(snapshot.hyperedges.height, bool))
    counted = (places >= 0) & (owners >= 0) & ~hidden(snapshot)
    present = pl.Series(places[counted] << 32 | owners[counted])
    return not pl.Series(place << 32 | member[is_user]).is_in(present.implode()).all()
