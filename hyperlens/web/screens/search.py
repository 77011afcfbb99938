"""Search, by words, by a picture or by both."""

import re

import numpy as np
import polars as pl

from graph.model import Kind
from hyperlens.web.visit import Values, Visit
from ranking.data.arrays import lookup
from ranking.data.query import Task
from ranking.lists.answers import Answer

PAGE = 30  # photos
EXAMPLES, COMPLETIONS = 16, 6  # tags
_LAST_WORD = re.compile(r"(?<!\S)\w+$")


def search(visit: Visit) -> Values:
    """The first page comes in groups, unless the address has `list`."""
    words, picture = visit.get("q").strip(), visit.get("picture")
    values = {"words": visit.get("q"), "is_by_picture": bool(picture or visit.picture)}
    if not visit.picture and (picture or not words):
        return values | {"answer": None, "completions": _tags_beginning(visit, "")}
    answer, completions = _ask(visit, words), _completions(visit) if visit.get("typing") else []
    if completions and (answer.corrected or not answer.results):  # the word is still unfinished
        words, *completions = completions
        answer = _ask(visit, words)
    more = visit.url("/search/more", q=words, picture=picture, cursor=answer.next)
    return values | {"answer": answer, "completions": completions, "more": answer.next and more}


def _ask(visit: Visit, words: str) -> Answer:
    user = None if visit.is_visitor and not visit.trial.events else visit.trial.user
    cursor = visit.get("cursor")
    return visit.collection.ask(
        Task.SEARCH,
        {"words": words, "user": user, "picture": visit.picture or None},
        k=PAGE,
        explain=True,
        summary=not (cursor or visit.get("list")),
        compare=not cursor,
        cursor=cursor,
    )


def _completions(visit: Visit) -> list[str]:
    """What the words that are being typed may become, the likeliest first."""
    if not (last := _LAST_WORD.search(text := visit.get("q"))):
        return []
    tags = [tag for tag in _tags_beginning(visit, last[0].lower()) if tag != last[0].lower()]
    return [text[: last.start()] + tag for tag in tags[:COMPLETIONS]]


def _tags_beginning(visit: Visit, start: str) -> list[str]:
    """The most used of those that say what a photo shows."""
    tags = visit.state.vertices(Kind.TAG)
    fit = tags.column(pl.col("id").str.starts_with(start)) & tags.eligible & tags.descriptive
    numbers = np.setdiff1d(np.flatnonzero(fit), visit.state.base.tags.likely_praise)
    uses = lookup(visit.state.base.items.tag_frequencies, numbers)
    return tags.ids(numbers[np.argsort(-uses, kind="stable")[:EXAMPLES]].tolist())
