"""The one spelling of a tag, and the way to put a place's name in a sentence."""

import re

import polars as pl

# Joiners and the tag characters of flags are invisible too, but they spell emoji and Persian.
_INVISIBLE = r"[[\p{Cc}\p{Cf}]&&[^\s\u200c\u200d\U000e0020-\U000e007f]]"
_EDGE = r"[\p{P}\s]+"
_RELATIVE = re.compile(r"near |[\d.,]+ k?m [NESW]{1,2} of ")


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


def at_place(name: str, preposition: str = "at") -> str:
    """Gives "at Zwinger, Dresden", but "near Zwinger, Dresden" and "2 km N of Arezzo" unchanged."""
    return name if _RELATIVE.match(name) else f"{preposition} {name}"
