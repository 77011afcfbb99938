"""Merges tables into a snapshot."""

from dataclasses import replace

import polars as pl

from graph.model import DIRECTED, Kind, Relation
from graph.snapshot import Snapshot
from graph.text import clean_tag
from loaders.edits import add_vertices, put_hyperedges, rows_of
from loaders.tables import COLUMNS, Tables

_KINDS = {
    "image": Kind.IMAGE,
    "other": Kind.IMAGE,
    "owner": Kind.USER,
    "user": Kind.USER,
    "friend": Kind.USER,
    "followed": Kind.USER,
    "group": Kind.GROUP,
    "place": Kind.PLACE,
    "tag": Kind.TAG,
}


def merge(snapshot: Snapshot, tables: Tables) -> Snapshot:
    t = {name: tables.frames.get(name, pl.DataFrame(schema=COLUMNS[name])) for name in COLUMNS}
    images = t["images"]
    own = images.select("image", user="owner", tag="tags").explode("tag")
    taggings = pl.concat([t["taggings"], own], how="diagonal").with_columns(
        clean_tag(pl.col("tag"))
    )
    parts = {
        Relation.TAGGING: ("taggings", taggings.filter(pl.col("tag") != "")),
        Relation.OWNERSHIP: ("images", images.select("image", "owner").drop_nulls()),
        Relation.FAVORITE: ("favorites", t["favorites"]),
        Relation.FRIENDSHIP: ("friends", t["friends"]),
        Relation.FOLLOW: ("follows", t["follows"]),
        Relation.SIMILARITY: ("similar", t["similar"]),
        Relation.MEMBERSHIP: ("memberships", t["memberships"]),
        Relation.LOCATION: ("images", images.select("image", "owner", "place").drop_nulls("place")),
    }
    named = [
        images.select("title", "views", "taken", "lat", "lon", id="image", kind=pl.lit("image"))
    ]
    named += [
        rows.select(id=pl.col(c).drop_nulls().unique()).with_columns(kind=pl.lit(_KINDS[c].value))
        for _, rows in parts.values()
        for c in rows.columns
        if c in _KINDS
    ]
    new = pl.concat(named, how="diagonal").unique(["kind", "id"], keep="first")
    snapshot = add_vertices(snapshot, new.with_columns(name=pl.when(kind="geocluster").then("id")))
    for relation, (origin, rows) in parts.items():
        ids = [c for c in rows.columns if c in _KINDS]
        rows = rows.with_columns(rows_of(snapshot, _KINDS[c], rows[c]) for c in ids)
        rows = rows.with_columns(members=pl.concat_list(ids).list.drop_nulls())
        if relation in (Relation.MEMBERSHIP, Relation.LOCATION):
            rows = (
                rows.explode("members")
                .group_by(ids[-1])
                .agg(pl.col("members").unique())
                .sort(ids[-1])
            )
        if relation not in DIRECTED:
            rows = rows.with_columns(pl.col("members").list.sort())
        rows = rows.unique("members", maintain_order=True)
        snapshot = put_hyperedges(
            snapshot, rows.with_columns(kind=pl.lit(relation.value), origin=pl.lit(origin))
        )
    return replace(snapshot, fingerprint="")
