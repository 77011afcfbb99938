"""The terms of all tags and titles, folded so that case, accents and spaces do not matter."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from graph.model import Kind
from ranking.arrays import Ints, Sparse, sparse
from ranking.candidates import returnable
from ranking.hypergraph import Hypergraph
from ranking.search.words.tags import tags_of

PART = 0.5  # what a word inside a title or a longer tag counts for, beside a whole tag

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_EMOJI = r"\p{Regional_Indicator}{2}|[\p{So}\p{Extended_Pictographic}]"
_WORD = rf"{_EMOJI}|{_UNSPACED}+|[\p{{L}}\p{{N}}\p{{M}}--{_UNSPACED}]+"
# Accents, Hebrew and Arabic vowel points, and variation selectors. Other marks are letters.
_ACCENTS = r"[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652\ufe00-\ufe0f]"
_PLAIN = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "ς": "σ"}


def split(text: pl.Expr) -> pl.Expr:
    """Text as a list of folded words. Each emoji is a word."""
    bare = text.str.normalize("NFKD").str.to_lowercase().str.replace_all(_ACCENTS, "")
    return bare.str.normalize("NFC").str.replace_many(_PLAIN).str.extract_all(_WORD)


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Sorted terms, each with a row of the tags and of the images' titles that hold it.

    The terms of a text are its words, each two neighbours joined, and all of it joined.
    """

    terms: pl.Series
    spellings: pl.Series  # how to suggest each term; null for joined words
    tags: Sparse
    titles: Sparse

    @classmethod
    def of(cls, graph: Hypergraph) -> Self:
        tags = _terms(_tag_texts(graph)).with_columns(is_tag=True)
        titles = graph.table(Kind.IMAGE).select(text="title").with_row_index("number")
        titles = _terms(titles.filter(returnable(graph, Kind.IMAGE)).drop_nulls())
        cells = pl.concat([tags, titles.with_columns(is_tag=False)])
        spelling = pl.col("spelling")
        as_a_tag = pl.when(pl.col("strength") == 1).then(spelling)
        terms = cells.group_by("term").agg(as_a_tag.min().fill_null(spelling.min())).sort("term")
        cells = cells.join(terms.select("term").with_row_index("row"), on="term")

        def matrix(kind: Kind) -> Sparse:
            own = cells.filter(is_tag=kind is Kind.TAG).group_by("row", "number")
            rows, columns, values = (c.to_numpy() for c in own.agg(pl.max("strength")))
            return sparse(rows, columns, (terms.height, graph.count(kind)), values)

        return cls(terms["term"], terms["spelling"], matrix(Kind.TAG), matrix(Kind.IMAGE))

    def row(self, term: str) -> int | None:
        at = bisect_left(self.terms, term)
        return at if at < len(self.terms) and self.terms[at] == term else None

    def compounds(self, start: str) -> list[int]:
        """The terms written as one word that are `start` and another term: `goldengatebridge`."""
        rows = range(bisect_left(self.terms, start), bisect_left(self.terms, f"{start}\U0010ffff"))
        solid = (at for at in rows if (self.spellings[at] or "").isalnum())
        rests = {at: self.terms[at].removeprefix(start) for at in solid}
        return [at for at, rest in rests.items() if len(rest) > 2 and self.row(rest) is not None]

    def containing(self, word: str) -> list[int]:
        """The longer terms that hold `word`, if its script is written without spaces."""
        rows, terms = self._unspaced
        if word.isascii() or terms.is_empty():
            return []
        inside = terms.str.contains(word, literal=True) & (terms != word)
        return list(rows[inside.to_numpy()])

    def halves(self, word: str) -> list[str]:
        """`word` as two terms, or alone if it is one itself or cannot be cut."""
        if self.row(word) is None and not self.containing(word):
            for cut in range(3, min(len(word) - 2, 40)):
                if self.row(word[:cut]) is not None and self.row(word[cut:]) is not None:
                    return [word[:cut], word[cut:]]
        return [word]

    def nearest(self, word: str) -> str | None:
        """What a misspelt `word` may mean: of the closest terms, the one in most texts."""
        from rapidfuzz import distance, process

        edits = min((len(word) + 1) // 4, 2)
        close = process.extract(
            word, self._suggestible, scorer=distance.OSA.distance, score_cutoff=edits, limit=None
        )
        uses = np.diff(self.tags.indptr) + np.diff(self.titles.indptr)
        best = min(close, key=lambda found: (found[1], -uses[found[2]], found[2]), default=None)
        return self.spellings[best[2]] if best else None

    @cached_property
    def _unspaced(self) -> tuple[Ints, pl.Series]:
        rows = self.terms.str.contains(f"^{_UNSPACED}+$").arg_true()
        return rows.to_numpy(), self.terms.gather(rows)

    @cached_property
    def _suggestible(self) -> dict[int, str]:
        rows = self.spellings.is_not_null().arg_true()
        return dict(zip(rows.to_list(), self.terms.gather(rows).to_list(), strict=True))


def _tag_texts(graph: Hypergraph) -> pl.DataFrame:
    """Each spelling of a tag in use, with the number of the tag that it was merged into."""
    table = graph.table(Kind.TAG)
    own = np.arange(table.height)
    main = graph.numbers(Kind.TAG, table["variant_of"]) if graph.settings.merge_tags else own
    main = np.where(main >= 0, main, own)
    texts = table.select(number=pl.Series(main, dtype=pl.UInt32), text="id", variant=main != own)
    return texts.filter(np.diff(tags_of(graph).by_tag.indptr)[main] > 0)


def _terms(texts: pl.DataFrame) -> pl.DataFrame:
    """The columns `number`, `term`, `strength` and `spelling` for each term of each text."""
    word, number = pl.col("words"), pl.col("number")
    texts = texts.with_row_index().with_columns(words=split(pl.col("text")))
    words = texts.explode("words").drop_nulls("words")
    pairs = words.with_columns(term=word + word.shift(-1)).filter(
        pl.col("index") == pl.col("index").shift(-1), word.str.len_chars() > 1
    )
    is_tag = "variant" in texts.columns
    suggestible = ~pl.col("variant") if is_tag else pl.lit(True)
    parts = [
        words.select(number, term=word, strength=PART, spelling=pl.when(suggestible).then(word)),
        pairs.select(number, "term", strength=PART, spelling=pl.lit(None, pl.String)),
    ]
    if is_tag:
        spelling = pl.when(suggestible).then("text")
        parts.append(texts.select(number, term=word.list.join(""), strength=1.0, spelling=spelling))
    return pl.concat(parts).filter(pl.col("term") != "")
