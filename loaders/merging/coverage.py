"""Works out which part of a collection the sources of a sync speak for."""

import os
import re
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from graph.model import FLICKR, PHOTOS, Kind, Relation
from graph.snapshot import Snapshot
from loaders import edits
from loaders.derived.geoclusters import maintained
from loaders.edits import Mask, owners_of
from loaders.merging.vertices import DESCRIPTIONS
from loaders.photos.files import walk
from loaders.tables import COLUMNS, KINDS, Frames, Tables

_OWN = (Relation.OWNERSHIP, Relation.TAGGING)
_TRASHED = ": in the trash of Google Photos"


@dataclass(frozen=True, eq=False)
class Coverage:
    """The masks are over the vertices and hyperedges of the snapshot before the sync."""

    origins: frozenset[str]  # the tables that are given, and the kinds of scoped source
    hyperedges: Mask  # these go unless they are given again
    unlisted: Mask  # the vertices that the sources no longer describe
    spared: Mask  # the images that stay as they are, being private or unreadable
    scoped: Mask  # the images that the folders and accounts gave
    accounts: Mask  # the users whose groups are all listed


def coverage(snapshot: Snapshot, tables: Tables, frames: Frames, withheld: list[str]) -> Coverage:
    runs = {(origin, name) for name in COLUMNS for origin, _ in tables.runs(name)}
    whole = [name for origin, name in runs if origin == name]
    from_flickr = {name for origin, name in runs if origin == FLICKR}
    listed = np.zeros(snapshot.vertices.height, bool)
    for name, (key, _) in DESCRIPTIONS.items():
        listed |= edits.of_ids(snapshot, KINDS[key], frames[name][key])

    photos = _photos(snapshot, tables, frames["images"])
    accounts = accounts_of(snapshot, tables)
    uploads = owned_by(snapshot, accounts) & edits.vertices_from(snapshot, FLICKR)
    uploads &= "images" in from_flickr
    # A private image is still in its source, so it stays as it is, hidden.
    spared = edits.of_ids(snapshot, Kind.IMAGE, pl.Series(withheld, dtype=pl.String))
    spared |= _unreadable_photos(snapshot, photos & ~listed, tables, frames["images"])
    spared |= _unreadable_uploads(snapshot, tables) & uploads
    described = edits.vertices_from(snapshot, *(name for name in whole if name in DESCRIPTIONS))
    unlisted = (described | photos | uploads) & ~listed & ~spared

    stale = edits.from_origins(snapshot, *whole) & ~derived(snapshot)
    if photos.any():
        tags = edits.from_origins(snapshot, PHOTOS) & edits.of_relation(snapshot, Relation.TAGGING)
        stale |= tags & edits.holding(snapshot.hyperedges, photos)
    if accounts.any():
        theirs = of_accounts(snapshot, accounts, uploads, from_flickr)
        stale |= theirs & edits.from_origins(snapshot, FLICKR)
    stale &= ~edits.holding(snapshot.hyperedges, spared)
    # An image that is no longer listed keeps its owner, by whom `forget` must still find it.
    is_ownership = edits.of_relation(snapshot, Relation.OWNERSHIP)
    of_listed = edits.holding(snapshot.hyperedges, _images(snapshot) & listed)
    stale &= ~is_ownership | of_listed | edits.from_origins(snapshot, "hyperedges")
    origins = frozenset(origin for origin, _ in runs)
    members = accounts & ("memberships" in from_flickr)
    return Coverage(origins, stale, unlisted, spared, photos | uploads, members)


def derived(snapshot: Snapshot) -> Mask:
    """The hyperedges that follow from the rest."""
    return edits.from_origins(snapshot, *edits.VISUAL) | maintained(snapshot)


def accounts_of(snapshot: Snapshot, tables: Tables) -> Mask:
    accounts = [scope.account for scope in tables.scopes if scope.account]
    return edits.of_ids(snapshot, Kind.USER, pl.Series(accounts, dtype=pl.String))


def owned_by(snapshot: Snapshot, users: Mask) -> Mask:
    if not users.any():
        return users.copy()
    owners = owners_of(snapshot, np.ones(snapshot.hyperedges.height, bool))
    return np.asarray((owners >= 0) & users[owners])


def of_accounts(snapshot: Snapshot, accounts: Mask, uploads: Mask, tables: Collection[str]) -> Mask:
    """The hyperedges that these `tables` of the accounts' exports would hold, but for groups."""
    social = {"favorites": Relation.FAVORITE, "follows": Relation.FOLLOW}
    ties = edits.of_relation(snapshot, *(social[name] for name in social if name in tables))
    ties &= edits.holding(snapshot.hyperedges, accounts)
    return ties | (edits.of_relation(snapshot, *_OWN) & edits.holding(snapshot.hyperedges, uploads))


def _images(snapshot: Snapshot) -> Mask:
    return (snapshot.vertices["kind"] == Kind.IMAGE.value).to_numpy()


def _photos(snapshot: Snapshot, tables: Tables, images: pl.DataFrame) -> Mask:
    """The photos that lay under the folders, and those that lie there now."""
    path = pl.col("path")
    within = (
        (path == str(scope.folder)) | path.str.starts_with(str(scope.folder / "_")[:-1])
        for scope in tables.scopes
        if scope.folder
    )
    lay = snapshot.vertices.with_columns(path=pl.any_horizontal(False, *within).fill_null(False))
    lie = edits.of_ids(snapshot, Kind.IMAGE, images.filter(origin=PHOTOS)["image"])
    return np.asarray(lie | (lay["path"].to_numpy() & edits.vertices_from(snapshot, PHOTOS)))


def _unreadable_photos(
    snapshot: Snapshot, missing: Mask, tables: Tables, images: pl.DataFrame
) -> Mask:
    """The `missing` photos whose file was not read, but is not known to be gone or thrown away."""
    read = set(images["path"])
    paths = snapshot.vertices["path"].filter(missing)
    unread = {path for path in paths if path not in read and _may_exist(Path(path))}
    unreadable = missing.copy()
    unreadable[missing] = paths.is_in(list(unread - _thrown_away(unread, tables)))
    return unreadable


def _thrown_away(paths: set[str], tables: Tables) -> set[str]:
    """Those that lie in a recycle bin or the like, or in the trash of Google Photos."""
    bins: list[Path] = []
    for folder in (scope.folder for scope in tables.scopes if scope.folder and paths):
        deque(walk(folder, bins.append), maxlen=0)
    trashed = {line.rpartition(": ")[0] for line in tables.passed_over if _TRASHED in line}
    return {p for p in paths if p in trashed or not set(bins).isdisjoint(Path(p).parents)}


def _may_exist(path: Path) -> bool:
    try:
        os.lstat(path)
    except OSError as error:
        return not isinstance(error, FileNotFoundError | NotADirectoryError)
    return True


def _unreadable_uploads(snapshot: Snapshot, tables: Tables) -> Mask:
    """The photos of a Flickr export whose description was passed over."""
    ids = re.findall(r"photo_(\d+)\.json: ", "\n".join(tables.passed_over))
    return edits.of_ids(snapshot, Kind.IMAGE, pl.Series(ids, dtype=pl.String))
