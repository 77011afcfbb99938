"""Runs the merge of a load on the part of the graph that some rows touch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from graph.delta import Key
from graph.model import ADDED, Kind, Relation
from graph.snapshot import Snapshot, digests
from graph.store.part import Wanted
from loaders import edits
from loaders.adding.rows import Addition
from loaders.merge import MergeOptions, put_rows
from loaders.merging import rows, vertices, views
from loaders.merging.hyperedges import FEEDBACK, RELATIONS
from loaders.merging.privacy import hashes_of_images, screen
from loaders.tables import COLUMNS, KINDS, Frames
from loaders.visibility import without_unshown_pictures
from loaders.visual.embeddings import with_vectors

_SHAPES = RELATIONS | FEEDBACK | {"memberships": (Relation.MEMBERSHIP, ("user", "group"))}
_OPINIONS = (Relation.FAVORITE, Relation.DISLIKE)
_DISPUTED = ("favorites", "dislikes", "follows", "blocks", "taggings")

Subject = tuple[Relation, dict[str, str | None]]  # with the ids of its members, by column


@dataclass(frozen=True, eq=False)
class MergedPart:
    before: Snapshot
    after: Snapshot
    frames: Frames  # without what is withheld
    withheld: int  # rows
    notes: list[str]


def tidied(addition: Addition) -> Frames:
    return rows.tidy(rows.with_origins(addition.tables, ADDED), None)


def wanted_by(frames: Frames) -> Wanted:
    """All that the merge of these rows could look at, but for removals."""
    keys = {Key(kind, id_) for kind in Kind for id_ in vertices.named(frames, kind)}
    together = {
        (relation.label, tuple(Key(KINDS[c], id_) for c, id_ in ids.items() if id_ is not None))
        for relation, ids in _subjects(frames)
    }
    groups = frames["memberships"]["group"]
    together |= {(Relation.MEMBERSHIP.label, (Key(Kind.GROUP, group),)) for group in groups}
    for kind, members in frames["hyperedges"].select("kind", "members").iter_rows():
        label = Relation(kind).label if kind in list(Relation) else kind
        named = (member.split(":", 1) for member in members)
        together.add((label, tuple(Key(Kind(k), id_) for k, id_ in named)))
    # An owner's tags, and a change of owner, meet the taggings that are there already.
    owned = frames["images"].drop_nulls("owner").select("image", "owner")
    for kind, pairs in ((Kind.TAG, frames["own tags"].select("image", "tag")), (Kind.USER, owned)):
        together |= {
            (Relation.TAGGING.label, (Key(Kind.IMAGE, image), Key(kind, id_)))
            for image, id_ in pairs.iter_rows()
        }
    images = {*frames["own tags"]["image"], *owned["image"]}
    return Wanted(keys, together, [Key(Kind.IMAGE, image) for image in images])


def _subjects(frames: Frames) -> Iterator[Subject]:
    """Each hyperedge that a row gives or removes, and the opposite of each opinion."""
    given = [
        (relation, row)
        for name, (relation, columns) in _SHAPES.items()
        for row in frames[name].select(columns).iter_rows(named=True)
    ]
    removals = frames["removals"].drop("at").iter_rows(named=True)
    given += [(Relation(row.pop("kind")), row) for row in removals]
    for relation, ids in given:
        yield from ((r, ids) for r in (_OPINIONS if relation in _OPINIONS else (relation,)))


def removal_subjects(frames: Frames, part: Snapshot) -> Iterator[tuple[str | None, ...]]:
    """The values of REMOVAL_KEY for each removal that could bear on these rows."""
    for relation, ids in _subjects(frames):
        yield relation.value, *map(ids.get, ("user", "image", "followed", "tag"))
    ids_of = part.vertices["id"]
    ownerships = part.hyperedges.filter(kind=Relation.OWNERSHIP.value)["members"].list
    owners = dict(zip(ids_of[ownerships.first()], ids_of[ownerships.last()], strict=True))
    owners |= dict(frames["images"].select("image", "owner").drop_nulls().iter_rows())
    image, _, tag = edits.taggings(part)
    tags = zip(ids_of[image], ids_of[tag], strict=True)
    for image_id, tag_id in (*tags, *frames["own tags"].select("image", "tag").iter_rows()):
        yield Relation.TAGGING.value, owners.get(image_id), image_id, None, tag_id


def merge_part(
    part: Snapshot, header: Snapshot, addition: Addition, given: Frames, now: datetime
) -> MergedPart:
    """Nothing is derived, and no vertex is deleted, as both need the whole collection."""
    before = _under(header, part, given)
    given = views.without_old_rows(given, before, now)
    screened = screen(before, given, include_private=False)
    frames = _dated(_with_upload_times(screened.frames, before, addition, now), before, now)
    after = vertices.add_missing(
        screened.snapshot, rows.without_removals(frames), Snapshot().vertices
    )
    after = vertices.describe(_cleared(after, frames, addition), frames)
    nothing = np.zeros(after.hyperedges.height, bool)
    after, _ = put_rows(after, frames, nothing, MergeOptions(added=True, now=now))
    if len(frames["embeddings"]):
        after = with_vectors(after, frames["embeddings"])
    after = without_unshown_pictures(after)
    withheld = sum(len(given[n]) - len(screened.frames[n]) for n in given if n != "own tags")
    return MergedPart(before, after, frames, withheld, list(addition.tables.passed_over))


def _under(header: Snapshot, part: Snapshot, frames: Frames) -> Snapshot:
    """The part with the collection's settings, and with only those hashes that concern it."""
    images, users = (vertices.named(frames, kind).to_list() for kind in (Kind.IMAGE, Kind.USER))
    hashes = hashes_of_images(images).union(digests(Kind.USER, users))
    undated = {kind: max(at, header.undated.get(kind, at)) for kind, at in part.undated.items()}
    return replace(
        part,
        settings=header.settings,
        private=hashes & header.private,
        forgotten=hashes & header.forgotten,
        undated={**header.undated, **undated},
    )


