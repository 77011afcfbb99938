"""The one spelling of a tag, shared by what is loaded and what is asked for."""

import polars as pl

# Joiners and the tag characters of flags are invisible too, but they spell emoji and Persian.
_INVISIBLE = r"[[\p{Cc}\p{Cf}]&&[^\s\u200c\u200d\U000e0020-\U000e007f]]"
_EDGE = r"[\p{P}\s]+"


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
