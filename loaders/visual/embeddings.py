"""Any model's vectors: kept on their images as float32 bytes, and turned into links by cosine."""

import numpy as np
import polars as pl

from graph.errors import InputError
from graph.home import Home
from graph.model import Kind
from graph.progress import step
from graph.snapshot import Snapshot
from loaders.edits import rows_of, set_properties
from loaders.visual.cache import remembered
from loaders.visual.neighbours import LINK, LINKS_EACH, Vectors, nearest


def with_vectors(snapshot: Snapshot, embeddings: pl.DataFrame) -> Snapshot:
    """Store each vector on its image. Later ones win."""
    rows = rows_of(snapshot, Kind.IMAGE, embeddings["image"])
    given = embeddings.with_columns(row=rows).drop_nulls(["row", "vector"])
    given = given.unique("row", keep="last", maintain_order=True)
    packed = [vector.to_numpy().astype("<f4").tobytes() for vector in given["vector"]]
    values = pl.DataFrame({"vector": packed}, {"vector": pl.Binary})
    return set_properties(snapshot, given["row"], values)


def stored(snapshot: Snapshot) -> pl.DataFrame:
    """The embeddings table, as it was loaded."""
    images, vectors = _matrix(snapshot)
    column = pl.Series(vectors) if len(images) else pl.Series([])
    return pl.DataFrame({"image": images, "vector": column.cast(pl.List(pl.Float32))})


def links(snapshot: Snapshot, home: Home) -> pl.DataFrame:
    """Each image's nearest others among all stored vectors, weighted by a positive cosine."""
    images, vectors = _matrix(snapshot)
    found = LINK.to_frame()
    if len(images):
        found = remembered(home, "embeddings", vectors, lambda: _nearest(vectors))
    return found.with_columns(image=images[found["image"]], other=images[found["other"]])


def _nearest(vectors: Vectors) -> pl.DataFrame:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    with step("Finding the nearest embeddings"):
        near, cosines = nearest(vectors / (lengths + (lengths == 0)), LINKS_EACH)
    weights = np.minimum(cosines.astype(np.float64), 1).round(5)
    alike = weights > 0
    return pl.DataFrame([np.nonzero(alike)[0], near[alike], weights[alike]], LINK, orient="col")


def _matrix(snapshot: Snapshot) -> tuple[pl.Series, Vectors]:
    images, packed = snapshot.vertices.select("id", "vector").drop_nulls()
    if images.is_empty():
        return images, np.empty((0, 0), np.float32)
    sizes = packed.bin.size() // 4
    if len(odd := (sizes != sizes[0]).arg_true()):
        raise InputError(
            f"The embedding of image {images[0]!r} has {sizes[0]} numbers, and that of "
            f"{images[odd[0]]!r} has {sizes[odd[0]]}. To change the model, load new embeddings "
            "for all images, or load them with `sync=`."
        )
    vectors = np.frombuffer(b"".join(packed), "<f4").reshape(len(images), -1)
    if len(odd_rows := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        raise InputError(f"The embedding of image {images[int(odd_rows[0])]!r} lacks a number.")
    return images, vectors
