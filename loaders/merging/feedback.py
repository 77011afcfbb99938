"""Lets the latest event win for each user and target, and keeps the removals that say so.

Each event is a claim that a hyperedge is there or is not, as of some moment. A dislike also
claims that there is no favorite, and the reverse. Only the latest claim about a hyperedge
matters, which is why neither the order of rows nor that of loads does.
"""

from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl

from graph.model import REMOVABLE, Kind, Relation
from graph.snapshot import REMOVAL_KEY, REMOVALS, TIME, Snapshot
from loaders import edits
from loaders.edits import Mask
from loaders.merging.hyperedges import Given
from loaders.tables import MENTIONED, conform

_FAVORITE, _DISLIKE = Relation.FAVORITE.value, Relation.DISLIKE.value
_OPPOSITE = {_FAVORITE: _DISLIKE, _DISLIKE: _FAVORITE}
_MEMBERS = {
    Relation.FAVORITE: {"image": Kind.IMAGE, "user": Kind.USER},
    Relation.DISLIKE: {"image": Kind.IMAGE, "user": Kind.USER},
    Relation.FOLLOW: {"user": Kind.USER, "other": Kind.USER},
    Relation.BLOCK: {"user": Kind.USER, "other": Kind.USER},
    Relation.TAGGING: {"image": Kind.IMAGE, "user": Kind.USER, "tag": Kind.TAG},
}
# The kinds of claim. Of two at one moment, the one named later here wins.
_STORED, _GIVEN, _REMOVAL, _IMPLIED = range(4)
# Moments are microseconds. These lie beyond all dates.
_EARLIEST, _BY_HAND, _LATEST = -(2**62), 2**61, 2**62
_CLAIMS = pl.Schema(
    {
        **REMOVALS,
        "moment": pl.Int64(),
        "claim": pl.Int8(),
        "is_new": pl.Boolean(),
        "row": pl.Int64(),
    }
)
_SUBJECT = [pl.col("kind").replace(_DISLIKE, _FAVORITE), *map(pl.col, REMOVAL_KEY[1:])]


def put_latest(
    snapshot: Snapshot, given: Given, withdrawn: pl.DataFrame, is_added: bool
) -> tuple[Snapshot, list[str]]:
    """Store the `given` hyperedges and the `withdrawn` ones' removals, if they are the latest."""
    claims = _claims(snapshot, given, withdrawn.rename({"followed": "other"}), is_added)
    if claims.is_empty():
        return edits.put_hyperedges(snapshot, given.hyperedges, given.replaced), []
    claim, moment = pl.col("claim"), pl.col("moment")
    winners = claims.sort("moment", "claim").unique(REMOVAL_KEY, keep="last")
    verdicts = winners.select(*REMOVAL_KEY, winner="claim", won_at="moment", dated="at")
    claims = claims.join(verdicts, REMOVAL_KEY, nulls_equal=True)
    lost = claims.filter(claim == _GIVEN, pl.col("winner") != _GIVEN)["row"]
    gone = given.replaced.copy()
    gone[claims.filter(claim == _STORED, pl.col("winner") >= _REMOVAL)["row"].to_numpy()] = True

    # While a favorite or a dislike stands, it says by itself that its opposite is gone.
    standing = winners.filter(claim <= _GIVEN).with_columns(pl.col("kind").replace(_OPPOSITE))
    implied = winners.filter(claim == _IMPLIED, moment > _EARLIEST)
    removals = [
        _lacking(snapshot.removals, winners),
        winners.filter(claim == _REMOVAL),
        _lacking(implied, standing),
    ]
    kept = given.hyperedges.remove(pl.int_range(pl.len()).is_in(lost.implode()))
    snapshot = replace(
        edits.put_hyperedges(snapshot, kept, gone),
        removals=pl.concat(part.select(REMOVALS.names()) for part in removals).sort(REMOVAL_KEY),
    )
    return snapshot, _notes(claims)


def _notes(claims: pl.DataFrame) -> list[str]:
    outdone = claims.filter(
        "is_new",
        pl.col("claim") != _IMPLIED,
        pl.col("moment") < pl.col("won_at"),
    )
    if outdone.is_empty():
        return []
    note = f"Events that gave way to a later one for the same user and target: {outdone.height:,}"
    if outdone["dated"].has_nulls():
        note += "; a row without a time counts as the latest"
    return [note]


