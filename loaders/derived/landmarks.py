"""Finds what photographers call a place: a tag or a phrase of titles that belongs to it alone."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graph.descriptive import is_descriptive
from graph.model import Kind
from graph.snapshot import Snapshot
from graph.sphere import EARTH_RADIUS, unit_vectors
from graph.text import name_key
from graph.towns import countries, is_town
from loaders import edits
from loaders.derived.landmark_words import GENERIC, LANDMARK
from loaders.derived.locations import hidden
from loaders.derived.wording import PHRASE, as_written
from loaders.edits import Ints

_WORDS = r"^\p{L}[\p{L}\p{M} '.’-]{1,39}$"
_TRIED = 6  # names for each place
_AROUND, _IN_THE_WILD = 1_000, 20_000  # metres from which a landmark is photographed
_LEAST_ODDS = 3  # that a use of the name is in this place, over those for any word
_LANDMARK_BONUS = 3


def landmarks(snapshot: Snapshot, places: Ints, clusters: pl.DataFrame) -> dict[int, str]:
    """The names of those clusters on which several photographers agree. No two are the same.

    `places` has each image's cluster, and `clusters` the `place`, `lat` and `lon` of each, with
    the `town` that it lies in and that town's `keys`.
    """
    image, user, tag = edits.taggings(snapshot)
    photos = _photos(snapshot, places, image, user)
    sizes = photos.group_by("place").agg(photographers=pl.col("person").n_unique())
    if not (sizes["photographers"] > 1).any():
        return {}
    is_read = edits.mask(snapshot, photos["image"])[image] & ~hidden(snapshot)[tag]
    tags = snapshot.vertices.select(text="id").with_row_index("tag")[edits.span(snapshot, Kind.TAG)]
    tags = tags.with_columns(key=name_key(pl.col("text")))
    taggings = pl.DataFrame({"image": image[is_read], "tag": tag[is_read]}).cast(pl.UInt32)
    mentions, keys = _mentions(snapshot, photos, tags, taggings)
    if mentions.is_empty():
        return {}
    found = _at_home(snapshot, mentions, clusters).with_columns(key=pl.lit(keys).gather("word"))
    best = _plausible(found.join(sizes, "place").join(clusters, "place"))
    return _chosen(as_written(best, photos, tags, taggings))


def _chosen(names: pl.DataFrame) -> dict[int, str]:
    """The best name of each place. Of two that a reader would confuse, the weaker is left out."""
    town = name_key(pl.col("town")).fill_null("")
    key = pl.col("key").str.strip_prefix(town).str.strip_suffix(town)
    score = pl.col("score") * (1 + pl.col("in_titles") / pl.col("people"))
    ordered = names.sort(score, pl.col("key").str.len_chars(), "key", descending=True)
    chosen: dict[int, str] = {}
    taken = set()
    for place, name, letters, where in ordered.select("place", "name", key, town).iter_rows():
        sound = re.sub(r"(.)\1", r"\1", letters), where
        if place not in chosen and sound not in taken:
            chosen[place] = name
            taken.add(sound)
    return chosen


def _photos(snapshot: Snapshot, places: Ints, image: Ints, user: Ints) -> pl.DataFrame:
    """The `image`, `place`, `person` and `title` of each shown photo in a cluster.

    Its photographer is its owner, or for want of one a `user` who tagged the `image`.
    """
    person = edits.owners_of(snapshot, np.ones(snapshot.hyperedges.height, bool))
    is_unowned = person[image] < 0
    np.maximum.at(person, image[is_unowned], user[is_unowned])
    rows = np.flatnonzero((places >= 0) & ~hidden(snapshot) & (person >= 0))
    photos = pl.DataFrame({"image": rows, "place": places[rows], "person": person[rows]})
    return photos.cast(pl.UInt32).with_columns(snapshot.vertices["title"].gather(rows))


def _mentions(
    snapshot: Snapshot, photos: pl.DataFrame, tags: pl.DataFrame, taggings: pl.DataFrame
) -> tuple[pl.DataFrame, pl.Series]:
    """Each `word` that a `person` used in a `place`, once, and the key of each word."""
    tags = tags.filter(pl.col("text").str.contains(_WORDS), is_descriptive(tags["text"]))
    phrases = (
        photos.select("image", text=pl.col("title").str.extract_all(PHRASE))
        .explode("text")
        .filter(pl.col("text").str.contains(_WORDS))
        .select("image", key=name_key(pl.col("text")))
        .filter(pl.col("key").str.contains(LANDMARK))
    )
    keys = pl.concat([tags["key"], phrases["key"]]).unique().sort()
    word_of, place_of, person_of = np.full((3, snapshot.vertices.height), -1)
    word_of[tags["tag"]] = keys.search_sorted(tags["key"])
    place_of[photos["image"]], person_of[photos["image"]] = photos["place"], photos["person"]
    word = np.r_[word_of[taggings["tag"]], keys.search_sorted(phrases["key"])]
    image = np.r_[taggings["image"], phrases["image"]][word >= 0]
    users, spots = (edits.span(snapshot, kind) for kind in (Kind.USER, Kind.PLACE))
    shape = (len(keys) + 1, users.stop - users.start, spots.stop - spots.start)
    cells = (word[word >= 0], person_of[image] - users.start, place_of[image] - spots.start)
    codes = np.sort(np.ravel_multi_index(cells, shape))
    word, person, place = np.unravel_index(codes[np.diff(codes, prepend=-1) > 0], shape)
    return pl.DataFrame({"word": word, "person": person, "place": place + spots.start}), keys


def _at_home(snapshot: Snapshot, mentions: pl.DataFrame, clusters: pl.DataFrame) -> pl.DataFrame:
    """Each `word` with the `place` where it is used most, if by several `people`.

    Everyone has one vote on where a word belongs, shared among the places where they used it.
    `close` and `in_area` are the shares of the votes within two distances of that place.
    """
    word, person, place = (column.to_numpy() for column in mentions)
    voter = np.cumsum(np.diff(word, prepend=-1) | np.diff(person, prepend=-1) != 0)
    uses, people = (
        csr_array((values, (word, place)))
        for values in (1 / np.bincount(voter)[voter], np.ones(len(voter), np.int32))
    )
    word, place, votes = uses.tocoo().row, uses.indices, uses.data
    of_word, of_place = np.bincount(word, votes), np.bincount(place, votes)
    homes = (
        pl.DataFrame({"word": word, "place": place, "votes": votes, "people": people.data})
        .filter(pl.col("people") > 1)
        .sort(pl.col("votes").round(6), "place")
        .unique("word", keep="last")
    )
    centres, home_of = np.zeros((snapshot.vertices.height, 3)), np.zeros((len(of_word), 3))
    centres[clusters["place"]] = unit_vectors(clusters["lat"], clusters["lon"])
    words = homes["word"].to_numpy()
    home_of[words] = centres[homes["place"]]
    cosines = np.einsum("ij,ij->i", centres.take(place, 0), home_of.take(word, 0))

    def within(distance: float) -> NDArray[np.float64]:
        angle = max(distance, 2 * snapshot.settings.place_size) / EARTH_RADIUS
        is_within = cosines >= np.cos(min(angle, np.pi))
        return np.asarray(np.bincount(word, votes * is_within)[words])

    shares = {"share": homes["votes"], "close": within(_AROUND), "in_area": within(_IN_THE_WILD)}
    return homes.cast({"place": pl.UInt32}).with_columns(
        *(pl.Series(name, part / of_word[words]).round(6) for name, part in shares.items()),
        usual=of_place[homes["place"]] / of_place.sum(),
    )


def _plausible(found: pl.DataFrame) -> pl.DataFrame:
    """The best few names for each place, in order. One that sounds like a landmark needs less."""
    key, people, share, usual = map(pl.col, ("key", "people", "share", "usual"))
    is_landmark = key.str.contains(LANDMARK) & ~key.str.contains(GENERIC)
    is_wild = pl.col("town").is_null()
    local = pl.when(is_landmark & is_wild).then("in_area").otherwise("close")
    agreement = people / pl.col("photographers")
    is_sure = (
        pl.when(is_landmark)
        .then((local >= 0.33) & (agreement >= 0.04))
        .otherwise((local >= 0.6) & (agreement >= 0.1) & ((people >= 4) | (agreement >= 0.6)))
    )
    return (
        found.filter(
            is_sure,
            # A large place has a large share of any word, such as its region's name.
            share * (1 - usual) >= _LEAST_ODDS * (1 - share) * usual - 1e-6,
            ~is_town(key).fill_null(False),
            key.str.len_bytes() > 2,  # an abbreviation
            ~key.is_in(countries().implode()),
        )
        .with_columns(
            score=people * local * pl.when(is_landmark).then(_LANDMARK_BONUS).otherwise(1)
        )
        .sort("score", key.str.len_chars(), "key", descending=True)
        .group_by("place", maintain_order=True)
        .head(_TRIED)
        .select("place", "key", "town", "people", "score", is_landmark=is_landmark)
    )
