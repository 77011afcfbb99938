"""The syntax of a search: words, "a phrase" and -word, and the words that are only filler."""

import re
from dataclasses import dataclass
from functools import cache

from graph.stop_words import PHOTO_WORDS, stop_words
from ranking.data.text_index import words_of

MOST_WORDS = 32
_QUOTES = '"“”„«»「」＂'
_CLAUSE = re.compile(rf"((?<!\S)[-−])?(?:[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}]|([^\s{_QUOTES}]+))")
_REQUEST = re.compile(
    r"^\s*(please )?((show|give|find|get) me|search for|looking for) (?=\S)", re.I
)


@dataclass(frozen=True)
class Clause:
    """What stands between two spaces, or two quotation marks."""

    words: tuple[str, ...]
    is_quoted: bool = False
    is_excluded: bool = False
    typed: str = ""  # with its case and accents

    def written(self, text: str) -> str:
        return "-" * self.is_excluded + (f'"{text}"' if self.is_quoted else text)


def parse(search: str) -> tuple[list[Clause], bool]:
    """The clauses of the first `MOST_WORDS` words, and whether there were more."""
    clauses, room = [], MOST_WORDS
    for minus, quoted, bare in _CLAUSE.findall(_REQUEST.sub("", search)):
        if words := words_of(quoted or bare):
            if room:
                kept = tuple(words[:room])
                clauses.append(Clause(kept, bool(quoted), bool(minus), quoted or bare))
            if len(words) > room:
                return clauses, True
            room -= len(words)
    return clauses, False


def is_stop_word(word: str) -> bool:
    return word in _folded(stop_words())


def is_filler(word: str) -> bool:
    """Whether it is a stop word or says only that photos are wanted."""
    return is_stop_word(word) or word in _folded(PHOTO_WORDS)


@cache
def _folded(words: frozenset[str]) -> frozenset[str]:
    return frozenset(words_of(" ".join(words)))
