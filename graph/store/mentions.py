"""Finds the tags, places, images and people that a reason's text names.

A stored list records them, so that a reason can be struck once one of them may not be shown,
whatever the wording of the method that gave it.
"""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache

import polars as pl

_TOKEN = re.compile(r"\w+|\S")
_KEPT_REASONS = 100_000


def terms_of(vertices: pl.DataFrame) -> pl.Series:
    """Every text by which a reason can name one of these vertices."""
    return pl.concat(vertices[name].drop_nulls() for name in ("id", "name", "title"))


class Terms:
    """Looks up the terms of some vertices in reasons."""

    def __init__(self, vertices: pl.DataFrame) -> None:
        self._vertices = vertices
        self._in_one = lru_cache(_KEPT_REASONS)(self._find)

    def in_any(self, reasons: Iterable[str | None] | None) -> list[str]:
        """The terms that stand in any of the `reasons` as whole words."""
        texts = set(filter(None, reasons or ()))
        return sorted({term for text in texts for term in self._in_one(text)})

    @cached_property
    def _terms(self) -> frozenset[str]:
        return frozenset(terms_of(self._vertices).to_list())

    def _find(self, reason: str) -> frozenset[str]:
        tokens = [token.span() for token in _TOKEN.finditer(reason)]
        return self._terms.intersection(
            reason[start:end] for n, (start, _) in enumerate(tokens) for _, end in tokens[n:]
        )
