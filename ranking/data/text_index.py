"""An inverted index of tags, texts and place names, blind to case, accents and spaces."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from graph.model import Kind, Relation
from graph.text import BY_DISTANCE
from ranking.data.arrays import Ints, sparse
from ranking.data.hypergraph import Hypergraph
from ranking.data.matrices import SparseMatrix
from ranking.data.vocabulary import Vocabulary

PART = 0.5  # what a word inside a title or a longer tag counts for, beside a whole tag
DESCRIBED = 0.25  # and a word of a description

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_EMOJI = r"\p{Regional_Indicator}{2}|[\p{So}\p{Extended_Pictographic}]"
_WORD = rf"{_EMOJI}|{UNSPACED}+|[\p{{L}}\p{{N}}\p{{M}}--{UNSPACED}]+"
# Accents, Hebrew and Arabic vowel points, and variation selectors. Other marks are letters.
_ACCENTS = r"[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652\ufe00-\ufe0f]"
# What of a place's name does not say where its photos are: "8 km N of Oia" is not in Oia.
_BEARINGS = rf"{BY_DISTANCE}.*|^(near|central) |^[-\d.,°NESW ]+$"
_SOURCES = (Kind.TAG, Kind.IMAGE, Kind.PLACE)
_PLAIN = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "ς": "σ"}


def split(text: pl.Expr) -> pl.Expr:
    """Text as a list of folded words. Each emoji is a word."""
    bare = text.str.normalize("NFKD").str.to_lowercase().str.replace_all(_ACCENTS, "")
    return bare.str.normalize("NFC").str.replace_many(_PLAIN).str.extract_all(_WORD)


def words_of(text: str) -> list[str]:
    """`split` for one text. Starting Polars takes longer than a plain search does."""
    if text.isascii():
        return re.findall("[a-z0-9]+", text.lower())
    return words_of_each([text])[0]


def words_of_each(texts: Iterable[str | None]) -> list[list[str]]:
    column = pl.lit(pl.Series([text or "" for text in texts], dtype=pl.String))
    return pl.select(split(column)).to_series().to_list()


@dataclass(frozen=True, eq=False)
class TextIndex:
    """Sorted terms, each with a row of the tags, of the images and of the places that hold it.

    The terms of a text are its words and each two neighbours joined; of a tag, all of it too.
    """

    terms: pl.Series
    vocabulary: Vocabulary  # the terms but for joined neighbours and merged spellings
    tags: SparseMatrix
    images: SparseMatrix
    places: SparseMatrix
    outdated: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # among those images

    @classmethod
    def of_graph(cls, graph: Hypergraph) -> Self:
        images, places = (graph.table(k).with_row_index("number") for k in (Kind.IMAGE, Kind.PLACE))
        return cls.of(_tag_texts(graph), images, places)

    @classmethod
    def of(
        cls, tags: pl.DataFrame, images: pl.DataFrame, places: pl.DataFrame | None = None
    ) -> Self:
        """Each table has a `number`. `tags` has `text`, `variant` and perhaps `uses`, and the
        others have their vertices' properties."""
        places = images.clear() if places is None else places
        name = pl.col("name").str.replace(_BEARINGS, "")
        sources = [
            (Kind.TAG, _terms(tags)),
            (Kind.IMAGE, _terms(images.select("number", text="title"))),
            (Kind.IMAGE, _terms(images.select("number", text="description"), DESCRIBED)),
            (Kind.PLACE, _terms(places.select("number", text=name))),
        ]
        cells = pl.concat(
            part.with_columns(source=pl.lit(_SOURCES.index(kind), pl.UInt8))
            for kind, part in sources
        )
        spelling = pl.col("spelling")
        as_a_tag = pl.when(pl.col("strength") == 1).then(spelling)
        terms = cells.group_by("term").agg(as_a_tag.min().fill_null(spelling.min())).sort("term")
        terms = terms.with_row_index("row")
        cells = cells.join(terms.select("term", "row"), on="term")

        def matrix(source: int) -> SparseMatrix:
            own = cells.filter(source=source).group_by("row", "number")
            rows, columns, values = (c.to_numpy() for c in own.agg(pl.max("strength")))
            shape = (terms.height, int(columns.max(initial=0)) + 1)
            return SparseMatrix(sparse(rows, columns, shape, values))

        in_tags, in_texts, in_names = map(matrix, range(len(_SOURCES)))
        tag_uses = np.ones(int(tags["number"].to_numpy().max(initial=0)) + 1, np.float32)
        if "uses" in tags.columns:
            tag_uses[tags["number"].to_numpy()] = tags["uses"].to_numpy()
        uses = in_tags.csr.sign() @ tag_uses[: in_tags.csr.shape[1]]
        uses += in_texts.row_lengths + in_names.row_lengths
        words = terms.with_columns(uses=pl.Series(uses)).drop_nulls("spelling")
        return cls(terms["term"], Vocabulary(words), in_tags, in_texts, in_names)

    def without(self, images: Ints) -> Self:
        """This index, once the texts of some images have changed."""
        return replace(self, outdated=images)

    def row(self, term: str) -> int | None:
        if (row := self.vocabulary.row(term)) is not None:
            return row
        at = bisect_left(self.terms, term)
        return at if at < len(self.terms) and self.terms[at] == term else None


def _tag_texts(graph: Hypergraph) -> pl.DataFrame:
    """Each spelling of a tag in use, with the number of the tag that it was merged into."""
    table = graph.table(Kind.TAG)
    own = np.arange(table.height)
    main = graph.numbers(Kind.TAG, table["variant_of"]) if graph.settings.merge_tags else own
    main = np.where(main >= 0, main, own)
    texts = table.select(number=pl.Series(main, dtype=pl.UInt32), text="id", variant=main != own)
    used = graph.links(Relation.TAGGING, Kind.IMAGE, Kind.TAG).indices
    uses = np.bincount(used, minlength=table.height)[main]
    return texts.with_columns(uses=pl.Series(uses)).filter(uses > 0)


def _terms(texts: pl.DataFrame, strength: float = PART) -> pl.DataFrame:
    """The columns `number`, `term`, `strength` and `spelling` for each term of each text."""
    word, number = pl.col("words"), pl.col("number")
    texts = texts.drop_nulls("text").with_row_index().with_columns(words=split(pl.col("text")))
    words = texts.explode("words").drop_nulls("words")
    pairs = words.with_columns(term=word + word.shift(-1)).filter(
        pl.col("index") == pl.col("index").shift(-1), word.str.len_chars() > 1
    )
    is_tag = "variant" in texts.columns
    suggestible = ~pl.col("variant") if is_tag else pl.lit(True)
    parts = [
        words.select(
            number, term=word, strength=strength, spelling=pl.when(suggestible).then(word)
        ),
        pairs.select(number, "term", strength=strength, spelling=pl.lit(None, pl.String)),
    ]
    if is_tag:
        spelling = pl.when(suggestible).then("text")
        parts.append(texts.select(number, term=word.list.join(""), strength=1.0, spelling=spelling))
    return pl.concat(parts).filter(pl.col("term") != "")
