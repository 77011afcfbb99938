"""Which images a search may return, and in which tiers. Taste orders images only within a tier."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.sparse import csr_array

from graph.model import Kind
from ranking.arrays import Floats, Ints, Mask, row
from ranking.blend.matrices import from_rows
from ranking.hypergraph import Hypergraph
from ranking.popular import popularity
from ranking.scoring import Query, Scorer, Scores
from ranking.search.words.matching import Match, match
from ranking.search.words.tags import tags_of

RELATED = 30  # tags for each of the search's own
USUAL = 0.05  # the share of a word's images that makes a tag usual with it
REMEMBERED = 20_000_000  # searches times images: what was found is kept for so many
RELATED_TIER = 1  # and an image that carries n of the words is in tier n + 1

Tiers = Callable[[Hypergraph, Query], Ints]  # a tier for each image; 0 is never returned


@dataclass(frozen=True, eq=False)
class Found:
    """What some words find, whoever asks."""

    graph: Hypergraph
    match: Match

    @property
    def top_tier(self) -> int:
        return len(self.match.words) + RELATED_TIER

    @property
    def is_open(self) -> bool:
        """Whether related images compete with those that carry the words.

        Where a crowd tags, what one person calls `indie` the next has called `indie rock`.
        """
        return self.match.is_phrase and tags_of(self.graph).by_a_crowd

    @cached_property
    def plain(self) -> tuple[Ints, Floats]:
        """The images that carry a word, by relevance. Favorites and fewer other tags help a bit."""
        graph, images = self.graph, self.match.images
        liked = graph.memo("popularity", lambda: popularity(graph, Kind.IMAGE))[images]
        appeal = (1 + liked) / (1 + tags_of(graph).totals[images])
        return images, self.match.relevance * appeal**0.1

    @cached_property
    def usual_tags(self) -> Ints:
        """The tags that a fair share of the images with the words have, more than others do."""
        images, tags = self.match.images, tags_of(self.graph)
        counts = np.bincount(tags.by_image[images].indices, minlength=len(tags.shares))
        return np.flatnonzero(counts > np.maximum(tags.shares, USUAL) * len(images))

    @cached_property
    def related_tags(self) -> tuple[Ints, Floats]:
        """The tags close to the search's own, with their squared correlation."""
        tags = tags_of(self.graph)
        related = tags.related(self.match.tags[tags.common[self.match.tags]], RELATED)
        distinct, at = np.unique(related.indices, return_inverse=True)
        return distinct, np.bincount(at, related.data**2).astype(np.float32)

    @cached_property
    def related(self) -> tuple[Ints, Floats]:
        """The images with related tags, and how much of each image those tags are."""
        tags, weights = self.related_tags
        closeness = weights @ tags_of(self.graph).profiles_by_tag[tags]
        images = np.flatnonzero(closeness > 0)
        return images, closeness[images]


def find(graph: Hypergraph, query: Query) -> Found:
    def finder() -> Callable[[str], Found]:
        size = max(REMEMBERED // max(graph.count(Kind.IMAGE), 1), 128)
        return lru_cache(size)(lambda words: Found(graph, match(graph, words)))

    return graph.memo(Found, finder)(query.words)


def by_words(graph: Hypergraph, query: Query) -> Ints:
    """Only the images that carry a word: the more of the words, the higher."""
    found = find(graph, query).match
    tiers = np.zeros(graph.count(Kind.IMAGE), np.int8)
    tiers[found.images] = np.bitwise_count(found.carries) + RELATED_TIER
    return tiers


def with_related(graph: Hypergraph, query: Query) -> Ints:
    found, tiers = find(graph, query), by_words(graph, query)
    images, _ = found.related
    tiers[images] = np.maximum(tiers[images], found.top_tier if found.is_open else RELATED_TIER)
    return tiers


def tiered(graph: Hypergraph, tiers_of: Tiers, order: Scorer) -> Scorer:
    """A search that lets `order` score the images of the tiers that a list needs.

    `order` gives sparse rows. The lowest tier in use supplies only the images that are lacking,
    so the cap on an owner's images cannot trade an image that matches for one that matches less.
    """

    def score(queries: Sequence[Query], allowed: Mask, k: int) -> Scores:
        tiers = np.stack([tiers_of(graph, query) for query in queries]) * allowed
        if tiers.any():
            scores = order(queries, np.stack([own >= _lowest(own, k) for own in tiers]), k)
        else:  # so that a misspelling does not wait for training
            scores = Scores(csr_array(allowed.shape), lambda *_: [])
        rows = [_in_tiers(*row(scores.values, i), own, k) for i, own in enumerate(tiers)]
        notes = dict(scores.notes)
        for i, query in enumerate(queries):
            found = find(graph, query).match
            if found.note:
                notes[i] = found.note
            elif not len(rows[i][0]):
                notes[i] = "Some images match, but the filters leave none of them."
        values = from_rows(rows, allowed.shape[1])
        return replace(scores, values=values, notes=notes, tiers=lambda i, images: tiers[i, images])

    return score


def _lowest(tiers: Ints, k: int) -> int:
    """The highest tier that makes k images with those above it."""
    tier = max(int(tiers.max(initial=0)), 1)
    while tier > 1 and np.count_nonzero(tiers >= tier) < k:
        tier -= 1
    return tier


def _in_tiers(images: Ints, values: Floats, tiers: Ints, k: int) -> tuple[Ints, Floats]:
    """Where a list spans tiers, a score's whole part is the tier and its fraction the order."""
    own = tiers[images]
    if not len(images) or own.min() == own.max():
        return images, values
    lowest = np.flatnonzero(own == own.min())
    lacking = max(k - (len(images) - len(lowest)), 1)
    kept = own > own.min()
    kept[lowest[np.argsort(-values[lowest], kind="stable")[:lacking]]] = True
    return images[kept], (own - own.min() + 0.9 * values / values.max())[kept]
