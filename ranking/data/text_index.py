"""An inverted index of tags, titles and descriptions, blind to case, accents and spaces."""

from bisect import bisect_left
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl
from propcache.api import cached_property
from rapidfuzz import distance, process

from graph.model import Kind, Relation
from ranking.data.arrays import Ints, sparse
from ranking.data.hypergraph import Hypergraph
from ranking.data.matrices import SparseMatrix
from ranking.data.vectors import SparseVector

PART = 0.5  # what a word inside a title or a longer tag counts for, beside a whole tag
DESCRIBED = 0.25  # and a word of a description
SHORTEST_STEM = 4  # letters of a word that is looked for at the start or the end of longer ones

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
class TextIndex:
    """Sorted terms, each with a row of the tags and a row of the images whose text holds it.

    The terms of a text are its words and each two neighbours joined; of a tag, all of it too.
    """

    terms: pl.Series
    spellings: pl.Series  # how to suggest each term; null for joined words
    tags: SparseMatrix
    images: SparseMatrix
    outdated: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # among those images

    @classmethod
    def of_graph(cls, graph: Hypergraph) -> Self:
        return cls.of(_tag_texts(graph), graph.table(Kind.IMAGE).with_row_index("number"))

    @classmethod
    def of(cls, tags: pl.DataFrame, images: pl.DataFrame) -> Self:
        """`tags` has a `number`, `text` and `variant`, and `images` a `number` and properties."""
        titles, descriptions = (
            _terms(images.select("number", text=column).drop_nulls())
            for column in ("title", "description")
        )
        texts = pl.concat([titles, descriptions.with_columns(strength=DESCRIBED)])
        cells = pl.concat(
            [_terms(tags).with_columns(is_tag=True), texts.with_columns(is_tag=False)]
        )
        spelling = pl.col("spelling")
        as_a_tag = pl.when(pl.col("strength") == 1).then(spelling)
        terms = cells.group_by("term").agg(as_a_tag.min().fill_null(spelling.min())).sort("term")
        cells = cells.join(terms.select("term").with_row_index("row"), on="term")

        def matrix(is_tag: bool) -> SparseMatrix:
            own = cells.filter(is_tag=is_tag).group_by("row", "number")
            rows, columns, values = (c.to_numpy() for c in own.agg(pl.max("strength")))
            shape = (terms.height, int(columns.max(initial=0)) + 1)
            return SparseMatrix(sparse(rows, columns, shape, values))

        return cls(terms["term"], terms["spelling"], matrix(True), matrix(False))

    def without(self, images: Ints) -> Self:
        """This index, once the texts of some images have changed."""
        return replace(self, outdated=images)

    def images_with(self, row: int) -> SparseVector:
        return self.images.row(row).without(self.outdated)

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

    def around(self, word: str) -> list[int]:
        """The words that begin or end with `word`, as `weihnachtsmarkt` does with `markt`."""
        if len(word) < SHORTEST_STEM:
            return []
        holds = self.terms.str.starts_with(word) | self.terms.str.ends_with(word)
        return (holds & self.spellings.is_not_null()).arg_true().to_list()

    def nearest(self, word: str) -> int | None:
        """The row that a misspelt `word` may mean: of the closest terms, the one in most texts."""
        edits = min((len(word) + 1) // 4, 2)
        close = process.extract(
            word, self._suggestible, scorer=distance.OSA.distance, score_cutoff=edits, limit=None
        )
        uses = self.tags.row_lengths + self.images.row_lengths
        best = min(close, key=lambda found: (found[1], -uses[found[2]], found[2]), default=None)
        return int(best[2]) if best else None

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
    used = graph.links(Relation.TAGGING, Kind.IMAGE, Kind.TAG).indices
    return texts.filter(np.bincount(used, minlength=table.height)[main] > 0)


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
