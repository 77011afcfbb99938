"""Finds the tags that are other spellings of a more frequent tag.

A wrong merge is worse than a missed one. So a pair must differ in a way that rarely makes another
word, must not both be common, and must not occur with different tags.
"""

import re
from collections.abc import Callable, Container

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA, Postfix, Prefix
from scipy.sparse import csr_array

from graph.model import Kind
from graph.snapshot import Snapshot
from loaders import edits
from loaders.derived.locations import hidden
from loaders.edits import Ints

_SHORTEST_WORD, _LONGEST = 3, 40  # characters
_ALPHABETIC = r"^[\p{Latin}\p{Greek}\p{Cyrillic} '-]+$"
_CONFUSED = ("aeiouyàáâãäåèéêëìíîïòóôõöøùúûü", "ckç", "szß", "nñ")
_NOT_PLURALS = r"\b(arms|blues|customs|doors|goods|greens|means|wales|waters|windows|woods)$"
# Points of the compass and Roman numerals, in which every letter counts.
_CODE = re.compile(r"[nesw]|[ns][ew]|[ne]ne|[se]se|[sw]sw|[nw]nw|x{0,3}(ix|iv|v?i{0,3})")
_COMMON = 10  # uses that make a spelling a word of its own, unless the other has ten times as many
_TYPO_RATIO = 3  # how many times as frequent as a typo its word must be
_SAME_COMPANY = 0.15  # the least cosine between the tags that two spellings occur with


def update_spellings(snapshot: Snapshot) -> Snapshot:
    """Set each tag's `variant_of`, going by the images that are shown.

    Ranking applies the merges, so no tagging is rewritten.
    """
    rows = edits.span(snapshot, Kind.TAG)
    tags = snapshot.vertices["id"][rows]
    mains = pl.Series("variant_of", [None] * len(tags), pl.String)
    if snapshot.settings.merge_tags and len(tags):
        image, _, tag = edits.taggings(snapshot)
        if (is_hidden := hidden(snapshot)).any():
            is_shown = ~is_hidden[image] & ~is_hidden[tag]
            image, tag = image[is_shown], tag[is_shown]
        merges = _merges(tags, image, tag - rows.start)
        mains = mains.scatter(merges["rare"], tags[merges["main"]])
    return edits.set_properties(snapshot, np.arange(rows.start, rows.stop), mains.to_frame())


def _merges(tags: pl.Series, image: Ints, tag: Ints) -> pl.DataFrame:
    """The numbers of each `rare` spelling and its `main` one, which is no variant itself."""
    counted = (
        pl.DataFrame({"text": tags, "uses": np.bincount(tag, minlength=len(tags))})
        .with_row_index("number")
        .filter(pl.col("uses") > 0, pl.col("text").str.len_chars() <= _LONGEST)
        .sort(-pl.col("uses"), pl.col("text").str.len_chars(), "number")
        .with_row_index("rank")
    )
    uses, main_uses = pl.col("uses"), pl.col("uses_main")
    is_rare = (uses < _COMMON) | (uses * _COMMON <= main_uses)
    pairs = pl.concat(
        [
            _sharing(_keyed(counted, _joined)).with_columns(sure=True),
            _sharing(_keyed(counted, _singular)).filter(is_rare).with_columns(sure=False),
            _typos(counted).filter(is_rare).with_columns(sure=False),
        ]
    ).rename({"number": "rare", "number_main": "main"})
    company = _company(pairs, image, tag, len(tags))
    merges = (
        pairs.filter(pl.col("sure") | ~(company < _SAME_COMPANY))
        .sort("rank_main")
        .unique("rare", keep="first", maintain_order=True)
    )
    # No chains, as each step of one may be plausible while its ends are different words.
    return merges.filter(~pl.col("main").is_in(pl.col("rare").implode()))


def _joined(text: pl.Expr) -> pl.Expr:
    """One key for `hip hop`, `hip-hop` and `hiphop`."""
    return (
        pl.when(text.str.contains(r"\d[ _-]+\d"))
        .then(text)
        .otherwise(text.str.replace_all("[ _-]", ""))
    )


def _singular(text: pl.Expr) -> pl.Expr:
    stem = text.str.replace(r"([a-z]{3}[a-rt-z])s$", "${1}")
    return _joined(pl.when(text.str.contains(_NOT_PLURALS)).then(text).otherwise(stem))


