"""The embeddings of a collection's pictures, which are kept apart from its tables."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import polars as pl
from propcache.api import cached_property

from graph.pictures import Vectors
from ranking.data.picture_index import INDEXED_FROM, PictureIndex


@dataclass(frozen=True, eq=False)
class PictureTable:
    """An embedding for each `picture_key`. A row that no image's key names is never read."""

    model: str
    keys: pl.Series
    vectors: Vectors
    known_index: PictureIndex | None = None

    @classmethod
    def empty(cls) -> Self:
        return cls("", pl.Series(dtype=pl.String), np.empty((0, 0), np.float32))

    @cached_property
    def index(self) -> PictureIndex | None:
        if self.known_index or len(self.vectors) < INDEXED_FROM:
            return self.known_index
        return PictureIndex.of(self.vectors)

    def read(self) -> Self:
        return self


class PictureSource(Protocol):
    """Gives the table at first need, so that a query that needs none pays nothing."""

    @property
    def model(self) -> str:
        """The name of the model, or "" if no picture has been embedded."""

    def read(self) -> PictureTable: ...
