"""Which images a search may return, and in which tiers. Taste orders images only within a tier."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from propcache.api import cached_property

from graph.model import Kind
from ranking.data.arrays import Floats, Ints, lookup
from ranking.data.query import Query
from ranking.data.state import State
from ranking.data.vectors import SparseVector
from ranking.lists.scores import Request, Scores
from ranking.search.content import Content
from ranking.search.matching import match
from ranking.search.subject import reading
from ranking.search.variety import PERSONAL, varied

USUAL = 0.05  # the share of a word's images that makes a tag usual with it
SAMPLED = 2_000  # of a word's images, which show what is usual as well as more would
RELATED_TIER = 1  # the images that carry words are above it by their coverage; 0 is never returned
FILTERED_OUT = "Some images match, but the filters leave none of them."


class Retrieval:
    """What a search's words and pictures find, whoever asks."""

    def __init__(self, state: State, query: Query) -> None:
        as_typed, prompt = reading(state, query)
        self.state, self.match = state, match(state, query.words, as_typed)
        self.content = Content.of(state, query, self.match, prompt)

    @property
    def note(self) -> str | None:
        misses = self.content.notes() if self.content else self.match.misses
        return " ".join(self.match.notes + misses) or None

    @cached_property
    def top_tier(self) -> int:
        return int(self.match.coverage.max(initial=0)) + RELATED_TIER

    @property
    def is_open(self) -> bool:
        """Whether related images compete with those that carry the words.

        Where a crowd tags, what one person calls `indie` the next has called `indie rock`.
        """
        return self.match.is_phrase and self.state.base.tags.by_a_crowd

    @cached_property
    def plain(self) -> SparseVector:
        """The images that carry a word, by relevance. Favorites and fewer other tags help a bit."""
        base, images = self.state.base, self.match.images
        liked = lookup(base.statistics.popularity(Kind.IMAGE).values, images)
        appeal = (1 + liked) / (1 + lookup(base.tags.per_image, images))
        return self.match.relevance.times(appeal**0.1)

    @cached_property
    def usual_tags(self) -> Ints:
        """The tags that a fair share of the images with the words have, more than others do."""
        images = self.match.relevance.binary().sample(SAMPLED)
        counts = self.state.items.tags.sum_rows(images)
        shares = lookup(self.state.base.tags.shares, counts.indices)
        usual = counts.where(counts.values > np.maximum(shares, USUAL) * images.sum()).indices
        return usual[self.state.vertices(Kind.TAG).descriptive[usual]]

    @cached_property
    def related_tags(self) -> SparseVector:
        """The tags close to the search's own, with their squared correlation."""
        tags, statistics = self.state.vertices(Kind.TAG), self.state.base.tags
        own = self.match.tags[lookup(self.state.graph.eligible(Kind.TAG), self.match.tags)]
        related = SparseVector.merged([statistics.closest(t) ** 2 for t in own.tolist()], np.add)
        return related.where(tags.eligible[related.indices] & tags.descriptive[related.indices])

    @cached_property
    def related(self) -> SparseVector:
        """The images with related tags, and how much of each image those tags are."""
        return self.state.items.tfidf.T.sum_rows(self.related_tags)

    def tiers_by_words(self) -> Ints:
        """A tier for each image: only those that carry a word, by how many and how rare."""
        tiers = np.zeros(len(self.state.vertices(Kind.IMAGE)), np.int16)
        tiers[self.match.images] = self.match.coverage + RELATED_TIER
        return tiers

    def tiers_with_related(self) -> Ints:
        tiers, images = self.tiers_by_words(), self.related.indices
        tiers[images] = np.maximum(tiers[images], self.top_tier if self.is_open else RELATED_TIER)
        return tiers


def tiered(
    request: Request, found: Retrieval, by_words: Ints, order: Callable[[Request], Scores]
) -> Scores:
    """Let `order` score the images of the tiers that the list needs.

    The lowest tier in use supplies only the images that are lacking, so the cap on an owner's
    images cannot trade an image that matches for one that matches less.
    """
    matched, permitted = found.match, found.match.permitted
    allowed = request.allowed if permitted is None else request.allowed & permitted
    content = found.content
    tiers = content.tiers(by_words, allowed, request.k) if content else by_words * allowed
    if not (lowest := _lowest(tiers, request.k)):  # so that a search in vain needs no model
        notes = filter(None, [content.lack(by_words) if content else None, found.note])
        nothing, note = np.empty(0, np.int64), " ".join(notes) or FILTERED_OUT
        return Scores(nothing, np.empty(0), lambda _: [], note=note, corrected=matched.corrected)
    scores = order(replace(request, allowed=tiers >= lowest))
    assert scores.numbers is not None
    numbers, values = scores.numbers, scores.values
    if request.per_owner:
        weight = 1 if request.history.is_empty else PERSONAL
        values = varied(request.state, numbers, values, tiers[numbers], request.k, weight)
    numbers, values = _in_tiers(numbers, values, tiers, request.k)
    scores = replace(scores, note=found.note or scores.note, corrected=matched.corrected)
    return replace(scores, numbers=numbers, values=values, tiers=tiers.take)


def _lowest(tiers: Ints, k: int) -> int:
    """The highest tier that makes k images with those above it, or 0 if there is none."""
    top = int(tiers.max(initial=0))
    if not top or np.count_nonzero(tiers == top) >= k:
        return top
    return int(np.sort(tiers[tiers > 0])[-k:][0])


def _in_tiers(images: Ints, values: Floats, tiers: Ints, k: int) -> tuple[Ints, Floats]:
    """Where a list spans tiers, a score's whole part is the tier and its fraction the order."""
    own = tiers[images]
    if not len(images) or own.min() == own.max():
        return images, values
    lowest = np.flatnonzero(own == own.min())
    lacking = max(k - (len(images) - len(lowest)), 1)
    kept = own > own.min()
    kept[lowest[np.argsort(-values[lowest], kind="stable")[:lacking]]] = True
    return images[kept], (np.unique(own).searchsorted(own) + 0.9 * values / values.max())[kept]
