"""From the words of a search to the images that carry them, the same for every method."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from graph.model import Kind
from ranking.arrays import Floats, Ints, row
from ranking.hypergraph import Hypergraph
from ranking.search.words.lexicon import PART, Lexicon, split
from ranking.search.words.tags import tags_of

MOST_WORDS = 32
MOST_JOINED = 4  # neighbouring words that are also tried as one, besides all of them


@dataclass(frozen=True, eq=False)
class Match:
    """What a search's words found. The three arrays run over the images that carry any."""

    words: tuple[str, ...]  # those that were found
    images: Ints
    carries: Ints  # a bit for each word
    relevance: Floats
    tags: Ints  # that the words name
    is_phrase: bool  # one word, or several that are one tag
    note: str | None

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
    images: Ints
    counts: Floats


def match(graph: Hypergraph, search: str) -> Match:
    lexicon = graph.memo(Lexicon, lambda: Lexicon.of(graph))
    typed = pl.select(split(pl.lit(search, pl.String))).item().to_list()
    words = [half for word in typed[:MOST_WORDS] for half in lexicon.halves(word)][:MOST_WORDS]
    hits = list(_hits(graph, lexicon, words))
    found = sorted({position for hit in hits for position in hit.positions})
    relevance = np.zeros(graph.count(Kind.IMAGE), np.float32)
    carries = np.zeros(len(relevance), np.uint32)
    named: set[int] = set()
    unnamed = set(found)
    for hit in hits:
        weight = len(hit.positions) * tags_of(graph).rarity(np.array(len(hit.images)))
        relevance[hit.images] += weight * np.log1p(hit.counts)
        carries[hit.images] |= sum(1 << found.index(position) for position in hit.positions)
        if len(hit.tags) and unnamed.issuperset(hit.positions):
            named.update(hit.tags.tolist())
            unnamed.difference_update(hit.positions)
    images = np.flatnonzero(carries > 0)
    unknown = [word for position, word in enumerate(words) if position not in found]
    return Match(
        words=tuple(words[position] for position in found),
        images=images,
        carries=carries[images],
        relevance=relevance[images],
        tags=np.array(sorted(named), np.int32),
        is_phrase=bool(hits) and len(hits[0].positions) == len(found) and hits[0].is_tag,
        note=_note(lexicon, words, unknown, cut=len(typed) > MOST_WORDS),
    )


def _hits(graph: Hypergraph, lexicon: Lexicon, words: list[str]) -> Iterator[_Hit]:
    """Each run of words that is a term when joined, the longest first."""
    for length in sorted({len(words), *range(1, MOST_JOINED + 1)} - {0}, reverse=True):
        for start in range(len(words) - length + 1):
            term = "".join(words[start : start + length])
            longer = lexicon.containing(term) or (lexicon.compounds(term) if length > 1 else [])
            terms = dict.fromkeys(longer, PART)
            if (exact := lexicon.row(term)) is not None:
                terms[exact] = 1.0
            if terms:
                yield _hit(graph, lexicon, range(start, start + length), terms)


def _hit(graph: Hypergraph, lexicon: Lexicon, positions: range, terms: dict[int, float]) -> _Hit:
    counts = np.zeros(graph.count(Kind.IMAGE), np.float32)
    strengths = np.zeros(graph.count(Kind.TAG), np.float32)
    for term, weight in terms.items():
        for totals, texts in ((counts, lexicon.titles), (strengths, lexicon.tags)):
            numbers, own = row(texts, term)
            totals[numbers] = np.maximum(totals[numbers], weight * own)
    tags = np.flatnonzero(strengths > 0)
    counts += strengths[tags] @ tags_of(graph).by_tag[tags]
    images, strongest = np.flatnonzero(counts > 0), strengths.max(initial=0)
    return _Hit(
        positions, tags[strengths[tags] == strongest], strongest == 1, images, counts[images]
    )


def _note(lexicon: Lexicon, words: list[str], unknown: list[str], cut: bool) -> str | None:
    if not words:
        return "There is no word to search for."
    if not unknown:
        return f"Only the first {MOST_WORDS} words count." if cut else None
    note = f"Nothing matches {' or '.join(f'“{word}”' for word in unknown)}."
    meant = [(lexicon.nearest(word) or word) if word in unknown else word for word in words]
    if meant == words and len(words) > 1 and (joined := lexicon.nearest("".join(words))):
        meant = [joined]
    return note if meant == words else f"{note} Did you mean “{' '.join(meant)}”?"
