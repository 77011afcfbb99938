"""Writes a tag as a person would write the name: "Brooks Falls" for `brooksfalls`."""

import re
from collections import Counter
from itertools import accumulate

import polars as pl

from graph.stop_words import stop_words
from graph.text import any_of, name_key
from loaders.derived.landmark_words import FIRST_APART, LAST_APART

_CAPITALISED = r"(?:(?:St|Mt)\.|\p{Lu}[\p{L}\p{M}'’-]*)"
_LINK = r"(?:of|of the|d[aeiou]|de[ls]|dell[aeo]|dei|d[ao]s|de la)"
# A run of capitalised words in a title, such as "Leaning Tower of Pisa".
PHRASE = rf"\b{_CAPITALISED}(?: (?:{_LINK} )?{_CAPITALISED})*"

_TITLES_READ = 30  # for each name, one of each photographer
# Where a run-together tag has spaces. Each group is a word.
_WORD_BREAKS = [
    re.compile(pattern)
    for pattern in (
        rf"^({any_of(FIRST_APART)})(dell[aeo]|degli|dei|del(?!a)|d[aeio](?=san|la))?(?=\w{{4}})",
        r"(?<= )(santa|san(?!t))(?=\w{4})",
        rf"(?<=\w{{4}})({any_of(LAST_APART)})(?:(of)(?=\w{{3}})|$)",
        r"(?<= )(national|state|visitor)(?=park|monument|center)",
        r"^(\w{4,}ische[rs]?)(?=[^nrs]\w{3})",  # a German adjective
    )
]


def as_written(
    names: pl.DataFrame, photos: pl.DataFrame, tags: pl.DataFrame, taggings: pl.DataFrame
) -> pl.DataFrame:
    """`names`, each a `key` in a `place` and `town`, with the `name` that it stands for.

    `in_titles` is the number of photographers who write it as a name there. A word that their
    titles write in lower case is no name, and is left out. Only the place's own `photos` are read.
    """
    photos = photos.join(names, "place", "semi")
    titled = _in_titles(names, photos)
    spelled = _in_tags(names, taggings.join(photos.drop("title"), "image"), tags)
    written = []
    for place, key, town, is_landmark in names["place", "key", "town", "is_landmark"].iter_rows():
        forms = titled.get((place, key), [])
        lower = sum(map(str.islower, forms))
        text = _commonest(forms) if forms else _split(spelled.get((place, key), ""), town)
        is_subject = not is_landmark and 2 * lower > len(forms)
        written.append(("" if is_subject else _title_case(text), len(forms) - lower))
    found = pl.DataFrame(written, {"name": pl.String, "in_titles": pl.Int64}, orient="row")
    return names.hstack(found).remove(name="")


def _commonest(forms: list[str]) -> str:
    """The commonest way to write a name, if possible with both capitals and small letters."""
    counts = Counter(form for form in forms if not form.islower() and not form.isupper())
    counts = counts or Counter(map(str.lower, forms))
    return max(sorted(counts), key=counts.__getitem__)


def _in_titles(names: pl.DataFrame, photos: pl.DataFrame) -> dict[tuple[int, str], list[str]]:
    """How each photographer's titles write each name."""
    found = (
        photos.with_columns(joined=name_key(pl.col("title")))
        .join(names.select("place", "key"), "place")
        .filter(pl.col("joined").str.contains(pl.col("key"), literal=True))
        .sort("image")
        .unique(["place", "key", "person"], keep="first", maintain_order=True)
        .group_by("place", "key")
        .head(_TITLES_READ)
        .with_columns(words=pl.col("title").str.extract_all(r"[\p{L}\p{M}\d'’]+[. -]{0,2}"))
        .with_columns(keys=pl.col("words").list.eval(name_key(pl.element())))
    )
    forms: dict[tuple[int, str], list[str]] = {}
    for place, key, words, keys in found.select("place", "key", "words", "keys").iter_rows():
        starts = [0, *accumulate(map(len, keys))]
        at = "".join(keys).find(key)
        if at in starts and at + len(key) in starts:
            form = "".join(words[starts.index(at) : starts.index(at + len(key))])
            forms.setdefault((place, key), []).append(form.strip(". -'’"))
    return forms


def _in_tags(
    names: pl.DataFrame, taggings: pl.DataFrame, tags: pl.DataFrame
) -> dict[tuple[int, str], str]:
    """The tag for each name: its commonest spelling with spaces, if it has one.

    Where tags are typed without quotes, the two words of a name become two tags of one photo.
    """
    used = taggings.join(tags.select("tag", "text", "key"), "tag")
    people = pl.col("person").n_unique().alias("people")
    whole = used.join(names, ["place", "key"], "semi").group_by("place", "key", "text").agg(people)
    parts = (
        whole.with_columns(cut=pl.int_ranges(3, pl.col("text").str.len_chars().cast(pl.Int64) - 2))
        .explode("cut")
        .select(
            "place",
            "key",
            first=pl.col("text").str.head(pl.col("cut")),
            second=pl.col("text").str.slice(pl.col("cut")),
            of_whole="people",
        )
    )
    halves = used.select("place", "image", "person", "text")
    apart = (
        parts.join(halves, left_on=["place", "first"], right_on=["place", "text"])
        .with_columns(of_first=pl.col("person").n_unique().over("place", "key", "first"))
        .join(halves, left_on=["image", "second"], right_on=["image", "text"], how="semi")
        .group_by(
            "place", "key", "of_whole", "of_first", text=pl.format("{} {}", "first", "second")
        )
        .agg(people)
        .filter(pl.col("people") >= pl.max_horizontal(2, pl.col("of_whole") / 6))
        .filter(pl.col("people") >= pl.col("of_first") * 0.75)
    )
    spellings = pl.concat([whole, apart.select(whole.columns)])
    ordered = spellings.sort(pl.col("text").str.contains("[ -]"), "people", "text")
    return {(place, key): text for place, key, text, _ in ordered.iter_rows()}


def _split(tag: str, town: str | None) -> str:
    """A run-together tag with spaces around its town and its English landmark word."""
    if " " in tag:
        return tag
    if town:
        tag = re.sub(rf"^({re.escape(town.lower())})(?!er)(?=\w\w)", r"\1 ", tag)
        tag = re.sub(rf"(?<=\w\w)({re.escape(town.lower())})$", r" \1", tag)
    for pattern in _WORD_BREAKS:
        tag = pattern.sub(lambda found: f" {' '.join(found.groups(''))} ", tag)
    words = tag.split()
    is_acronym = [len(w) == 2 and w.isascii() and w not in stop_words() for w in words]
    return " ".join(w.upper() if short else w for w, short in zip(words, is_acronym, strict=True))


def _title_case(name: str) -> str:
    """Each word with a capital, but for the small words inside."""
    return " ".join(
        word.lower() if n and word.lower() in stop_words() else word[:1].title() + word[1:]
        for n, word in enumerate(name.split())
    )
