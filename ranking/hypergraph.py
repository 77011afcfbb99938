"""The immutable hypergraph that every method reads."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar, cast

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from graph.model import DIRECTED, UNBINDING, Kind, Relation, Settings
from graph.snapshot import Snapshot
from graph.sphere import unit_vectors
from ranking.arrays import Floats, Ints, Mask, Sparse, row_numbers, sparse

T = TypeVar("T")


class Taggings(NamedTuple):
    """Who gave which image which tag. An unknown tagger is -1."""

    user: Ints
    image: Ints
    tag: Ints


@dataclass(frozen=True, eq=False)
class Hypergraph:
    """A collection with its spellings merged and its similarities scaled.

    Vertices are numbered by kind and then id. A *number* counts within one kind; add
    `span(kind).start` for the vertex's row in the incidence matrix. Rare tags and small groups
    are still here, for search and for the blend's evidence: `incidence` leaves them out.
    """

    vertices: pl.DataFrame
    hyperedges: pl.DataFrame
    settings: Settings
    fingerprint: str = ""  # empty unless this is the stored collection, whole
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        hyperedges = _scale_similarities(snapshot.hyperedges)
        if snapshot.settings.merge_tags:
            hyperedges = _merge_variants(snapshot.vertices, hyperedges)
        return cls(snapshot.vertices, hyperedges, snapshot.settings, snapshot.fingerprint)

    def changed(self, **tables: pl.DataFrame) -> Self:
        """This hypergraph with other `hyperedges` or `vertices`, as when a part is hidden."""
        return replace(self, fingerprint="", **cast(Any, tables))

    def memo(self, key: Hashable, build: Callable[[], T]) -> T:
        """Something derived from this hypergraph alone, built once."""
        if key not in self._memo:
            self._memo[key] = build()
        return cast(T, self._memo[key])

    @cached_property
    def _spans(self) -> dict[Kind, slice]:
        kinds = self.vertices["kind"].to_physical().to_numpy()
        starts = np.searchsorted(kinds, np.arange(len(Kind) + 1)).tolist()
        return {kind: slice(starts[i], starts[i + 1]) for i, kind in enumerate(Kind)}

    def span(self, kind: Kind) -> slice:
        return self._spans[kind]

    def count(self, kind: Kind) -> int:
        return int(self.span(kind).stop - self.span(kind).start)

    def table(self, kind: Kind) -> pl.DataFrame:
        """The vertices of one kind, with their properties."""
        return self.vertices[self.span(kind)]

    def numbers(self, kind: Kind, ids: pl.Series) -> Ints:
        """The number of each id, or -1. Models keep ids, and realign themselves with this."""
        return _find(self.table(kind)["id"], ids)

    @cached_property
    def weights(self) -> Floats:
        return self.hyperedges["weight"].fill_null(1.0).to_numpy()

    @cached_property
    def members(self) -> Sparse:
        """Hᵀ over all hyperedges, each row in its members' order."""
        indptr, indices = _flatten(self.hyperedges["members"])
        shape = (self.hyperedges.height, self.vertices.height)
        return csr_array((np.ones(len(indices), np.float32), indices, indptr), shape=shape)

    def of_kind(self, *relations: str) -> Mask:
        """Which hyperedges are of these kinds."""
        kinds = self.hyperedges["kind"]
        return self.memo(relations, lambda: kinds.is_in([str(r) for r in relations]).to_numpy())

    def _members_of(self, relation: Relation, kind: Kind | None = None) -> Sparse:
        """The hyperedges of one kind by all vertices, or by those of one kind."""

        def build() -> Sparse:
            if kind is None:
                return self.members[self.of_kind(relation)]
            return self._members_of(relation)[:, self.span(kind)]

        return self.memo(("members", relation, kind), build)

    def links(self, relation: Relation, rows: Kind, columns: Kind) -> Sparse:
        """The summed weight of the `relation` hyperedges that hold each pair, by numbers.

        Follow and Similarity lead from the source's row. The matrix is shared: do not change it.
        """

        def build() -> Sparse:
            if rows is not columns and (relation, columns, rows) in self._memo:
                return self.links(relation, columns, rows).T.tocsr()
            left = self._members_of(relation, rows)
            if relation in DIRECTED and rows is columns:
                left = _firsts(self._members_of(relation))[:, self.span(rows)]
            partners = self._members_of(relation, columns)[edges := row_numbers(left)]
            counts = np.diff(partners.indptr)
            starts, ends = left.indices.repeat(counts), partners.indices
            weights = self.weights[self.of_kind(relation)].astype(np.float32)[edges].repeat(counts)
            if rows is columns:
                weights[starts == ends] = 0
            links = sparse(starts, ends, (self.count(rows), self.count(columns)), weights)
            links.eliminate_zeros()
            return links

        return self.memo((relation, rows, columns), build)

    @cached_property
    def taggings(self) -> Taggings:
        """The cells of the user-image-tag tensor. A hyperedge with several tags gives several."""
        users, images, tags = (
            self._members_of(Relation.TAGGING, kind) for kind in (Kind.USER, Kind.IMAGE, Kind.TAG)
        )
        edge = row_numbers(tags)
        user, image = _one_per_row(users)[edge], _one_per_row(images)[edge]
        return Taggings(user[image >= 0], image[image >= 0], tags.indices[image >= 0])

    @cached_property
    def taggings_by_image(self) -> Sparse:
        """A row for each image, whose columns are its positions in `taggings`."""
        images = self.taggings.image
        return sparse(images, np.arange(len(images)), (self.count(Kind.IMAGE), len(images)))

    def positions(self, kind: Kind) -> Floats:
        """A unit vector for each vertex, NaN where it has no position."""
        table = self.table(kind)
        return self.memo(
            ("positions", kind),
            lambda: unit_vectors(table["lat"].to_numpy(), table["lon"].to_numpy()),
        )

    @cached_property
    def owners(self) -> Ints:
        """Each image's owner, or -1."""
        return _one_per_row(self.links(Relation.OWNERSHIP, Kind.IMAGE, Kind.USER))

    @cached_property
    def places(self) -> Ints:
        """Each image's geocluster, or -1."""
        return _one_per_row(self.links(Relation.LOCATION, Kind.IMAGE, Kind.PLACE))

    @cached_property
    def filtered(self) -> Mask:
        """Which vertices the paper's filters leave out: rare tags and small groups."""
        out = np.zeros(self.vertices.height, bool)
        uses = np.bincount(self.taggings.tag, minlength=self.count(Kind.TAG))
        out[self.span(Kind.TAG)] = uses < self.settings.min_tag_count
        sizes = np.diff(self.links(Relation.MEMBERSHIP, Kind.GROUP, Kind.USER).indptr)
        out[self.span(Kind.GROUP)] = sizes < self.settings.min_group_size
        return out

    def kept(self, without: Collection[Relation] = ()) -> Mask:
        """Which hyperedges pass the paper's filters, with some kinds left out."""
        filterable = self.of_kind(Relation.TAGGING, Relation.MEMBERSHIP)
        dropped = filterable & (self.members @ self.filtered.astype(np.float32) > 0)
        return np.asarray(~dropped & ~self.of_kind(*UNBINDING, *without) & (self.weights > 0))

    def incidence(self, without: Collection[Relation] = ()) -> tuple[Sparse, Floats]:
        """Hᵀ and the weights of the hyperedges that are kept."""
        kept = self.kept(without)
        return self.members[kept], self.weights[kept]


