"""Asks a new state the kinds of query that are in use, so that no caller builds its matrices."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

import numpy as np

from graph.delta import Delta, Key, Link
from graph.errors import InputError
from graph.model import Kind, Relation
from graph.towns import towns
from hyperlens.api.encoding import open_ahead
from hyperlens.api.live.models import LiveReader
from hyperlens.api.options import ListSettings
from hyperlens.api.queries import question_of
from hyperlens.api.workspace import ModelNotReady
from ranking.data.query import Task
from ranking.data.state import State
from ranking.data.timelines import day_of
from ranking.lists.answers import describe
from ranking.lists.questions import Question, resolve
from ranking.methods import UNTRAINED_BLEND

_SAMPLES = 3
_KINDS = {"user": Kind.USER, "image": Kind.IMAGE, "tag": Kind.TAG, "place": Kind.PLACE}


class QueryKind(NamedTuple):
    task: Task
    method: str
    parts: frozenset[str]  # those of a `Question` that are given


def warm(reader: LiveReader, kind: QueryKind) -> None:
    with suppress(InputError):  # the collection has nothing that such a query could name
        settings = ListSettings.of(kind.task, kind.method, 10, True, {})
        for question in _samples(reader.state, kind.parts):
            try:
                reader.run(partial(_answer, settings, question))
            except ModelNotReady:
                reader.run(partial(_answer, replace(settings, method=UNTRAINED_BLEND), question))


def warm_indexes(state: State) -> None:
    open_ahead(state.pictures.model)
    if state.graph.count(Kind.PLACE):
        towns()
    if state.pictures:
        state.pictures.nearest(state.pictures.mean, 1)
        _ = state.base.pictures.images
    index = state.base.feed_index
    _ = index.dates.by_uploaded, index.dates.by_taken, index.licenses, index.favorites
    index.ids(Kind.IMAGE)
    index.trend(day_of(datetime.now(UTC).replace(tzinfo=None)))


def after_sample_writes(state: State) -> State:
    """A state to throw away. Writes, and the queries after them, need matrices of their own."""
    if not len(state.base.activity):
        return state
    (id_,) = state.vertices(Kind.USER).ids([int(state.base.activity.argmax())])
    user, new, other = Key(Kind.USER, id_), Key(Kind.IMAGE, ""), Key(Kind.USER, "")
    image, tag, group, place = (
        Key(kind, *state.vertices(kind).ids([0]) if len(state.vertices(kind)) else [""])
        for kind in (Kind.IMAGE, Kind.TAG, Kind.GROUP, Kind.PLACE)
    )
    links = [Link(r, (user, image)) for r in (Relation.FAVORITE, Relation.VIEW, Relation.DISLIKE)]
    links += [
        Link(r, (user, other)) for r in (Relation.FOLLOW, Relation.BLOCK, Relation.FRIENDSHIP)
    ]
    links += [
        Link(Relation.MEMBERSHIP, (user, group)),
        Link(Relation.OWNERSHIP, (user, new)),
        Link(Relation.TAGGING, (user, new, tag)),
        Link(Relation.LOCATION, (new, place)),
    ]
    return state.applied(Delta(links=links))


def _answer(settings: ListSettings, question: Question, state: State) -> None:
    query = resolve(state, settings.task, question, lenient=True)
    (ranked,) = settings.ranker(state).rank(state, [query])
    describe(state, settings.task.target, ranked.numbers, ranked.values, ranked.explain())


def _samples(state: State, parts: frozenset[str]) -> list[Question]:
    """Questions about the most active user, who needs most features, and about a few others."""
    ids = {}
    for part, kind in _KINDS.items():
        vertices = state.vertices(kind)
        numbers = np.linspace(0, len(vertices) - 1, _SAMPLES * bool(len(vertices)), dtype=int)
        if kind is Kind.USER and len(state.base.activity):
            numbers[0] = state.base.activity.argmax()
        ids[part] = vertices.ids(numbers.tolist()) or ["nobody"] * _SAMPLES
    named = {"place" if part == "near" else part for part in parts} & {*_KINDS, "words"}
    return [
        question_of({part: ids["tag" if part == "words" else part][n] for part in named})
        for n in range(_SAMPLES)
    ]
