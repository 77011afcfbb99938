"""Folders of photos, or single ones, as an images table. The files are only ever read."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import polars as pl

from graph.errors import InputError
from graph.threads import on_all_cores
from loaders.photos.files import PHOTOS, walk
from loaders.tables import COLUMNS, ReadOptions, Scope, Tables


def recognises(path: Path) -> bool:
    return any(file.suffix.lower() in PHOTOS for file in walk(path))


def read(paths: Sequence[Path], options: ReadOptions) -> Tables:
    from loaders.photos.photo import read_photo  # Pillow, which other sources do without

    found = dict.fromkeys(file for path in paths for file in walk(path.resolve()))
    files = [file for file in found if file.suffix.lower() != ".xmp"]
    results = on_all_cores("Reading photos", partial(read_photo, options=options), files)
    rows = [row for row, _ in results if row]
    passed_over = [fault for _, faults in results for fault in faults]
    if not rows:
        raise InputError("\n  ".join(["No photo could be read:", *passed_over[:10]]))
    images = pl.DataFrame(rows, schema=COLUMNS["images"])
    notes = [f"{len(rows):,} photos, {images['lat'].count():,} with a position"]
    if ownerless := images["owner"].null_count():
        notes.append(f"{ownerless:,} photos name no artist; --owner gives them an owner")
    scopes = tuple(Scope(folder=path.resolve()) for path in paths)
    return Tables({"images": images}, tuple(notes), tuple(passed_over), scopes=scopes)
