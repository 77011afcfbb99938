"""Removes users and images from a snapshot for good. Only a hash of each id stays."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from graph.errors import InputError
from graph.model import Kind, Relation
from graph.snapshot import Snapshot
from loaders import edits
from loaders.edits import Mask
from loaders.merge import derive
from loaders.merging.privacy import digests, hashes_of_images, listed
from loaders.merging.vertices import MENTIONED


@dataclass(frozen=True, eq=False)
class Forgetting:
    snapshot: Snapshot  # afterwards
    users: list[str]
    images: list[str]  # those named, and those that the users own
    removed: dict[str, int]  # vertices and hyperedges, by kind


def forget(snapshot: Snapshot, users: Sequence[str] = (), images: Sequence[str] = ()) -> Forgetting:
    """The tags, groups, places and place names that came only from them go too."""
    people = _known(snapshot, Kind.USER, users)
    ownerships = snapshot.hyperedges.filter(kind=Relation.OWNERSHIP.value)
    theirs = ownerships.filter(edits.holding(ownerships, people))
    owned = edits.member_of_kind(snapshot, theirs, Kind.IMAGE)
    pictures = _known(snapshot, Kind.IMAGE, images) | edits.mask(snapshot, owned[owned >= 0])
    ids = sorted({*images, *snapshot.vertices["id"].filter(pictures)})

    after = _erased(snapshot, people | pictures)
    after = replace(
        after,
        private=snapshot.private - hashes_of_images(ids),
        forgotten=snapshot.forgotten.union(digests(Kind.USER, users), digests(Kind.IMAGE, ids)),
    )
    return Forgetting(after, sorted(set(users)), ids, dict(_counts(snapshot) - _counts(after)))


def finish_forgetting(snapshot: Snapshot) -> Forgetting:
    """Remove whatever is still stored though its hash is in `forgotten`, as after a kill.

    If there is nothing of the kind, the result holds `snapshot` itself.
    """
    users, images = (
        listed(snapshot.forgotten, kind, snapshot.vertices["id"][edits.span(snapshot, kind)])
        for kind in (Kind.USER, Kind.IMAGE)
    )
    return forget(snapshot, users, images) if users or images else Forgetting(snapshot, [], [], {})


def _erased(snapshot: Snapshot, gone: Mask) -> Snapshot:
    left = edits.without_members(snapshot, gone)
    orphaned = edits.in_use(snapshot, snapshot.hyperedges) & ~edits.in_use(snapshot, left)
    is_tag, is_group = (snapshot.vertices["kind"] == kind.value for kind in (Kind.TAG, Kind.GROUP))
    is_bare = snapshot.vertices["origin"].eq_missing(MENTIONED)
    gone |= orphaned & (is_tag | (is_group & is_bare)).to_numpy()
    return derive(snapshot, edits.drop_vertices(snapshot, gone))


def _known(snapshot: Snapshot, kind: Kind, ids: Sequence[str]) -> Mask:
    """The stored vertices among `ids`. One that is withheld or already forgotten is no mistake."""
    rows = edits.rows_of(snapshot, kind, pl.Series(ids, dtype=pl.String))
    for id_, row, digest in zip(ids, rows, digests(kind, ids), strict=True):
        if row is None and digest not in snapshot.forgotten and digest not in snapshot.private:
            raise InputError(f"There is no {kind} {id_!r}, so nothing was forgotten.")
    return edits.mask(snapshot, rows)


def _counts(snapshot: Snapshot) -> Counter[str]:
    kinds = pl.concat([snapshot.vertices["kind"].cast(pl.String), snapshot.hyperedges["kind"]])
    return Counter(dict(kinds.value_counts().sort("kind").iter_rows()))
