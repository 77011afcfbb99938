"""Finds and corrects geoclusters that still reflect an image or a position that is not shown.

Plain Cypher can hide or delete an image at any time, so this needs no record of the past.
"""

import numpy as np
import polars as pl

from graph.model import Kind, Relation
from graph.snapshot import Snapshot
from graph.sphere import metres, unit_vectors
from graph.text import name_key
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
from loaders.derived.names import BY_PEOPLE, name_geoclusters
from loaders.edits import Ints, Mask, owners_of


def with_shown_places(snapshot: Snapshot, unshown_tags: pl.Series) -> Snapshot:
    """`snapshot` itself if its geoclusters come from shown images alone, and else a corrected one.

    No image changes its cluster, so this is much quicker than a load. One name may rest on
    another, so all are derived anew if any may be out of date.
    """
    clustered, named = placement(snapshot, CLUSTERED), placement(snapshot, NAMED)
    places = np.where(named >= 0, named, clustered)
    if not (places >= 0).any():
        return snapshot
    points = shown_points(snapshot)
    bereft = bereft_clusters(snapshot, clustered, points)
    is_off = len(bereft) or len(off_centre(snapshot, places, points))
    if is_off or _has_absent_owners(snapshot, places):
        places[(named < 0) & np.isnan(points[:, 0])] = -1
        return name_geoclusters(relocate(snapshot, places, points, named >= 0, bereft))
    if _has_outdated_names(snapshot, clustered, unshown_tags):
        return name_geoclusters(snapshot)
    return snapshot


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


def _has_outdated_names(snapshot: Snapshot, clustered: Ints, tags: pl.Series) -> bool:
    """Whether a cluster is called after one of these tags, or was named by the first release."""
    clusters = snapshot.vertices.select("name", "description")
    clusters = clusters.filter(edits.mask(snapshot, clustered[clustered >= 0])).drop_nulls("name")
    if clusters["description"].has_nulls():
        return True
    if tags.is_empty():
        return False
    own = clusters.filter(description=BY_PEOPLE)["name"].str.split(", ").list.first()
    names, unshown = (pl.select(name_key(pl.lit(texts))).to_series() for texts in (own, tags))
    return names.is_in(unshown.implode()).any()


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
