"""How tags are used: which go together, and who gave which in one post."""

from typing import NamedTuple

import numpy as np
from propcache.api import cached_property

from graph.model import Kind, Relation
from graph.sphere import EARTH_RADIUS
from ranking.data import captions
from ranking.data.arrays import Floats, Ints, Sparse, pair_keys, row_numbers, sparse
from ranking.data.hypergraph import Hypergraph
from ranking.data.item_features import ItemFeatures
from ranking.data.matrices import SparseMatrix
from ranking.data.praise import praise_tags
from ranking.data.vectors import SparseVector
from ranking.data.weighting import binary, damped, keep, scaled, top_per_row, with_values

CLOSEST = 30  # related tags that a search takes for each of its own
MOST_TAGS = 200  # an image with more says little about which tags go together
NARROWEST = 10_000  # metres, that a tag's range is widened by
TITLES_READ = 40_000  # at most, to learn which words would do as tags
KEYPHRASE = 0.5  # the chance that a word of a caption would do as a tag, where nothing tells
# The least correlation of closely related tags. A crowd's tags are the noisier, and correlate less.
CLOSE, CLOSE_IN_A_CROWD = 0.3, 0.1


class Posts(NamedTuple):
    """A post is the tags that one user gave one image."""

    users: Ints
    images: Ints
    by_user: SparseMatrix
    by_image: SparseMatrix
    tags: SparseMatrix  # posts by tags


class Ranges(NamedTuple):
    """Where each tag is used, on a sphere of radius 1. A tag that has no position has NaN."""

    centres: Floats
    spreads: Floats  # the root mean square of its photos' distances from the centre


class TagStatistics:
    def __init__(self, graph: Hypergraph, items: ItemFeatures) -> None:
        self.graph, self._items = graph, items
        self._found_with: dict[SparseMatrix, SparseMatrix] = {}
        self._closest: dict[int, SparseVector] = {}

    @cached_property
    def by_a_crowd(self) -> bool:
        """Whether most posts are on images that several people tagged, each in their own words."""
        taggers = np.diff(self.graph.links(Relation.TAGGING, Kind.IMAGE, Kind.USER).indptr)
        return bool(2 * taggers[taggers > 1].sum() > taggers.sum())

    @cached_property
    def per_image(self) -> Floats:
        """How many taggings each image has."""
        return np.asarray(self._items.tag_counts.csr.sum(axis=1))

    @cached_property
    def shares(self) -> Floats:
        """The share of the tagged images that have each tag."""
        return self._items.tag_frequencies / self._tagged_images

    @cached_property
    def _tagged_images(self) -> int:
        return int(np.count_nonzero(self.per_image)) or 1

    @cached_property
    def keyphraseness(self) -> Floats:
        """For each tag, the share of the tagged images whose title names it that have it too."""
        tagged = np.flatnonzero(self._items.tags.row_lengths)
        sample = tagged[:: len(tagged) // TITLES_READ + 1]
        titles, tags = self.graph.table(Kind.IMAGE)["title"][sample], self._items.tags.csr[sample]
        words = captions.words_of(titles, titles.clear())
        named = captions.named_tags(words, self._items.tag_keys, tags.shape)
        named = scaled(named, self._series_weights[sample])
        given = named.multiply(tags)
        return np.asarray((given.sum(axis=0) + KEYPHRASE) / (named.sum(axis=0) + 1))

    @cached_property
    def _series_weights(self) -> Floats:
        """For each image, a weight by which a prolific owner's photos count for less."""
        owners = self._items.owners
        return np.asarray((1 + owners.csr @ owners.T.row_lengths) ** -0.5)

    def cooccurrence(self, tags: Ints, weighted: Sparse) -> Sparse:
        """A row for each of `tags`: the sum of `weighted`'s rows for its images, without itself."""
        together = self._items.tags.T.csr[tags] @ weighted
        return keep(together, together.indices != tags[row_numbers(together)])

    @cached_property
    def associations(self) -> SparseMatrix:
        """Tags by the other tags: about the share of the first's images that have the second."""
        tags = self._items.tags
        weights = self._series_weights * (tags.row_lengths <= MOST_TAGS)
        weighted = scaled(damped(tags.csr, rows=0.5), weights)
        together = self.cooccurrence(np.arange(tags.csr.shape[1]), weighted)
        return SparseMatrix(scaled(together, 1 / (2 + weights @ tags.csr)))

    @cached_property
    def ranges(self) -> Ranges:
        positions = self._items.positions
        weights = self._series_weights * ~np.isnan(positions[:, 0])
        sums = self._items.tags.csr.T @ (
            np.column_stack([np.nan_to_num(positions), weights > 0]) * weights[:, None]
        )
        centres = sums[:, :3] / np.where(sums[:, 3:] > 0, sums[:, 3:], np.nan)
        spreads = np.sqrt((1 - np.vecdot(centres, centres)).clip(0)) + NARROWEST / EARTH_RADIUS
        return Ranges(centres, spreads)

    @cached_property
    def likely_praise(self) -> Ints:
        """The award tags, by their company alone. The tagger, which reads them, knows better."""
        tags = np.flatnonzero(self.graph.suggestible_tags & (self._items.tag_frequencies > 0))
        none = np.zeros((len(tags), 1), np.float32)
        return praise_tags(self._items, self.ranges.spreads, tags, none, none[:, 0])

    def related(self, tags: Ints, most: int) -> Sparse:
        """A row for each of `tags`: the `most` other tags closest to it, with their correlation.

        Correlation, unlike a cosine, does not relate a tag that is everywhere to everything.
        """
        together = self.cooccurrence(tags, self._items.tags.csr)
        own, other, share = tags[row_numbers(together)], together.indices, self.shares
        spread = np.sqrt(share * (1 - share)) + 1e-9
        # One image in common is no evidence, so it is taken off.
        covariance = (together.data - 1) / self._tagged_images - share[own] * share[other]
        correlation = with_values(together, covariance / (spread[own] * spread[other]))
        is_close = correlation.data >= (CLOSE_IN_A_CROWD if self.by_a_crowd else CLOSE)
        return top_per_row(keep(correlation, is_close & self.graph.eligible(Kind.TAG)[other]), most)

    def closest(self, tag: int) -> SparseVector:
        """The tags that are most closely related to one, with their correlation."""
        if tag not in self._closest:
            self._closest[tag] = SparseMatrix(self.related(np.array([tag]), CLOSEST)).row(0)
        return self._closest[tag]

    def found_with(self, feature: SparseMatrix) -> SparseMatrix:
        """The columns of an item feature by tags. A prolific owner's photos count for less."""
        if (feature := feature.base) not in self._found_with:
            tags = scaled(self._items.tags.csr, self._series_weights)
            self._found_with[feature] = SparseMatrix(damped(feature.T.csr @ tags, rows=1))
        return self._found_with[feature]

    @cached_property
    def posts(self) -> Posts:
        graph = self.graph
        users, images, tags = (part[graph.taggings.user >= 0] for part in graph.taggings)
        _, firsts, post = np.unique(pair_keys(users, images), True, True)

        def by(kind: Kind, numbers: Ints) -> SparseMatrix:
            shape = (graph.count(kind), len(firsts))
            return SparseMatrix(sparse(numbers[firsts], np.arange(len(firsts)), shape))

        given = binary(sparse(post, tags, (len(firsts), graph.count(Kind.TAG))))
        return Posts(
            users[firsts].astype(np.int64),
            images[firsts].astype(np.int64),
            by(Kind.USER, users),
            by(Kind.IMAGE, images),
            SparseMatrix(given),
        )
