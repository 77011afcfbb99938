"""The one rule for what may be shown. Everything that is ranked or named is derived from it.

An image is shown unless it is hidden or forgotten. A tag, a spelling merge and a geocluster, with
its name, centre and id, are shown as far as shown images and their positions account for them.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from graph.model import Kind, Relation
from graph.pictures import FILE, KEY, is_from
from graph.snapshot import Snapshot
from loaders import edits
from loaders.derived.audit import empty_places, with_shown_places
from loaders.derived.geoclusters import update_geoclusters
from loaders.derived.locations import hidden, places_of, shown_points
from loaders.derived.names import name_geoclusters
from loaders.derived.spellings import update_spellings
from loaders.edits import Mask
from loaders.merging.privacy import listed

RULE_VERSION = 1  # changes whenever `public` would give something else for the same collection


def public(snapshot: Snapshot) -> Snapshot:
    """The part of the collection that may be shown: `snapshot` itself, if that is all of it."""
    shown = _with_listed_hidden(snapshot)
    unshown = _unshown_tags(shown)
    placed = with_shown_places(shown, shown.vertices["id"].filter(unshown))
    if placed is not shown:
        shown, unshown = placed, _unshown_tags(placed)
    is_stray = _stray_variants(shown, unshown)
    if is_stray.any():
        spelling = pl.when(~pl.Series(is_stray)).then("variant_of")
        shown = replace(shown, vertices=shown.vertices.with_columns(spelling))
    return edits.drop_vertices(shown, hidden(shown) | unshown | empty_places(shown))


def settled(snapshot: Snapshot) -> Snapshot:
    """The collection as it should be stored after changes by Cypher, or else `snapshot` itself.

    Hidden images stay, with their tags. What is derived comes from the shown ones alone.
    """
    snapshot = without_unshown_pictures(snapshot)
    unshown = _unshown_tags(snapshot)
    respell = _stray_variants(snapshot, unshown).any()
    snapshot = with_shown_places(snapshot, snapshot.vertices["id"].filter(unshown))
    is_placed = places_of(snapshot, edits.of_relation(snapshot, Relation.LOCATION)) >= 0
    if (~is_placed & ~np.isnan(shown_points(snapshot)[:, 0])).any():  # such as one shown again
        snapshot = name_geoclusters(update_geoclusters(snapshot, None, afresh=False))
    if unshown.any() or empty_places(snapshot).any():
        snapshot = _without_leftovers(snapshot)
    return update_spellings(snapshot) if respell else snapshot


def without_unshown_pictures(snapshot: Snapshot) -> Snapshot:
    """Without the embeddings of hidden images, and of files that are no longer an image's."""
    is_gone = pl.col("hidden").fill_null(False) | (is_from(FILE) & pl.col("path").is_null())
    if not snapshot.vertices.select((is_gone & KEY.is_not_null()).any()).item():
        return snapshot
    return replace(snapshot, vertices=snapshot.vertices.with_columns(pl.when(~is_gone).then(KEY)))


def _with_listed_hidden(snapshot: Snapshot) -> Snapshot:
    """Hide the users and images that are stored although they are listed as forgotten or private.

    Hashing every id is slow, so it is done only while a write is unfinished. Otherwise only a
    vertex that was made by hand can be among the forgotten.
    """
    hashes = snapshot.forgotten | snapshot.private if snapshot.unfinished else snapshot.forgotten
    for kind in (Kind.IMAGE, Kind.USER) if hashes else ():
        vertices = snapshot.vertices[edits.span(snapshot, kind)]
        ids = vertices["id"].filter(vertices["origin"].is_null() | snapshot.unfinished)
        rows = edits.rows_of(snapshot, kind, pl.Series(listed(hashes, kind, ids), dtype=pl.String))
        flags = pl.DataFrame({"hidden": [True] * len(rows)}, {"hidden": pl.Boolean})
        snapshot = edits.set_properties(snapshot, rows, flags)
    return snapshot


def _unshown_tags(snapshot: Snapshot) -> Mask:
    """The tags that are hidden, or are in no hyperedge but those with a hidden member."""
    hyperedges, is_hidden = snapshot.hyperedges.select("members"), hidden(snapshot)
    if is_hidden.any():
        hyperedges = hyperedges.filter(~edits.holding(hyperedges, is_hidden))
    unshown = ~edits.in_use(snapshot, hyperedges)
    unshown[: edits.span(snapshot, Kind.TAG).start] = False
    return unshown


def _stray_variants(snapshot: Snapshot, unshown: Mask) -> Mask:
    """The tags that are merged into a spelling that is not shown."""
    ids = snapshot.vertices["id"].filter(unshown)
    return snapshot.vertices["variant_of"].is_in(ids.implode()).fill_null(False).to_numpy()


def _without_leftovers(snapshot: Snapshot) -> Snapshot:
    """Remove the loaded tags and geoclusters whose images have all been deleted."""
    is_derived = pl.col("kind").is_in([Kind.TAG.value, Kind.PLACE.value])
    left = snapshot.vertices.select(is_derived & pl.col("origin").is_not_null()).to_series()
    in_use = edits.in_use(snapshot, snapshot.hyperedges)
    in_use[edits.span(snapshot, Kind.PLACE)] = False
    places = places_of(snapshot, edits.of_relation(snapshot, Relation.LOCATION))
    in_use[places[places >= 0]] = True
    return edits.drop_vertices(snapshot, left.to_numpy() & ~in_use)
