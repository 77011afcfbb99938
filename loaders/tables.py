"""The tables that every reader yields, and the options that readers share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import polars as pl

from graph.model import FLICKR, PHOTOS, Kind
from graph.snapshot import TIME, Snapshot

_TEXT, _NUMBER, _FLAG = pl.String(), pl.Float64(), pl.Boolean()
_EVENT: dict[str, pl.DataType] = {"weight": _NUMBER, "at": TIME}

COLUMNS: dict[str, dict[str, pl.DataType]] = {
    "images": {
        "image": _TEXT,
        "owner": _TEXT,
        "lat": _NUMBER,
        "lon": _NUMBER,
        "place": _TEXT,
        "title": _TEXT,
        "description": _TEXT,
        "tags": pl.List(_TEXT),
        "views": pl.Int64(),
        "taken": TIME,
        "uploaded": TIME,
        "url": _TEXT,
        "path": _TEXT,
        "license": _TEXT,
        "public": _FLAG,
        "geo_is_public": _FLAG,
        "hidden": _FLAG,
    },
    "taggings": {"user": _TEXT, "image": _TEXT, "tag": _TEXT, **_EVENT},
    "favorites": {"user": _TEXT, "image": _TEXT, **_EVENT},
    # `type` is one of EVENT_TYPES, and here `other` is a user.
    "events": {**dict.fromkeys(["user", "type", "image", "other", "tag"], _TEXT), **_EVENT},
    "friends": {"user": _TEXT, "friend": _TEXT, **_EVENT},
    "follows": {"user": _TEXT, "followed": _TEXT, **_EVENT},
    "memberships": {"user": _TEXT, "group": _TEXT},
    "similar": {"image": _TEXT, "other": _TEXT, "weight": _NUMBER},
    "embeddings": {"image": _TEXT, "vector": pl.List(pl.Float32)},
    "users": {"user": _TEXT, "name": _TEXT},
    "groups": {"group": _TEXT, "name": _TEXT},
    "hyperedges": {"kind": _TEXT, "members": pl.List(_TEXT), **_EVENT, "stored_origin": _TEXT},
}

REQUIRED: dict[str, tuple[str, ...]] = {
    "images": ("image",),
    "taggings": ("image", "tag"),
    "favorites": ("user", "image"),
    "events": ("user", "type"),
    "friends": ("user", "friend"),
    "follows": ("user", "followed"),
    "memberships": ("user", "group"),
    "similar": ("image", "other", "weight"),
    "embeddings": ("image", "vector"),
    "users": ("user",),
    "groups": ("group",),
    "hyperedges": ("kind", "members"),
}

# Each type of event, and the columns that name its target.
EVENT_TYPES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(["favorite", "unfavorite", "view", "dislike", "undislike"], ("image",)),
    **dict.fromkeys(["follow", "unfollow", "block", "unblock"], ("other",)),
    "untag": ("image", "tag"),
}

# The columns that hold ids, and of what.
KINDS: dict[str, Kind] = {
    **dict.fromkeys(["image", "other"], Kind.IMAGE),
    **dict.fromkeys(["user", "owner", "friend", "followed"], Kind.USER),
    "group": Kind.GROUP,
    "place": Kind.PLACE,
    "tag": Kind.TAG,
}

# A vertex's origin is the table that describes it, or this if only relations name it.
MENTIONED = "mentioned"
BY_HAND = "hand"  # the `stored_origin` of an exported hyperedge that has no origin

Frames = Mapping[str, pl.DataFrame]


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    columns: Mapping[str, str] = field(default_factory=dict)  # ours -> the file's
    tag_separator: str | None = None
    owner: str | None = None  # of the photos in a folder
    bbox: tuple[float, float, float, float] | None = None  # west, south, east, north
    date_order: str | None = None  # "dmy" or "mdy", where a column does not settle it
    skip_bad_rows: bool = False
    events: Mapping[str, str] = field(default_factory=dict)  # the file's type -> ours, or "ignore"
    liked_from: float | None = None  # the least rating that is a favorite
    include_positions: bool = False  # of a Flickr export, which does not say who may see them


@dataclass(frozen=True)
class Scope:
    """The part of a collection that a source speaks for, where that is not whole tables."""

    folder: Path | None = None  # the photos at or under this resolved path
    account: str | None = None  # this user's photos, favorites, contacts and groups


class BadRow(NamedTuple):
    file: Path | str
    line: int | None
    cause: str
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}{f', line {self.line}' if self.line else ''}: {self.cause}"


@dataclass(frozen=True, eq=False)
class Tables:
    """What a source holds, private rows included and marked, with tags as they were typed."""

    frames: Frames = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # how the source was read
    passed_over: tuple[str, ...] = ()  # "name: why", for videos, broken files and the like
    bad_rows: tuple[BadRow, ...] = ()  # they stop the load, unless it is told to skip them
    saved: Snapshot | None = None  # from an export: the settings, hashes and vertices of no table
    scopes: tuple[Scope, ...] = ()  # none for tables, which speak for all that they ever gave
    cleared: frozenset[str] = frozenset()  # the columns that the user told `load` to ignore
    joints: Mapping[str, tuple[tuple[str, int], ...]] = field(default_factory=dict)  # see `runs`
    skipped: tuple[pl.DataFrame, ...] = ()  # rows of `images`, with only what bad rows withhold

    def runs(self, name: str) -> tuple[tuple[str, int], ...]:
        """The rows of a table in their order, as runs: each an origin and a number of rows."""
        if name in self.joints or name not in self.frames:
            return self.joints.get(name, ())
        scoped = (PHOTOS if scope.folder else FLICKR for scope in self.scopes)
        return ((next(scoped, name), self.frames[name].height),)

    @classmethod
    def joined(cls, tables: Iterable["Tables"]) -> "Tables":
        """Checked tables as one, in their order."""
        parts = list(tables)
        found = {name: [p.frames[name] for p in parts if name in p.frames] for name in COLUMNS}
        return cls(
            {name: pl.concat(frames) for name, frames in found.items() if frames},
            tuple(note for part in parts for note in part.notes),
            tuple(name for part in parts for name in part.passed_over),
            tuple(row for part in parts for row in part.bad_rows),
            next((part.saved for part in reversed(parts) if part.saved), None),
            tuple(scope for part in parts for scope in part.scopes),
            frozenset(column for part in parts for column in part.cleared),
            {name: tuple(run for part in parts for run in part.runs(name)) for name in COLUMNS},
            tuple(rows for part in parts for rows in part.skipped),
        )


def table(name: str, rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` with all the columns of the table `name`, in their order and types."""
    return conform(rows, pl.Schema(COLUMNS[name]))


def conform(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """`frame` with exactly the columns of `schema`. Those that it lacks are null."""
    absent = (pl.lit(None).alias(name) for name in schema if name not in frame.columns)
    return frame.with_columns(absent).select(schema.names()).cast(schema).head(frame.height)


def id_columns(frame: pl.DataFrame) -> list[str]:
    return [column for column in frame.columns if column in KINDS]


def members_of(hyperedges: pl.DataFrame) -> pl.DataFrame:
    """The `edge` (a row), `kind` and `id` of each member in a table of hyperedges."""
    members = hyperedges.select("members").with_row_index("edge").explode("members")
    parts = pl.col("members").str.splitn(":", 2).struct.rename_fields(["kind", "id"])
    return members.with_columns(parts).unnest("members")