def _keyed(tags: pl.DataFrame, key: Callable[[pl.Expr], pl.Expr]) -> pl.DataFrame:
    return tags.with_columns(key=key(pl.col("text")))


def _sharing(keyed: pl.DataFrame, mains: pl.DataFrame | None = None) -> pl.DataFrame:
    """Each tag beside the more frequent ones that have the same key."""
    pairs = keyed.join(keyed if mains is None else mains, "key", suffix="_main").drop("key")
    return pairs.filter(pl.col("rank_main") < pl.col("rank")).unique(["rank", "rank_main"])


def _typos(tags: pl.DataFrame) -> pl.DataFrame:
    """Words within one edit of each other share a key: themselves with a letter left out."""
    text, at = pl.col("text"), pl.col("at")
    keyed = (
        tags.filter(text.str.contains(_ALPHABETIC), text.str.len_chars() >= 6)
        .with_columns(at=pl.int_ranges(1, text.str.len_chars() + 1))
        .explode("at")
        .with_columns(key=(text.str.head(at) + text.str.slice(at + 1)).hash())
        .drop("at")
    )
    pairs = _sharing(keyed, keyed.filter(pl.col("uses") >= _TYPO_RATIO))
    pairs = pairs.filter(pl.col("uses") * _TYPO_RATIO <= pl.col("uses_main"))
    known = set(tags["text"].to_list())
    found = [
        _is_typo(rare, main) and not _are_two_phrases(rare, main, known)
        for rare, main in pairs.select("text", "text_main").iter_rows()
    ]
    return pairs.filter(pl.Series(found, dtype=pl.Boolean))


def _is_typo(rare: str, main: str) -> bool:
    """Two letters swapped, or in a long word one added, dropped or confused with its like."""
    words = rare.split(), main.split()
    if OSA.distance(rare, main) != 1 or len(words[0]) != len(words[1]):
        return False
    a, b = next((a, b) for a, b in zip(*words, strict=True) if a != b)
    start, shorter = Prefix.similarity(a, b), min(len(a), len(b))
    if sorted(a) == sorted(b):
        return shorter >= 6
    # The last letter tells `america` from `american`.
    if shorter < 7 or not start or start == shorter or not Postfix.similarity(a, b):
        return False
    return len(a) != len(b) or any(a[start] in like and b[start] in like for like in _CONFUSED)


def _are_two_phrases(a: str, b: str, tags: Container[str]) -> bool:
    """Whether two run-together tags differ in a short word at one end, and not by a slip.

    So it is with `lookingssw` and `lookingsw`, `louisxiv` and `louisxvi`, or `blackbear` and
    `blackboar`, though each pair is long and one letter apart.
    """
    ends = [(a[n:], b[n:]) for n in range(_SHORTEST_WORD, Prefix.similarity(a, b) + 1)]
    ends += [(a[:-n], b[:-n]) for n in range(_SHORTEST_WORD, Postfix.similarity(a, b) + 1)]
    return any(
        all(end and _CODE.fullmatch(end) for end in pair)
        or (all(len(end) >= _SHORTEST_WORD and end in tags for end in pair) and not _is_typo(*pair))
        for pair in ends
    )


def _company(pairs: pl.DataFrame, image: Ints, tag: Ints, count: int) -> pl.Series:
    """How alike the other tags on the images of each pair are. NaN where one has no others."""
    if pairs.is_empty():
        return pl.Series(dtype=pl.Float64)
    rare, main = pairs["rare"].to_numpy(), pairs["main"].to_numpy()
    on = csr_array((np.ones(len(tag), np.float32), (image, tag)), (image.max() + 1, count)).sign()
    images = np.bincount(on.indices, minlength=count)
    compared, at = np.unique(np.concatenate([rare, main]), return_inverse=True)
    beside = (on[:, compared].T.tocsr() @ on).sqrt()
    # A tag that is on every image, or on one alone, says little about meaning.
    beside = beside.multiply(np.log1p(images.max() / np.maximum(images, 1)) * (images > 1)).tocsr()
    every = np.arange(len(rare))
    own = csr_array(
        (np.ones(2 * len(rare)), (np.r_[every, every], np.r_[rare, main])), (len(rare), count)
    )
    a, b = (side - side.multiply(own) for side in (beside[half] for half in np.split(at, 2)))
    with np.errstate(invalid="ignore"):
        cosine = a.multiply(b).sum(axis=1) / np.sqrt(
            a.power(2).sum(axis=1) * b.power(2).sum(axis=1)
        )
    return pl.Series(cosine)
