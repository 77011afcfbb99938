"""Takes users and images out of a snapshot, with all that came only from them."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from graph.model import Kind, Relation
from graph.snapshot import Snapshot, digests
from loaders import edits
from loaders.merging.identity import stored_photos
from loaders.merging.privacy import hashes_of_images, listed
from loaders.tables import MENTIONED

_REMOVAL_COLUMNS = {Kind.USER: ("user", "other"), Kind.IMAGE: ("image",)}


def erase(
    snapshot: Snapshot, users: Sequence[str], images: Sequence[str]
) -> tuple[Snapshot, list[str]]:
    """What is left, and the ids of the images that went. Geoclusters are not brought up to date."""
    people = edits.of_ids(snapshot, Kind.USER, pl.Series(users, dtype=pl.String))
    ownerships = snapshot.hyperedges.filter(kind=Relation.OWNERSHIP.value)
    theirs = ownerships.filter(edits.holding(ownerships, people))
    owned = edits.member_of_kind(snapshot, theirs, Kind.IMAGE)
    pictures = edits.of_ids(snapshot, Kind.IMAGE, pl.Series(images, dtype=pl.String))
    pictures |= edits.mask(snapshot, owned[owned >= 0])
    ids = sorted({*images, *snapshot.vertices["id"].filter(pictures)})
    # A photo whose hashes a killed `forget` has committed may have lost its owner since.
    unmarked = pictures & ~edits.of_ids(
        snapshot, Kind.IMAGE, pl.Series(listed(snapshot.forgotten, Kind.IMAGE, pl.Series(ids)))
    )
    marks = (mark for photo in stored_photos(snapshot, unmarked) for mark in photo.marks())

    gone = people | pictures
    unused = ~edits.in_use(snapshot, edits.without_members(snapshot, gone))
    was_used = edits.in_use(snapshot, snapshot.hyperedges)
    is_tag, is_group = (
        (snapshot.vertices["kind"] == kind.value).to_numpy() for kind in (Kind.TAG, Kind.GROUP)
    )
    # A bare one goes even if it was unused before, as a killed `forget` leaves such.
    is_bare = edits.vertices_from(snapshot, MENTIONED)
    gone |= unused & ((is_tag & was_used) | ((is_tag | is_group) & is_bare))
    names_them = pl.any_horizontal(
        pl.col(_REMOVAL_COLUMNS[Kind.USER]).is_in(list(users)), pl.col("image").is_in(ids)
    )
    after = replace(
        edits.drop_vertices(snapshot, gone),
        removals=snapshot.removals.remove(names_them),
        private=snapshot.private - hashes_of_images(ids),
        forgotten=snapshot.forgotten.union(
            digests(Kind.USER, users), digests(Kind.IMAGE, ids), marks
        ),
    )
    return after, ids


def ids_in_removals(snapshot: Snapshot, kind: Kind) -> pl.Series:
    return pl.concat(snapshot.removals[column] for column in _REMOVAL_COLUMNS[kind]).unique()


def still_stored(snapshot: Snapshot) -> tuple[list[str], list[str]]:
    """The users and the images that are stored although their hashes are in `forgotten`."""

    def among(kind: Kind) -> list[str]:
        ids = snapshot.vertices["id"][edits.span(snapshot, kind)]
        ids = pl.concat([ids, ids_in_removals(snapshot, kind)])
        return sorted(set(listed(snapshot.forgotten, kind, ids)))

    return among(Kind.USER), among(Kind.IMAGE)


def erase_forgotten(snapshot: Snapshot) -> Snapshot:
    users, images = still_stored(snapshot)
    return erase(snapshot, users, images)[0] if users or images else snapshot
