"""Keeps private images, private positions and forgotten people out of the collection."""

from dataclasses import dataclass, replace

import polars as pl

from graph.model import FLICKR, Kind
from graph.snapshot import Snapshot, digests
from loaders.edits import rows_of, set_properties
from loaders.merging.vertices import named
from loaders.tables import KINDS, Frames, id_columns, members_of

# Beside an image's own hash, this one says that it was hidden for being private and not by choice.
_VEILED = "veiled"
_POSITION = "position"  # this hash says that only the image's position is private
_HAS_POSITION = pl.col("lat").is_not_null() | pl.col("place").is_not_null()


@dataclass(frozen=True, eq=False)
class Screened:
    snapshot: Snapshot  # with the new hashes, and with newly private images hidden
    frames: Frames  # without what is withheld
    withheld: list[str]  # the ids of the images that were left out


def hashes_of_images(ids: list[str]) -> frozenset[str]:
    """Every hash that may mark these images or their positions as private."""
    return frozenset(digests(Kind.IMAGE, ids) + digests(_VEILED, ids) + digests(_POSITION, ids))


def listed(hashes: frozenset[str], kind: str, ids: pl.Series) -> list[str]:
    every = ids.drop_nulls().to_list() if hashes else []
    return [id_ for id_, key in zip(every, digests(kind, every), strict=True) if key in hashes]


def screen(snapshot: Snapshot, frames: Frames, include_private: bool) -> Screened:
    """Leave out each row that names a private image, or a forgotten image or user."""
    images = frames["images"]
    if include_private:
        snapshot = _release(snapshot, named(frames, Kind.IMAGE))
        snapshot = _release_positions(snapshot, images.filter(_HAS_POSITION)["image"])
        # A reader that does not know who may see a position gives none.
        snapshot, _ = _drop_private_positions(snapshot, images.filter(pl.col("lat").is_null()))
    else:
        snapshot = _release(snapshot, images.filter("public")["image"])
        snapshot = _withhold(snapshot, images.filter(~pl.col("public"))["image"])
        snapshot, images = _drop_private_positions(*_recall_private_positions(snapshot, images))
    frames = {**frames, "images": images}
    if not snapshot.private and not snapshot.forgotten:
        return Screened(snapshot, frames, [])
    users = listed(snapshot.forgotten, Kind.USER, named(frames, Kind.USER))
    theirs = images.filter(pl.col("owner").is_in(users))["image"]
    snapshot, _ = _hide(snapshot, theirs)
    snapshot = replace(snapshot, forgotten=snapshot.forgotten.union(digests(Kind.IMAGE, theirs)))
    withheld = listed(snapshot.private | snapshot.forgotten, Kind.IMAGE, named(frames, Kind.IMAGE))
    out = {Kind.USER: users, Kind.IMAGE: withheld}
    return Screened(snapshot, {name: _without(f, out) for name, f in frames.items()}, withheld)


def admitted(snapshot: Snapshot, vertices: pl.DataFrame) -> pl.DataFrame:
    """`vertices` without the private and the forgotten."""
    hashes = snapshot.private | snapshot.forgotten
    for kind in (Kind.USER, Kind.IMAGE):
        out = listed(hashes, kind, vertices.filter(kind=kind.value)["id"])
        vertices = vertices.remove(pl.col("id").is_in(out), kind=kind.value)
    return vertices


def _without(frame: pl.DataFrame, out: dict[Kind, list[str]]) -> pl.DataFrame:
    if "members" in frame.columns:
        keys = [f"{kind}:{id_}" for kind, ids in out.items() for id_ in ids]
        members = members_of(frame).filter(pl.format("{}:{}", "kind", "id").is_in(keys))
        return frame.filter(~pl.int_range(pl.len()).is_in(members["edge"].to_list()))
    names = (pl.col(c).is_in(out[KINDS[c]]) for c in id_columns(frame) if KINDS[c] in out)
    return frame.filter(~pl.any_horizontal(False, *names).fill_null(False))


def _withhold(snapshot: Snapshot, ids: pl.Series) -> Snapshot:
    snapshot, hidden = _hide(snapshot, ids)
    hashes = digests(Kind.IMAGE, ids) + digests(_VEILED, hidden)
    return replace(snapshot, private=snapshot.private.union(hashes))


def _hide(snapshot: Snapshot, ids: pl.Series) -> tuple[Snapshot, pl.Series]:
    """Hide the stored images among `ids`, and tell which of them were shown until now."""
    rows = rows_of(snapshot, Kind.IMAGE, ids).drop_nulls()
    rows = rows.filter(~snapshot.vertices["hidden"][rows].fill_null(False))
    flags = pl.DataFrame({"hidden": [True] * len(rows)})
    return set_properties(snapshot, rows, flags), snapshot.vertices["id"][rows]


def _release(snapshot: Snapshot, ids: pl.Series) -> Snapshot:
    released = listed(snapshot.private, Kind.IMAGE, ids)
    veiled = listed(snapshot.private, _VEILED, pl.Series(released))
    snapshot = _erase(snapshot, pl.Series(veiled), "hidden")
    hashes = digests(Kind.IMAGE, released) + digests(_VEILED, released)
    return replace(snapshot, private=snapshot.private.difference(hashes))


def _release_positions(snapshot: Snapshot, ids: pl.Series) -> Snapshot:
    hashes = digests(_POSITION, ids) if snapshot.private else []
    return replace(snapshot, private=snapshot.private.difference(hashes))


def _recall_private_positions(
    snapshot: Snapshot, images: pl.DataFrame
) -> tuple[Snapshot, pl.DataFrame]:
    """A position stays private until a row says otherwise. A Flickr export cannot know."""
    said = images.select("image", "geo_is_public").filter(images["origin"] != FLICKR)
    snapshot = _release_positions(snapshot, said.filter("geo_is_public")["image"])
    earlier = listed(snapshot.private, _POSITION, images.filter(_HAS_POSITION)["image"])
    hashes = digests(_POSITION, said.filter(~pl.col("geo_is_public"))["image"])
    is_public = pl.col("geo_is_public") & ~pl.col("image").is_in(earlier)
    return replace(snapshot, private=snapshot.private.union(hashes)), images.with_columns(is_public)


def _drop_private_positions(
    snapshot: Snapshot, images: pl.DataFrame
) -> tuple[Snapshot, pl.DataFrame]:
    is_private = pl.col("geo_is_public").eq_missing(False)
    snapshot = _erase(snapshot, images.filter(is_private)["image"], "lat", "lon")
    return snapshot, images.with_columns(pl.when(~is_private).then(pl.col("lat", "lon", "place")))


def _erase(snapshot: Snapshot, images: pl.Series, *columns: str) -> Snapshot:
    rows = rows_of(snapshot, Kind.IMAGE, images).drop_nulls()
    return set_properties(snapshot, rows, snapshot.vertices.select(columns).clear(len(rows)))
