"""Reads the vectors of the user's own `embeddings` table, which an export leaves unread."""

from dataclasses import replace

import polars as pl

from graph.snapshot import UNREAD
from graph.store.connection import SESSIONS, Connection
from graph.store.nodes import StoredSnapshot
from graph.threads import overlapped

_AT_ONCE = 2000
_READ = "MATCH (p) WHERE id(p) IN $nodes RETURN collect([id(p), p.vector])"


def with_vectors(connection: Connection, stored: StoredSnapshot) -> StoredSnapshot:
    """`stored` with its vectors read. The connection must have been pinned since the export."""
    vertices = stored.snapshot.vertices
    unread = vertices.select((pl.col("vector") == pl.lit(UNREAD)).arg_true()).to_series()
    if unread.is_empty():
        return stored
    nodes = stored.vertex_nodes.filter(pl.col("row").is_in(unread.implode()))
    nodes = nodes.unique("row", keep="first", maintain_order=True)

    def read(part: pl.DataFrame) -> pl.DataFrame:
        found = dict(connection.read(_READ, nodes=part["node"].to_list())[0][0])
        vectors = [v if isinstance(v := found.get(n), bytes) else None for n in part["node"]]
        return part.select("row", vector=pl.Series(vectors, dtype=pl.Binary))

    found = pl.concat(overlapped(read, nodes.iter_slices(_AT_ONCE), SESSIONS))
    filled = vertices.with_row_index("row").update(found, "row", include_nulls=True).drop("row")
    return replace(stored, snapshot=replace(stored.snapshot, vertices=filled))
