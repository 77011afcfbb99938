"""Finds the geoclusters that a text means: an id, words of a name, a town or a region's tag."""

import re

import numpy as np
import polars as pl

from graph.model import Kind
from graph.sphere import metres, unit_vectors
from graph.text import BY_DISTANCE, at_place, clean_tag, name_key, unaccented
from ranking.data.arrays import Mask, extended
from ranking.data.state import State
from ranking.data.vectors import SparseVector
from ranking.data.vertices import Vertices

TAGGED = 1 / 3  # of a place's photos, which must have a tag for it to lie in that region
_PARK = "nationalpark"  # people tag a park with these words and without them
_LONGEST = 200  # characters of a name


def places_called(state: State, text: str) -> list[int]:
    """Their numbers. An id, or a whole name such as "Zwinger, Dresden", means that place alone."""
    places = state.vertices(Kind.PLACE)
    if (number := places.find(text)) is not None:
        return [number]
    given = pl.lit(text.strip())
    forms = pl.select(key=name_key(given), plain=unaccented(given), tag=clean_tag(given))
    key, plain, tag = forms.row(0)
    if not key or len(text) > _LONGEST or not len(places):
        return []
    names = pl.Series(places.column(unaccented(pl.col("name").fill_null(""))), dtype=pl.String)
    is_whole = (names == plain).to_numpy() & places.visible
    if is_whole.any() and ("," in text or at_place(text) == text):
        return np.flatnonzero(is_whole).tolist()
    has_words = _with_words(names, plain, key) & places.visible
    # What is called "8 km N of Brooks Falls" is not at Brooks Falls.
    is_away = names.str.contains(f"(?i){BY_DISTANCE}").to_numpy()
    region = key.removesuffix(_PARK)
    spellings = {tag, tag.replace(" ", ""), region, region + _PARK}
    meant = (has_words & ~is_away) | _in_town(places, key) | _tagged(state, spellings)
    meant &= places.visible
    return np.flatnonzero(meant if meant.any() else has_words).tolist()


def _with_words(names: pl.Series, plain: str, key: str) -> Mask:
    """Which names have all the words in any order, or their letters however they are spaced."""

    def has(pattern: str) -> pl.Series:
        return names.str.contains(rf"(^|\W){pattern}($|\W)")

    letters = pl.Series(list(key)).str.escape_regex()
    found = has(r"\W*".join(letters)).to_numpy()
    words = [has(word).to_numpy() for word in re.findall(r"\w+", plain)]
    return np.asarray(found | (bool(words) & np.all(words, axis=0)))


def _in_town(places: Vertices, key: str) -> Mask:
    """Which places lie in a town of that name."""
    from graph.towns import EXTENT, is_town, towns  # only a query by name reads the gazetteer

    inside = np.zeros(len(places), bool)
    if not np.isnan(places.positions).all():
        found = towns().filter(is_town(pl.lit(key))).select("lat", "lon", EXTENT)
        for lat, lon, extent in found.iter_rows():
            inside |= metres(places.positions, unit_vectors(lat, lon)) <= extent
    return inside


def _tagged(state: State, spellings: set[str]) -> Mask:
    """Which places have one of these tags on many of their photos."""
    tags, count = state.vertices(Kind.TAG), len(state.vertices(Kind.PLACE))
    numbers = {tags.find(tags.main_spelling(text)) for text in spellings}
    known = SparseVector.of(number for number in numbers if number is not None)
    if not len(known):
        return np.zeros(count, bool)
    place_of, visible = state.items.place_of, state.vertices(Kind.IMAGE).visible
    having = state.items.tags.T.sum_rows(known).indices
    tagged, photos = (
        extended(np.bincount(some + 1)[1:], count)
        for some in (place_of[having[visible[having]]], place_of[visible])
    )
    return np.asarray(tagged >= np.maximum(TAGGED * photos, 1))
