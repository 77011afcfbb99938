"""The home's copy of the pictures' embeddings. Only what it lacks is read from Neo4j."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import polars as pl
from propcache.api import cached_property

from graph.artifacts import ArtifactStore, replacing
from graph.pictures import Embedded, is_of, unit
from graph.progress import note, step
from graph.snapshot import Snapshot
from graph.store import Store
from hyperlens.api.picture_files import ROWS, PictureFiles
from ranking.data.picture_table import PictureSource, PictureTable

MODEL_FILE = "vision-model"  # in the home's cache: tells a command early which model to open


class PictureCache:
    """Threads and processes may share one home."""

    def __init__(self, store: Store) -> None:
        self._store, self._cache = store, store.home.cache
        self._folder = self._cache / "embeddings"
        self._pruned_for = self._folder / "pruned"  # the fingerprint of a snapshot

    def source(self, shown: Snapshot) -> PictureSource:
        """The embeddings of a snapshot. What the graph has lost leaves the files now."""
        self.tidy(shown)
        model, wanted = _embedded(shown)
        return _Source(self, model, wanted) if len(wanted) else PictureTable.empty()

    def read(self, model: str, wanted: pl.DataFrame) -> PictureTable:
        files = PictureFiles.open(self._folder, model)
        try:
            if files is None or _lacking(files, wanted):
                with self._locked():
                    files = self._completed(model, wanted)
        except OSError as error:
            note(f"Could not cache the embeddings, so the next command reads them again: {error}.")
            return self._uncached(model, wanted)
        return PictureTable(model, files.rows["picture_key"], files.vectors, files.index)

    def tidy(self, snapshot: Snapshot) -> None:
        """Prune, unless that has been done for this snapshot."""
        with suppress(OSError):
            if self._pruned_for.read_text("utf-8", "replace") == snapshot.fingerprint:
                return
        try:
            self.prune(snapshot)
        except OSError as error:
            note(f"Could not remove old embeddings from {self._folder}: {error}.")

    def prune(self, snapshot: Snapshot) -> None:
        """Leave nothing of the embeddings that Neo4j has ceased to hold or to show."""
        if not self._folder.exists():  # it is made before anything is read into it
            return
        model, wanted = _embedded(snapshot)
        with self._locked():
            if files := PictureFiles.open(self._folder, model):
                # Another process may have cached these from a later snapshot.
                doubtful = files.rows.drop_nulls().join(wanted, "picture_key", "anti")
                if len(doubtful):
                    stored = self._store.described_images(doubtful["id"].to_list())
                    doubtful = doubtful.join(stored, "picture_key", "anti")
                files = files.without(doubtful["picture_key"])
            if files and files.rows["picture_key"].count():
                with replacing(self._pruned_for) as file:
                    file.write(snapshot.fingerprint.encode())
            else:
                self._clear()

    def _completed(self, model: str, wanted: pl.DataFrame) -> PictureFiles:
        if (files := PictureFiles.open(self._folder, model)) is None:
            self._clear()
            files = PictureFiles.new(self._folder, model)
        self._pruned_for.unlink(missing_ok=True)
        with replacing(self._cache / MODEL_FILE) as file:
            file.write(model.encode())
        return files.appended(self._fetched(model, _lacking(files, wanted)))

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

    def _clear(self) -> None:
        (self._cache / MODEL_FILE).unlink(missing_ok=True)
        ArtifactStore(self._folder).clear()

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
    if not (model := snapshot.settings.vision_model):
        return "", ROWS.to_frame()
    wanted = is_of(model) & pl.col("hidden").ne_missing(True)
    return model, snapshot.vertices.select(*ROWS, "hidden").filter(wanted).drop("hidden")


def _lacking(files: PictureFiles, wanted: pl.DataFrame) -> list[str]:
    return wanted.join(files.rows, "picture_key", "anti")["id"].to_list()
