"""Migrates format 1, in which folders of photos and Flickr exports had the origins of tables."""

from dataclasses import replace

import polars as pl

from graph.model import FLICKR, PHOTOS, Relation
from graph.snapshot import Snapshot
from loaders import edits
from loaders.edits import Mask
from loaders.merging.coverage import accounts_of, of_accounts, owned_by
from loaders.merging.identity import is_photo
from loaders.tables import Tables

_FLICKR_TABLES = ("images", "taggings", "favorites", "follows", "memberships")


def upgraded(snapshot: Snapshot, tables: Tables) -> Snapshot:
    """It goes by the contents, since a command other than `load` may have raised the format."""
    return _with_accounts(_with_photos(snapshot), tables)


def _with_photos(snapshot: Snapshot) -> Snapshot:
    photos = edits.vertices_from(snapshot, "images")
    candidates = snapshot.vertices.select("id", "path").filter(photos)
    photos[photos] = candidates.select(is_photo(pl.col("id"), pl.col("path"))).to_series()
    if not photos.any():
        return snapshot
    own = edits.of_relation(snapshot, Relation.OWNERSHIP, Relation.TAGGING)
    own &= edits.from_origins(snapshot, "images") & edits.holding(snapshot.hyperedges, photos)
    return _with_origin(snapshot, PHOTOS, photos, own)


def _with_accounts(snapshot: Snapshot, tables: Tables) -> Snapshot:
    """An account is recognised when its export comes again: until then it is one of the `users`."""
    accounts = accounts_of(snapshot, tables) & edits.vertices_from(snapshot, "users")
    if not accounts.any():
        return snapshot
    uploads = owned_by(snapshot, accounts) & edits.vertices_from(snapshot, "images")
    theirs = of_accounts(snapshot, accounts, uploads, _FLICKR_TABLES)
    groups = edits.of_relation(snapshot, Relation.MEMBERSHIP)
    groups &= (snapshot.hyperedges["members"].list.len() == 2).to_numpy()
    theirs |= groups & edits.holding(snapshot.hyperedges, accounts)
    theirs &= edits.from_origins(snapshot, *_FLICKR_TABLES)
    return _with_origin(snapshot, FLICKR, accounts | uploads, theirs)


def _with_origin(snapshot: Snapshot, origin: str, vertices: Mask, hyperedges: Mask) -> Snapshot:
    def marked(rows: pl.DataFrame, chosen: Mask) -> pl.DataFrame:
        return rows.with_columns(rows["origin"].set(pl.Series(chosen), origin))

    return replace(
        snapshot,
        vertices=marked(snapshot.vertices, vertices),
        hyperedges=marked(snapshot.hyperedges, hyperedges),
    )
