"""What follows from a search's words, and what they mean to the user who asks."""

import numpy as np
from propcache.api import cached_property

from graph.model import Kind
from ranking.blend.user_profile import PHOTOS
from ranking.data.arrays import Floats, Ints, lookup
from ranking.data.history import History
from ranking.data.query import Query
from ranking.data.vectors import EMPTY, SparseVector
from ranking.data.weighting import inverse
from ranking.search.retrieval import Retrieval
from ranking.search.variety import typicality

POSTS = 500  # of a user's on the matches, which show their use of a word as well as more would
OWN_WORDS = 10  # tags that count as related because the user's images with the word have them


class SearchProfile:
    def __init__(self, query: Query, history: History) -> None:
        self._history, self._state = history, history.state
        self.found = Retrieval(history.state, query)
        self.match = self.found.match
        self._typical: tuple[Ints, tuple[Floats, Floats]] | None = None

    @cached_property
    def tiers(self) -> Ints:
        """In a crowd, a word is also related to the other tags of the user's images with the word.

        Those tags must be usual with the word: one cat on a bridge makes no cat a bridge.
        """
        found, tiers = self.found, self.found.tiers_with_related()
        if found.is_open and len(self.tagged_so):
            own = SparseVector(found.usual_tags, self.meaning.at(found.usual_tags)).top(OWN_WORDS)
            tiers[self._state.items.tags.T.sum_rows(own).indices] = found.top_tier
        return tiers

    @property
    def words_carried(self) -> SparseVector:
        """For each image, the share of the search's words that it carries, by their rarity."""
        coverage = self.match.coverage
        return SparseVector.of(self.match.images, coverage / max(coverage.max(initial=0), 1))

    def typical(self, candidates: Ints) -> tuple[Floats, Floats]:
        """How typical of the candidates each one's title is, and all its words."""
        if self._typical is None or self._typical[0] is not candidates:
            self._typical = candidates, typicality(self._state, candidates)
        return self._typical[1]

    @cached_property
    def named_tags(self) -> SparseVector:
        return SparseVector.of(self.match.tags)

    @cached_property
    def _own_taggings(self) -> tuple[Ints, Ints]:
        """The image and the tag of each of the user's taggings on the images with the words."""
        graph, tagged = self._state.graph, self._history.tagged
        if not len(tagged):
            return EMPTY.indices, EMPTY.indices
        matches = self.match.relevance
        own = matches.where(tagged.at(matches.indices) > 0).sample(POSTS).indices
        cells = graph.taggings_by_image[own[own < graph.count(Kind.IMAGE)]].indices
        users, images, tags = (column[cells] for column in graph.taggings)
        is_own = np.isin(users, self._history.users)
        return images[is_own], tags[is_own]

    @cached_property
    def tagged_so(self) -> SparseVector:
        """The images that the user gave the search's tags."""
        images, tags = self._own_taggings
        return SparseVector.of(np.unique(images[np.isin(tags, self.match.tags)]))

    @property
    def companions(self) -> SparseVector:
        """The tags that the user gave together with the search's."""
        images, tags = self._own_taggings
        counts = np.unique(tags[np.isin(images, self.tagged_so.indices)], return_counts=True)
        return SparseVector.of(*counts).without(self.match.tags).unit()

    @cached_property
    def cared_for(self) -> SparseVector:
        """The images with the words that the user took, tagged or favoured."""
        own = self._history.interests.sample(PHOTOS)
        return own.where(self.match.relevance.at(own.indices) > 0).binary()

    @property
    def shortlist(self) -> SparseVector:
        """The images with the words or related tags, by how many people care for them."""
        base, related = self._state.base, self.found.related
        known = base.statistics.row_sums(base.interactions.interests.T).values
        return (self.match.relevance + related).scaled(known, 1)

    @cached_property
    def meaning(self) -> SparseVector:
        """The tags of the images that the user gave these words."""
        return self._state.items.tfidf.sum_rows(self.tagged_so).unit()

    @property
    def audience(self) -> SparseVector:
        """The other users who care for the images that the user gave these words."""
        interactions = self._state.base.interactions
        people = interactions.audiences.sum_rows(self.tagged_so).without(self._history.users)
        breadth = lookup(interactions.interests.row_lengths, people.indices)
        return (people**2).times(inverse(breadth)).unit()

    @property
    def taste(self) -> SparseVector:
        """The tags of the images that the user cares for."""
        return self._state.items.tfidf.sum_rows(self._history.interests.sample(PHOTOS)).unit()