def _with_upload_times(
    frames: Frames, before: Snapshot, addition: Addition, now: datetime
) -> Frames:
    images = frames["images"]
    is_new = edits.rows_of(before, Kind.IMAGE, images["image"]).is_null()
    is_cleared = images["image"].is_in(list(addition.cleared.get(("images", "uploaded"), ())))
    present = pl.when(is_new & ~is_cleared).then(pl.lit(now))
    return {**frames, "images": images.with_columns(pl.col("uploaded").fill_null(present))}


def _dated(frames: Frames, before: Snapshot, now: datetime) -> Frames:
    """Give the rows without a time the present, or a later one that makes them the latest."""
    dated, step = dict(frames), timedelta(microseconds=2)
    stored = _times_by_user(before)
    timed = [frames[name].select("user", "at") for name in (*_DISPUTED, "views", "removals")]
    latest = (
        pl.concat([stored, *timed]).drop_nulls().group_by("user").agg(pl.col("at").max() + step)
    )
    earliest = max([now, *(time + step for time in before.undated.values())])
    present = pl.max_horizontal(
        pl.col("user").replace_strict(latest["user"], latest["at"], default=None), earliest
    )
    if (counted := frames["views"])["at"].has_nulls():  # two of one time would be one view
        undated = counted.filter(pl.col("at").is_null()).group_by("user", "image", "origin")
        counts = undated.agg(pl.col("weight").fill_null(1).sum())
        dated["views"] = pl.concat([counted.drop_nulls("at"), counts], how="diagonal")
    for name in (*_DISPUTED, "views", "removals"):
        if dated[name]["at"].has_nulls():
            dated[name] = dated[name].with_columns(pl.col("at").fill_null(present))
    return dated


def _times_by_user(part: Snapshot) -> pl.DataFrame:
    members = part.hyperedges.select("members", "at").explode("members").drop_nulls()
    named = part.vertices.select("kind", user="id")[members["members"]].with_columns(members["at"])
    users = named.filter(kind=Kind.USER.value).drop("kind")
    return pl.concat([users, part.removals.select("user", "at")])


def _cleared(snapshot: Snapshot, frames: Frames, addition: Addition) -> Snapshot:
    """Empty the properties that were given as null, unless their row is withheld."""
    for (name, column), ids in addition.cleared.items():
        if column in snapshot.vertices.columns:
            key = next(iter(COLUMNS[name]))
            admitted = frames[name][key].filter(frames[name][key].is_in(list(ids)))
            found = edits.rows_of(snapshot, KINDS[key], admitted)
            nulls = snapshot.vertices.select(column).clear(len(found))
            snapshot = edits.set_properties(snapshot, found, nulls)
    return snapshot
