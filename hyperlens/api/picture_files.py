"""A folder that holds one model's embeddings, with their index.

The vectors are rows of one file, which queries map into memory. Rows are only ever appended, or
overwritten with zeros, so the file stays true for every process that has it open. An artifact
names the file, gives each row its image and key, and holds the index.
"""

import os
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from propcache.api import cached_property

from graph.artifacts import ArtifactStore
from graph.pictures import KEY, Embedded, Vectors
from graph.progress import step
from ranking.data.picture_index import INDEXED_FROM, PictureIndex

ROWS = pl.Schema({"id": pl.String(), "picture_key": pl.String()})
_INDEX = [field.name for field in fields(PictureIndex)]
_ARTIFACT = "rows"
_COPIED_AT_ONCE = 8192  # rows


@dataclass(frozen=True, eq=False)
class PictureFiles:
    """Whoever changes them must hold a lock. A kill at any moment leaves them true."""

    model: str
    file: Path
    dimensions: int
    rows: pl.DataFrame  # one without a key is about to be zeroed, and one without an id has been
    index: PictureIndex | None = None

    @classmethod
    def new(cls, folder: Path, model: str) -> Self:
        return cls(model, folder / f"{uuid.uuid4().hex}.f32", 0, ROWS.to_frame())

    @classmethod
    def open(cls, folder: Path, model: str) -> Self | None:
        """None if the folder holds nothing, another model's embeddings, or damaged ones."""
        stored = ArtifactStore(folder).get(_ARTIFACT)
        if stored is None or str(stored["model"]) != model:
            return None
        index = PictureIndex(*(stored[name] for name in _INDEX)) if _INDEX[0] in stored else None
        file, dimensions = folder / str(stored["file"]), int(stored["dimensions"])
        files = cls(model, file, dimensions, stored["rows"], index)
        try:
            _ = files.vectors
        except (OSError, ValueError):
            return None
        return files

    @cached_property
    def vectors(self) -> Vectors:
        shape = (len(self.rows), self.dimensions)
        if not shape[0]:
            return np.empty(shape, np.float32)
        return np.asarray(np.memmap(self.file, np.float32, "r", shape=shape))

    def appended(self, blocks: Iterable[Embedded]) -> Self:
        """Vectors of another length than the first are left out."""
        rows, dimensions = [self.rows], self.dimensions
        self.file.parent.mkdir(exist_ok=True)
        self.file.touch(0o600)
        with self.file.open("r+b") as file:
            file.seek(self.vectors.nbytes)
            for ids, keys, vectors in blocks:
                if vectors.shape[1] == (dimensions := dimensions or vectors.shape[1]):
                    file.write(vectors.data)
                    rows.append(pl.DataFrame([ids, keys], ROWS, orient="col"))
            file.flush()
            os.fsync(file.fileno())
        if len(rows) == 1:
            return self
        larger = replace(self, dimensions=dimensions, rows=pl.concat(rows))
        if len(larger.rows) < INDEXED_FROM:
            return larger._saved()
        with step("Indexing embeddings"):
            indexed = self.index.covering if self.index else PictureIndex.of
            return replace(larger, index=indexed(larger.vectors))._saved()

    def without(self, keys: pl.Series) -> Self:
        """With nothing left of these, nor of any that a killed command was removing or adding."""
        is_kept = KEY.is_not_null() & ~KEY.is_in(keys.implode())
        marked = replace(self, rows=self.rows.with_columns(pl.when(is_kept).then(KEY)))
        going = marked.rows.select((KEY.is_null() & pl.col("id").is_not_null()).arg_true())
        left = marked._saved()._zeroed(going.to_series()) if len(going) else self
        folder = self.file.parent
        ArtifactStore(folder).sweep()
        for file in {*folder.glob("*.f32")} - {left.file}:
            file.unlink()
        if left.file.stat().st_size > left.vectors.nbytes:
            os.truncate(left.file, left.vectors.nbytes)
        return left

    def _zeroed(self, going: pl.Series) -> Self:
        """Once most rows are zeros, the others move to a new file."""
        writable = np.memmap(self.file, np.float32, "r+", shape=self.vectors.shape)
        writable[going.to_numpy()] = 0
        writable.flush()
        if 0 < self.rows["picture_key"].count() < len(self.rows) / 2:
            return self.new(self.file.parent, self.model).appended(self._kept())
        rows = self.rows.with_columns(pl.when(KEY.is_not_null()).then("id"))
        index = self.index and self.index.without(going.to_numpy())
        return replace(self, rows=rows, index=index)._saved()

    def _kept(self) -> Iterator[Embedded]:
        kept = self.rows.with_row_index().drop_nulls()
        for numbers, ids, keys in kept.iter_slices(_COPIED_AT_ONCE):
            yield Embedded(ids.to_list(), keys.to_list(), self.vectors[numbers.to_numpy()])

    def _saved(self) -> Self:
        described = {"model": self.model, "file": self.file.name, "dimensions": self.dimensions}
        index = vars(self.index) if self.index else {}
        ArtifactStore(self.file.parent).put(_ARTIFACT, {**described, "rows": self.rows, **index})
        return self
