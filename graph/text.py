"""The one spelling of a tag, and how names are compared and put in a sentence."""

import re

import polars as pl

# Joiners and the tag characters of flags are invisible too, but they spell emoji and Persian.
_INVISIBLE = r"[[\p{Cc}\p{Cf}]&&[^\s\u200c\u200d\U000e0020-\U000e007f]]"
_EDGE = r"[\p{P}\s]+"
BY_DISTANCE = r"^[\d.]+ k?m [NESW]{1,3} of "  # how a name such as "2 km N of Arezzo" begins
_RELATIVE = re.compile(f"near |{BY_DISTANCE}")


def clean_tag(text: pl.Expr) -> pl.Expr:
    """NFKC and casefold, without control characters or punctuation at the ends."""
    return text.map_batches(_clean, pl.String, is_elementwise=True)


def _clean(tags: pl.Series) -> pl.Series:
    # Polars has no casefold, so Python folds each distinct tag once.
    distinct = tags.cast(pl.String).drop_nulls().unique()
    visible = distinct.str.replace_all(_INVISIBLE, "").str.normalize("NFKC")
    cleaned = (
        pl.Series([tag.casefold() for tag in visible.to_list()], dtype=pl.String)
        .str.normalize("NFKC")
        .str.replace_all(r"\s+", " ")
        .str.replace_all(f"^{_EDGE}|{_EDGE}$", "")
    )
    if cleaned.equals(distinct):
        return tags.cast(pl.String)
    return tags.replace_strict(distinct, cleaned, default=None, return_dtype=pl.String)


def unaccented(text: pl.Expr) -> pl.Expr:
    """In lower case and without the accents of Latin, Greek and Cyrillic letters."""
    plain = text.str.to_lowercase().str.normalize("NFKD").str.replace_all(r"[\u0300-\u036f]", "")
    return plain.str.replace_many(["ß", "ς"], ["ss", "σ"]).str.normalize("NFC")


def name_key(text: pl.Expr) -> pl.Expr:
    """One key for every way to write a name: `brooksfalls` for "Brooks Falls"."""
    return unaccented(text).str.replace_all(r"[\s\p{P}]+", "")


def any_of(words: str) -> str:
    """A regular expression for any of the patterns that white space parts in `words`."""
    return f"(?:{'|'.join(words.split())})"


def at_place(name: str, preposition: str = "at") -> str:
    """Gives "at Zwinger, Dresden", but "near Zwinger, Dresden" and "2 km N of Arezzo" unchanged."""
    return name if _RELATIVE.match(name) else f"{preposition} {name}"
