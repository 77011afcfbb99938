"""Merges tables into a snapshot. Pure: loading twice or in parts ranks as loading once does."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime
from functools import cache

import numpy as np
import polars as pl

from graph.errors import InputError
from graph.model import ADDED, DROPPED, DROPPED_HIDDEN, Kind, Settings
from graph.progress import step
from graph.snapshot import Snapshot
from loaders.derived.geoclusters import update_geoclusters
from loaders.derived.names import name_geoclusters
from loaders.derived.spellings import update_spellings
from loaders.edits import Mask, set_properties
from loaders.merging import erasing, feedback, hyperedges, identity, rows, sync, vertices, views
from loaders.merging.coverage import Coverage, coverage
from loaders.merging.privacy import admitted, screen
from loaders.merging.sync import Confirm
from loaders.merging.upgrade import upgraded
from loaders.skipped import with_skipped
from loaders.tables import MENTIONED, Frames, Tables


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
    added: bool = False  # the rows are an application's, so no sync removes them
    # Gives the memberships that came through `add`. A sync keeps them, as if they were listed.
    added_members: Callable[[], pl.DataFrame] | None = None
    now: datetime = field(default_factory=lambda: datetime.now(UTC).replace(tzinfo=None))

    def __post_init__(self) -> None:
        if self.confirm:  # a load that an `add` has overtaken merges again, but asks only once
            object.__setattr__(self, "confirm", cache(self.confirm))
        if self.place_size is not None and self.places is not None:
            raise InputError("Give `place_size=` or `places=`, not both.")
        for name, least in {"min_tag_count": 0, "min_group_size": 0, "places": 1}.items():
            if (value := getattr(self, name)) is not None and not least <= value < 2**31:
                raise InputError(f"`{name}=` must be a count of {least} or more.")
        if self.place_size is not None and not 0 < self.place_size < math.inf:
            raise InputError("`place_size=` must be a number of metres above 0.")
        if self.keep_views is not None and not self.keep_views > 0:
            raise InputError("`keep_views=` must be a number of days above 0, or inf for all.")

    def settings(self, stored: Settings) -> Settings:
        names = {f.name for f in fields(stored)} & vars(self).keys()
        given = {name: value for name in names if (value := getattr(self, name)) is not None}
        if self.keep_views == math.inf:
            given["keep_views"] = None
        return replace(replace(stored, places=None) if self.place_size else stored, **given)


@dataclass(frozen=True, eq=False)
class Merged:
    snapshot: Snapshot
    withheld: int  # the images left out for being private or forgotten
    notes: tuple[str, ...] = ()  # how repeats and renamed photos were taken


def merge(snapshot: Snapshot, tables: Tables, options: MergeOptions | None = None) -> Snapshot:
    return merge_and_count(snapshot, tables, options or MergeOptions()).snapshot


def merge_and_count(stored: Snapshot, tables: Tables, options: MergeOptions) -> Merged:
    tables = with_skipped(tables, stored, options.sync, options.include_private)
    saved = tables.saved or Snapshot(settings=stored.settings)
    with step("Merging the tables"):
        # An export does not change the model, which would discard the embeddings.
        model = stored.settings.vision_model or saved.settings.vision_model
        snapshot = replace(
            upgraded(stored, tables),
            settings=replace(options.settings(saved.settings), vision_model=model),
            forgotten=stored.forgotten | saved.forgotten,
        )
        frames = rows.with_origins(tables, ADDED if options.added else None)
        if (
            options.sync
            and options.added_members
            and "memberships" in dict(tables.runs("memberships"))
        ):
            added = options.added_members().with_columns(origin=pl.lit("memberships"))
            frames = {**frames, "memberships": pl.concat([frames["memberships"], added])}
        snapshot, frames, notes = identity.recognise_photos(snapshot, frames)
        frames = views.without_old_rows(rows.tidy(frames, tables.saved), snapshot, options.now)
        screened = screen(snapshot, frames, options.include_private)
        snapshot, frames = erasing.erase_forgotten(screened.snapshot), screened.frames
        snapshot = vertices.add_missing(
            snapshot, rows.without_removals(frames), admitted(snapshot, saved.vertices)
        )
        nothing = np.zeros(snapshot.hyperedges.height, bool)
        merged, folded = put_rows(vertices.describe(snapshot, frames), frames, nothing, options)
        covered = None
        if options.sync:
            covered = coverage(snapshot, tables, frames, screened.withheld)
            described = vertices.describe(snapshot, frames, covered.origins)
            synced, _ = put_rows(described, frames, covered.hyperedges, options)
            synced = sync.remove_unlisted(synced, frames, covered)
            sync.ask_if_much(snapshot, merged, synced, covered, options.confirm)
            merged = synced
        merged = feedback.drop_untagged(views.without_old(merged, options.now))
    snapshot = replace(
        merged,
        private=merged.private | saved.private,
        undated=feedback.undated_times(snapshot, merged, saved, options.now),
    )
    placed = _placed(snapshot, frames["images"], tables, covered)
    if tables.saved and stored.vertices.is_empty():  # an export brings its places, names and all
        stored = replace(snapshot, settings=saved.settings)
    return Merged(derive(stored, snapshot, placed), len(screened.withheld), (*notes, *folded))


def derive(
    old: Snapshot, new: Snapshot, placed: pl.DataFrame | None = None, rename: bool = False
) -> Snapshot:
    """Bring the geoclusters and the spelling merges of `new` up to date."""
    cuts = [(s.settings.place_size, s.settings.places) for s in (old, new)]
    with step("Finding places"):
        afresh = old.unfinished or cuts[0] != cuts[1]
        new = update_geoclusters(_reopened(new), placed, afresh, before=old)
        if rename or old.unfinished or not _same(old, new):
            new = name_geoclusters(new)
    with step("Merging spellings"):
        return replace(update_spellings(new), fingerprint="")


def _reopened(snapshot: Snapshot) -> Snapshot:
    """Take the centres from the geoclusters that `add` has changed, so that they are made anew."""
    is_provisional = (pl.col("kind") == Kind.PLACE.value) & (pl.col("origin") == ADDED)
    places = snapshot.vertices.select(is_provisional.arg_true()).to_series()
    if places.is_empty():
        return snapshot
    blank = snapshot.vertices.select("lat", "lon").clear(len(places))
    return set_properties(snapshot, places, blank.with_columns(origin=pl.lit(MENTIONED)))


def _same(old: Snapshot, new: Snapshot) -> bool:
    return old.hyperedges.height == new.hyperedges.height and old.vertices.equals(new.vertices)


def put_rows(
    snapshot: Snapshot, frames: Frames, stale: Mask, options: MergeOptions
) -> tuple[Snapshot, list[str]]:
    """Add the hyperedges of the tables, and remove the `stale` ones that they no longer hold."""
    given = hyperedges.from_tables(snapshot, frames, stale)
    snapshot, notes = feedback.put_latest(snapshot, given, frames["removals"], options.added)
    return snapshot, given.notes + notes


def _placed(
    snapshot: Snapshot, images: pl.DataFrame, tables: Tables, covered: Coverage | None
) -> pl.DataFrame:
    """The images whose named place this load settles. A null `place` takes it back."""
    settles_all = "place" in tables.cleared or bool(covered and "images" in covered.origins)
    is_settled = pl.col("place").is_not_null() | ~pl.col("geo_is_public")
    placed = images.filter(is_settled | ((pl.col("origin") == "images") & settles_all))
    dropped = snapshot.vertices.filter(pl.col("origin").is_in([DROPPED, DROPPED_HIDDEN]))
    return pl.concat([placed, dropped.select(image="id")], how="diagonal")
