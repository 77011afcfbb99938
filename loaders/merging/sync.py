"""What `--sync` removes: whatever came from a table and is no longer in it."""

from collections.abc import Callable, Collection

import numpy as np
import polars as pl

from graph.errors import InputError
from graph.model import Kind, Relation
from graph.snapshot import Snapshot
from loaders import edits
from loaders.edits import Mask
from loaders.merging.vertices import DESCRIPTIONS, MENTIONED, named
from loaders.tables import COLUMNS, KINDS, Frames

Confirm = Callable[[str], bool]
LARGEST_UNASKED = 1 / 5


def stale_hyperedges(snapshot: Snapshot, tables: Collection[str], spared: Mask) -> Mask:
    """Those that go unless the `tables` give them again. Locations follow their images."""
    stale = edits.from_origins(snapshot, *tables) & ~edits.holding(snapshot.hyperedges, spared)
    of_places = edits.of_relation(snapshot, Relation.LOCATION)
    stale &= ~(of_places & edits.from_origins(snapshot, "images"))
    # Links between embeddings are derived, so they are not rows that a table could give again.
    return stale & ~edits.from_origins(snapshot, "embeddings")


def unlisted(snapshot: Snapshot, frames: Frames, tables: Collection[str], spared: Mask) -> Mask:
    """The vertices that one of the `tables` used to describe."""
    gone = np.zeros(snapshot.vertices.height, bool)
    for name in DESCRIPTIONS.keys() & tables:
        key, _ = DESCRIPTIONS[name]
        listed = edits.mask(snapshot, edits.rows_of(snapshot, KINDS[key], frames[name][key]))
        gone |= snapshot.vertices["origin"].eq_missing(name).to_numpy() & ~listed
    return gone & ~spared


def strip(snapshot: Snapshot, gone: Mask) -> Snapshot:
    """Leave these vertices their ids alone. One that was hidden stays so."""
    rows = np.flatnonzero(gone)
    columns = {c for _, properties in DESCRIPTIONS.values() for c in properties} - {"hidden"}
    blank = snapshot.vertices.select(columns).clear(len(rows))
    return edits.set_properties(snapshot, rows, blank.with_columns(origin=pl.lit(MENTIONED)))


def drop_unnamed(snapshot: Snapshot, frames: Frames) -> Snapshot:
    """Remove the vertices that only relations made, once no table's relation names them."""
    is_derived = edits.from_origins(snapshot, "sift", "embeddings")
    is_derived |= edits.of_relation(snapshot, Relation.LOCATION) & edits.from_origins(
        snapshot, "images", "geoclusters"
    )
    used = edits.mask(snapshot, edits.flat(snapshot.hyperedges.filter(~is_derived))[1])
    used |= edits.mask(snapshot, edits.rows_of(snapshot, Kind.IMAGE, named(frames, Kind.IMAGE)))
    unused = snapshot.vertices.select(
        pl.col("origin").eq_missing(MENTIONED) & (pl.col("kind") != Kind.PLACE.value)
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
    warning = f"--sync would remove {' and '.join(losses)}."
    if losses and not (confirm and confirm(warning)):
        raise InputError(f"{warning} Nothing was changed. If the tables are whole, add --yes.")


def _sizes(snapshot: Snapshot) -> dict[str, int]:
    """About how many rows each table gave."""
    is_membership = pl.col("kind") == Relation.MEMBERSHIP.value
    rows = pl.when(is_membership).then(pl.col("members").list.len() - 1).otherwise(1)
    entries = pl.concat(
        [
            snapshot.hyperedges.select("origin", rows.cast(pl.Int64).alias("rows")),
            snapshot.vertices.select("origin", rows=pl.lit(1, pl.Int64)),
        ]
    )
    return dict.fromkeys(COLUMNS, 0) | dict(entries.group_by("origin").sum().iter_rows())
