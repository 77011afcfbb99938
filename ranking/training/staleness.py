"""Tells when a stored model no longer fits the collection, and takes out of one what is gone."""

import numpy as np
import polars as pl

from graph.artifacts import Artifact
from graph.model import Kind, Relation
from graph.snapshot import Snapshot
from ranking.data.arrays import Ints
from ranking.data.base import Base
from ranking.data.id_tables import ids_table

LAYOUT = 3  # changes whenever the same collection would give other arrays
MUCH = 0.2  # the share of one kind of hyperedge, or of the users' activity, that makes it stale
FEW = 40  # hyperedges of a kind teach nothing, unless they are much of the whole collection
_IGNORED = (Relation.DISLIKE, Relation.BLOCK)  # no model learns from these


def stamp(base: Base) -> Artifact:
    """What says that an artifact was made from exactly this collection."""
    return {"layout": np.array(LAYOUT), "fingerprint": np.array(base.graph.fingerprint)}


def outline(base: Base) -> Artifact:
    """For a learned model: enough of a collection to tell later how much it has changed."""
    users = np.arange(base.graph.count(Kind.USER))
    activity = ids_table(base.graph, Kind.USER, users, hyperedges=base.activity)
    return {**stamp(base), "sizes": _sizes(base), "activity": activity}


def picture_outline(base: Base) -> Artifact:
    """The same for the embeddings, for a model that reads them where there are any."""
    return {"picture_model": np.array(base.pictures.model), "pictures": np.array(_embedded(base))}


def is_readable(artifact: Artifact) -> bool:
    return bool(artifact.get("layout") == LAYOUT)


def is_learned(artifact: Artifact) -> bool:
    return is_readable(artifact) and "sizes" in artifact


def is_stale(base: Base, artifact: Artifact) -> bool:
    graph = base.graph
    if not is_readable(artifact):
        return True
    if graph.matches(artifact["fingerprint"]):
        return False
    if not is_learned(artifact):
        return True
    if ("pictures" in artifact or "topics" in artifact) and _pictures_changed(base, artifact):
        return True
    then, change = artifact["sizes"], abs(_sizes(base) - artifact["sizes"])
    if (change > np.maximum(MUCH * then, min(FEW, MUCH * then.sum()))).any():
        return True
    before = artifact["activity"]["hyperedges"].to_numpy()
    now = np.append(base.activity, 0)[graph.numbers(Kind.USER, artifact["activity"]["user"])]
    return bool(np.minimum(before, now).sum() < (1 - MUCH) * before.sum())


def purged(artifact: Artifact, snapshot: Snapshot) -> Artifact | None:
    """A model without the rows of the vertices that are gone, or None if it has no such rows.

    A table of ids alone is a vocabulary whose positions count, so its ids are blanked instead.
    """
    return without_gone(artifact, snapshot) if is_learned(artifact) else None


def without_gone(artifact: Artifact, snapshot: Snapshot) -> Artifact:
    kept = dict(artifact)
    for name, table in artifact.items():
        if isinstance(table, pl.DataFrame):
            ids = pl.col(kind := table.columns[0])
            stays = ids.is_in(snapshot.vertices.filter(kind=kind)["id"].implode())
            kept[name] = (
                table.filter(stays) if table.width > 1 else table.select(pl.when(stays).then(ids))
            )
    return kept


def _pictures_changed(base: Base, artifact: Artifact) -> bool:
    """Whether many have been embedded or tagged since, or one of the tagger's has gone."""
    model, count = str(artifact.get("picture_model", "")), artifact.get("pictures", 0)
    if model != base.pictures.model or abs(_embedded(base) - count) > MUCH * count:
        return True
    # A library's first few tags teach the tagger much, though they are few among its hyperedges.
    taggings = base.graph.sizes[Relation.TAGGING]
    if abs(taggings - (then := artifact.get("taggings", taggings))) > MUCH * then:
        return True
    if "landmarks" not in artifact:
        return False
    landmarks = base.graph.numbers(Kind.IMAGE, artifact["landmarks"][Kind.IMAGE.value])
    return bool(np.count_nonzero(landmarks >= 0) < artifact["landmark_count"])


def _embedded(base: Base) -> int:
    return base.graph.table(Kind.IMAGE)["picture_key"].count() if base.pictures.model else 0


def _sizes(base: Base) -> Ints:
    return np.array([size * (kind not in _IGNORED) for kind, size in base.graph.sizes.items()])
