"""The item features of the images that were added or changed since the base was built."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from propcache.api import cached_property
from scipy.sparse import csr_array

from graph.model import Kind, Relation
from ranking.data import captions
from ranking.data.arrays import Ints, Mask, Sparse, extended, lookup, sparse
from ranking.data.item_features import ItemFeatures, Pick
from ranking.data.links import Links
from ranking.data.matrices import OneHot, PatchedRows, SparseMatrix
from ranking.data.text_index import TextIndex
from ranking.data.vertices import Vertices


class RecentItemFeatures(ItemFeatures):
    """The base's features with the rows of the changed images patched. IDF and the like lag."""

    def __init__(self, base: ItemFeatures, vertices: dict[Kind, Vertices], links: Links) -> None:
        super().__init__(base.graph)
        self._base, self._vertices, self._links = base, vertices, links
        self._numbers = np.array(sorted(vertices[Kind.IMAGE].changed), np.int64)

    @cached_property
    def _table(self) -> pl.DataFrame:
        return self._vertices[Kind.IMAGE].table(self._numbers.tolist())

    @cached_property
    def _tag_counts(self) -> Sparse:
        return self._rows(Relation.TAGGING, Kind.TAG)

    @cached_property
    def _owners(self) -> Sparse:
        return self._rows(Relation.OWNERSHIP, Kind.USER)

    @cached_property
    def _places(self) -> Sparse:
        return self._rows(Relation.LOCATION, Kind.PLACE)

    @cached_property
    def text_indexes(self) -> tuple[TextIndex, ...]:
        """The base's without the changed images' old words, and one of their present words."""
        used = np.unique(self._tag_counts.indices)
        unindexed = used[lookup(self._base.tag_frequencies, used) == 0].tolist()
        tags = pl.DataFrame(
            {"number": unindexed, "text": self._vertices[Kind.TAG].ids(unindexed)},
            {"number": pl.UInt32, "text": pl.String},
        )
        images = self._table.with_columns(number=pl.Series(self._numbers, dtype=pl.UInt32))
        stored = (index.without(self._numbers) for index in self._base.text_indexes)
        changed = self._vertices[Kind.PLACE].changed
        places = self._vertices[Kind.PLACE].table(changed)
        places = places.with_columns(number=pl.Series(list(changed), dtype=pl.UInt32))
        return (*stored, TextIndex.of(tags.with_columns(variant=False), images, places))

    @cached_property
    def tag_keys(self) -> pl.DataFrame:
        tags = self._vertices[Kind.TAG]
        numbers = np.array(list(tags.new.values()), np.int64)
        new = captions.tag_keys(pl.Series(list(tags.new), dtype=pl.String), numbers)
        return pl.concat([self._base.tag_keys, new.filter(tags.descriptive[numbers])])

    def _rows(self, relation: Relation, kind: Kind) -> Sparse:
        rows = [self._links.of(relation, Kind.IMAGE, n, kind) for n in self._numbers.tolist()]
        indptr = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        indices = np.concatenate([row.indices for row in rows], dtype=np.int32)
        values = np.concatenate([row.values for row in rows])
        return csr_array((values, indices, indptr), (len(rows), len(self._vertices[kind])))

    @property
    def base(self) -> ItemFeatures:
        return self._base

    def _matrix(self, rows: Sparse, pick: Pick[SparseMatrix]) -> SparseMatrix:
        return PatchedRows(pick(self._base), self._numbers, rows)

    def _array(self, values: NDArray[Any], default: float, pick: Pick[Any]) -> NDArray[Any]:
        patched = extended(pick(self._base), len(self._vertices[Kind.IMAGE]), default)
        patched[self._numbers] = values
        return patched

    def _one_hot(self, keys: Ints, known: Mask, pick: Pick[SparseMatrix]) -> SparseMatrix:
        """The base's columns, and after them one for each key that it lacks."""
        base = pick(self._base)
        assert isinstance(base, OneHot)
        given = keys[known].ravel()
        columns = base.categories.searchsorted(given)
        is_new = (columns == len(base.categories)) | (lookup(base.categories, columns) != given)
        new, slots = np.unique(given[is_new], return_inverse=True)
        columns[is_new] = len(base.categories) + slots
        rows = np.flatnonzero(known).repeat(keys.shape[1])
        shape = (len(keys), len(base.categories) + len(new))
        return self._matrix(sparse(rows, columns, shape), pick)
