"""The last export, kept for as long as the database's bookmark stays the same."""

import json
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from graph.artifacts import Artifact, ArtifactStore
from graph.model import FORMAT
from graph.progress import note
from graph.snapshot import HYPEREDGES, REMOVALS, VERTICES, Snapshot
from graph.store.nodes import StoredSnapshot
from graph.store.schema import header, with_header

_NAME = f"export-{FORMAT}"


class ExportCache:
    """Two artifacts: an export, and a small one that says at which bookmark it is still true.

    So storing lists, which moves the bookmark and leaves the collection alone, rewrites little.
    """

    def __init__(self, artifacts: ArtifactStore) -> None:
        self._artifacts = artifacts
        self._export: StoredSnapshot | None = None
        self._read_at = self._true_at = ""

    def get(self, bookmark: str) -> StoredSnapshot | None:
        if bookmark != self._true_at:
            marks = self._artifacts.get("bookmark")
            if marks is None or str(marks["true_at"]) != bookmark:
                return None
            if str(marks["read_at"]) != self._read_at:
                artifact = self._artifacts.get(_NAME)
                if artifact is None or artifact["read_at"] != marks["read_at"]:
                    return None
                self._export, self._read_at = _unpack(artifact), str(artifact["read_at"])
            self._true_at = bookmark
        return self._export

    def put(self, bookmark: str, export: StoredSnapshot) -> None:
        is_new, self._export, self._true_at = export is not self._export, export, bookmark
        try:
            if is_new:
                self._read_at = bookmark
                self._artifacts.put(_NAME, {**_pack(export), "read_at": bookmark})
            self._artifacts.put("bookmark", {"read_at": self._read_at, "true_at": bookmark})
        except OSError as error:
            with suppress(OSError):  # the old export may hold what was just forgotten
                self._artifacts.clear()
            note(f"Could not cache the graph, so the next command reads it again: {error}.")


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
