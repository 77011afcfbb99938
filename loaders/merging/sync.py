"""What `--sync` removes: whatever came from a table and is no longer in it."""

from collections import Counter
from collections.abc import Callable, Collection

import numpy as np
import polars as pl

from graph.errors import InputError
from graph.model import Kind, Relation
from graph.snapshot import Snapshot
from loaders import edits
from loaders.derived.geoclusters import maintained
from loaders.edits import Mask
from loaders.merging.vertices import DESCRIPTIONS, MENTIONED, named
from loaders.tables import COLUMNS, KINDS, Frames

Confirm = Callable[[str], bool]
LARGEST_UNASKED = 1 / 5


def stale_hyperedges(snapshot: Snapshot, tables: Collection[str], spared: Mask) -> Mask:
    """Those that go unless the `tables` give them again."""
    given = edits.from_origins(snapshot, *tables) & ~_derived(snapshot)
    return given & ~edits.holding(snapshot.hyperedges, spared)


def _derived(snapshot: Snapshot) -> Mask:
    return edits.from_origins(snapshot, *edits.VISUAL) | maintained(snapshot)


def strip_unlisted(
    snapshot: Snapshot, frames: Frames, tables: Collection[str], spared: Mask
) -> Snapshot:
    """Take from each vertex what one of the `tables` no longer says of it, except `hidden`."""
    for name, (key, columns) in {**DESCRIPTIONS, "embeddings": ("image", [])}.items():
        if name in tables:
            listed = edits.mask(snapshot, edits.rows_of(snapshot, KINDS[key], frames[name][key]))
            came = pl.col("origin").eq_missing(name) if columns else pl.col("vector").is_not_null()
            rows = np.flatnonzero(
                snapshot.vertices.select(came).to_series().to_numpy() & ~listed & ~spared
            )
            blank = snapshot.vertices.select({*columns, "vector"} - {"hidden"}).clear(len(rows))
            if columns:
                blank = blank.with_columns(origin=pl.lit(MENTIONED))
            snapshot = edits.set_properties(snapshot, rows, blank)
    return snapshot


def drop_unnamed(snapshot: Snapshot, frames: Frames) -> Snapshot:
    """Remove the vertices that only relations made, once no table's relation names them."""
    used = edits.in_use(snapshot, snapshot.hyperedges.filter(~_derived(snapshot)))
    used |= edits.mask(snapshot, edits.rows_of(snapshot, Kind.IMAGE, named(frames, Kind.IMAGE)))
    unused = snapshot.vertices.select(
        pl.col("origin").eq_missing(MENTIONED)
        & pl.col("vector").is_null()
        & (pl.col("kind") != Kind.PLACE.value)
    )
    return edits.drop_vertices(snapshot, unused.to_series().to_numpy() & ~used)


def ask_if_much(
    stored: Snapshot, added: Snapshot, synced: Snapshot, confirm: Confirm | None
) -> None:
    """Stop unless the person agrees, if a table loses more than a fifth of what it gave."""
    before, with_new, after = _sizes(stored), _sizes(added), _sizes(synced)
    losses = [
        f"{lost / before[name]:.0%} of {name}"
        for name in COLUMNS
        if (lost := min(with_new[name] - after[name], before[name]))
        > before[name] * LARGEST_UNASKED
    ]
    if losses:
        ask(confirm, f"--sync would remove {' and '.join(losses)}.")


def ask(confirm: Confirm | None, warning: str) -> None:
    if not (confirm and confirm(warning)):
        raise InputError(f"{warning} Nothing was changed. If that is meant, add --yes.")


def _sizes(snapshot: Snapshot) -> Counter[str]:
    """About how many rows each table gave."""
    is_membership = pl.col("kind") == Relation.MEMBERSHIP.value
    rows = pl.when(is_membership).then(pl.col("members").list.len() - 1).otherwise(1)
    hyperedges = snapshot.hyperedges.filter(~_derived(snapshot))
    sizes = Counter(dict(hyperedges.group_by("origin").agg(rows.sum()).iter_rows()))
    sizes.update(dict(snapshot.vertices["origin"].value_counts().iter_rows()))
    sizes["embeddings"] = snapshot.vertices["vector"].count()
    return sizes
