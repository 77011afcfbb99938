"""Finds the Flickr accounts in a collection of format 1, which stored their exports as tables."""

from dataclasses import replace

import numpy as np
import polars as pl

from graph.model import FLICKR, Relation
from graph.snapshot import Snapshot
from graph.store import Store
from loaders import edits
from loaders.edits import Mask
from loaders.merging.upgrade import upgraded
from loaders.tables import Scope, Tables

_PAGE = r"^https?://(?:www\.)?flickr\.com/photos/[^/]+/(\d+)/?$"


def migrate(store: Store) -> None:
    """Call this before a write, since that makes the collection format 2."""
    is_format_1 = store.cypher("MATCH (h:Hyperlens {format: 1}) RETURN 1").rows
    if is_format_1 and _accounts(store.snapshot()):
        store.update(with_accounts, finishes=False)


def with_accounts(snapshot: Snapshot) -> Snapshot:
    """Give the origin `flickr` to what the exports gave, so that no table's sync removes it."""
    scopes = tuple(Scope(account=account) for account in _accounts(snapshot))
    if not scopes:
        return snapshot
    snapshot = upgraded(snapshot, Tables(scopes=scopes))
    # An export also describes the contacts, groups and other people's photos that it links to.
    is_theirs = edits.from_origins(snapshot, FLICKR)
    linked = edits.in_use(snapshot, snapshot.hyperedges.filter(is_theirs))
    linked &= ~edits.in_use(snapshot, snapshot.hyperedges.filter(~is_theirs))
    linked &= _has_its_page(snapshot) | edits.vertices_from(snapshot, "users", "groups")
    origins = snapshot.vertices["origin"].set(pl.Series(linked), FLICKR)
    return replace(snapshot, vertices=snapshot.vertices.with_columns(origins))


def _accounts(snapshot: Snapshot) -> list[str]:
    """The described users whose images all have what an export gave, and nothing else.

    An export gave each photo its views and the address of its page, and tags only as taggings.
    """
    tags = edits.of_relation(snapshot, Relation.TAGGING) & edits.from_origins(snapshot, "images")
    fits = _has_its_page(snapshot) & snapshot.vertices["views"].is_not_null().to_numpy()
    fits &= ~edits.in_use(snapshot, snapshot.hyperedges.filter(tags))
    owners = edits.owners_of(snapshot, np.ones(snapshot.hyperedges.height, bool))
    is_owned = (owners >= 0) & edits.vertices_from(snapshot, "images")
    users = np.setdiff1d(owners[is_owned & fits], owners[is_owned & ~fits])
    return snapshot.vertices[users].filter(origin="users")["id"].to_list()


def _has_its_page(snapshot: Snapshot) -> Mask:
    has_page = (pl.col("url").str.extract(_PAGE) == pl.col("id")) & (pl.col("origin") == "images")
    return snapshot.vertices.select(has_page.fill_null(False)).to_series().to_numpy()
