"""Removes users and images from a snapshot for good. Only a hash of each id stays."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from graph.errors import InputError
from graph.model import Kind
from graph.snapshot import Snapshot, digests
from loaders import edits
from loaders.merge import derive
from loaders.merging.erasing import erase, ids_in_removals, still_stored


@dataclass(frozen=True, eq=False)
class Forgetting:
    snapshot: Snapshot  # afterwards
    users: list[str]
    images: list[str]  # those named, and those that the users own
    removed: dict[str, int]  # vertices and hyperedges, by kind


def forget(snapshot: Snapshot, users: Sequence[str] = (), images: Sequence[str] = ()) -> Forgetting:
    """The tags, groups, places and place names that came only from them go too."""
    check_known(snapshot, users, images)
    erased, ids = erase(snapshot, users, images)
    after = derive(snapshot, erased)
    return Forgetting(after, sorted(set(users)), ids, dict(_counts(snapshot) - _counts(after)))


def finish_forgetting(snapshot: Snapshot) -> Forgetting:
    """Remove whatever is still stored though its hash is in `forgotten`, as after a kill.

    If there is nothing of the kind, the result holds `snapshot` itself.
    """
    users, images = still_stored(snapshot)
    return forget(snapshot, users, images) if users or images else Forgetting(snapshot, [], [], {})


def check_known(snapshot: Snapshot, users: Sequence[str], images: Sequence[str]) -> None:
    """An id that is withheld or already forgotten is no mistake."""
    for kind, ids in ((Kind.USER, users), (Kind.IMAGE, images)):
        rows = edits.rows_of(snapshot, kind, pl.Series(ids, dtype=pl.String))
        for id_, row, digest in zip(ids, rows, digests(kind, ids), strict=True):
            is_hashed = digest in snapshot.forgotten or digest in snapshot.private
            if row is None and not is_hashed and id_ not in ids_in_removals(snapshot, kind):
                raise InputError(f"There is no {kind} {id_!r}, so nothing was forgotten.")


def _counts(snapshot: Snapshot) -> Counter[str]:
    kinds = pl.concat([snapshot.vertices["kind"].cast(pl.String), snapshot.hyperedges["kind"]])
    return Counter(dict(kinds.value_counts().sort("kind").iter_rows()))
