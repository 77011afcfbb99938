"""Brings the rows of all sources into one form, in which each row knows its origin."""

import polars as pl

from graph.model import ADDED, FLICKR, PHOTOS, Relation
from graph.snapshot import Snapshot, members_as
from graph.text import clean_tag
from loaders.merging.hyperedges import has_repeats
from loaders.merging.identity import is_photo
from loaders.merging.vertices import DESCRIPTIONS
from loaders.tables import BY_HAND, COLUMNS, EVENT_TYPES, Frames, Tables, table

# For each type of event that makes a hyperedge, the frame that takes it.
_FRAMES = {
    "favorite": "favorites",
    "follow": "follows",
    "view": "views",
    "dislike": "dislikes",
    "block": "blocks",
}
# For each type of event that removes a hyperedge, the kind of that hyperedge.
REMOVES = {
    "unfavorite": Relation.FAVORITE.value,
    "undislike": Relation.DISLIKE.value,
    "unfollow": Relation.FOLLOW.value,
    "unblock": Relation.BLOCK.value,
    "untag": Relation.TAGGING.value,
}


def with_origins(tables: Tables, origin: str | None) -> Frames:
    """Every table, with the column `origin`: the one given, or else that of the row's source."""
    frames = {}
    for name in COLUMNS:
        frame = table(name, tables.frames.get(name, pl.DataFrame()))
        origins, start = pl.lit(origin or name), 0
        for source, count in () if origin else tables.runs(name):
            if source != name:
                is_within = pl.int_range(pl.len()).is_between(start, start + count, "left")
                origins = pl.when(is_within).then(pl.lit(source)).otherwise(origins)
            start += count
        frames[name] = frame.with_columns(origin=origins)
    return frames


def tidy(given: Frames, saved: Snapshot | None) -> Frames:
    """One row for each image, user and group, clean tags, and each type of event in its frame."""
    frames = dict(given)
    if saved:
        frames["images"] = _with_saved_origins(frames["images"], saved)
        frames["hyperedges"] = pl.concat([frames["hyperedges"], _saved_hyperedges(saved)])
    frames["own tags"] = frames["images"].select("image", "origin", tag="tags").explode("tag")
    frames["images"] = frames["images"].drop("tags")
    for name, (key, _) in DESCRIPTIONS.items():
        frames[name] = _last(frames[name], key)
    for name in ("own tags", "taggings"):
        frames[name] = (
            frames[name].with_columns(clean_tag(pl.col("tag"))).filter(pl.col("tag") != "")
        )
    member = pl.element()
    tag = pl.lit("tag:") + clean_tag(member.str.strip_prefix("tag:"))
    cleaned = pl.col("members").list.eval(
        pl.when(member.str.starts_with("tag:")).then(tag).otherwise(member)
    )
    members = pl.when(pl.col("stored_origin").is_null()).then(cleaned).otherwise("members")
    frames["hyperedges"] = frames["hyperedges"].with_columns(members)
    return _with_events_apart(frames)


def without_removals(frames: Frames) -> Frames:
    """The frames whose ids make vertices."""
    return {name: frame for name, frame in frames.items() if name != "removals"}


def _last(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """One row for each key. Later values win, and empty cells erase nothing."""
    if not has_repeats(rows, [key]):
        return rows
    origin = pl.col("origin")
    source = pl.coalesce(origin.filter(origin.is_in([PHOTOS, FLICKR])).last(), origin.last())
    values = pl.exclude("origin").last(ignore_nulls=True)
    return rows.group_by(key, maintain_order=True).agg(values, source)


def _with_events_apart(frames: dict[str, pl.DataFrame]) -> Frames:
    """The user that `events` calls `other` becomes `followed`: elsewhere `other` is an image."""
    targets = (
        pl.when(pl.col("type").is_in([t for t, used in EVENT_TYPES.items() if c in used])).then(c)
        for c in ("image", "other", "tag")
    )
    events = frames.pop("events").with_columns(targets).rename({"other": "followed"})
    events = events.remove(pl.col("user") == pl.col("followed"))
    for event_type, name in _FRAMES.items():
        target = "image" if "image" in EVENT_TYPES[event_type] else "followed"
        part = events.filter(type=event_type).select("user", target, "weight", "at", "origin")
        frames[name] = pl.concat([frames[name], part]) if name in frames else part
    removals = events.filter(pl.col("type").is_in(list(REMOVES))).select(
        pl.col("type").replace(REMOVES).alias("kind"),
        *("user", "image", "followed", clean_tag(pl.col("tag")), "at"),
    )
    return frames | {"removals": removals.remove(pl.col("tag") == "")}


def _with_saved_origins(images: pl.DataFrame, saved: Snapshot) -> pl.DataFrame:
    """The images of an export, each with the origin that it had. Format 1 did not tell photos."""
    known = saved.vertices.filter(pl.col("origin").is_in([PHOTOS, FLICKR, ADDED]), kind="image")
    was = pl.col("image").replace_strict(known["id"], known["origin"], default=None)
    photo = pl.when(is_photo(pl.col("image"), pl.col("path"))).then(pl.lit(PHOTOS))
    return images.with_columns(origin=pl.coalesce(was, photo, "origin"))


def _saved_hyperedges(saved: Snapshot) -> pl.DataFrame:
    return table("hyperedges", as_rows(saved, saved.hyperedges)).with_columns(
        origin=pl.lit("hyperedges")
    )


def as_rows(snapshot: Snapshot, hyperedges: pl.DataFrame) -> pl.DataFrame:
    """Stored hyperedges as rows of the table `hyperedges`."""
    keys = snapshot.vertices.select(pl.format("{}:{}", "kind", "id")).to_series()
    origin = pl.col("origin").fill_null(BY_HAND)
    return hyperedges.with_columns(members_as(keys), stored_origin=origin)
