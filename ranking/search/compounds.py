"""Words that are written as one: the compounds that hold a word, and the words in a compound."""

import math
from itertools import groupby

import polars as pl

from ranking.data.text_index import UNSPACED
from ranking.search.lexicon import Lexicon
from ranking.search.parsing import is_filler, is_stop_word

SHORTEST_PART = 3  # letters
SHORTEST_HEAD = 5  # letters of a word that counts at the end of a longer one, whatever precedes it
UNMISTAKABLE = 8  # letters of a word that counts anywhere in a longer one
LONGEST = 64  # letters of a word that is taken apart
MOST_COMPOUNDS = 100
_LINKS = ("", "s", "es", "n", "en", "e", "er")  # between the parts of a Germanic compound
_PART_COST = 12.0  # beside the log of its uses, so that fewer parts win


def is_unspaced(word: str) -> bool:
    """Whether its script is written without spaces between words."""
    return not word.isascii() and bool(pl.Series([word]).str.contains(f"^{UNSPACED}+$").item())


def compounds_of(lexicon: Lexicon, word: str) -> list[str]:
    """The longer words of which this is a part: `blackbear` for `bear`, but not `beard`."""
    if len(word) < SHORTEST_PART or word.isdigit() or is_stop_word(word):
        return []

    def holds(longer: str) -> bool:
        before, _, after = longer.partition(word)
        if len(word) >= UNMISTAKABLE and len(before + after) >= SHORTEST_PART:
            return True
        if len(word) >= SHORTEST_HEAD and not after and len(before) > SHORTEST_PART:
            return True
        if len(before + after) < SHORTEST_PART:
            return False
        starts = (before.removesuffix(link) for link in _LINKS)
        ends = (after.removeprefix(link) for link in _LINKS)
        return (not before or any(_is_rest(lexicon, rest, longer) for rest in starts)) and (
            after in ("", "s") or any(_is_rest(lexicon, rest, longer) for rest in ends)
        )

    longer = (each for each in lexicon.containing(word) if len(each) <= LONGEST)
    most_used = sorted(longer, key=lambda each: -lexicon.uses(each))[:MOST_COMPOUNDS]
    return [each for each in most_used if holds(each)]


def _is_rest(lexicon: Lexicon, rest: str, compound: str) -> bool:
    """A short string is often a word by chance, as `bow` is in `rainbow`, so it must be common."""
    if len(rest) == SHORTEST_PART:
        return not is_stop_word(rest) and lexicon.uses(rest) > lexicon.uses(compound)
    return len(rest) > SHORTEST_PART and bool(
        rest.isdigit() or lexicon.uses(rest) or parts_of(lexicon, rest)
    )


def parts_of(lexicon: Lexicon, word: str, shortest: int = SHORTEST_PART) -> list[str]:
    """The likeliest two or more words that make up this one, or none."""
    if len(word) > LONGEST:
        return []
    best: dict[int, tuple[float, tuple[str, ...]]] = {0: (0, ())}  # for each beginning, by length
    for start in (start for start in range(len(word)) if start in best):
        so_far, before = best[start]
        for end in range(start + 2, len(word) + bool(start)):
            part = word[start:end]
            uses = lexicon.uses(part) if len(part) >= shortest else 0
            if uses or is_filler(part):
                found = so_far + _PART_COST - math.log1p(uses), (*before, part)
                best[end] = min(best.get(end, found), found)
    _, parts = best.get(len(word), best[0])
    return list(parts) if not all(map(is_filler, parts)) else []


def segments_of(lexicon: Lexicon, text: str) -> list[str]:
    """The words of a text without spaces, each time the longest that the collection has.

    A word that it has whole goes before a part of a longer text, which may span two words.
    """
    if len(text) > LONGEST or len(lexicon.tags(text)):
        return [text]
    segments, start = [], 0
    while start < len(text):
        starts = [text[start:end] for end in range(len(text) - (not start), start, -1)]
        whole = next((s for s in starts if lexicon.uses(s) or is_filler(s)), "")
        if not start and len(whole) < 2 and (lexicon.uses(text) or lexicon.containing(text)):
            return [text]
        inside = (s for s in starts if len(s) > 1 and lexicon.containing(s))
        segment = whole if len(whole) > 1 or is_filler(whole) else next(inside, whole)
        segments.append((segment or text[start], bool(segment)))
        start += len(segment) or 1
    # Neighbouring letters that nothing has are one unknown word.
    words: list[str] = []
    for is_known, run in groupby(segments, lambda segment: segment[1]):
        texts = [text for text, _ in run]
        words += texts if is_known else ["".join(texts)]
    return words
