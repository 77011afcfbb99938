"""The tags of the images that are shown, and which of them go together.

Search reads tags only from here, so nothing that it says can come from a hidden image.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graph.model import Kind, Relation
from ranking.arrays import Floats, Ints, Mask, Sparse, row_numbers, sparse
from ranking.blend.matrices import binary, unit, with_values
from ranking.candidates import returnable
from ranking.hypergraph import Hypergraph, Taggings

# The least correlation of closely related tags. A crowd's tags are the noisier, and correlate less.
CLOSE, CLOSE_IN_A_CROWD = 0.3, 0.1


@dataclass(frozen=True, eq=False)
class Tags:
    graph: Hypergraph

    @cached_property
    def by_image(self) -> Sparse:
        """How often each image was given each tag."""
        given = self.graph.links(Relation.TAGGING, Kind.IMAGE, Kind.TAG)
        return keep(given, returnable(self.graph, Kind.IMAGE)[row_numbers(given)])

    @cached_property
    def by_tag(self) -> Sparse:
        return self.by_image.T.tocsr()

    @cached_property
    def cells(self) -> Taggings:
        """The cells of the tensor: the taggings without rare tags."""
        every = self.graph.taggings
        kept = returnable(self.graph, Kind.IMAGE)[every.image] & self.common[every.tag]
        return Taggings(*(column[kept] for column in every))

    @property
    def common(self) -> Mask:
        return returnable(self.graph, Kind.TAG)

    @cached_property
    def idf(self) -> Floats:
        return self.rarity(np.diff(self.by_tag.indptr))

    @cached_property
    def _tagged(self) -> int:
        return int(np.count_nonzero(self.totals)) or 1

    @cached_property
    def shares(self) -> Floats:
        """The share of the tagged images that have each tag."""
        return np.asarray(np.diff(self.by_tag.indptr) / self._tagged)

    @cached_property
    def totals(self) -> Floats:
        """How many taggings each image has."""
        return np.asarray(self.by_image.sum(axis=1))

    @cached_property
    def profiles(self) -> Sparse:
        """Each image as a TF-IDF vector of length 1."""
        given = self.by_image
        return unit(with_values(given, np.log1p(given.data) * self.idf[given.indices]))

    @cached_property
    def profiles_by_tag(self) -> Sparse:
        return self.profiles.T.tocsr()

    @cached_property
    def by_a_crowd(self) -> bool:
        """Whether most posts are on images that several people tagged, each in their own words."""
        taggers = np.diff(self.graph.links(Relation.TAGGING, Kind.IMAGE, Kind.USER).indptr)
        return bool(2 * taggers[taggers > 1].sum() > taggers.sum())

    @cached_property
    def _carried(self) -> Sparse:
        return binary(keep(self.by_image, self.common[self.by_image.indices]))

    def names(self, tags: Ints) -> list[str]:
        return self.graph.table(Kind.TAG)["id"].gather(tags).to_list()

    def rarity(self, images: Ints) -> Floats:
        """The inverse document frequency of words that are on so many images."""
        return np.asarray(np.log1p(self.by_image.shape[0] / np.maximum(images, 1)), np.float32)

    def related(self, tags: Ints, most: int) -> Sparse:
        """A row for each of `tags`: the `most` other tags closest to it, with their correlation.

        Correlation, unlike a cosine, does not relate a tag that is everywhere to everything.
        """
        together = binary(self.by_tag[tags]) @ self._carried
        images, share = self._tagged, self.shares
        own, other = tags[row_numbers(together)], together.indices
        spread = np.sqrt(share * (1 - share)) + 1e-9
        # One image in common is no evidence, so it is taken off.
        covariance = (together.data - 1) / images - share[own] * share[other]
        together.data = (covariance / (spread[own] * spread[other])).astype(np.float32)
        close = CLOSE_IN_A_CROWD if self.by_a_crowd else CLOSE
        return best_per_row(keep(together, (together.data >= close) & (own != other)), most)


def tags_of(graph: Hypergraph) -> Tags:
    return graph.memo(Tags, lambda: Tags(graph))


def cared_for(graph: Hypergraph) -> Sparse:
    """Users by images: 1 at the shown images that each owns, tagged or favoured."""

    def build() -> Sparse:
        owned, favoured = (
            graph.links(relation, Kind.USER, Kind.IMAGE)
            for relation in (Relation.OWNERSHIP, Relation.FAVORITE)
        )
        users, images, _ = graph.taggings
        every = owned + favoured + sparse(users[users >= 0], images[users >= 0], owned.shape)
        return binary(keep(every, returnable(graph, Kind.IMAGE)[every.indices]))

    return graph.memo(cared_for, build)


def keep(matrix: Sparse, cells: Mask) -> Sparse:
    """`matrix` with only some of its stored cells."""
    rows = row_numbers(matrix)[cells]
    return sparse(rows, matrix.indices[cells], matrix.shape, matrix.data[cells])


def best_per_row(matrix: Sparse, most: int) -> Sparse:
    """The `most` largest cells of each row of a positive matrix."""
    rows = row_numbers(matrix)
    order = np.argsort(
        rows - matrix.data / np.float64(2 * matrix.data.max(initial=1)), kind="stable"
    )
    best = np.empty(len(rows), bool)
    best[order] = np.arange(len(rows)) - matrix.indptr[rows] < most
    return keep(matrix, best)