def _lacking(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    return rows.join(others, REMOVAL_KEY, "anti", nulls_equal=True)


def _about(rows: pl.DataFrame, subjects: pl.DataFrame) -> pl.DataFrame:
    """The rows about a user and target of `subjects`. A favorite and a dislike are one subject."""
    return rows.join(subjects, _SUBJECT, "semi", nulls_equal=True)


def _claims(
    snapshot: Snapshot, given: Given, withdrawn: pl.DataFrame, is_added: bool
) -> pl.DataFrame:
    """All claims about the subjects that this load names, and that have a removal or a dislike."""
    sides = given.hyperedges, snapshot.hyperedges
    dislikes = [side.filter(kind=_DISLIKE) for side in sides]
    disputed = pl.concat(
        conform(part, REMOVALS)
        for part in (withdrawn, snapshot.removals, *(_with_ids(snapshot, d) for d in dislikes))
    )
    if disputed.is_empty():
        return _CLAIMS.to_frame()
    at = pl.col("at").dt.epoch("us")
    undated = pl.Series(list(snapshot.undated.values()), dtype=TIME).dt.epoch("us")
    loaded = pl.col("kind").replace_strict(list(snapshot.undated), undated, default=_EARLIEST)
    # Nothing tells when a hyperedge was made by hand, so a log from the past must not undo it.
    by_hand = pl.when(pl.col("origin").is_null() & (not is_added)).then(_BY_HAND)
    new, old = (
        _about(_with_ids(snapshot, _near(snapshot, side, disputed)), disputed) for side in sides
    )
    old = old.filter(~given.replaced[old["row"].to_numpy()])
    dated = pl.when(~pl.col("is_undated").fill_null(False)).then(at)
    parts = [
        (new, _GIVEN, True, dated.fill_null(_LATEST)),
        (withdrawn, _REMOVAL, True, at.fill_null(_LATEST)),
        (old, _STORED, False, pl.coalesce(at, by_hand, loaded)),
        # Whoever made a hyperedge beside its removal did so later.
        (_lacking(snapshot.removals, old), _REMOVAL, False, pl.coalesce(at, loaded)),
    ]
    claims = pl.concat(
        conform(rows.with_columns(claim=claim, is_new=is_new, moment=moment), _CLAIMS)
        for rows, claim, is_new, moment in parts
    )
    claims = _about(claims, claims.filter("is_new"))
    return pl.concat([claims, _implied(claims)])


def _implied(claims: pl.DataFrame) -> pl.DataFrame:
    """A favorite ends a dislike from just before it, so of two at one time the dislike wins."""
    moment = pl.col("moment") - (pl.col("kind") == _FAVORITE).cast(pl.Int64)
    implied = claims.filter(pl.col("claim") <= _GIVEN, pl.col("kind").is_in(list(_OPPOSITE)))
    return implied.with_columns(
        pl.col("kind").replace(_OPPOSITE),
        claim=pl.lit(_IMPLIED, pl.Int8),
        moment=moment,
        at=pl.when(moment.abs() < _BY_HAND - 1).then(moment).cast(TIME),
    )


def _near(snapshot: Snapshot, hyperedges: pl.DataFrame, subjects: pl.DataFrame) -> pl.DataFrame:
    """A quick first cut: the hyperedges, with their `row`, whose kind and first member may fit."""
    firsts = edits.of_ids(snapshot, Kind.IMAGE, subjects["image"])
    firsts |= edits.of_ids(snapshot, Kind.USER, subjects.drop_nulls("other")["user"])
    kinds = subjects["kind"].unique()
    return hyperedges.with_row_index("row").filter(
        firsts[hyperedges["members"].list.first().to_numpy()],
        pl.col("kind").is_in([*kinds, *kinds.replace(_OPPOSITE)]),
    )


def _with_ids(snapshot: Snapshot, hyperedges: pl.DataFrame) -> pl.DataFrame:
    """Those that a user can take back, with the columns that name them in a removal."""
    parts, members = [], pl.col("members").list
    for relation, columns in _MEMBERS.items():
        part = hyperedges.filter(members.len() == len(columns), kind=relation.value)
        for position, (column, kind) in enumerate(columns.items()):
            found = snapshot.vertices.select("kind", "id")[part["members"].list.get(position)]
            part = part.with_columns(found["id"].alias(column)).filter(found["kind"] == kind.value)
        parts.append(part)
    return pl.concat(parts, how="diagonal")


def drop_untagged(snapshot: Snapshot) -> Snapshot:
    """Remove the tags that were taken back wherever they were given."""
    tags = snapshot.removals["tag"].drop_nulls()
    if tags.is_empty():
        return snapshot
    unused: Mask = np.logical_not(edits.in_use(snapshot, snapshot.hyperedges))
    unused &= edits.of_ids(snapshot, Kind.TAG, tags) & edits.vertices_from(snapshot, MENTIONED)
    return edits.drop_vertices(snapshot, unused)


def undated_times(
    before: Snapshot, after: Snapshot, saved: Snapshot, now: datetime
) -> dict[str, datetime]:
    """The present for each kind that gained rows without a time, or else an export's own time."""
    times = dict(before.undated)
    for old, new in (before.hyperedges, after.hyperedges), (before.removals, after.removals):
        old_kinds, new_kinds = (rows["kind"].filter(rows["at"].is_null()) for rows in (old, new))
        for kind in map(str, REMOVABLE):
            if (new_kinds == kind).sum() > (old_kinds == kind).sum():
                time = saved.undated.get(kind, now)
                times[kind] = max(time, times.get(kind, time))
    return times
