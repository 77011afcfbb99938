"""The words of a text index, found by their start, by a part, or by edit distance."""

import re
from bisect import bisect_left

import numpy as np
import polars as pl
from propcache.api import cached_property
from rapidfuzz import distance, process

from ranking.data.arrays import Floats, Ints


class Vocabulary:
    """Sorted words. A tag of several words is one word here, written without its spaces."""

    def __init__(self, table: pl.DataFrame) -> None:
        """`table` has each word's `term`, `row` in the index, `spelling` and number of `uses`."""
        self._spellings = table["spelling"]
        self._words: list[str] = table["term"].to_list()
        self._rows: Ints = table["row"].to_numpy()
        self._uses: Floats = table["uses"].to_numpy()

    def _position(self, word: str) -> int | None:
        at = bisect_left(self._words, word)
        return at if at < len(self._words) and self._words[at] == word else None

    def row(self, word: str) -> int | None:
        return None if (at := self._position(word)) is None else int(self._rows[at])

    def uses(self, word: str) -> int:
        """About how many images have a word."""
        return 0 if (at := self._position(word)) is None else int(self._uses[at])

    def spelling(self, word: str) -> str | None:
        """A word as it was written, with a tag's accents and spaces."""
        return None if (at := self._position(word)) is None else str(self._spellings[at])

    def starting_with(self, start: str) -> list[str]:
        words = self._words
        return words[bisect_left(words, start) : bisect_left(words, f"{start}\U0010ffff")]

    def containing(self, part: str) -> list[str]:
        text, ends = self._text
        found = [each.start() for each in re.finditer(re.escape(part), text)]
        return [self._words[at] for at in dict.fromkeys(ends.searchsorted(found, "right").tolist())]

    def near(self, word: str, edits: int, least_uses: float = 0) -> list[str]:
        """The words within so many edits, of which swapping two neighbours is one."""
        words, descending = self._by_use
        choices = words[: descending.searchsorted(-least_uses, "right")] if least_uses else words
        close = process.extract(
            word, choices, scorer=distance.OSA.distance, score_cutoff=edits, limit=None
        )
        return [found for found, *_ in close]

    @cached_property
    def _text(self) -> tuple[str, Ints]:
        """All the words, a line each, and where each line ends."""
        lengths = np.fromiter(map(len, self._words), np.int64, len(self._words))
        return "\n".join(self._words), np.cumsum(lengths + 1)

    @cached_property
    def _by_use(self) -> tuple[list[str], Floats]:
        order = np.argsort(-self._uses, kind="stable")
        return [self._words[at] for at in order.tolist()], -self._uses[order]
