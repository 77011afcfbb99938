"""What a sync removes: whatever its sources gave and no longer hold."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from graph.errors import InputError
from graph.model import ADDED, DROPPED, DROPPED_HIDDEN, FLICKR, PHOTOS, Kind, Relation
from graph.snapshot import Snapshot, members_as
from loaders import edits
from loaders.edits import Mask
from loaders.merging.coverage import Coverage, derived
from loaders.merging.rows import without_removals
from loaders.merging.vertices import DESCRIPTIONS, named
from loaders.tables import COLUMNS, KINDS, MENTIONED, Frames

Confirm = Callable[[str], bool]
LARGEST_UNASKED = 1 / 5


def remove_unlisted(snapshot: Snapshot, frames: Frames, covered: Coverage) -> Snapshot:
    """Take from each vertex what is no longer said of it, and remove those that nothing names."""
    for name, (key, columns) in DESCRIPTIONS.items():
        is_of_kind = (snapshot.vertices["kind"] == KINDS[key].value).to_numpy()
        rows = np.flatnonzero(covered.unlisted & is_of_kind)
        blank = snapshot.vertices.select(*columns, "vector").clear(len(rows))
        blank = blank.with_columns(origin=pl.lit(MENTIONED))
        if name == "images":
            was_hidden = pl.when(snapshot.vertices["hidden"][rows])
            origin = was_hidden.then(pl.lit(DROPPED_HIDDEN)).otherwise(pl.lit(DROPPED))
            blank = blank.with_columns(hidden=True, origin=origin)
        snapshot = edits.set_properties(snapshot, rows, blank)
    if "embeddings" in covered.origins:
        kept = edits.of_ids(snapshot, Kind.IMAGE, frames["embeddings"]["image"]) | covered.spared
        kept |= edits.vertices_from(snapshot, ADDED)
        rows = np.flatnonzero(snapshot.vertices["vector"].is_not_null().to_numpy() & ~kept)
        blank = snapshot.vertices.select("vector").clear(len(rows))
        snapshot = edits.set_properties(snapshot, rows, blank)
    snapshot = _leave_groups(snapshot, frames["memberships"], covered.accounts)
    return _drop_unnamed(_drop_images(snapshot), frames, FLICKR in covered.origins)


def _leave_groups(snapshot: Snapshot, memberships: pl.DataFrame, accounts: Mask) -> Snapshot:
    """Take Flickr accounts out of the groups that they no longer list. The other members stay."""
    for account in np.flatnonzero(accounts).tolist():
        listed = memberships.filter(user=snapshot.vertices["id"][account])["group"]
        left = edits.of_relation(snapshot, Relation.MEMBERSHIP)
        left &= edits.from_origins(snapshot, FLICKR)
        left &= ~edits.holding(snapshot.hyperedges, edits.of_ids(snapshot, Kind.GROUP, listed))
        others = pl.int_range(len(accounts), dtype=pl.UInt32, eager=True).scatter([account], None)
        shrunk = snapshot.hyperedges.filter(left).with_columns(members_as(others).list.drop_nulls())
        shrunk = shrunk.filter(pl.col("members").list.len() > 1)
        hyperedges = pl.concat([snapshot.hyperedges.filter(~left), shrunk])
        snapshot = replace(snapshot, hyperedges=hyperedges)
    return snapshot


def _drop_images(snapshot: Snapshot) -> Snapshot:
    """Remove the dropped images that nothing names but the Ownership that came with them."""
    dropped = edits.vertices_from(snapshot, DROPPED, DROPPED_HIDDEN)
    if not dropped.any():
        return snapshot
    own = edits.of_relation(snapshot, Relation.OWNERSHIP)
    own &= edits.from_origins(snapshot, "images", PHOTOS, FLICKR)
    used = edits.in_use(snapshot, snapshot.hyperedges.filter(~derived(snapshot) & ~own))
    return edits.drop_vertices(snapshot, dropped & ~used)


def _drop_unnamed(snapshot: Snapshot, frames: Frames, of_flickr: bool) -> Snapshot:
    """Remove the vertices that only relations made, once no relation names them."""
    used = edits.in_use(snapshot, snapshot.hyperedges.filter(~derived(snapshot)))
    used |= edits.of_ids(snapshot, Kind.IMAGE, named(without_removals(frames), Kind.IMAGE))
    used |= edits.of_ids(snapshot, Kind.USER, frames["users"]["user"])
    # A Flickr export describes other people, their photos and groups only for its links to them.
    origins = [MENTIONED, FLICKR] if of_flickr else [MENTIONED]
    unused = snapshot.vertices.select(
        pl.col("origin").is_in(origins).fill_null(False)
        & pl.col("vector").is_null()
        & (pl.col("kind") != Kind.PLACE.value)
    )
    return edits.drop_vertices(snapshot, unused.to_series().to_numpy() & ~used)


def ask_if_much(
    stored: Snapshot, added: Snapshot, synced: Snapshot, covered: Coverage, confirm: Confirm | None
) -> None:
    """Stop unless the person agrees, if a source loses more than a fifth of what it gave."""
    before, with_new, after = _sizes(stored), _sizes(added), _sizes(synced)
    names = {name: name for name in COLUMNS} | {
        PHOTOS: "what folders of photos gave",
        FLICKR: "what Flickr exports gave",
    }
    losses = [
        f"{lost / before[origin]:.0%} of {name}"
        for origin, name in names.items()
        if (lost := min(with_new[origin] - after[origin], before[origin]))
        > before[origin] * LARGEST_UNASKED
    ]
    scoped = covered.scoped & edits.vertices_from(stored, PHOTOS, FLICKR)
    if (gone := (scoped & covered.unlisted).sum()) > scoped.sum() * LARGEST_UNASKED:
        losses = [f"{gone:,} of the {scoped.sum():,} photos that these sources gave", *losses]
    if losses:
        ask(confirm, f"The sync would remove {' and '.join(losses)}.")


def ask(confirm: Confirm | None, warning: str) -> None:
    if not (confirm and confirm(warning)):
        raise InputError(f"{warning} Nothing was changed. If that is meant, add `confirm=`.")


def _sizes(snapshot: Snapshot) -> Counter[str]:
    """About how many rows each origin gave."""
    is_membership = pl.col("kind") == Relation.MEMBERSHIP.value
    rows = pl.when(is_membership).then(pl.col("members").list.len() - 1).otherwise(1)
    hyperedges = snapshot.hyperedges.filter(~derived(snapshot))
    sizes = Counter(dict(hyperedges.group_by("origin").agg(rows.sum()).iter_rows()))
    sizes.update(dict(snapshot.vertices["origin"].value_counts().iter_rows()))
    sizes["embeddings"] = snapshot.vertices["vector"].count()
    return sizes
