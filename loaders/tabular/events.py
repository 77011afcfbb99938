"""Reads an interaction log: finds the type of each row, and the column of its target."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from graph.errors import InputError
from loaders.event_types import IMAGE_NOUNS, canonical_type, folded
from loaders.tables import EVENT_TYPES, ReadOptions
from loaders.tabular import ratings, values
from loaders.tabular.headers import IGNORE, Headers, free_columns
from loaders.tabular.sheet import Sheet

# The type that a word in a file's name gives to rows that state none.
NAMED_TYPES = {
    **{f"{verb}s": verb for verb in ("view", "pageview", "click", "download", "hide", "block")},
    **{f"{verb}s": verb for verb in ("mute", "dislike", "downvote", "unlike", "unfavorite")},
    **{f"{verb}s": verb for verb in ("unfavourite", "undislike", "unfollow", "unblock", "untag")},
    **{verb: verb for verb in ("dislike", "notinterested")},
    **{"viewed": "view", "clicked": "click", "disliked": "dislike", "unliked": "unlike"},
    **{"blocked": "block", "blocklist": "block", "muted": "mute"},
}

_RATING, _TAG = "rating", "tag"
_ALSO = dict.fromkeys(["rating", "rate", "rated", "review", "reviewed"], _RATING) | {
    "tag": _TAG,
    "tagged": _TAG,
    "up": "favorite",
    "down": "dislike",
}
_VERDICTS = ("vote", "thumb", "thumbs", "label", "sentiment", "positive", "value", "score")
_SAMPLE = 10_000  # rows that show what a column holds
_FEW = 6  # different words, in a column that is more likely types than free text
_LISTED = 20  # of the unknown types


@dataclass(frozen=True, eq=False)
class Typed:
    cells: pl.DataFrame  # with our `type`, without the ignored rows, and with any `fault`
    notes: list[str]
    used: set[int]  # the columns of yes and no that gave types


def check_options(options: ReadOptions) -> None:
    for theirs, ours in options.events.items():
        if _meaning(ours) is None and folded(ours) != IGNORE:
            raise InputError(
                f"`events=` {theirs}={ours}: {ours!r} is none of {', '.join(EVENT_TYPES)} "
                f"and {IGNORE}."
            )
    ratings.check_options(options)


def _meaning(text: str) -> str | None:
    return canonical_type(text) or _ALSO.get(folded(text))


def _counts(cells: pl.Series) -> dict[str, int]:
    """How often each text occurs, the commonest first."""
    if cells.dtype != pl.String:
        return {}
    counts = cells.alias("text").replace("", None).drop_nulls().value_counts()
    return dict(counts.sort("count", "text", descending=[True, False]).iter_rows())


def _sample(cells: pl.Series) -> dict[str, int]:
    return _counts(cells.gather_every(len(cells) // _SAMPLE + 1))


def holds_types(cells: pl.Series, share: float) -> bool:
    """Whether more than this share of the cells are types of event."""
    counts = _sample(cells)
    return sum(n for text, n in counts.items() if _meaning(text)) > share * sum(counts.values())


def with_type_column(
    sheet: Sheet, log: Headers, others: Mapping[str, Headers], word: str, chosen: Mapping[str, str]
) -> Headers:
    """`log`, with the column that its cells show to hold the types or the ratings."""
    if "user" not in log or "type" in log or "type" in chosen:
        return log
    log = dict(log)
    free = free_columns(sheet.header, chosen)
    if word.startswith(("rating", "review")) and "rating" not in log and "rating" not in chosen:
        for key in sorted(free.keys() & {"score", "value", "overall", "grade"})[:1]:
            log = {column: at for column, at in log.items() if at != free[key]}
            log["rating"] = free[key]
    explained = {at for found in (log, *others.values()) for at in found.values()}
    for at in sorted({*free.values()} - explained | {log[c] for c in log if c == "rating"}):
        cells = sheet.column(at)
        meanings = [_meaning(text) for text in _sample(cells)]
        # Words for a view alone may well say how a favorite came about, as in `source: click`.
        is_telling = set(meanings) - {None, "view", _RATING, _TAG}
        if is_telling and (len(meanings) <= _FEW or holds_types(cells, 0.5)):
            return {c: i for c, i in log.items() if i != at} | {"type": at}
    return log


def flag_columns(sheet: Sheet, chosen: Mapping[str, str]) -> dict[int, str]:
    """Columns of yes and no such as `liked`, with the type of a yes. Dislikes come first."""
    found = {}
    for key, at in free_columns(sheet.header, chosen).items():
        meaning = "favorite" if key in _VERDICTS else canonical_type(re.sub("^(is|has)", "", key))
        # In the plural it is a count, and `hidden` is about the image.
        if meaning and chosen.get("type") != "" and not re.search("(?<!thumb)s$|hidden$", key):
            answers = set(map(_answer, _counts(sheet.column(at))))
            if answers and None not in answers and (key not in _VERDICTS or answers != {1}):
                found[at] = meaning
    return dict(sorted(found.items(), key=lambda item: (item[1] == "view", item[1] == "favorite")))


def _answer(text: str) -> int | None:
    key = text.strip().casefold()
    signs = {"-1": -1, "-1.0": -1, "+1": 1, "negative": -1, "positive": 1, "neutral": 0}
    return signs.get(key, values.FLAGS.get(key, 0 if key in values.BLANKS else None))


def typed(
    sheet: Sheet, cells: pl.DataFrame, found: Headers, word: str, options: ReadOptions
) -> Typed:
    """`cells`, whose `row` is their place in the sheet, with a type and a target for each."""
    flags = {} if found.keys() & {"type", "rating"} else flag_columns(sheet, options.columns)
    stated = _stated_types(sheet, cells, flags)
    implied = NAMED_TYPES.get(word)
    if re.match("fav|like", word) or (
        word.startswith("interaction") and not (flags or found.keys() & {"type", "rating"})
    ):
        implied = "favorite"
    if not (implied or flags or found.keys() & {"type", "rating"}):
        column = "rating" if word.startswith("rating") else "type"
        raise InputError(
            f"{sheet.source} has no column for {column}. Name one with `columns=` {column}=HEADER, "
            "or call the file after what its rows are, such as favorites or views."
        )
    notes = [f"type from {', '.join(sheet.header[at] for at in flags)}"] if flags else []
    cells = cells.with_columns(type=stated, fault=pl.lit(None, pl.String))
    if "rating" in found and _meaning(implied or "view") in ("favorite", "view"):
        rated = [text for text, ours in _resolve(stated, options).items() if ours == _RATING]
        is_rated = stated.is_null() | stated.is_in(rated)
        cells, note = ratings.as_types(cells, is_rated, sheet.source, options.liked_from)
        notes += note
    if implied and not (flags or "type" in found):
        cells = cells.with_columns(pl.col("type").fill_null(implied))
    counts, ours = _counts(cells["type"]), _resolve(cells["type"], options)
    unknown = {text: n for text, n in counts.items() if ours[text] in (None, _RATING)}
    if unknown:
        raise InputError(_unknown_types(sheet.source, counts, unknown))
    read = (f"{n:,} {t}" + f" as {ours[t]}" * (t != ours[t]) for t, n in counts.items())
    notes += [", ".join(read).replace(f" as {IGNORE}", " ignored")] if counts else []
    cells = cells.with_columns(pl.col("type").replace(ours)).remove(type=IGNORE)
    return Typed(_with_targets(cells), notes, set(flags))


def _stated_types(sheet: Sheet, cells: pl.DataFrame, flags: Mapping[int, str]) -> pl.Series:
    """The type of each row in the file's own words."""
    stated = cells.get_column("type", default=pl.Series(dtype=pl.String).clear(cells.height))
    stated = stated.str.strip_chars().replace("", None)
    if "target_type" in cells.columns:  # a like of a comment is not a favorite
        noun = cells["target_type"].str.to_lowercase()
        stated = stated + (" " + noun.replace([*IMAGE_NOUNS, ""], None)).fill_null("")
    columns = {at: sheet.column(at).gather(cells["row"]).replace("", None) for at in flags}
    for at, answers in columns.items():
        signs = {1: flags[at], -1: "dislike" if flags[at] == "favorite" else None}
        meanings = {text: signs.get(_answer(text) or 0) for text in _counts(answers)}
        stated = stated.fill_null(
            answers.replace_strict(meanings, default=None, return_dtype=pl.String)
        )
    # A no may be a dislike, a view or nothing at all, so it stays for the user to settle.
    for answers in columns.values():
        stated = stated.fill_null(answers)
    return stated.fill_null("no") if flags else stated


