"""Folders of photos, or single ones, as an images table. The files are only ever read."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from graph.errors import InputError
from graph.threads import on_all_cores
from loaders.photos import takeout
from loaders.photos.files import PHOTOS, walk
from loaders.photos.flickr_names import export_pictures
from loaders.tables import COLUMNS, ReadOptions, Scope, Tables

if TYPE_CHECKING:
    from loaders.photos.photo import Photo


def recognises(path: Path) -> bool:
    return any(file.suffix.lower() in PHOTOS for file in walk(path))


def read(paths: Sequence[Path], options: ReadOptions) -> Tables:
    from loaders.photos.photo import read_photo  # Pillow, which other sources do without

    sources = [path.resolve() for path in paths]
    housekeeping: list[Path] = []
    found = dict.fromkeys(file for path in sources for file in walk(path, housekeeping.append))
    sidecars = takeout.sidecars([file for file in found if file.suffix.lower() in PHOTOS])
    files = _without_sidecars(found, sidecars.values())
    exported = _flickr_pictures(set(files) - set(sources) - sidecars.keys())
    files = [file for file in files if file.name not in exported.get(file.parent, ())]
    photos = on_all_cores(
        "Reading photos", lambda file: read_photo(file, sidecars.get(file), options), files
    )
    passed_over = [
        f"{folder}: {len(names):,} pictures of a Flickr export, without the photo_<id>.json files "
        "that say which are private"
        for folder, names in sorted(exported.items())
    ]
    passed_over += [fault for photo in photos for fault in photo.faults]
    rows = list(_rows(photos))
    if not rows:
        raise InputError("\n  ".join(["No photo could be read:", *passed_over[:10]]))
    images = pl.DataFrame(rows, schema=COLUMNS["images"])
    notes = _notes(images, len(sidecars), housekeeping)
    scopes = tuple(Scope(folder=path) for path in sources)
    return Tables({"images": images}, tuple(notes), tuple(passed_over), scopes=scopes)


def _without_sidecars(files: Collection[Path], sidecars: Collection[Path]) -> list[Path]:
    """A Takeout also has JSON files for its albums and videos, which are not worth listing."""
    folders = {sidecar.parent for sidecar in sidecars}

    def is_sidecar(file: Path) -> bool:
        suffix, folder = file.suffix.lower(), file.parent
        if suffix == ".json":
            return folder in folders or takeout.is_album(folder) or takeout.is_root(folder)
        return suffix == ".xmp"

    return [file for file in files if not is_sidecar(file)]


def _flickr_pictures(files: Collection[Path]) -> dict[Path, set[str]]:
    """The names of a Flickr export's pictures, for each folder that is a part of one."""
    names = defaultdict(list)
    for file in files:
        names[file.parent].append(file.name)
    return {folder: found for folder in names if (found := export_pictures(names[folder]))}


def _rows(photos: Sequence["Photo"]) -> Iterator[dict[str, Any]]:
    """A row for each photo. A Takeout repeats a photo in each of its albums, which is one row."""
    copies = defaultdict(list)
    for photo in photos:
        if photo.row and photo.is_from_takeout:
            copies[photo.digest, photo.row["owner"]].append(photo.row)
        elif photo.row:
            yield photo.row
    for rows in copies.values():
        rows.sort(key=lambda row: not takeout.is_year(Path(row["path"]).parent))
        merged = {key: next((r[key] for r in rows if r[key] is not None), None) for key in rows[0]}
        merged["tags"] = list(dict.fromkeys(tag for row in rows for tag in row["tags"]))
        # A private photo is withheld under each of its names, for any of them may be stored.
        names = [row["image"] for row in rows] if merged["public"] is False else [merged["image"]]
        yield from (merged | {"image": name} for name in dict.fromkeys(names))


def _notes(images: pl.DataFrame, sidecars: int, housekeeping: Sequence[Path]) -> Iterator[str]:
    captions = images["description"].count()
    counts = f"{images.height:,} photos, {images['lat'].count():,} with a position"
    yield f"{counts}, {captions:,} with a caption" if captions else counts
    if sidecars:
        yield f"{sidecars:,} files are described by a Google Takeout sidecar"
    if private := images["public"].count():
        yield f"{private:,} photos are archived or locked in Google Photos, and so are private"
    if housekeeping:
        names = ", ".join(sorted({folder.name for folder in housekeeping})[:5])
        yield f"Left out recycle bins, snapshots and caches: {names}"
    if ownerless := images["owner"].null_count():
        yield f"{ownerless:,} photos name no artist; `owner=` gives them an owner"
