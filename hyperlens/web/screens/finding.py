"""Finds users and places by name, and gives what needs no ranking a page at a time."""

import numpy as np
import polars as pl

from graph.model import Kind
from graph.text import unaccented
from hyperlens.web.trials import VISITOR
from hyperlens.web.visit import Values, Visit
from ranking.data.arrays import Floats, Ints, Mask, extended, lookup

PAGE = 24
_MOST_WORDS = 8


def find(visit: Visit, kind: Kind, sizes: Floats | Ints, among: Mask) -> Ints:
    """Those whose name or id has all the words of `find`. An exact one leads, then the largest."""
    vertices, text = visit.state.vertices(kind), visit.get("find").strip()
    found, order = among & vertices.visible, extended(sizes.astype(float), len(vertices))
    if (visitor := vertices.find(VISITOR)) is not None:
        found[visitor] = False
    if plain := pl.select(unaccented(pl.lit(text))).item().split()[:_MOST_WORDS]:
        names = unaccented(pl.concat_str("name", "id", separator=" ", ignore_nulls=True))
        has_words = pl.all_horizontal(names.str.contains(word, literal=True) for word in plain)
        found &= vertices.column(has_words)
        if (exact := vertices.find(text)) is not None:
            order = np.where(np.arange(len(order)) == exact, np.inf, order)
    numbers = np.flatnonzero(found)
    return numbers[np.argsort(-order[numbers], kind="stable")]


def paged(visit: Visit, path: str, kind: Kind, numbers: Ints, size: int = PAGE) -> Values:
    """The page of `numbers` that begins at `start`, and the address of the next."""
    start = visit.count("start")
    following = visit.url(path, **{**visit.parameters, "start": start + size})
    return {
        "results": visit.describe(kind, numbers[start : start + size], start),
        "total": len(numbers),
        "more": following if start + size < len(numbers) else None,
    }


def by_popularity(visit: Visit, images: Ints) -> Ints:
    popularity = visit.state.base.statistics.popularity(Kind.IMAGE).values
    return images[np.argsort(-lookup(popularity, images), kind="stable")]
