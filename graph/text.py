"""The one spelling of a tag, shared by what is loaded and what is asked for."""

import polars as pl


def clean_tag(text: pl.Expr) -> pl.Expr:
    """NFKC and casefold, without control characters or punctuation at the ends."""
    return (
        text.str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_all(r"\p{Cc}", "")
        .str.replace_all(r"^[\p{P}\s]+|[\p{P}\s]+$", "")
    )
