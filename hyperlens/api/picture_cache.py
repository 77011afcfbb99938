"""The home's copy of the pictures' embeddings. Only what it lacks is read from Neo4j.

The vectors are rows of one file, which queries map into memory. Rows are only ever appended, or
overwritten with zeros, so the file stays true for every process that has it open. An artifact
names the file, gives each row its image and key, and holds the index.
"""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from propcache.api import cached_property

from graph.artifacts import ArtifactStore, replacing
from graph.pictures import KEY, Embedded, Vectors, is_of, unit
from graph.progress import note, step
from graph.snapshot import Snapshot
from graph.store import Store
from ranking.data.picture_index import INDEXED_FROM, PictureIndex
from ranking.data.picture_table import PictureSource, PictureTable

MODEL_FILE = "vision-model"  # in the home's cache: tells a command early which model to open
_ROWS = pl.Schema({"id": pl.String(), "picture_key": pl.String()})
_INDEX = [field.name for field in fields(PictureIndex)]
_NAME, _BLOCK = "rows", 8192


@dataclass(frozen=True, eq=False)
class _Copy:
    """A row without a key is about to be zeroed, and one without an id has been."""

    model: str
    file: Path
    dimensions: int
    rows: pl.DataFrame
    index: PictureIndex | None = None

    @cached_property
    def vectors(self) -> Vectors:
        shape = (len(self.rows), self.dimensions)
        if not shape[0]:
            return np.empty(shape, np.float32)
        return np.asarray(np.memmap(self.file, np.float32, "r", shape=shape))

    def lacking(self, wanted: pl.DataFrame) -> list[str]:
        return wanted.join(self.rows, "picture_key", "anti")["id"].to_list()


