"""What follows from a search's words, and what they mean to the user who asks."""

import numpy as np
from propcache.api import cached_property

from ranking.blend.user_profile import PHOTOS
from ranking.data.arrays import Ints, lookup
from ranking.data.history import History
from ranking.data.query import Query
from ranking.data.vectors import EMPTY, SparseVector
from ranking.data.weighting import inverse
from ranking.search.retrieval import Retrieval

OWN_WORDS = 10  # tags that count as related because the user's images with the word have them


class SearchProfile:
    def __init__(self, query: Query, history: History) -> None:
        self._history, self._state = history, history.state
        self.found = Retrieval(history.state, query.words)
        self.match = self.found.match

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

    @cached_property
    def named_tags(self) -> SparseVector:
        return SparseVector.of(self.match.tags)

    @cached_property
    def tagged_so(self) -> SparseVector:
        """The images that the user gave the search's tags."""
        if not len(self._history.tagged):
            return EMPTY
        base, users = self._state.base, self._history.users
        cells = base.tags.by_tagger.sum_rows(SparseVector.of(users)).indices
        _, images, tags = base.graph.taggings
        return SparseVector.of(np.unique(images[cells[np.isin(tags[cells], self.match.tags)]]))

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
