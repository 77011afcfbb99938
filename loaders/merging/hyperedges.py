"""Turns the rows of the tables into hyperedges."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from graph.model import ADDED, DIRECTED, PHOTOS, Kind, Relation
from graph.snapshot import HYPEREDGES, Snapshot
from loaders import edits
from loaders.edits import Ints, Mask, rows_of
from loaders.merging.views import counted_views
from loaders.tables import BY_HAND, KINDS, Frames, conform, members_of

# The tables in which a row is one hyperedge, with the columns that hold its members, by kind.
RELATIONS = {
    "taggings": (Relation.TAGGING, ("image", "user", "tag")),
    "favorites": (Relation.FAVORITE, ("image", "user")),
    "friends": (Relation.FRIENDSHIP, ("user", "friend")),
    "follows": (Relation.FOLLOW, ("user", "followed")),
    "similar": (Relation.SIMILARITY, ("image", "other")),
}
# What only `events` gives, in the same form.
FEEDBACK = {
    "dislikes": (Relation.DISLIKE, ("image", "user")),
    "blocks": (Relation.BLOCK, ("user", "followed")),
    "views": (Relation.VIEW, ("image", "user")),
}
_VALUES = ("weight", "at", "origin")
# `is_undated` says that a row of this hyperedge had no time, though another may have given it one.
_GIVEN = pl.Schema({**HYPEREDGES, "is_undated": pl.Boolean()})


@dataclass(frozen=True, eq=False)
class Given:
    """What the tables say."""

    hyperedges: pl.DataFrame  # distinct, unless an export holds one twice
    replaced: Mask  # the stored ones that go, unless they are among these
    notes: list[str]


def from_tables(snapshot: Snapshot, frames: Frames, stale: Mask) -> Given:
    """The hyperedges of the tables. The `stale` ones count as not stored."""
    ownerships = _numbered(
        snapshot, frames["images"].select("image", "owner", "origin").drop_nulls()
    )
    owners, former = _owners(snapshot, ownerships, stale)
    own_tags, moved = _own_tags(snapshot, frames["own tags"], owners, stale)
    memberships, regrown = _memberships(snapshot, frames["memberships"], stale)
    shapes = RELATIONS | FEEDBACK
    numbered = {name: _numbered(snapshot, frames[name]) for name in shapes}
    numbered["taggings"] = pl.concat([own_tags, numbered["taggings"]], how="diagonal")
    numbered["views"] = counted_views(snapshot, numbered["views"], stale)
    parts = {
        name: _small(shapes[name][0], shapes[name][1], rows) for name, rows in numbered.items()
    }
    notes = [
        f"{frames[name].height:,} rows are {parts[name].height:,} {name}: "
        "of repeats, the latest by time counts, with its own weight"
        for name in ("favorites", "follows", "dislikes", "blocks", "taggings")
        if parts[name].height < frames[name].height
    ]
    if frames["views"].height:
        notes.append("Views are counted for each user and image, if later than the last one stored")
    owning = _small(Relation.OWNERSHIP, ("image", "owner"), ownerships)
    given = pl.concat(conform(part, _GIVEN) for part in (owning, *parts.values(), memberships))
    if frames["hyperedges"].height:
        others = conform(_any_kind(snapshot, frames["hyperedges"]), _GIVEN)
        is_exported = frames["hyperedges"]["stored_origin"].is_not_null()
        given = _latest_event(pl.concat([others.filter(~is_exported), given]), edits.KEY)
        given = pl.concat([given, others.filter(is_exported)])
    return Given(given, stale | former | moved | regrown, notes)


def has_repeats(rows: pl.DataFrame, key: list[str]) -> bool:
    return bool(rows.select(pl.struct(key).hash().n_unique()).item() < rows.height)


def _latest_event(rows: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """One row for each key: the latest by `at`, and of those at one time the heaviest.

    A row without a time is the latest, and its empty cells erase nothing.
    """
    if not has_repeats(rows, key):
        return rows
    is_repeated = rows.select(pl.struct(key).hash().is_duplicated()).to_series()
    at, weight = pl.col("at"), pl.col("weight")
    is_undated = at.is_null() | pl.col("is_undated")
    heaviness = pl.when(at.is_not_null()).then(weight.fill_null(-1))
    latest = (
        rows.filter(is_repeated)
        .sort(at, heaviness, nulls_last=True, maintain_order=True)
        .group_by(key, maintain_order=True)
        .agg(
            pl.exclude("weight", "is_undated").last(ignore_nulls=True),
            pl.when(at.last().is_null())
            .then(weight.last(ignore_nulls=True))
            .otherwise(weight.last()),
            is_undated=is_undated.any(),
        )
    )
    return pl.concat([rows.filter(~is_repeated), latest.select(rows.columns)])


def _numbered(snapshot: Snapshot, rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` with each id replaced by its vertex's row."""
    return rows.with_columns(rows_of(snapshot, KINDS[c.name], c) for c in rows if c.name in KINDS)


