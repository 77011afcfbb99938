"""Folders of photos, or single ones, as an images table. The files are only ever read."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import polars as pl

from graph.errors import InputError
from graph.progress import step
from loaders.photos.files import PHOTOS, walk
from loaders.tables import COLUMNS, ReadOptions, Tables


def recognises(path: Path) -> bool:
    return any(file.suffix.lower() in PHOTOS for file in walk(path))


def read(paths: Sequence[Path], options: ReadOptions) -> Tables:
    from loaders.photos.photo import read_photo  # Pillow, which other sources do without

    found = dict.fromkeys(file for path in paths for file in walk(path.resolve()))
    files = [file for file in found if file.suffix.lower() != ".xmp"]
    rows, passed_over = [], []
    with step("Reading photos", len(files)) as advance, ThreadPoolExecutor(os.cpu_count()) as pool:
        for row, faults in pool.map(partial(read_photo, options=options), files):
            rows += [row] if row else []
            passed_over += faults
            advance(1)
    if not rows:
        raise InputError("\n  ".join(["No photo could be read:", *passed_over[:10]]))
    images = pl.DataFrame(rows, schema=COLUMNS["images"])
    notes = [f"{len(rows):,} photos, {images['lat'].count():,} with a position"]
    if ownerless := images["owner"].null_count():
        notes.append(f"{ownerless:,} photos name no artist; --owner gives them an owner")
    return Tables({"images": images}, tuple(notes), tuple(passed_over))
