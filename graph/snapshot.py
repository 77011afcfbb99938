"""A whole collection as two tables: what the export reads, and what the writer is given."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from graph.model import Kind, Settings

KIND = pl.Enum([kind.value for kind in Kind])
TIME = pl.Datetime("us")  # UTC

VERTICES = pl.Schema(
    {
        "kind": KIND,
        "id": pl.String(),
        "name": pl.String(),
        "title": pl.String(),
        "description": pl.String(),
        "views": pl.Int64(),
        "taken": TIME,
        "uploaded": TIME,
        "url": pl.String(),
        "path": pl.String(),
        "license": pl.String(),
        "hidden": pl.Boolean(),
        "lat": pl.Float64(),
        "lon": pl.Float64(),
        "variant_of": pl.String(),
        "origin": pl.String(),
        "vector": pl.Binary(),  # from the table `embeddings`, as little-endian float32; or UNREAD
        "picture_key": pl.String(),  # stands for the embedding of an image's picture
    }
)
UNREAD = b""  # a vector that is stored, but that no query needs, and so no export reads

HYPEREDGES = pl.Schema(
    {
        "kind": pl.String(),
        "members": pl.List(pl.UInt32),
        "weight": pl.Float64(),
        "at": TIME,
        "origin": pl.String(),
    }
)

# That a user took a hyperedge of this kind back, and when. It names ids, and needs no vertices.
REMOVAL_KEY = ("kind", "user", "image", "other", "tag")
REMOVALS = pl.Schema({**dict.fromkeys(REMOVAL_KEY, pl.String()), "at": TIME})


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Everything stored, before any filter or merge. What the graph lacks is null.

    `vertices` is sorted by kind and id. A hyperedge's `members` are rows of it, ascending, except
    that a directed hyperedge has its source first. An `origin` is the table or the step that a
    vertex or hyperedge came from, and null if it was made by hand.
    """

    vertices: pl.DataFrame = field(default_factory=VERTICES.to_frame)
    hyperedges: pl.DataFrame = field(default_factory=HYPEREDGES.to_frame)
    settings: Settings = field(default_factory=Settings)
    private: frozenset[str] = frozenset()  # hashes of the images that loads leave out
    forgotten: frozenset[str] = frozenset()  # hashes of the users and images that never return
    unfinished: bool = False  # a load began and has not ended
    fingerprint: str = ""  # of the contents: equal exactly when the collections are
    removals: pl.DataFrame = field(default_factory=REMOVALS.to_frame)  # sorted by REMOVAL_KEY
    # For each kind of feedback, the time that counts for what was stored of it without an `at`.
    undated: Mapping[str, datetime] = field(default_factory=dict)


def digests(kind: str, ids: Iterable[str]) -> list[str]:
    """The hashes by which `private` and `forgotten` know these ids."""
    return [hashlib.sha256(f"{kind}:{id_}".encode()).hexdigest() for id_ in ids]


def positions_of(ids: pl.Series, known: pl.Series) -> pl.Series:
    """The position of each id among the sorted `known`, or null."""
    ids = ids.cast(pl.String)
    if ids.equals(known):
        return pl.int_range(len(ids), dtype=pl.UInt32, eager=True)
    if len(ids) * 20 < len(known):  # too few to pay for a hash table
        at = known.search_sorted(ids).clip(upper_bound=len(known) - 1)
        return at.set(known[at].ne_missing(ids), None)
    numbered = known.to_frame("id").with_row_index("row")
    return ids.to_frame("id").join(numbered, "id", "left", maintain_order="left")["row"]


def members_as(values: pl.Series) -> pl.Expr:
    """The column `members`, with each vertex's row replaced by that row of `values`."""
    # `pl.lit(values).gather(pl.element())` would copy `values` once for each hyperedge.
    looked_up = pl.element().map_batches(values.gather, values.dtype, is_elementwise=True)
    return pl.col("members").list.eval(looked_up)