def _small(relation: Relation, columns: tuple[str, ...], rows: pl.DataFrame) -> pl.DataFrame:
    if relation is Relation.FRIENDSHIP:
        rows = rows.with_columns(user=pl.min_horizontal(columns), friend=pl.max_horizontal(columns))
    values = {name: _GIVEN[name] for name in (*_VALUES, "is_undated")}
    rows = conform(rows, pl.Schema(dict.fromkeys(columns, pl.UInt32()) | values))
    rows = _latest_event(rows, list(columns))
    members = pl.concat_arr(columns).arr.to_list()
    if any(rows[column].has_nulls() for column in columns):
        members = members.list.drop_nulls()
    return rows.with_columns(kind=pl.lit(relation.value), members=members)


def _any_kind(snapshot: Snapshot, rows: pl.DataFrame) -> pl.DataFrame:
    members = pl.concat(
        part.select("edge", "order", row=rows_of(snapshot, Kind(str(kind)), part["id"]))
        for (kind,), part in members_of(rows).with_row_index("order").group_by("kind")
    ).sort("order")
    is_directed = rows["kind"].is_in([relation.value for relation in DIRECTED])[members["edge"]]
    is_source = pl.col("edge").is_first_distinct() & is_directed
    ordered = members.sort("edge", ~is_source, "row").unique(["edge", "row"], maintain_order=True)
    lists = ordered.group_by("edge", maintain_order=True).agg("row")["row"]
    origin = pl.col("stored_origin").fill_null(pl.col("origin")).replace(BY_HAND, None)
    return conform(rows.with_columns(members=lists, origin=origin), HYPEREDGES)


def _owners(snapshot: Snapshot, given: pl.DataFrame, stale: Mask) -> tuple[Ints, Mask]:
    """Each image's owner from now on, and the Ownerships of the owners that `given` replaces."""
    owners = edits.owners_of(snapshot, ~stale)
    owners[given["image"].to_numpy()] = given["owner"].to_numpy()
    is_ownership = edits.of_relation(snapshot, Relation.OWNERSHIP)
    edges = snapshot.hyperedges.filter(is_ownership)
    images, users = (edits.member_of_kind(snapshot, edges, k) for k in (Kind.IMAGE, Kind.USER))
    replaced = edits.mask(snapshot, given["image"])[images] & (owners[images] != users)
    return owners, _within(is_ownership, replaced)


def _within(outer: Mask, inner: Mask) -> Mask:
    """A mask over the true entries of `outer`, as a mask over all."""
    both = np.zeros_like(outer)
    both[outer] = inner
    return both


def _own_tags(
    snapshot: Snapshot, given: pl.DataFrame, owners: Ints, stale: Mask
) -> tuple[pl.DataFrame, Mask]:
    """The tags of `images` as taggings by the owner, and the stored ones that change hands."""
    own = edits.of_relation(snapshot, Relation.TAGGING) & ~stale
    # Whatever else `add` writes has a time.
    added = edits.from_origins(snapshot, ADDED) & snapshot.hyperedges["at"].is_null().to_numpy()
    own &= edits.from_origins(snapshot, "images", PHOTOS) | added
    edges = snapshot.hyperedges.filter(own)
    image, user, tag = (
        edits.member_of_kind(snapshot, edges, kind) for kind in (Kind.IMAGE, Kind.USER, Kind.TAG)
    )
    moves = (image >= 0) & (tag >= 0) & (owners[image] >= 0) & (owners[image] != user)
    moved = pl.DataFrame({"image": image[moves], "tag": tag[moves]}).cast(pl.UInt32)
    moved = moved.with_columns(edges["origin"].filter(moves))
    rows = pl.concat([moved, _numbered(snapshot, given).select(moved.columns)])
    taggers = pl.Series("user", owners[rows["image"].to_numpy()]).cast(pl.UInt32, strict=False)
    return rows.with_columns(taggers), _within(own, moves)


def _memberships(snapshot: Snapshot, given: pl.DataFrame, stale: Mask) -> tuple[pl.DataFrame, Mask]:
    """The groups of `given` with all their users, and the hyperedges that these replace."""
    given = _numbered(snapshot, given)
    is_membership = edits.of_relation(snapshot, Relation.MEMBERSHIP)
    stored = snapshot.hyperedges.with_row_index().with_columns(stale=stale).filter(is_membership)
    grown = (
        stored.with_columns(key=edits.member_of_kind(snapshot, stored, Kind.GROUP))
        .filter(pl.col("key").is_in(given["group"].cast(pl.Int64).implode()))
        .sort(pl.col("origin").ne_missing("memberships"), maintain_order=True)
        .unique("key", keep="first", maintain_order=True)
    )
    staying = grown.filter(~pl.col("stale"))
    edge, member = edits.flat(staying)
    groups, users = given["group"].to_numpy(), given["user"].to_numpy()
    lists = edits.member_lists(
        np.concatenate([staying["key"].to_numpy()[edge], groups, groups]),
        np.concatenate([member, groups, users]),
    )
    rows = lists.join(grown.select("key", "index", *_VALUES), "key", "left", maintain_order="left")
    founders = given.group_by(key=pl.col("group").cast(pl.Int64)).agg(
        first=pl.col("origin").first()
    )
    rows = rows.join(founders, "key", "left", maintain_order="left")
    origin = pl.when(pl.col("index").is_null()).then("first").otherwise("origin")
    replaced = np.zeros_like(stale)
    replaced[grown["index"].to_numpy()] = True
    return rows.with_columns(kind=pl.lit(Relation.MEMBERSHIP.value), origin=origin), replaced
