"""What titles and descriptions say: their words, and the tags that they spell out."""

import numpy as np
import polars as pl

from graph.descriptive import is_descriptive
from graph.model import Kind
from graph.stop_words import stop_words
from ranking.data.arrays import Ints, Sparse, sparse
from ranking.data.hypergraph import Hypergraph

TITLE, DESCRIPTION = 1.0, 0.5  # what a word counts for
DESCRIPTION_LENGTH = 300  # characters; what follows is mostly background and small print
WORD_COLUMNS = 2**20  # words are hashed, so that a new image needs no vocabulary

_MARKUP = r"<[^>]*>|&\w+;|\w+://\S+"
_WORD = r"[\p{L}\p{M}\p{N}]+"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"


def words_of(titles: pl.Series, descriptions: pl.Series) -> pl.DataFrame:
    """The `row`, `weight` and `word` of each word in these texts, in their order."""
    descriptions = descriptions.str.replace_all(_MARKUP, " ").str.head(DESCRIPTION_LENGTH)
    texts = pl.concat(
        text.to_frame("text").with_row_index("row").drop_nulls().with_columns(weight=weight)
        for text, weight in ((titles, TITLE), (descriptions, DESCRIPTION))
    )
    folded = pl.col("text").str.normalize("NFKC").str.to_lowercase()
    words = folded.str.replace_many({"ß": "ss", "ς": "σ"}).str.extract_all(_WORD)
    return texts.select("row", "weight", word=words).explode("word").drop_nulls()


def stored_keys(graph: Hypergraph) -> pl.DataFrame:
    """The keys of the tags that can describe a photo. A variant leads to its main spelling."""
    table = graph.table(Kind.TAG)
    tags = np.arange(table.height)
    if graph.settings.merge_tags:
        tags = np.where((main := graph.numbers(Kind.TAG, table["variant_of"])) < 0, tags, main)
    return tag_keys(table["id"], tags).filter(graph.worded_tags[tags])


def tag_keys(spellings: pl.Series, tags: Ints) -> pl.DataFrame:
    """The `key` that a caption finds each `tag` by."""
    table = pl.DataFrame({"key": spellings, "tag": pl.Series(tags, dtype=pl.Int32)})
    return table.with_columns(key=_singular(pl.col("key").str.extract_all(_WORD).list.join("")))


def named_tags(words: pl.DataFrame, keys: pl.DataFrame, shape: tuple[int, int]) -> Sparse:
    """Captions by the tags that one, two or three of their words in a row spell."""
    word, caption = pl.col("word"), 2 * pl.col("row") + (pl.col("weight") == TITLE)
    second, third = (pl.when(caption == caption.shift(-n)).then(word.shift(-n)) for n in (1, 2))
    alone = pl.when(~word.is_in(stop_words())).then(word)
    phrases = [
        words.lazy().select("row", "weight", key=_singular(phrase))
        for phrase in (alone, word + second, word + second + third)
    ]
    if len(unspaced := keys["key"].filter(keys["key"].str.contains(_UNSPACED))):
        inside = word.str.extract_many(unspaced.to_list(), overlapping=True)
        phrases.append(words.lazy().select("row", "weight", key=inside).explode("key"))
    return _matrix(pl.concat(phrases).join(keys.lazy(), on="key"), "tag", shape)


def hashed_words(words: pl.DataFrame, height: int) -> Sparse:
    """Captions by those of their words that can describe a photo."""
    distinct = words["word"].unique()
    kept = words.lazy().filter(
        pl.col("word").is_in(distinct.filter(is_descriptive(distinct)).implode())
    )
    hashed = kept.with_columns(_singular(pl.col("word")).hash() % WORD_COLUMNS)
    return _matrix(hashed, "word", (height, WORD_COLUMNS))


def _singular(text: pl.Expr) -> pl.Expr:
    """The commonest plural ending is dropped from tags and words alike."""
    return pl.when(text.str.len_bytes() > 3).then(text.str.strip_suffix("s")).otherwise(text)


def _matrix(cells: pl.LazyFrame, column: str, shape: tuple[int, int]) -> Sparse:
    distinct = cells.group_by("row", column).agg(pl.max("weight")).collect()
    rows, columns, weights = (np.asarray(each) for each in distinct)
    return sparse(rows, columns, shape, weights)
