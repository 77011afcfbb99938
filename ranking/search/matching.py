"""From the words of a search to the images that carry them, the same for every method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from graph.model import Kind
from ranking.data.arrays import Ints, Mask, mask_of
from ranking.data.state import State
from ranking.data.text_index import PART
from ranking.data.vectors import EMPTY, SparseVector
from ranking.search.compounds import compounds_of, is_unspaced, parts_of
from ranking.search.interpretation import Word, interpret, runs
from ranking.search.lexicon import Lexicon
from ranking.search.parsing import Clause, is_filler
from ranking.search.spelling import suggestion
from ranking.search.word_forms import numbers_of, same_stem

OTHER_FORM = 0.6  # what a word's plural or singular counts for, beside the word as it was typed
LOOSE = 0.25  # and a loose match: in a compound or a place's name, or by a stem
MOST_NAMED = 8  # terms besides a word itself whose tags it names
NO_ACCIDENT = 3  # words of a search, from which loose matches are in one tier with close ones
POINTS = 4  # of coverage for each unit of a word's IDF. A loose match gets one point less


@dataclass(frozen=True, eq=False)
class Match:
    """What a search's words found."""

    words: tuple[str, ...]  # those that count and were found
    relevance: SparseVector  # of the images that carry any, in ascending order
    carries: Ints  # for each of those images, a bit for each word
    coverage: Ints  # for each of them, points for each word: the more, the rarer it is
    tags: Ints  # that the words name
    is_phrase: bool  # one word, or several that are one tag
    permitted: Mask | None  # the images that the phrases and the exclusions leave
    notes: list[str]  # on how the words were read
    misses: list[str]  # on what they did not find
    is_whole: bool  # every word that counts was found
    corrected: str | None

    @property
    def images(self) -> Ints:
        return self.relevance.indices

    @property
    def with_all_words(self) -> Ints:
        return self.images.compress((self.carries == 2 ** len(self.words) - 1) & self.is_whole)

    def words_of(self, image: int) -> list[str]:
        at = np.searchsorted(self.images, image)
        bits = self.carries[at] if at < len(self.images) and self.images[at] == image else 0
        return [word for i, word in enumerate(self.words) if bits >> i & 1]


@dataclass(frozen=True, eq=False)
class _Hit:
    """Where a word, or a run of words, occurs."""

    positions: Sequence[int]  # of the words that count
    close: SparseVector  # by image
    loose: SparseVector
    tags: SparseVector  # 1 for those that are the very words


def match(state: State, search: str, as_typed: bool = False) -> Match:
    lexicon = Lexicon(state)
    meant = interpret(lexicon, search, as_typed)
    words = meant.words
    hits = [hit for hit in _hits(lexicon, words) if len(hit.close) or len(hit.loose)]
    found = sorted({position for hit in hits for position in hit.positions})
    relevance, carries, coverage = _gathered(state, hits, found)
    named, unnamed = set[int](), set(found)
    for hit in hits:
        if len(hit.tags) and unnamed.issuperset(hit.positions):
            named.update(hit.tags.indices[hit.tags.values == hit.tags.values.max()].tolist())
            unnamed.difference_update(hit.positions)
    whole = [hit for hit in hits if len(hit.positions) == len(found)]
    permitted = _permitted(lexicon, meant.phrases, meant.exclusions)
    unknown = [word.text for at, word in enumerate(words) if word.counts and at not in found]
    misses = list(_unmatched(lexicon, unknown))
    if not words:
        misses = ["There is no word to search for."]
    elif found and permitted is not None and not permitted[relevance.indices].any():
        misses.append(f"Nothing matches “{search.strip()}”.")
    return Match(
        words=tuple(words[position].text for position in found),
        relevance=relevance,
        carries=carries,
        coverage=coverage,
        tags=np.array(sorted(named), np.int64),
        is_phrase=any((hit.tags.values == 1).any() for hit in whole),
        permitted=permitted,
        notes=meant.notes if words else [],
        misses=misses,
        is_whole=not unknown,
        corrected=meant.corrected,
    )


def _unmatched(lexicon: Lexicon, words: list[str]) -> Iterator[str]:
    if words:
        yield f"Nothing matches {' or '.join(f'“{word}”' for word in words)}."
        if len(words) == 1 and (offered := suggestion(lexicon, words[0])):
            yield f"Did you mean “{offered}”?"