class PictureCache:
    """Threads and processes may share one folder."""

    def __init__(self, store: Store) -> None:
        self._store, self._cache = store, store.home.cache
        self._folder = self._cache / "embeddings"
        self._artifacts = ArtifactStore(self._folder)
        self._pruned_for = self._folder / "pruned"  # the fingerprint of a snapshot

    def source(self, shown: Snapshot) -> PictureSource:
        """The embeddings of a snapshot. What the graph has lost leaves the files now."""
        self.tidy(shown)
        model, wanted = _embedded(shown)
        return _Source(self, model, wanted) if len(wanted) else PictureTable.empty()

    def tidy(self, snapshot: Snapshot) -> None:
        """Prune, unless that has been done for this snapshot."""
        with suppress(OSError):
            if self._pruned_for.read_text("utf-8", "replace") == snapshot.fingerprint:
                return
        try:
            self.prune(snapshot)
        except OSError as error:
            note(f"Could not remove old embeddings from {self._folder}: {error}.")

    def read(self, model: str, wanted: pl.DataFrame) -> PictureTable:
        copy = self._open()
        try:
            if copy is None or copy.model != model or copy.lacking(wanted):
                with self._locked():
                    copy = self._completed(model, wanted)
        except OSError as error:
            note(f"Could not cache the embeddings, so the next command reads them again: {error}.")
            return self._uncached(model, wanted)
        return PictureTable(model, copy.rows["picture_key"], copy.vectors, copy.index)

    def prune(self, snapshot: Snapshot) -> None:
        """Leave nothing of the embeddings that Neo4j has ceased to hold or to show."""
        if not self._folder.exists():
            return
        with self._locked():
            model, wanted = _embedded(snapshot)
            copy = self._open()
            if copy and copy.model == model:
                copy = self._without_gone(copy, wanted)
            if copy and copy.model == model and copy.rows["picture_key"].count():
                self._sweep(but=copy.file)
                with replacing(self._pruned_for) as file:
                    file.write(snapshot.fingerprint.encode())
            else:
                self._clear()

    def _without_gone(self, copy: _Copy, wanted: pl.DataFrame) -> _Copy:
        doubtful = copy.rows.drop_nulls().join(wanted, "picture_key", "anti")
        if len(doubtful):  # another process may have cached them from a later snapshot
            stored = self._store.described_images(doubtful["id"].to_list())
            gone = doubtful.join(stored, "picture_key", "anti")["picture_key"]
            if len(gone):
                rows = copy.rows.with_columns(pl.when(~KEY.is_in(gone.implode())).then(KEY))
                copy = self._saved(replace(copy, rows=rows))
        doomed = copy.rows.select((KEY.is_null() & pl.col("id").is_not_null()).arg_true())
        if doomed.is_empty():
            return copy
        is_kept, numbers = copy.rows["picture_key"].is_not_null(), doomed.to_series().to_numpy()
        writable = np.memmap(copy.file, np.float32, "r+", shape=copy.vectors.shape)
        writable[numbers] = 0
        writable.flush()
        if is_kept.sum() < len(is_kept) / 2:
            return self._saved(self._appended(self._new(copy.model), _blocks(copy)))
        rows = copy.rows.with_columns(pl.when(is_kept).then("id"))
        index = copy.index and copy.index.without(numbers)
        return self._saved(replace(copy, rows=rows, index=index))

    def _completed(self, model: str, wanted: pl.DataFrame) -> _Copy:
        copy = self._open()
        if copy is None or copy.model != model:
            self._clear()
            copy = self._new(model)
        larger = self._appended(copy, self._fetched(model, copy.lacking(wanted)))
        if len(larger.rows) == len(copy.rows):
            return copy
        self._pruned_for.unlink(missing_ok=True)
        with replacing(self._cache / MODEL_FILE) as file:
            file.write(model.encode())
        return self._saved(larger)

    def _fetched(self, model: str, images: list[str]) -> Iterator[Embedded]:
        with step("Reading embeddings", len(images)) as advance:
            for block in self._store.embeddings(images, model):
                yield block._replace(vectors=unit(block.vectors))
                advance(len(block.ids))

    def _uncached(self, model: str, wanted: pl.DataFrame) -> PictureTable:
        if not (blocks := list(self._fetched(model, wanted["id"].to_list()))):
            return PictureTable.empty()
        blocks = [b for b in blocks if b.vectors.shape[1] == blocks[0].vectors.shape[1]]
        keys = pl.Series([key for block in blocks for key in block.keys])
        return PictureTable(model, keys, np.concatenate([block.vectors for block in blocks]))

    def _new(self, model: str) -> _Copy:
        return _Copy(model, self._folder / f"{uuid.uuid4().hex}.f32", 0, _ROWS.to_frame())

    def _appended(self, copy: _Copy, blocks: Iterable[Embedded]) -> _Copy:
        rows, dimensions = [copy.rows], copy.dimensions
        self._folder.mkdir(exist_ok=True)
        with os.fdopen(os.open(copy.file, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
            file.seek(copy.vectors.nbytes)
            for ids, keys, vectors in blocks:
                if vectors.shape[1] == (dimensions := dimensions or vectors.shape[1]):
                    file.write(vectors.data)
                    rows.append(pl.DataFrame([ids, keys], _ROWS, orient="col"))
            file.flush()
            os.fsync(file.fileno())
        copy = replace(copy, dimensions=dimensions, rows=pl.concat(rows))
        if len(copy.rows) < INDEXED_FROM:
            return copy
        with step("Indexing embeddings"):
            index = copy.index.covering if copy.index else PictureIndex.of
            return replace(copy, index=index(copy.vectors))

    def _open(self) -> _Copy | None:
        """None if there is no copy, or a damaged one."""
        if (stored := self._artifacts.get(_NAME)) is None:
            return None
        index = PictureIndex(*(stored[name] for name in _INDEX)) if _INDEX[0] in stored else None
        file, dimensions = self._folder / str(stored["file"]), int(stored["dimensions"])
        copy = _Copy(str(stored["model"]), file, dimensions, stored["rows"], index)
        try:
            _ = copy.vectors
        except (OSError, ValueError):
            return None
        return copy

    def _saved(self, copy: _Copy) -> _Copy:
        described = {"model": copy.model, "file": copy.file.name, "dimensions": copy.dimensions}
        index = vars(copy.index) if copy.index else {}
        self._artifacts.put(_NAME, {**described, "rows": copy.rows, **index})
        return copy

    def _sweep(self, but: Path) -> None:
        """Remove other files of vectors, and whatever a killed command had begun to write."""
        self._artifacts.sweep()
        for file in {*self._folder.glob("*.f32")} - {but}:
            file.unlink()
        if (copy := self._open()) and but.stat().st_size > copy.vectors.nbytes:
            os.truncate(but, copy.vectors.nbytes)

    def _clear(self) -> None:
        (self._cache / MODEL_FILE).unlink(missing_ok=True)
        self._artifacts.clear()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """A purge takes it after the graph has changed, so it finds all that was read before."""
        from filelock import FileLock  # a query that finds all it needs starts sooner

        self._cache.mkdir(parents=True, exist_ok=True)
        with FileLock(self._cache / "embeddings.lock"):
            yield


class _Source:
    def __init__(self, cache: PictureCache, model: str, wanted: pl.DataFrame) -> None:
        self.model, self._cache, self._wanted = model, cache, wanted

    @cached_property
    def _table(self) -> PictureTable:
        return self._cache.read(self.model, self._wanted)

    def read(self) -> PictureTable:
        return self._table

    def __reduce__(self) -> tuple[Any, ...]:
        """Another machine gets the table itself."""
        table = self._table
        return PictureTable, (table.model, table.keys, table.vectors, table.index)


def _embedded(snapshot: Snapshot) -> tuple[str, pl.DataFrame]:
    """The collection's model, and the id and key of each shown image that it has embedded."""
    model, vertices = snapshot.settings.vision_model or "", snapshot.vertices
    if not model:
        return model, _ROWS.to_frame()
    wanted = is_of(model) & pl.col("hidden").ne_missing(True)
    return model, vertices.select(*_ROWS, "hidden").filter(wanted).drop("hidden")


def _blocks(copy: _Copy) -> Iterator[Embedded]:
    for part in copy.rows.with_row_index().drop_nulls().iter_slices(_BLOCK):
        numbers, ids, keys = part
        yield Embedded(ids.to_list(), keys.to_list(), copy.vectors[numbers.to_numpy()])
