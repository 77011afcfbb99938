"""The embeddings of a collection's pictures, which are kept apart from its tables."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

Vectors = NDArray[np.float32]  # of length 1, a row each


def unit(vectors: ArrayLike) -> Vectors:
    rows = np.asarray(vectors, np.float32)
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / (lengths + (lengths == 0)), np.float32)


@dataclass(frozen=True, eq=False)
class PictureTable:
    """An embedding for each of some images."""

    model: str
    ids: pl.Series
    vectors: Vectors

    @classmethod
    def empty(cls) -> Self:
        return cls("", pl.Series(dtype=pl.String), np.empty((0, 0), np.float32))

    def read(self) -> Self:
        return self


class PictureSource(Protocol):
    @property
    def model(self) -> str:
        """The name of the model, or "" if no picture has been embedded."""

    def read(self) -> PictureTable: ...
