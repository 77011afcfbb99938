"""Knows a photo by its content, so that a renamed or moved file is the image that it was.

A photo's id is its file's name at its first load, and the digest of its content.
"""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from graph.model import DROPPED, DROPPED_HIDDEN, PHOTOS, Kind
from graph.snapshot import Snapshot, digests
from loaders import edits
from loaders.edits import Mask, owners_of
from loaders.tables import KINDS, Frames, id_columns

_DIGEST_LENGTH = 12
_SUFFIX = f"-[0-9a-f]{{{_DIGEST_LENGTH}}}$"
_DESCRIPTION = ("title", "description", "tags", "taken", "lat", "lon")


class Photo(NamedTuple):
    id: str
    owner: str | None
    path: str | None

    @property
    def digest(self) -> str:
        return self.id[-_DIGEST_LENGTH:]

    def may_be(self, other: "Photo") -> bool:
        """Whether two with one digest are one image. One file is, whoever now owns it."""
        is_one_file = self.path is not None and self.path == other.path
        return is_one_file or self.owner == other.owner or None in (self.owner, other.owner)

    def hashes(self, *traits: str) -> list[str]:
        return digests("photo", (f"{self.digest}{trait}" for trait in traits))

    def marks(self) -> list[str]:
        """The hashes that `forgotten` keeps of it: of its digest, alone and with owner and path."""
        return self.hashes("", f" of {self.owner or ''}", f" at {self.path}")

    def is_marked(self, forgotten: frozenset[str]) -> bool:
        owners = (f" of {self.owner}", " of ") if self.owner else ("",)
        return not forgotten.isdisjoint(self.hashes(f" at {self.path}", *owners))


def is_photo(id_: pl.Expr, path: pl.Expr) -> pl.Expr:
    """Whether an id is the one that a folder of photos gives to the file at `path`."""
    stem = path.str.extract(r"([^/\\]+)\.[^./\\]+$").str.normalize("NFC")
    return (id_.str.contains(_SUFFIX) & (id_.str.head(-_DIGEST_LENGTH - 1) == stem)).fill_null(
        False
    )


def stored_photos(snapshot: Snapshot, among: Mask) -> list[Photo]:
    """The images `among` the vertices whose id ends in a digest."""
    rows = np.flatnonzero(among)
    owners = owners_of(snapshot, np.ones(snapshot.hyperedges.height, bool))[rows]
    images = snapshot.vertices[rows].select("id", edits.ids_at(snapshot, owners).alias("o"), "path")
    return [Photo(*row) for row in images.filter(pl.col("id").str.contains(_SUFFIX)).iter_rows()]


def recognise_photos(snapshot: Snapshot, frames: Frames) -> tuple[Snapshot, Frames, list[str]]:
    """Give each file of a folder the id of its image, and mark the new names of forgotten ones."""
    images = frames["images"]
    rows = images.select(
        ((pl.col("origin") == PHOTOS) & pl.col("image").str.contains(_SUFFIX)).arg_true()
    ).to_series()
    if rows.is_empty():
        return snapshot, frames, []
    given = images[rows]
    files = [Photo(*row) for row in given.select("image", "owner", "path").iter_rows()]
    known = edits.vertices_from(snapshot, PHOTOS, DROPPED, DROPPED_HIDDEN)
    stored = stored_photos(snapshot, known | edits.of_ids(snapshot, Kind.IMAGE, given["image"]))
    descriptions = given.select(_DESCRIPTION).hash_rows().to_list()
    ids, forgotten = _identify(files, descriptions, stored, snapshot.forgotten)

    # The other rows of this load may know a file only by the id that it has under its new name.
    taken = {*ids, *(photo.id for photo in stored)}
    renamed = {file.id: id_ for file, id_ in zip(files, ids, strict=True) if file.id not in taken}
    frames = {**frames, "images": images.with_columns(images["image"].clone().scatter(rows, ids))}
    notes = []
    if renamed:
        frames = {name: _renamed(name, frame, renamed) for name, frame in frames.items()}
        notes.append(f"Photos known by their content under another name: {len(renamed):,}")
    return replace(snapshot, forgotten=forgotten), frames, notes


def _renamed(name: str, frame: pl.DataFrame, ids: dict[str, str]) -> pl.DataFrame:
    columns = [column for column in id_columns(frame) if KINDS[column] is Kind.IMAGE]
    return frame.with_columns(pl.col(["image"] if name == "events" else columns).replace(ids))


def _identify(
    files: list[Photo], descriptions: list[int], stored: list[Photo], forgotten: frozenset[str]
) -> tuple[list[str], frozenset[str]]:
    """The id of each file's image, and the hashes of the forgotten from now on."""
    alike: dict[str, list[Photo]] = defaultdict(list)
    for photo in stored:
        alike[photo.digest].append(photo)
    ids = [_unmoved(file, alike[file.digest]) for file in files]
    claimed, taken, marks = set(ids), {photo.id for photo in stored}, set()
    subjects = [(f.digest, f.owner, said) for f, said in zip(files, descriptions, strict=True)]
    copies = {subject: id_ for subject, id_ in zip(subjects, ids, strict=True) if id_}
    for at, file in enumerate(files):
        if ids[at]:
            continue
        candidates = [photo for photo in alike[file.digest] if file.may_be(photo)]
        same = [p.id for p in candidates if p.id == file.id or p.id not in claimed]
        id_ = next(iter(same), None) or copies.get(subjects[at])
        if id_ is None:
            id_ = file.id
            is_listed = bool(forgotten) and digests(Kind.IMAGE, [id_])[0] in forgotten
            # Format 1 kept the hash of the id alone, which says nothing of the owner.
            is_forgotten = bool(forgotten) and (
                file.is_marked(forgotten) or (is_listed and file.hashes("")[0] not in forgotten)
            )
            if id_ in taken or (is_listed and not is_forgotten):
                id_ = _of_another_owner(file)
            if is_forgotten:
                marks |= {*digests(Kind.IMAGE, [id_]), *file.marks()}
            alike[file.digest].append(file._replace(id=id_))
        ids[at] = copies[subjects[at]] = id_
        claimed.add(id_)
        taken.add(id_)
    return [id_ for id_ in ids if id_], forgotten | marks


def _unmoved(file: Photo, stored: list[Photo]) -> str | None:
    """The stored image with the name of this file, or else with its path."""
    same = [photo for photo in stored if photo.id == file.id and file.may_be(photo)]
    same += [photo for photo in stored if photo.path == file.path]
    return same[0].id if same else None


def _of_another_owner(file: Photo) -> str:
    """An id for a picture whose plain id belongs to someone else's copy."""
    owner = digests(Kind.USER, [file.owner or ""])[0][:6]
    return f"{file.id[:-_DIGEST_LENGTH]}{owner}-{file.digest}"
