"""What describes an image, each as a matrix by image: tags, caption, owner, place, time, looks."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray
from propcache.api import cached_property

from graph.model import Kind, Relation
from graph.sphere import EARTH_RADIUS, unit_vectors
from ranking.data import captions
from ranking.data.arrays import Floats, Ints, Mask, Sparse, extended, lookup, one_per_row, sparse
from ranking.data.hypergraph import Hypergraph
from ranking.data.matrices import OneHot, SparseMatrix
from ranking.data.text_index import TextIndex
from ranking.data.timelines import days_of
from ranking.data.weighting import binary, damped, inverse, unit_rows, with_values

T = TypeVar("T")
Pick = Callable[["ItemFeatures"], T]  # finds the same feature on the base
FEW_TAGS = 5  # with fewer that can describe it, an image's caption stands in for its tags


class ItemFeatures:
    """Each feature is built at first use, from the four inputs at the top.

    `RecentItemFeatures` runs the same code on the images that changed, and patches the results.
    """

    def __init__(self, graph: Hypergraph) -> None:
        self.graph = graph
        self._owner_counts: dict[SparseMatrix, Floats] = {}

    @cached_property
    def _table(self) -> pl.DataFrame:
        return self.graph.table(Kind.IMAGE)

    @cached_property
    def _tag_counts(self) -> Sparse:
        return self.graph.links(Relation.TAGGING, Kind.IMAGE, Kind.TAG)

    @cached_property
    def _owners(self) -> Sparse:
        return self.graph.links(Relation.OWNERSHIP, Kind.IMAGE, Kind.USER)

    @cached_property
    def _places(self) -> Sparse:
        return self.graph.links(Relation.LOCATION, Kind.IMAGE, Kind.PLACE)

    # Tags

    @cached_property
    def tag_counts(self) -> SparseMatrix:
        """How often each image was given each tag."""
        return self._matrix(self._tag_counts, lambda base: base.tag_counts)

    @cached_property
    def tags(self) -> SparseMatrix:
        return self._matrix(binary(self._tag_counts), lambda base: base.tags)

    @cached_property
    def is_tagged(self) -> Mask:
        return self._array(np.diff(self._tag_counts.indptr) > 0, False, lambda base: base.is_tagged)

    @cached_property
    def tag_shares(self) -> SparseMatrix:
        """Rows that add up to 1."""
        return self._matrix(damped(binary(self._tag_counts), 1), lambda base: base.tag_shares)

    def idf(self, images: Ints) -> Floats:
        """The inverse document frequency of words that are on so many images."""
        total = self.graph.count(Kind.IMAGE) or 1
        return np.asarray(np.log1p(total / np.maximum(images, 1)), np.float32)

    @cached_property
    def tag_frequencies(self) -> Ints:
        """The number of the base's images that have each tag."""
        counts = self.base._tag_counts
        return np.bincount(counts.indices, minlength=counts.shape[1])

    @cached_property
    def tfidf(self) -> SparseMatrix:
        """TF-IDF rows of length 1."""
        return self._matrix(self._tfidf(self._tag_counts), lambda base: base.tfidf)

    def _tfidf(self, counts: Sparse) -> Sparse:
        idf = self.idf(lookup(self.base.tag_frequencies, np.arange(counts.shape[1])))
        return unit_rows(with_values(counts, counts.data**0.7 * idf[counts.indices]))

    @cached_property
    def distinctive_tags(self) -> SparseMatrix:
        """Rows of length 1, in which a tag weighs the more the fewer photographers use it."""
        counts = self._tag_counts
        owners = lookup(self.owner_counts(self.tags), counts.indices)
        rows = unit_rows(with_values(counts, inverse(1 + owners, 0.5)))
        return self._matrix(rows, lambda base: base.distinctive_tags)

    @cached_property
    def tag_set(self) -> SparseMatrix:
        """Photos that are uploaded together tend to get the very same tags."""
        tags = binary(self._tag_counts)
        hashes = np.random.default_rng(0).integers(2**40, size=tags.shape[1]).astype(float)
        keys = (tags @ hashes).astype(np.int64)[:, None]
        return self._one_hot(keys, np.diff(tags.indptr) > 0, lambda base: base.tag_set)

    @cached_property
    def tag_number(self) -> SparseMatrix:
        """About how many tags an image has."""
        sizes = 2 * np.log1p(np.diff(self._tag_counts.indptr))
        return self._grid(sizes[:, None], lambda base: base.tag_number)

    @cached_property
    def text_indexes(self) -> tuple[TextIndex, ...]:
        """The words of tags, titles and descriptions, in one segment or in several."""
        return (TextIndex.of_graph(self.graph),)

    # Captions, which are titles and descriptions

    @cached_property
    def caption_tags(self) -> SparseMatrix:
        """The tags that a title spells out, or the description of an image with few tags."""
        words = captions.words_of(self._table["title"], self._sparing("description"))
        return self._matrix(self._named_tags(words), lambda base: base.caption_tags)

    @cached_property
    def implied_tags(self) -> SparseMatrix:
        """For images with few tags, the further tags that the caption names, as TF-IDF rows."""
        named = self._named_tags(self._sparing_words)
        further = self._tfidf(named - named.multiply(binary(self._tag_counts)))
        return self._matrix(further, lambda base: base.implied_tags)

    @cached_property
    def caption_words(self) -> SparseMatrix:
        """For images with few tags, the caption's words, tags or not, as rows of length 1."""
        words = captions.hashed_words(self._sparing_words, self._table.height)
        return self._matrix(unit_rows(words), lambda base: base.caption_words)

    @cached_property
    def tag_keys(self) -> pl.DataFrame:
        """What a caption finds each tag by."""
        return captions.stored_keys(self.graph)

    def _named_tags(self, words: pl.DataFrame) -> Sparse:
        return captions.named_tags(words, self.tag_keys, self._tag_counts.shape)

    @cached_property
    def _sparing_words(self) -> pl.DataFrame:
        return captions.words_of(self._sparing("title"), self._sparing("description"))

    def _sparing(self, column: str) -> pl.Series:
        """A text of the images that have few tags, and null for the others."""
        tags = self._tag_counts
        counts = binary(tags) @ extended(self.graph.worded_tags, tags.shape[1], True)
        return pl.select(
            pl.when(pl.Series(counts < FEW_TAGS)).then(self._table[column])
        ).to_series()

    # Owners and places

    @cached_property
    def owners(self) -> SparseMatrix:
        return self._matrix(binary(self._owners), lambda base: base.owners)

    @cached_property
    def places(self) -> SparseMatrix:
        return self._matrix(binary(self._places), lambda base: base.places)

    @cached_property
    def owner_of(self) -> Ints:
        """Each image's owner, or -1."""
        return self._array(one_per_row(self._owners), -1, lambda base: base.owner_of)

    @cached_property
    def place_of(self) -> Ints:
        """Each image's geocluster, or -1."""
        return self._array(one_per_row(self._places), -1, lambda base: base.place_of)

    def owner_counts(self, feature: SparseMatrix) -> Floats:
        """For each column of a feature, how many users have a photo with it."""
        base, feature = self.base, feature.base
        if feature not in base._owner_counts:
            having = base.owners.T.csr @ feature.csr
            counts = np.bincount(having.indices, minlength=having.shape[1])
            base._owner_counts[feature] = counts.astype(np.float32)
        return base._owner_counts[feature]

    # Position and time, in cells of growing size

    @cached_property
    def _positions(self) -> Floats:
        return unit_vectors(self._table["lat"].to_numpy(), self._table["lon"].to_numpy())

    @cached_property
    def _days(self) -> Floats:
        """A date in the future is a clock's mistake, and counts as unknown."""
        days = (self._table["taken"].dt.epoch("s") / 86_400).to_numpy()
        return np.where(days > datetime.now(UTC).timestamp() / 86_400 + 2, np.nan, days)

    @cached_property
    def positions(self) -> Floats:
        """Unit vectors, or NaN."""
        return self._array(self._positions, np.nan, lambda base: base.positions)

    @cached_property
    def days(self) -> Floats:
        """When each image was taken, or NaN."""
        return self._array(self._days, np.nan, lambda base: base.days)

    @cached_property
    def upload_days(self) -> Floats:
        """When each image was uploaded, or NaN."""
        return self._array(days_of(self._table["uploaded"]), np.nan, lambda base: base.upload_days)

    @cached_property
    def spot(self) -> SparseMatrix:
        return self._grid(self._positions * (EARTH_RADIUS / 10), lambda base: base.spot)

    @cached_property
    def street(self) -> SparseMatrix:
        return self._grid(self._positions * (EARTH_RADIUS / 200), lambda base: base.street)

    @cached_property
    def quarter(self) -> SparseMatrix:
        return self._grid(self._positions * (EARTH_RADIUS / 2_000), lambda base: base.quarter)

    @cached_property
    def region(self) -> SparseMatrix:
        return self._grid(self._positions * (EARTH_RADIUS / 50_000), lambda base: base.region)

    @cached_property
    def day(self) -> SparseMatrix:
        return self._grid(self._days[:, None], lambda base: base.day)

    @cached_property
    def week(self) -> SparseMatrix:
        return self._grid(self._days[:, None] / 5, lambda base: base.week)

    @cached_property
    def month(self) -> SparseMatrix:
        return self._grid(self._days[:, None] / 30, lambda base: base.month)

    @cached_property
    def year(self) -> SparseMatrix:
        return self._grid(self._days[:, None] / 365, lambda base: base.year)

    @cached_property
    def outing(self) -> SparseMatrix:
        """One owner on one day."""
        owners, known = one_per_row(self._owners), ~np.isnan(self._days)
        keys = (np.floor(np.nan_to_num(self._days)).astype(np.int64) << 32) + owners
        return self._one_hot(keys[:, None], known & (owners >= 0), lambda base: base.outing)

    @cached_property
    def looks(self) -> SparseMatrix:
        """Images by their look-alikes: the stronger of the two directions of each link."""
        if self.base is not self:
            return self.base.looks
        links = self.graph.links(Relation.SIMILARITY, Kind.IMAGE, Kind.IMAGE)
        return SparseMatrix(links.maximum(links.T).tocsr())

    def _grid(self, points: Floats, pick: Pick[SparseMatrix]) -> SparseMatrix:
        """Each point's cell in two staggered grids, so that no edge parts neighbours in both."""
        strides = np.array([1, 2**21 + 1, 2**42 + 1])[: points.shape[1]]
        filled = np.nan_to_num(points)
        cells = [2 * (np.floor(filled + n / 2).astype(np.int64) @ strides) + n for n in (0, 1)]
        return self._one_hot(np.column_stack(cells), ~np.isnan(points[:, 0]), pick)

    # What `RecentItemFeatures` overrides

    @property
    def base(self) -> "ItemFeatures":
        return self

    def _matrix(self, rows: Sparse, pick: Pick[SparseMatrix]) -> SparseMatrix:
        return SparseMatrix(rows)

    def _array(self, values: NDArray[Any], default: float, pick: Pick[Any]) -> NDArray[Any]:
        return values

    def _one_hot(self, keys: Ints, known: Mask, pick: Pick[SparseMatrix]) -> SparseMatrix:
        """A column for each distinct key. An image that is `known` has those of its row."""
        categories, columns = np.unique(keys[known].ravel(), return_inverse=True)
        rows = np.flatnonzero(known).repeat(keys.shape[1])
        return OneHot(sparse(rows, columns, (len(keys), len(categories))), categories)
