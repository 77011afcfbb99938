"""A snapshot together with the nodes that hold it."""

from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Self

import numpy as np
import polars as pl

from graph.snapshot import UNREAD, Snapshot
from graph.store.schema import header

NODE = pl.Int64()


@dataclass(frozen=True, eq=False)
class StoredSnapshot:
    """Neo4j reuses the id of a deleted node, so these nodes are good for one bookmark only."""

    snapshot: Snapshot
    vertex_nodes: pl.DataFrame  # row, node. Made by hand, a vertex can have several: the best first
    hyperedge_nodes: pl.Series
    remnants: pl.Series  # loaded hyperedges that lost a member that they need

    def ordered(self) -> Self:
        """As exported: vectors unread, hyperedges ordered by their contents, and a fingerprint."""
        is_stored = pl.col("vector").is_not_null()
        vertices = self.snapshot.vertices.with_columns(vector=pl.when(is_stored).then(UNREAD))
        hyperedges = self.snapshot.hyperedges
        digests = hyperedges.hash_rows().to_numpy()
        kinds = hyperedges["kind"].cast(pl.Enum(hyperedges["kind"].unique().sort()))
        firsts = hyperedges["members"].list.first().to_numpy()
        groups = kinds.to_physical().to_numpy() * np.uint64(len(self.snapshot.vertices)) + firsts
        # By kind, first member and digest. Packed into one number, they sort three times as fast.
        by_digest, bits = np.argsort(digests), len(digests).bit_length()
        packed = groups[by_digest] << bits | np.arange(len(digests), dtype=np.uint64)
        order = by_digest[np.sort(packed) & (2**bits - 1)]
        digest = sha256(repr(header(replace(self.snapshot, unfinished=False, undated={}))).encode())
        digest.update(vertices.hash_rows().to_numpy().data)
        digest.update(digests[order].data)
        snapshot = replace(
            self.snapshot,
            vertices=vertices,
            hyperedges=hyperedges[order],
            fingerprint=digest.hexdigest(),
        )
        return replace(self, snapshot=snapshot, hyperedge_nodes=self.hyperedge_nodes.gather(order))


def has_same_contents(old: Snapshot, new: Snapshot) -> bool:
    return (
        header(old) == header(new)
        and old.vertices.equals(new.vertices)
        and old.hyperedges.equals(new.hyperedges)
        and old.removals.equals(new.removals)
    )