def _resolve(types: pl.Series, options: ReadOptions) -> dict[str, str | None]:
    chosen = {folded(theirs): _meaning(ours) or IGNORE for theirs, ours in options.events.items()}
    return {text: chosen.get(folded(text)) or _meaning(text) for text in _counts(types)}


def _unknown_types(source: str, counts: Mapping[str, int], unknown: Mapping[str, int]) -> str:
    def listed(types: Mapping[str, int]) -> str:
        shown = [f"{text[:40]!r} ({n:,})" for text, n in list(types.items())[:_LISTED]]
        return ", ".join(shown) + f" and {len(types) - _LISTED:,} more" * (len(types) > _LISTED)

    known = {text: n for text, n in counts.items() if text not in unknown}
    first = next((text for text in unknown if re.fullmatch(r"\w{1,40}", text)), "THEIRS")
    return (
        f"{source} has types of event that are not known: {listed(unknown)}. "
        + f"Its other types are {listed(known)}. " * bool(known)
        + f"Say what each means, as in `events=` {first}=view or `events=` {first}={IGNORE}. "
        f"The types are {', '.join(EVENT_TYPES)}. If the types are in another column, or in none, "
        "give `columns=` type=HEADER or `columns=` type=."
    )


def _with_targets(cells: pl.DataFrame) -> pl.DataFrame:
    """One column may hold the targets of all types. The checks empty those that do not apply."""
    if "target" not in cells.columns:
        return cells
    own = (
        pl.col(c).replace("", None) if c in cells.columns else pl.lit(None)
        for c in ("image", "other")
    )
    image, other = (pl.coalesce(column, "target") for column in own)
    return cells.with_columns(image=image, other=other)
