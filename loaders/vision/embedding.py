"""Embeds the pictures that are new or changed, and commits them a batch at a time.

An image's picture is its upload, of which only the thumbnail is kept, or else its file.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from graph.home import Home
from graph.pictures import FILE, KEY, NO_MODEL, UPLOAD, Embedded, is_from, is_of, picture_key
from graph.progress import note, step
from graph.snapshot import Snapshot
from graph.store import Store
from graph.threads import CORES, on_all_cores, overlapped
from loaders.photos.files import BadFile, opened, stamp
from loaders.vision import models
from loaders.vision.encoder import Encoder, Vectors
from loaders.visual import cache
from loaders.visual.local import content_key

BATCH = 32  # pictures in a transaction, which is the most that a kill loses


class Waiting(NamedTuple):
    image: str
    key: str
    file: Path | None  # None for an upload


def model_for(stored: str | None) -> str | None:
    """The model to embed with, if any: the variable's, else the collection's, else the usual."""
    if os.environ.get(models.VARIABLE, "").strip() or stored is None:
        return models.chosen()
    return stored if stored != NO_MODEL and models.installed() else None


def with_model(snapshot: Snapshot, model: str) -> Snapshot:
    """With this `vision_model`, and no other's embeddings. Turning it off discards none."""
    vertices = snapshot.vertices
    if model != NO_MODEL:
        vertices = vertices.with_columns(pl.when(is_of(model)).then(KEY))
    settings = replace(snapshot.settings, vision_model=model)
    return replace(snapshot, vertices=vertices, settings=settings)


def uploaded(home: Home) -> list[str]:
    """The images whose picture was uploaded to this home."""
    if not cache.location(home).exists():
        return []
    return cache.using(home, lambda descriptors: list(descriptors.uploads()))


def waiting(home: Home, model: str, images: pl.DataFrame) -> list[Waiting]:
    """Those `images` whose picture is within reach, and not the one that their key stands for."""
    # Another home may hold the upload that has taken a file's place.
    path = pl.when(~(is_of(model) & is_from(UPLOAD))).then("path")
    if not (images["path"].count() or cache.location(home).exists()):
        return []
    rows = images.select("id", path, KEY).rows()
    files = {id_: (Path(at), now) for id_, at, _ in rows if at and (now := stamp(Path(at)))}
    if not (files or cache.location(home).exists()):
        return []

    def find(descriptors: cache.DescriptorCache) -> list[Waiting]:
        uploads = {id_: key for id_, *_ in rows if (key := descriptors.upload(id_)) is not None}
        contents = _contents(descriptors, {i: f for i, f in files.items() if i not in uploads})
        return [
            *(Waiting(i, picture_key(model, UPLOAD, i, c), None) for i, c in uploads.items()),
            *(Waiting(i, picture_key(model, FILE, i, c), files[i][0]) for i, c in contents.items()),
        ]

    stored = {key for *_, key in rows}
    return sorted(picture for picture in cache.using(home, find) if picture.key not in stored)


def _contents(cached: cache.DescriptorCache, files: dict[str, tuple[Path, str]]) -> dict[str, int]:
    """The hash of each image's file. Only a file whose stamp has changed is read."""

    def hashed(image: str) -> int | None:
        try:
            with opened(files[image][0]) as file:
                return content_key(file.read())
        except BadFile:
            return None

    known = {image: cached.content(image, now) for image, (_, now) in files.items()}
    new = [image for image, content in known.items() if content is None]
    known.update(zip(new, on_all_cores("Reading pictures", hashed, new), strict=True))
    cached.put_contents((i, files[i][1], key) for i in new if (key := known[i]) is not None)
    return {image: content for image, content in known.items() if content is not None}


def embed(store: Store, encoder: Encoder, pictures: Sequence[Waiting], threads: int = CORES) -> int:
    """Store the embeddings of those pictures that can be read, and count them."""
    faults: list[str] = []

    def embedded(picture: Waiting) -> tuple[Waiting, Vectors] | None:
        from loaders.photos.decoding import upright  # a load that brings none needs no Pillow

        try:
            source = picture.file or _thumbnail(store.home, encoder.name, picture)
            return picture, encoder.pictures([upright(source, encoder.side)])
        except BadFile as fault:
            faults.append(f"{picture.file or picture.image}: {fault}")
            return None

    def blocks() -> Iterator[Embedded]:
        with step("Embedding pictures", len(pictures)) as advance:
            results = overlapped(embedded, _still_waiting(store, pictures), threads)
            while batch := list(islice(results, BATCH)):
                if done := list(filter(None, batch)):
                    ids, keys = [p.image for p, _ in done], [p.key for p, _ in done]
                    yield Embedded(ids, keys, np.concatenate([vector for _, vector in done]))
                advance(len(batch))

    count = store.write_embeddings(encoder.name, blocks())
    if faults:
        note(f"{len(faults):,} pictures cannot be read and get no embedding, such as {faults[0]}")
    return count


def _still_waiting(store: Store, pictures: Sequence[Waiting]) -> Iterator[Waiting]:
    """Without those that have meanwhile been hidden, or embedded by another command."""
    for start in range(0, len(pictures), BATCH):
        batch = pictures[start : start + BATCH]
        stored = store.described_images([picture.image for picture in batch])
        keys = dict(stored.select("id", KEY).iter_rows())
        yield from (
            picture for picture in batch if keys.get(picture.image, picture.key) != picture.key
        )


def _thumbnail(home: Home, model: str, picture: Waiting) -> bytes:
    from loaders.visual.pictures import thumbnail

    with home.locked():  # under which an upload replaces its key and its thumbnail
        content = cache.using(home, lambda descriptors: descriptors.upload(picture.image))
        if content is None or picture_key(model, UPLOAD, picture.image, content) != picture.key:
            raise BadFile("replaced meanwhile")
        if (file := thumbnail(home, picture.image, None)) is None:
            raise BadFile("its thumbnail is missing")
        return file.read_bytes()
