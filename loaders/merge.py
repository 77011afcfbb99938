"""Merges tables into a snapshot. Pure: loading twice or in parts ranks as loading once does."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace

import numpy as np
import polars as pl

from graph.errors import InputError
from graph.model import Kind, Settings
from graph.progress import step
from graph.snapshot import Snapshot
from graph.text import clean_tag
from loaders import edits
from loaders.derived.geoclusters import update_geoclusters
from loaders.derived.names import name_geoclusters
from loaders.derived.spellings import update_spellings
from loaders.merging import hyperedges, sync, vertices
from loaders.merging.privacy import admitted, screen
from loaders.merging.sync import Confirm
from loaders.tables import COLUMNS, Frames, Tables, table


@dataclass(frozen=True)
class MergeOptions:
    """A setting that is None keeps its stored value."""

    min_tag_count: int | None = None
    min_group_size: int | None = None
    merge_tags: bool | None = None
    place_size: float | None = None
    places: int | None = None
    keep_views: float | None = None
    include_private: bool = False
    sync: bool = False
    confirm: Confirm | None = None  # asked before a sync removes much; None declines

    def __post_init__(self) -> None:
        if self.place_size is not None and self.places is not None:
            raise InputError("Give --place-size or --places, not both.")
        for name, least in {"min_tag_count": 0, "min_group_size": 0, "places": 1}.items():
            if (value := getattr(self, name)) is not None and not least <= value < 2**31:
                raise InputError(f"--{name.replace('_', '-')} must be a count of {least} or more.")
        if self.place_size is not None and not 0 < self.place_size < float("inf"):
            raise InputError("--place-size must be a number of metres above 0.")

    def settings(self, stored: Settings) -> Settings:
        given = {f.name: v for f in fields(stored) if (v := getattr(self, f.name)) is not None}
        return replace(replace(stored, places=None) if self.place_size else stored, **given)


@dataclass(frozen=True, eq=False)
class Merged:
    snapshot: Snapshot
    withheld: int  # the images left out for being private or forgotten


def merge(snapshot: Snapshot, tables: Tables, options: MergeOptions | None = None) -> Snapshot:
    return merge_and_count(snapshot, tables, options or MergeOptions()).snapshot


def merge_and_count(stored: Snapshot, tables: Tables, options: MergeOptions) -> Merged:
    saved = tables.saved or Snapshot(settings=stored.settings)
    synced = tables.frames.keys() if options.sync else ()
    with step("Merging the tables"):
        screened = screen(stored, _tidy(tables.frames), options.include_private)
        frames = screened.frames
        snapshot = vertices.add_missing(
            screened.snapshot, frames, admitted(screened.snapshot, saved.vertices)
        )
        snapshot = _put(snapshot, frames, synced, screened.withheld, options.confirm)
    snapshot = replace(
        snapshot,
        settings=options.settings(saved.settings),
        private=snapshot.private | saved.private,
        forgotten=snapshot.forgotten | saved.forgotten,
    )
    placed = frames["images"]
    if "images" in synced:
        unlisted = snapshot.vertices.filter(kind=Kind.IMAGE.value, origin=vertices.MENTIONED)
        placed = pl.concat([placed, unlisted.select(image="id")], how="diagonal")
    else:
        placed = placed.filter(pl.col("place").is_not_null() | ~pl.col("geo_is_public"))
    if tables.saved and stored.vertices.is_empty():  # an export brings its places, names and all
        stored = replace(snapshot, settings=saved.settings)
    return Merged(derive(stored, snapshot, placed), len(screened.withheld))


def derive(old: Snapshot, new: Snapshot, placed: pl.DataFrame | None = None) -> Snapshot:
    """Bring the geoclusters and the spelling merges of `new` up to date."""
    cuts = [(s.settings.place_size, s.settings.places) for s in (old, new)]
    with step("Finding places"):
        new = update_geoclusters(new, placed, afresh=old.unfinished or cuts[0] != cuts[1])
        if old.unfinished or not _same(old, new):
            new = name_geoclusters(new)
    with step("Merging spellings"):
        return replace(update_spellings(new), fingerprint="")


def _same(old: Snapshot, new: Snapshot) -> bool:
    return old.hyperedges.height == new.hyperedges.height and old.vertices.equals(new.vertices)


def _put(
    snapshot: Snapshot,
    frames: Frames,
    synced: Collection[str],
    withheld: list[str],
    confirm: Confirm | None,
) -> Snapshot:
    nothing = np.zeros(snapshot.hyperedges.height, bool)
    added = hyperedges.put_all(vertices.describe(snapshot, frames, False), frames, nothing)
    if not synced:
        return added
    # A private image is still in its table, so it stays as it is, hidden.
    spared = edits.mask(snapshot, edits.rows_of(snapshot, Kind.IMAGE, pl.Series(withheld)))
    stale = sync.stale_hyperedges(snapshot, synced, spared)
    result = hyperedges.put_all(vertices.describe(snapshot, frames, True), frames, stale)
    result = sync.strip_unlisted(result, frames, synced, spared)
    sync.ask_if_much(snapshot, added, result, confirm)
    return sync.drop_unnamed(result, frames)


def _tidy(given: Frames) -> Frames:
    """Every table, with one row for each image, user and group, and with clean tags."""
    frames = {name: table(name, given.get(name, pl.DataFrame())) for name in COLUMNS}
    frames["own tags"] = frames["images"].select("image", tag="tags").explode("tag")
    frames["images"] = frames["images"].drop("tags")
    for name, (key, _) in vertices.DESCRIPTIONS.items():
        frames[name] = hyperedges.latest(frames[name], [key])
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
    return frames | {"hyperedges": frames["hyperedges"].with_columns(members)}