def _hits(lexicon: Lexicon, words: list[Word]) -> Iterator[_Hit]:
    """The runs of words, the longest first, and then each word."""
    for run, term in runs(words):
        is_literal = any(words[at].is_literal for at in run)
        terms = [term, *([] if is_literal else numbers_of(term))]
        close = lexicon.images(terms).maximum(lexicon.images(_longer(lexicon, term)) * PART)
        positions = [at for at in run if words[at].counts]
        yield _Hit(positions, close, EMPTY, _tags(lexicon, terms))
    for at, word in enumerate(words):
        if word.counts:
            yield _word_hit(lexicon, at, word)


def _word_hit(lexicon: Lexicon, at: int, word: Word) -> _Hit:
    text = word.text
    close = lexicon.images([text])
    if is_unspaced(text):
        close = close.maximum(lexicon.images(lexicon.containing(text)) * PART)
    if word.is_literal:
        return _Hit([at], close, lexicon.placed([text]), lexicon.tags(text))
    same = [*filter(lexicon.has, numbers_of(text)), *word.same]
    close = close.maximum(lexicon.images(same) * OTHER_FORM)
    stems = (form for form in same_stem(lexicon, text) if form not in same)
    similar = [*word.similar, *(f for f in stems if not lexicon.differ_in_company(text, f))]
    similar += [each for form in (text, *same[:2]) for each in compounds_of(lexicon, form)]
    loose = lexicon.images(similar).maximum(lexicon.placed([text, *same]))
    if len(close) and len(parts := parts_of(lexicon, text)) == 2 and not any(map(is_filler, parts)):
        loose = loose.maximum(SparseVector.of(lexicon.with_all(parts)))
    return _Hit([at], close, loose, _tags(lexicon, [text, *same[:MOST_NAMED]]))


def _longer(lexicon: Lexicon, term: str) -> list[str]:
    return lexicon.containing(term) if is_unspaced(term) else compounds_of(lexicon, term)


def _tags(lexicon: Lexicon, terms: list[str]) -> SparseVector:
    return SparseVector.merged(map(lexicon.tags, terms), np.maximum)


def _gathered(state: State, hits: list[_Hit], found: list[int]) -> tuple[SparseVector, Ints, Ints]:
    """The relevance, the words and the coverage of every image that a hit has."""
    reached = [part.indices for hit in hits for part in (hit.close, hit.loose)]
    count = len(state.vertices(Kind.IMAGE))
    images = np.flatnonzero(mask_of(count, np.concatenate([np.empty(0, np.int64), *reached])))
    slots = np.empty(count, np.int32)
    slots[images] = np.arange(len(images))
    relevance = np.zeros(len(images), np.float32)
    carries, closely = np.zeros((2, len(images)), np.uint32)
    for hit in hits:
        close, loose = slots[hit.close.indices], slots[hit.loose.indices]
        strengths = np.zeros(len(images), np.float32)
        strengths[loose] = LOOSE * np.minimum(hit.loose.values, 1)
        strengths[close] = hit.close.values
        rarity = state.items.idf(np.array(np.count_nonzero(strengths)))
        relevance += len(hit.positions) * rarity * np.log1p(strengths)
        bits = sum(1 << found.index(position) for position in hit.positions)
        carries[loose] |= bits
        closely[close] |= bits
    carries |= closely
    coverage = np.zeros(len(images), np.int16)
    for bit in range(len(found)):
        has = (carries >> bit & 1).astype(np.int16)
        points = round(POINTS * float(state.items.idf(np.array(np.count_nonzero(has)))))
        coverage += has * points
        if len(found) < NO_ACCIDENT:
            coverage += (closely >> bit & 1).astype(np.int16)
    return SparseVector(images, relevance), carries, coverage


def _permitted(lexicon: Lexicon, phrases: list[Clause], exclusions: list[Clause]) -> Mask | None:
    if not phrases and not exclusions:
        return None
    permitted = np.ones(len(lexicon.state.vertices(Kind.IMAGE)), bool)
    for phrase in phrases:
        permitted &= mask_of(len(permitted), _having(lexicon, phrase))
    for exclusion in exclusions:
        permitted[_having(lexicon, exclusion)] = False
    return permitted


def _having(lexicon: Lexicon, clause: Clause) -> Ints:
    """The images that have a clause's words side by side, or written as one."""
    words, term = clause.words, "".join(clause.words)
    terms = [term, *([] if clause.is_quoted else numbers_of(term))]
    if len(words) > 1 or not clause.is_quoted or is_unspaced(term):
        terms += [longer for form in terms for longer in _longer(lexicon, form)]
    images = lexicon.images(terms) + lexicon.placed(terms)
    if len(words) == 1:
        return images.indices
    # The index joins each two neighbours, unless the first is a single letter.
    pairs = [a + b for a, b in pairwise(words) if len(a) > 1]
    return np.union1d(images.indices, lexicon.with_all([*words, *pairs]))
