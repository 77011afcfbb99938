"""From the words of a search to the images that carry them, the same for every method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from graph.model import Kind
from ranking.data.arrays import Ints
from ranking.data.state import State
from ranking.data.text_index import PART, TextIndex, split
from ranking.data.vectors import SparseVector

MOST_WORDS = 32
MOST_JOINED = 4  # neighbouring words that are also tried as one, besides all of them


@dataclass(frozen=True, eq=False)
class Match:
    """What a search's words found."""

    words: tuple[str, ...]  # those that were found
    relevance: SparseVector  # of the images that carry any, in ascending order
    carries: Ints  # for each of those images, a bit for each word
    tags: Ints  # that the words name
    is_phrase: bool  # one word, or several that are one tag
    note: str | None

    @property
    def images(self) -> Ints:
        return self.relevance.indices

    def words_of(self, image: int) -> list[str]:
        at = np.searchsorted(self.images, image)
        bits = self.carries[at] if at < len(self.images) and self.images[at] == image else 0
        return [word for i, word in enumerate(self.words) if bits >> i & 1]


@dataclass(frozen=True, eq=False)
class _Hit:
    """Where some neighbouring words occur."""

    positions: range
    tags: Ints  # those that match best
    is_tag: bool
    counts: SparseVector  # by image


def match(state: State, search: str) -> Match:
    indexes = state.items.text_indexes
    typed = pl.select(split(pl.lit(search, pl.String))).item().to_list()
    words = [half for word in typed[:MOST_WORDS] for half in _halves(indexes, word)][:MOST_WORDS]
    hits = list(_hits(state, words))
    found = sorted({position for hit in hits for position in hit.positions})
    relevance = np.zeros(len(state.vertices(Kind.IMAGE)), np.float32)
    carries = np.zeros(len(relevance), np.uint32)
    named: set[int] = set()
    unnamed = set(found)
    for hit in hits:
        images = hit.counts.indices
        weight = len(hit.positions) * state.items.idf(np.array(len(images)))
        relevance[images] += weight * np.log1p(hit.counts.values)
        carries[images] |= sum(1 << found.index(position) for position in hit.positions)
        if len(hit.tags) and unnamed.issuperset(hit.positions):
            named.update(hit.tags.tolist())
            unnamed.difference_update(hit.positions)
    images = np.flatnonzero(carries > 0)
    unknown = [word for position, word in enumerate(words) if position not in found]
    return Match(
        words=tuple(words[position] for position in found),
        relevance=SparseVector(images, relevance[images]),
        carries=carries[images],
        tags=np.array(sorted(named), np.int64),
        is_phrase=bool(hits) and len(hits[0].positions) == len(found) and hits[0].is_tag,
        note=_note(state, words, unknown, cut=len(typed) > MOST_WORDS),
    )


def _halves(indexes: Sequence[TextIndex], word: str) -> list[str]:
    """`word` as two terms, or alone if it is one itself or cannot be cut."""

    def is_term(text: str) -> bool:
        return any(index.row(text) is not None for index in indexes)

    if not is_term(word) and not any(index.containing(word) for index in indexes):
        for cut in range(3, min(len(word) - 2, 40)):
            if is_term(word[:cut]) and is_term(word[cut:]):
                return [word[:cut], word[cut:]]
    return [word]


def _hits(state: State, words: list[str]) -> Iterator[_Hit]:
    """Each run of words that is a term when joined, the longest first."""
    indexes = state.items.text_indexes
    for length in sorted({len(words), *range(1, MOST_JOINED + 1)} - {0}, reverse=True):
        for start in range(len(words) - length + 1):
            term = "".join(words[start : start + length])
            terms = [_terms(index, term, length) for index in indexes]
            if length == 1 and not any(terms):
                terms = [dict.fromkeys(index.around(term), PART) for index in indexes]
            if any(terms) and len((hit := _hit(state, range(start, start + length), terms)).counts):
                yield hit


def _terms(index: TextIndex, term: str, words: int) -> dict[int, float]:
    """The rows of the index that match, each with its strength."""
    longer = index.containing(term) or (index.compounds(term) if words > 1 else [])
    terms = dict.fromkeys(longer, PART)
    if (exact := index.row(term)) is not None:
        terms[exact] = 1.0
    return terms


def _hit(state: State, positions: range, terms: Sequence[dict[int, float]]) -> _Hit:
    in_texts, in_tags = [], []
    for index, own in zip(state.items.text_indexes, terms, strict=True):
        in_texts += [index.images_with(term) * weight for term, weight in own.items()]
        in_tags += [index.tags.row(term) * weight for term, weight in own.items()]
    tags = SparseVector.merged(in_tags, np.maximum)
    counts = SparseVector.merged(in_texts, np.maximum) + state.items.tag_counts.T.sum_rows(tags)
    if (images := state.vertices(Kind.IMAGE)).withdrawn:
        counts = counts.where(images.visible[counts.indices])
    strongest = tags.values.max(initial=0)
    return _Hit(positions, tags.indices[tags.values == strongest], strongest == 1, counts)


def _note(state: State, words: list[str], unknown: list[str], cut: bool) -> str | None:
    if not words:
        return "There is no word to search for."
    if not unknown:
        return f"Only the first {MOST_WORDS} words count." if cut else None
    note = f"Nothing matches {' or '.join(f'“{word}”' for word in unknown)}."
    meant = [(_correction(state, word) or word) if word in unknown else word for word in words]
    if meant == words and len(words) > 1 and (joined := _correction(state, "".join(words))):
        meant = [joined]
    return note if meant == words else f"{note} Did you mean “{' '.join(meant)}”?"


def _correction(state: State, word: str) -> str | None:
    """What a misspelt word may mean, unless only images that were just withdrawn have that."""
    indexes = state.items.text_indexes
    for at, index in enumerate(indexes):
        if (term := index.nearest(word)) is not None:
            terms = [{term: 1.0} if i == at else {} for i in range(len(indexes))]
            if len(_hit(state, range(1), terms).counts):
                return str(index.spellings[term])
    return None
