"""The last export, kept for as long as the database's bookmark stays the same."""

import json
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from graph.model import FORMAT
from graph.progress import note
from graph.shelf import Bundle, Shelf
from graph.snapshot import HYPEREDGES, VERTICES, Snapshot
from graph.store.schema import header, with_header
from graph.store.stored import Stored

_NAME = f"export-{FORMAT}"


class Cache:
    """Two bundles: an export, and a small one that says at which bookmark it is still true.

    So storing lists, which moves the bookmark and leaves the collection alone, rewrites little.
    """

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._export: Stored | None = None
        self._read_at = self._true_at = ""

    def get(self, bookmark: str) -> Stored | None:
        if bookmark != self._true_at:
            marks = self._shelf.get("bookmark")
            if marks is None or str(marks["true_at"]) != bookmark:
                return None
            if str(marks["read_at"]) != self._read_at:
                bundle = self._shelf.get(_NAME)
                if bundle is None or bundle["read_at"] != marks["read_at"]:
                    return None
                self._export, self._read_at = _unpack(bundle), str(bundle["read_at"])
            self._true_at = bookmark
        return self._export

    def put(self, bookmark: str, export: Stored) -> None:
        is_new, self._export, self._true_at = export is not self._export, export, bookmark
        try:
            if is_new:
                self._read_at = bookmark
                self._shelf.put(_NAME, {**_pack(export), "read_at": bookmark})
            self._shelf.put("bookmark", {"read_at": self._read_at, "true_at": bookmark})
        except OSError as error:
            with suppress(OSError):  # the old export may hold what was just forgotten
                self._shelf.clear()
            note(f"Could not cache the graph, so the next command reads it again: {error}.")


def _pack(export: Stored) -> Bundle:
    snapshot = export.snapshot
    described = json.dumps([header(snapshot), snapshot.fingerprint]).encode()
    return {
        "header": np.frombuffer(described, np.uint8),
        "vertices": _compact(snapshot.vertices),
        "hyperedges": _compact(snapshot.hyperedges).with_columns(node=export.hyperedge_nodes),
        "vertex_nodes": export.vertex_nodes,
        "remnants": export.remnants.to_frame("node"),
    }


def _unpack(bundle: Bundle) -> Stored:
    stored, fingerprint = json.loads(bundle["header"].tobytes())
    vertices, hyperedges = bundle["vertices"], bundle["hyperedges"]
    snapshot = Snapshot(_expand(vertices, VERTICES), _expand(hyperedges, HYPEREDGES))
    return Stored(
        replace(with_header(snapshot, stored), fingerprint=fingerprint),
        bundle["vertex_nodes"],
        hyperedges["node"],
        bundle["remnants"]["node"],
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
