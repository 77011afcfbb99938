"""The last export, kept for as long as the database's state stays the same."""

import json
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from graph.artifacts import Artifact, ArtifactStore
from graph.model import FORMAT
from graph.snapshot import HYPEREDGES, REMOVALS, VERTICES, Snapshot
from graph.store.nodes import StoredSnapshot
from graph.store.schema import header, with_header

_NAME = f"export-{FORMAT}"


@dataclass(frozen=True)
class _Entry:
    export: StoredSnapshot
    read_at: str
    true_at: str


class ExportCache:
    """Two artifacts: an export, and a small one that says in which state it is still true.

    So storing lists, which moves the bookmark and leaves the collection alone, rewrites little.
    Threads may share it, as each change is one assignment.
    """

    def __init__(self, artifacts: ArtifactStore) -> None:
        self._artifacts = artifacts
        self._entry: _Entry | None = None
        self._saved_at = ""  # the `read_at` of the export that was last saved or read from disk

    def recall(self, state: str) -> StoredSnapshot | None:
        """The export in memory, if it is true in `state`."""
        entry = self._entry
        return entry.export if entry and entry.true_at == state else None

    def get(self, state: str) -> StoredSnapshot | None:
        """The export in memory or on disk, if it is true in `state`."""
        if found := self.recall(state):
            return found
        marks, entry = self._artifacts.get("bookmark"), self._entry
        if marks is None or str(marks["true_at"]) != state:
            return None
        read_at = str(marks["read_at"])
        if entry is None or entry.read_at != read_at:
            artifact = self._artifacts.get(_NAME)
            if artifact is None or str(artifact["read_at"]) != read_at:
                return None
            entry = _Entry(_unpack(artifact), read_at, state)
        self._entry, self._saved_at = replace(entry, true_at=state), read_at
        return entry.export

    def remember(self, state: str, export: StoredSnapshot) -> None:
        entry = self._entry
        read_at = entry.read_at if entry and entry.export is export else state
        self._entry = _Entry(export, read_at, state)

    def save(self, export: StoredSnapshot) -> None:
        """Write `export` to disk, unless a later one is remembered. Hold the home's lock."""
        entry = self._entry
        if entry is None or entry.export is not export:
            return
        if entry.read_at != self._saved_at:
            self._artifacts.put(_NAME, {**_pack(export), "read_at": entry.read_at})
            self._saved_at = entry.read_at
            self._remove_exports(but=_NAME)
        self._artifacts.put("bookmark", {"read_at": entry.read_at, "true_at": entry.true_at})

    def clear(self) -> None:
        """Remove the exports from disk, and their drafts."""
        self._saved_at = ""
        self._remove_exports()
        self._artifacts.sweep()

    def _remove_exports(self, but: str = "") -> None:
        for name in self._artifacts.names():
            if name.startswith("export-") and name != but:
                self._artifacts.remove(name)


def _pack(export: StoredSnapshot) -> Artifact:
    snapshot = export.snapshot
    described = json.dumps([header(snapshot), snapshot.fingerprint]).encode()
    return {
        "header": np.frombuffer(described, np.uint8),
        "vertices": _compact(snapshot.vertices),
        "hyperedges": _compact(snapshot.hyperedges).with_columns(node=export.hyperedge_nodes),
        "removals": _compact(snapshot.removals),
        "vertex_nodes": export.vertex_nodes,
        "remnants": export.remnants.to_frame("node"),
    }


def _unpack(artifact: Artifact) -> StoredSnapshot:
    stored, fingerprint = json.loads(artifact["header"].tobytes())
    vertices, hyperedges = artifact["vertices"], artifact["hyperedges"]
    snapshot = Snapshot(
        _expand(vertices, VERTICES),
        _expand(hyperedges, HYPEREDGES),
        removals=_expand(artifact["removals"], REMOVALS),
    )
    return StoredSnapshot(
        replace(with_header(snapshot, stored), fingerprint=fingerprint),
        artifact["vertex_nodes"],
        hyperedges["node"],
        artifact["remnants"]["node"],
    )


def _compact(table: pl.DataFrame) -> pl.DataFrame:
    """Every command reads it, so leave out empty columns, and store repeated texts as codes."""
    filled = table.select(column for column in table if column.count() or table.is_empty())
    return filled.with_columns(pl.col("^(kind|origin)$").cast(pl.String).cast(pl.Categorical))


def _expand(table: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    return table.select(
        (pl.col(name) if name in table else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in schema.items()
    )
