"""The words of a state, over all the segments of its text index, and the images that have them."""

import re
from collections.abc import Collection, Iterable

import numpy as np

from graph.model import Kind
from ranking.data.arrays import Ints, lookup
from ranking.data.state import State
from ranking.data.text_index import TextIndex, words_of_each
from ranking.data.vectors import EMPTY, SparseVector

SAMPLED = 200  # images of a word, which show its company as well as more would
SAME_COMPANY = 0.1  # the least cosine between the tags that two words occur with


class Lexicon:
    """It serves one search. Its counts may include images that were just withdrawn, but `images`
    never does."""

    def __init__(self, state: State) -> None:
        self.state, self._items = state, state.items
        self._indexes = state.items.text_indexes
        self._vocabularies = [index.vocabulary for index in self._indexes]
        self._rows: dict[str, list[int | None]] = {}

    # Words

    def has(self, term: str) -> bool:
        """Whether it is a word, a merged spelling, or two words that stand side by side."""
        return any(row is not None for row in self._rows_of(term))

    def uses(self, word: str) -> int:
        return sum(each.uses(word) for each in self._vocabularies)

    def spelling(self, word: str) -> str:
        return next(filter(None, (each.spelling(word) for each in self._vocabularies)), word)

    def starting_with(self, start: str) -> list[str]:
        return _distinct(each.starting_with(start) for each in self._vocabularies)

    def containing(self, part: str) -> list[str]:
        """The longer words that have `part` in them."""
        found = _distinct(each.containing(part) for each in self._vocabularies)
        return [word for word in found if word != part]

    def near(self, word: str, edits: int, least_uses: float = 0) -> list[str]:
        found = _distinct(each.near(word, edits, least_uses) for each in self._vocabularies)
        return [other for other in found if other != word]

    # Where they occur

    def tags(self, term: str) -> SparseVector:
        """The tags that hold a term: 1 for one that is the term, and less for a longer one."""
        return SparseVector.merged(
            (index.tags.sum_rows(rows) for index, rows in self._found([term])), np.maximum
        )

    def images(self, terms: Collection[str]) -> SparseVector:
        """The images whose tags or texts hold any of these terms, and how strongly."""
        found = self._found(terms)
        tags = SparseVector.merged((index.tags.sum_rows(rows) for index, rows in found), np.maximum)
        tagged = self._items.tag_counts.T.sum_rows(
            SparseVector(tags.indices, tags.values.clip(0, 1))
        )
        return self._visible(tagged + self.texts(terms))

    def texts(self, terms: Collection[str]) -> SparseVector:
        """`images` for titles and descriptions alone, withdrawn images included."""
        parts = (i.images.sum_rows(rows).without(i.outdated) for i, rows in self._found(terms))
        return SparseVector.merged(parts, np.maximum)

    def placed(self, terms: Collection[str]) -> SparseVector:
        """The images at the places whose names hold any of these terms."""
        named = (index.places.sum_rows(rows) for index, rows in self._found(terms))
        if not len(places := SparseVector.merged(named, np.maximum)):
            return EMPTY
        return self._visible(self._items.places.T.sum_rows(places))

    def towns(self, words: Collection[str]) -> Ints:
        """The places in a town or a region whose whole name is among these words."""
        named = (index.places.sum_rows(rows) for index, rows in self._found(words))
        places, vertices = SparseVector.merged(named, np.maximum), self.state.vertices(Kind.PLACE)
        names = words_of_each(_town(vertices.name(n) or "") for n in places.indices.tolist())
        return places.indices.compress([{*name} <= {*words} for name in names])

    def with_all(self, words: Iterable[str]) -> Ints:
        """The images that have every one of these words."""
        first, *others = (self.images([word]) for word in words)
        for other in others:
            first = first.where(other.at(first.indices) > 0)
        return first.indices

    def differ_in_company(self, a: str, b: str) -> bool:
        """Whether two words occur with different tags. Without other tags, nothing says so."""
        own = np.concatenate([self.tags(word).indices for word in (a, b)])
        first, second = (self._company(word).without(own).unit() for word in (a, b))
        return bool(len(first) and len(second)) and bool(
            first.values @ second.at(first.indices) < SAME_COMPANY
        )

    def _company(self, word: str) -> SparseVector:
        """A tag that is on most images, or on one alone, says little about a word."""
        counts = self._items.tags.sum_rows(self.images([word]).binary().sample(SAMPLED)) ** 0.5
        images = lookup(self._items.base.tag_frequencies, counts.indices)
        return counts.times(self._items.idf(images)).where(images > 1)

    def _rows_of(self, term: str) -> list[int | None]:
        if term not in self._rows:
            self._rows[term] = [index.row(term) for index in self._indexes]
        return self._rows[term]

    def _found(self, terms: Collection[str]) -> list[tuple[TextIndex, SparseVector]]:
        """Each segment that has any of these terms, with their rows in it."""
        rows = [self._rows_of(term) for term in terms]
        own = ({each[at] for each in rows} for at in range(len(self._indexes)))
        known = (sorted(row for row in each if row is not None) for each in own)
        pairs = zip(self._indexes, known, strict=True)
        return [(index, SparseVector.of(rows)) for index, rows in pairs if rows]

    def _visible(self, images: SparseVector) -> SparseVector:
        vertices = self.state.vertices(Kind.IMAGE)
        return images.where(vertices.visible[images.indices]) if vertices.withdrawn else images


def _town(place: str) -> str:
    return re.sub("^(near|central) ", "", place.rpartition(", ")[2])


def _distinct(lists: Iterable[list[str]]) -> list[str]:
    return list(dict.fromkeys(word for words in lists for word in words))
