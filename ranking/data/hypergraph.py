"""The immutable hypergraph that every method reads."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from propcache.api import cached_property
from scipy.sparse import csr_array

from graph.descriptive import personal_tags, worded_tags
from graph.model import DIRECTED, UNBINDING, Kind, Relation, Settings
from graph.pictures import FILE, key_prefix, unit
from graph.snapshot import Snapshot, positions_of
from graph.sphere import unit_vectors
from ranking.data.arrays import (
    Floats,
    Ints,
    Mask,
    Sparse,
    mask_of,
    one_per_row,
    row_numbers,
    sparse,
)
from ranking.data.picture_table import PictureSource, PictureTable

HEAVIEST_LINK = 1e12  # its square, summed over a collection, still fits in single precision


class Taggings(NamedTuple):
    """Who gave which image which tag. An unknown tagger is -1."""

    user: Ints
    image: Ints
    tag: Ints


@dataclass(frozen=True, eq=False)
class Hypergraph:
    """What may be shown of a collection, with spellings merged and similarities scaled.

    Vertices are numbered by kind and then id. A *number* counts within one kind; add
    `span(kind).start` for the vertex's row in the incidence matrix. Rare tags and small groups
    are still here, for search and for the blend's evidence: `incidence` leaves them out.
    """

    vertices: pl.DataFrame
    hyperedges: pl.DataFrame
    settings: Settings
    fingerprint: str = ""  # empty unless this is the stored collection, whole
    pictures: PictureSource = field(default_factory=PictureTable.empty)
    _ids: dict[Kind, list[str]] = field(default_factory=dict, init=False, repr=False)
    _members: dict[Relation, Sparse] = field(default_factory=dict, init=False, repr=False)
    _links: dict[tuple[Relation, Kind, Kind, bool], Sparse] = field(
        default_factory=dict, init=False, repr=False
    )

    @classmethod
    def of(cls, snapshot: Snapshot, pictures: PictureSource | None = None) -> Self:
        hyperedges = _scale_similarities(snapshot.hyperedges)
        if snapshot.settings.merge_tags:
            hyperedges = _merge_variants(snapshot.vertices, hyperedges)
        return cls(
            snapshot.vertices,
            hyperedges,
            snapshot.settings,
            snapshot.fingerprint,
            pictures or PictureTable.empty(),
        )

    def changed(
        self, vertices: pl.DataFrame | None = None, hyperedges: pl.DataFrame | None = None
    ) -> Self:
        """This hypergraph with other tables, as when a part is hidden."""
        return type(self)(
            self.vertices if vertices is None else vertices,
            self.hyperedges if hyperedges is None else hyperedges,
            self.settings,
            pictures=self.pictures,
        )

    def with_pictures(self, ids: Sequence[str], vectors: Floats, model: str) -> Self:
        """This hypergraph with these embeddings for its images, and no others."""
        prefix = key_prefix(model) + FILE
        table = PictureTable(model, prefix + pl.Series(ids, dtype=pl.String), unit(vectors))
        key = pl.when(kind=Kind.IMAGE.value).then(prefix + pl.col("id"))
        vertices = self.vertices.with_columns(picture_key=key)
        return replace(self, vertices=vertices, fingerprint="", pictures=table)

    def matches(self, fingerprint: object) -> bool:
        """Whether this is exactly the stored collection that had that fingerprint."""
        return bool(self.fingerprint) and self.fingerprint == str(fingerprint)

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

    def ids(self, kind: Kind) -> list[str]:
        """The ids of one kind, which are sorted."""
        if kind not in self._ids:
            self._ids[kind] = self.table(kind)["id"].to_list()
        return self._ids[kind]

    def number(self, kind: Kind, id: str) -> int | None:
        ids = self.ids(kind)
        at = bisect_left(ids, id)
        return at if at < len(ids) and ids[at] == id else None

    def numbers(self, kind: Kind, ids: pl.Series) -> Ints:
        """The number of each id, or -1. Models keep ids, and realign themselves with this."""
        return _positions(self.table(kind)["id"], ids)

    @cached_property
    def weights(self) -> Floats:
        return self.hyperedges["weight"].fill_null(1.0).to_numpy()

    @cached_property
    def members(self) -> Sparse:
        """Hᵀ over all hyperedges, each row in its members' order."""
        indptr, indices = _flatten(self.hyperedges["members"])
        shape = (self.hyperedges.height, self.vertices.height)
        return csr_array((np.ones(len(indices), np.float32), indices, indptr), shape=shape)

    @cached_property
    def _relations(self) -> Ints:
        """Each hyperedge's position in `Relation`, or past the last if it is of another kind."""
        kinds = self.hyperedges["kind"].cast(pl.Enum(Relation), strict=False)
        return kinds.to_physical().fill_null(len(Relation)).to_numpy()

    @cached_property
    def sizes(self) -> dict[Relation, int]:
        """The number of hyperedges of each kind."""
        counts = np.bincount(self._relations, minlength=len(Relation)).tolist()
        return dict(zip(Relation, counts, strict=False))

    @cached_property
    def liking(self) -> Relation:
        """What says that a user likes an image: favorites, or in a log without any, views."""
        only_views = self.sizes[Relation.VIEW] and not self.sizes[Relation.FAVORITE]
        return Relation.VIEW if only_views else Relation.FAVORITE

    def of_kind(self, *relations: Relation) -> Mask:
        """Which hyperedges are of these kinds."""
        is_wanted = np.array([*(relation in relations for relation in Relation), False])
        return is_wanted[self._relations]

    def _members_of(self, relation: Relation) -> Sparse:
        if relation not in self._members:
            self._members[relation] = self.members[self.of_kind(relation)]
        return self._members[relation]

    def links(self, relation: Relation, rows: Kind, columns: Kind, inward: bool = False) -> Sparse:
        """The summed weight of the `relation` hyperedges that hold each pair, by numbers.

        A directed hyperedge leads from the source's row, or with `inward` to the source's column.
        The matrix is shared: do not change it.
        """
        key = (relation, rows, columns, inward)
        if key not in self._links:
            if not self.sizes[relation]:
                shape = (self.count(rows), self.count(columns))
                self._links[key] = csr_array(shape, dtype=np.float32)
            elif inward or (
                rows is not columns and (relation, columns, rows, False) in self._links
            ):
                self._links[key] = self.links(relation, columns, rows).T.tocsr()
            else:
                self._links[key] = self._pairs(relation, rows, columns)
        return self._links[key]

    def _pairs(self, relation: Relation, rows: Kind, columns: Kind) -> Sparse:
        members = self._members_of(relation)
        left = _firsts(members) if relation in DIRECTED and rows is columns else members
        left = left[:, self.span(rows)]
        partners = members[:, self.span(columns)][edges := row_numbers(left)]
        counts = np.diff(partners.indptr)
        starts, ends = left.indices.repeat(counts), partners.indices
        weights = np.minimum(self.weights[self.of_kind(relation)], HEAVIEST_LINK)
        weights = weights.astype(np.float32)[edges].repeat(counts)
        if rows is columns:
            weights[starts == ends] = 0
        links = sparse(starts, ends, (self.count(rows), self.count(columns)), weights)
        links.eliminate_zeros()
        return links

    @cached_property
    def taggings(self) -> Taggings:
        """The cells of the user-image-tag tensor. A hyperedge with several tags gives several."""
        members = self._members_of(Relation.TAGGING)
        users, images, tags = (members[:, self.span(k)] for k in (Kind.USER, Kind.IMAGE, Kind.TAG))
        edge = row_numbers(tags)
        user, image = one_per_row(users)[edge], one_per_row(images)[edge]
        return Taggings(user[image >= 0], image[image >= 0], tags.indices[image >= 0])

    @cached_property
    def taggings_by_image(self) -> Sparse:
        """A row for each image, whose columns are its positions in `taggings`."""
        images = self.taggings.image
        return sparse(images, np.arange(len(images)), (self.count(Kind.IMAGE), len(images)))

    def positions(self, kind: Kind) -> Floats:
        """A unit vector for each vertex, NaN where it has no position."""
        return unit_vectors(*(self.table(kind)[axis].to_numpy() for axis in ("lat", "lon")))

    @cached_property
    def owners(self) -> Ints:
        """Each image's owner, or -1."""
        return one_per_row(self.links(Relation.OWNERSHIP, Kind.IMAGE, Kind.USER))

    @cached_property
    def places(self) -> Ints:
        """Each image's geocluster, or -1."""
        return one_per_row(self.links(Relation.LOCATION, Kind.IMAGE, Kind.PLACE))

    @cached_property
    def filtered(self) -> Mask:
        """Which vertices the paper's filters leave out: rare tags and small groups."""
        out = np.zeros(self.vertices.height, bool)
        uses = np.bincount(self.taggings.tag, minlength=self.count(Kind.TAG))
        out[self.span(Kind.TAG)] = uses < self.settings.min_tag_count
        sizes = np.diff(self.links(Relation.MEMBERSHIP, Kind.GROUP, Kind.USER).indptr)
        out[self.span(Kind.GROUP)] = sizes < self.settings.min_group_size
        return out

    @cached_property
    def worded_tags(self) -> Mask:
        """Which tags are words for a subject, and not codes, equipment or stop words."""
        return worded_tags(self.table(Kind.TAG)["id"])

    @cached_property
    def descriptive_tags(self) -> Mask:
        """Which tags mean something to everyone: the worded ones, but for one person's own."""
        (user, image, tag), first = self.taggings, self.span(Kind.TAG).start
        user = np.where(user >= 0, user + self.span(Kind.USER).start, -1)
        descriptive = self.worded_tags.copy()
        descriptive[personal_tags(self.vertices, image, user, tag + first) - first] = False
        return descriptive

    @cached_property
    def suggestible_tags(self) -> Mask:
        """The worded tags that are not rare. In one person's library, a rare one is theirs too."""
        users, _, tags = self.taggings
        if len(users) and 0 <= users.min() == users.max():
            return self.worded_tags & mask_of(self.count(Kind.TAG), tags)
        return self.worded_tags & self.eligible(Kind.TAG)

    def kept(self, without: Collection[Relation] = ()) -> Mask:
        """Which hyperedges pass the paper's filters, with some kinds left out."""
        filterable = self.of_kind(Relation.TAGGING, Relation.MEMBERSHIP)
        dropped = filterable & (self.members @ self.filtered.astype(np.float32) > 0)
        return np.asarray(~dropped & ~self.of_kind(*UNBINDING, *without) & (self.weights > 0))

    def incidence(self, without: Collection[Relation] = ()) -> tuple[Sparse, Floats]:
        """Hᵀ and the weights of the hyperedges that are kept."""
        kept = self.kept(without)
        return self.members[kept], self.weights[kept]

    def eligible(self, kind: Kind) -> Mask:
        """Which vertices of one kind a list may hold: all but rare tags and small groups."""
        if kind in (Kind.TAG, Kind.GROUP):
            return ~self.filtered[self.span(kind)]
        return np.ones(self.count(kind), bool)


def _positions(known: pl.Series, ids: pl.Series) -> Ints:
    """The position of each id among the sorted `known`, or -1."""
    return positions_of(ids, known).cast(pl.Int64).fill_null(-1).to_numpy()


def _flatten(members: pl.Series) -> tuple[Ints, Ints]:
    """The row pointers and column indices of lists of members."""
    indptr = np.zeros(len(members) + 1, np.int32)
    np.cumsum(members.list.len().to_numpy().view(np.int32), out=indptr[1:])
    return indptr, members.explode().drop_nulls().to_numpy().astype(np.int32)


def _firsts(matrix: Sparse) -> Sparse:
    """Only the first cell of each row."""
    return sparse(np.arange(matrix.shape[0]), matrix.indices[matrix.indptr[:-1]], matrix.shape)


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
    found = _positions(tags["id"], tags["variant_of"])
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
