"""Which vertices a query may return: the filters, and what its user has already seen."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from graph.errors import InputError
from graph.model import Kind, Relation
from graph.sphere import metres, unit_vectors
from ranking.arrays import Floats, Mask, Sparse, row, row_numbers
from ranking.hypergraph import Hypergraph
from ranking.questions import find
from ranking.scoring import Query, Task, indicator


@dataclass(frozen=True)
class Filters:
    """Conditions on the results that are the same for every query."""

    among: Collection[str] | None = None
    exclude: Collection[str] = ()
    with_tag: Collection[str] = ()
    since: datetime | None = None
    until: datetime | None = None

    def mask(self, graph: Hypergraph, kind: Kind) -> Mask:
        if kind is not Kind.IMAGE and (self.with_tag or self.since or self.until):
            raise InputError(f"--with-tag, --since and --until filter images, not {kind}s.")
        conditions = [~pl.col("id").is_in(list(self.exclude))]
        if self.among is not None:
            conditions.append(pl.col("id").is_in(list(self.among)))
        if self.since:
            conditions.append(pl.col("taken") >= self.since)
        if self.until:
            conditions.append(pl.col("taken") <= self.until)
        passes = graph.table(kind).select(pl.all_horizontal(conditions).fill_null(False))
        mask = passes.to_series().to_numpy(writable=True)
        for tag in self.with_tag:
            tagged = graph.taggings.image[graph.taggings.tag == find(graph, Kind.TAG, tag)]
            mask &= np.bincount(tagged, minlength=len(mask)) > 0
        return mask


def returnable(graph: Hypergraph, kind: Kind) -> Mask:
    """All but hidden images, what only they carry, rare tags and small groups."""

    def build() -> Mask:
        shown = ~graph.table(Kind.IMAGE)["hidden"].fill_null(False).to_numpy()
        if kind is Kind.IMAGE:
            return shown
        mask = ~graph.filtered[graph.span(kind)]
        if kind in (Kind.TAG, Kind.PLACE) and not shown.all():
            relation = Relation.TAGGING if kind is Kind.TAG else Relation.LOCATION
            mask &= shown @ graph.links(relation, Kind.IMAGE, kind) > 0
        return mask

    return graph.memo(("returnable", kind), build)


def centres(graph: Hypergraph, query: Query) -> Floats:
    """Where a query is, as unit vectors: its points, else its places, else its images."""
    if query.points:
        return unit_vectors(*np.array(query.points).T)
    for kind in (Kind.PLACE, Kind.IMAGE):
        known = graph.positions(kind)[list(query.of(kind))]
        if len(known := known[~np.isnan(known[:, 0])]):
            return known
    raise InputError("--within needs --near, or a --place or --image that has a position.")


def nearby(graph: Hypergraph, kind: Kind, query: Query, km: float) -> Mask:
    if kind not in (Kind.IMAGE, Kind.PLACE):
        raise InputError(f"--within filters images and places, not {kind}s.")
    close = [metres(graph.positions(kind), centre) <= km * 1000 for centre in centres(graph, query)]
    return np.asarray(np.any(close, axis=0))


def strike_seen(graph: Hypergraph, task: Task, queries: Sequence[Query], allowed: Mask) -> None:
    """Clear in `allowed` what each query's user already has, and the query's own images."""
    if task is Task.TAGS:
        for i, query in enumerate(queries):
            allowed[i, given_tags(graph, query)] = False
        return
    if task is Task.PLACE:  # where a photo was taken may well be a place that the user knows
        queries = [Query() if query.of(Kind.IMAGE) else query for query in queries]
    users = indicator(graph, queries, Kind.USER)
    for relation in _seen_through(graph, task.target) if users.nnz else ():
        strike(allowed, users @ graph.links(relation, Kind.USER, task.target))
    strike(allowed, indicator(graph, queries, task.target))


def strike(allowed: Mask, cells: Sparse) -> None:
    allowed[row_numbers(cells), cells.indices] = False


def _seen_through(graph: Hypergraph, kind: Kind) -> tuple[Relation, ...]:
    if kind is Kind.USER:  # where nobody has friends, following is the community's friendship
        has_friends = graph.of_kind(Relation.FRIENDSHIP).any()
        return (Relation.FRIENDSHIP if has_friends else Relation.FOLLOW,)
    if kind is Kind.IMAGE:
        return (Relation.OWNERSHIP, Relation.TAGGING, Relation.FAVORITE)
    return (Relation.MEMBERSHIP if kind is Kind.GROUP else Relation.LOCATION,)


def given_tags(graph: Hypergraph, query: Query) -> list[int]:
    """The tags that the query's user, or without one anyone, gave its images."""
    taggings, users = graph.taggings, query.of(Kind.USER)
    tags: list[int] = []
    for image in () if query.stranger else query.of(Kind.IMAGE):
        given, _ = row(graph.taggings_by_image, image)
        if users:
            given = given[np.isin(taggings.user[given], users)]
        tags += taggings.tag[given].tolist()
    return tags
