"""Arrays and tables kept on disk: written atomically, checked when read, never pickled."""

import glob
import io
import os
import shutil
import tempfile
import time
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

Artifact = Mapping[str, Any]  # NumPy arrays and Polars frames, by name
ABANDONED = 600  # seconds without a write, after which a draft is nobody's


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Open a private file that takes the place of `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def remove_drafts(path: Path) -> None:
    """Remove what `replacing(path)` has left in commands that were killed."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.????????"):
        draft.unlink(missing_ok=True)


@dataclass(frozen=True)
class ArtifactStore:
    """A folder of artifacts that can all be rebuilt, so a damaged one counts as absent."""

    folder: Path

    def put(self, name: str, artifact: Artifact) -> None:
        self.sweep(older_than=ABANDONED)
        with suppress(FileNotFoundError):  # a purge took the draft, and the artifact stays absent
            self._write(name, artifact)

    def _write(self, name: str, artifact: Artifact) -> None:
        with replacing(self.folder / f"{name}.zip") as file, zipfile.ZipFile(file, "w") as archive:
            for key, value in artifact.items():
                is_frame = isinstance(value, pl.DataFrame)
                entry = f"{key}.arrow" if is_frame else f"{key}.npy"
                with archive.open(entry, "w", force_zip64=True) as member:
                    if is_frame:
                        member.write(_encode(value))
                    else:
                        np.save(member, value, allow_pickle=False)

    def get(self, name: str) -> Artifact | None:
        try:
            with zipfile.ZipFile(self.folder / f"{name}.zip") as archive:
                return {
                    entry.rpartition(".")[0]: _decode(entry, archive.read(entry))
                    for entry in archive.namelist()
                }
        except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile):
            return None

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.zip"))

    def remove(self, name: str) -> None:
        (self.folder / f"{name}.zip").unlink(missing_ok=True)

    def sweep(self, older_than: float = 0) -> None:
        """Remove the drafts that killed commands left, if they are so many seconds old."""
        for draft in self.folder.glob(".*.zip.*"):
            with suppress(FileNotFoundError):
                if time.time() - draft.stat().st_mtime >= older_than:
                    draft.unlink()

    def clear(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)


def _encode(frame: pl.DataFrame) -> memoryview:
    """The frame's values as Arrow, and nothing else that its memory holds.

    Polars shares string buffers between a frame and what is filtered from it, and leaves a value
    in place beneath a null. The oldest Arrow layout copies each row's text, and gathering by a
    null index leaves nothing beneath it.
    """
    rows = pl.int_range(pl.len(), dtype=pl.UInt32)
    cleared = frame.with_columns(
        pl.nth(n).gather(pl.when(pl.nth(n).is_not_null()).then(rows))
        for n, column in enumerate(frame)
        if column.has_nulls()
    )
    return cleared.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getbuffer()


def _decode(entry: str, data: bytes) -> Any:
    return pl.read_ipc(data) if entry.endswith(".arrow") else np.load(io.BytesIO(data))