def _find(known: pl.Series, ids: pl.Series) -> Ints:
    """The position of each id among the sorted `known`, or -1."""
    if known.is_empty() or ids.is_empty():
        return np.full(len(ids), -1, np.int64)
    if known.equals(ids):
        return np.arange(len(ids))
    at = known.search_sorted(ids).clip(upper_bound=len(known) - 1)
    return np.where(known.gather(at).eq_missing(ids).to_numpy(), at.cast(pl.Int64).to_numpy(), -1)


def _flatten(members: pl.Series) -> tuple[Ints, Ints]:
    """The row pointers and column indices of lists of members."""
    indptr = np.zeros(len(members) + 1, np.int32)
    np.cumsum(members.list.len().to_numpy().view(np.int32), out=indptr[1:])
    return indptr, members.explode().drop_nulls().to_numpy().astype(np.int32)


def _firsts(matrix: Sparse) -> Sparse:
    """Only the first cell of each row."""
    return sparse(np.arange(matrix.shape[0]), matrix.indices[matrix.indptr[:-1]], matrix.shape)


def _one_per_row(matrix: Sparse) -> Ints:
    columns = np.full(matrix.shape[0], -1, np.int32)
    columns[row_numbers(matrix)] = matrix.indices
    return columns


def _scale_similarities(hyperedges: pl.DataFrame) -> pl.DataFrame:
    """Divide each similarity by the largest from its origin, as their units differ."""
    is_similarity = hyperedges["kind"] == Relation.SIMILARITY.value
    if not is_similarity.any():
        return hyperedges
    weight = pl.col("weight").fill_null(1.0)
    scaled = hyperedges.filter(is_similarity).select(weight / weight.max().over("origin"))
    weights = hyperedges["weight"].clone().scatter(is_similarity.arg_true(), scaled["weight"])
    return hyperedges.with_columns(weights.fill_nan(0.0))


def _merge_variants(vertices: pl.DataFrame, hyperedges: pl.DataFrame) -> pl.DataFrame:
    """Put each variant's main spelling in its place. A tag given twice that way counts once."""
    tags = vertices.with_row_index().filter(kind=Kind.TAG.value)
    found = _find(tags["id"], tags["variant_of"])
    if not (found >= 0).any():
        return hyperedges
    rows = tags["index"].to_numpy()
    variants, mains = pl.Series(rows[found >= 0]), pl.Series(rows[found[found >= 0]])
    # Tags are numbered last, so a hyperedge that has one ends with one.
    touched = pl.col("members").list.last().is_in(pl.concat([variants, mains]).implode())
    respelled = pl.col("members").list.eval(pl.element().replace(variants, mains))
    merged = (
        hyperedges.filter(touched)
        .with_columns(respelled.list.unique(maintain_order=True))
        .sort(pl.col("weight").fill_null(1.0), descending=True, maintain_order=True)
        .unique(["kind", "members"], keep="first", maintain_order=True)
    )
    return pl.concat([hyperedges.filter(~touched), merged])
