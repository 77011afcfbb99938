"""The embeddings of pictures, and the keys by which a snapshot knows them.

An embedding is too large to ride in every export. The column `picture_key` stands for it: the
hash of the model, where the picture came from, and the hash of the image's id and that picture.
"""

from hashlib import sha256
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

Vectors = NDArray[np.float32]  # of length 1, a row each

NO_MODEL = "none"  # as a collection's `vision_model`: it embeds nothing, and uses no embedding
FILE, UPLOAD = "f", "u"
KEY = pl.col("picture_key")
_MODEL_DIGITS = 6


class Embedded(NamedTuple):
    """Some images, each with the key and the embedding of its picture."""

    ids: list[str]
    keys: list[str]
    vectors: Vectors


def unit(vectors: ArrayLike) -> Vectors:
    rows = np.asarray(vectors, np.float32)
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / (lengths + (lengths == 0)), np.float32)


def key_prefix(model: str) -> str:
    """How the keys of one model's embeddings begin."""
    return sha256(model.encode()).hexdigest()[:_MODEL_DIGITS]


def picture_key(model: str, source: str, image: str, content: int) -> str:
    return key_prefix(model) + source + sha256(f"{content} {image}".encode()).hexdigest()[:16]


def is_of(model: str) -> pl.Expr:
    """Whether an image has an embedding by this model."""
    return KEY.str.starts_with(key_prefix(model)).fill_null(False)


def is_from(source: str) -> pl.Expr:
    """Whether an image has an embedding of its FILE, or of its UPLOAD."""
    return KEY.str.slice(_MODEL_DIGITS, 1).eq_missing(source)
