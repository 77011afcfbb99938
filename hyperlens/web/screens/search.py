"""Search, by words, by a picture or by both."""

import re

import numpy as np
import polars as pl

from graph.model import Kind
from hyperlens.web.visit import Values, Visit
from ranking.data.arrays import lookup
from ranking.data.query import Task

PAGE = 30  # photos
EXAMPLES, COMPLETIONS = 16, 6  # tags
_LAST_WORD = re.compile(r"(?<!\S)\w+$")


def search(visit: Visit) -> Values:
    """The first page comes in groups, unless the address has `list`."""
    words, cursor = visit.get("q").strip(), visit.get("cursor")
    values = {"words": visit.get("q"), "is_by_picture": bool(visit.get("picture") or visit.picture)}
    if not visit.picture and (visit.get("picture") or not words):
        return values | {"answer": None, "completions": _tags_beginning(visit, "")}
    words, *others = (_completed(visit) if visit.get("typing") else []) or [words]
    is_first = not cursor
    user = None if visit.is_visitor and not visit.trial.events else visit.trial.user
    answer = visit.collection.ask(
        Task.SEARCH,
        {"words": words, "user": user, "picture": visit.picture or None},
        k=PAGE,
        explain=True,
        summary=is_first and not visit.get("list"),
        compare=is_first,
        cursor=cursor,
    )
    more = visit.url("/search/more", q=words, picture=visit.get("picture"), cursor=answer.next)
    return values | {"answer": answer, "completions": others, "more": answer.next and more}


def _completed(visit: Visit) -> list[str]:
    """What the words that are being typed may become, the likeliest first. A whole tag leads."""
    if not (last := _LAST_WORD.search(visit.get("q"))):
        return []
    start = last[0].lower()
    tags = _tags_beginning(visit, start)[:COMPLETIONS]
    if visit.state.vertices(Kind.TAG).find(start) is not None:
        tags = list(dict.fromkeys([start, *tags]))
    return [visit.get("q")[: last.start()] + tag for tag in tags]


def _tags_beginning(visit: Visit, start: str) -> list[str]:
    """The most used of those that say what a photo shows."""
    tags = visit.state.vertices(Kind.TAG)
    fit = tags.column(pl.col("id").str.starts_with(start)) & tags.eligible & tags.descriptive
    numbers = np.flatnonzero(fit)
    uses = lookup(visit.state.base.items.tag_frequencies, numbers)
    return tags.ids(numbers[np.argsort(-uses, kind="stable")[:EXAMPLES]].tolist())
