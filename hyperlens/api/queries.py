"""From questions to answers, one or many, for every task."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from graph.errors import InputError
from graph.model import Kind
from hyperlens.api import encoding, values
from hyperlens.api.illustrating import illustrated
from hyperlens.api.options import ListSettings
from hyperlens.api.workspace import ModelNotReady, Workspace
from ranking.data.primitives import use_compiled
from ranking.data.query import Query, Task
from ranking.data.state import State
from ranking.data.vectors import EMPTY, SparseVector
from ranking.engine import BATCH, RankedList
from ranking.lists.answers import Answer, describe
from ranking.lists.cursors import FEED_LENGTH
from ranking.lists.filters import centres
from ranking.lists.questions import ASKED_WITH, Picture, Question, resolve
from ranking.lists.scores import Method
from ranking.methods import BLEND, POPULAR, UNTRAINED_BLEND
from ranking.search.summary import summarise

PARTS = tuple(field.name for field in fields(Question) if field.name != "picture")  # given as text
_FILTERS = ("with_tag", "license", "owner", "exclude_owner", "within", "since", "until")
TRAINING = "The models are still being trained, so this is the blend without them."


def question_of(parts: Mapping[str, Any]) -> Question:
    """A question from one id or several for each part. `near` may also be (lat, lon).

    `picture` is a file's content, or else its name.
    """
    given = {part: values.ids(parts.get(part)) for part in PARTS}
    if isinstance(near := parts.get("near"), tuple | list) and near:
        points = [near] if isinstance(near[0], int | float) else near
        given["near"] = tuple(p if isinstance(p, str) else f"{p[0]},{p[1]}" for p in points)
    picture = None if parts.get("picture") is None else _picture(parts["picture"])
    return Question(words=" ".join(given.pop("words")), picture=picture, **given)


def _picture(given: values.Source | bytes) -> Picture:
    if isinstance(given, str | os.PathLike):
        return Picture(Path(given).name, os.fspath(given))
    return Picture("(uploaded)", bytes(memoryview(given)))


def _source(picture: Picture) -> Path | bytes:
    return Path(picture.source) if isinstance(picture.source, str) else picture.source


class QueryRunner:
    """Answers questions of one task, under one set of options."""

    def __init__(self, workspace: Workspace, settings: ListSettings) -> None:
        self._workspace, self._settings, self._reader = workspace, settings, workspace.reader()

    def one(self, question: Question) -> Answer:
        if file := self._picture_file(question):
            answer = self.one(replace(question, image=(), picture=_picture(file)))
            return replace(answer, question=Question(image=(file.name,)))
        return self._answers([question], raising=True)[0]

    def many(self, questions: Iterable[Question]) -> Iterator[Answer]:
        """In order, a batch at a time. A question that is at fault gets its error as an answer."""
        questions = iter(questions)
        while batch := list(islice(questions, BATCH)):
            use_compiled(len(batch))
            yield from self._answers(batch, raising=False)

    def _answers(self, questions: Sequence[Question], raising: bool) -> list[Answer]:
        job = partial(self._answer_all, questions, raising)
        try:
            return self._reader.run(partial(job, self._settings))
        except ModelNotReady:
            untrained = replace(self._settings, method=UNTRAINED_BLEND)
            answers = self._reader.run(partial(job, untrained))
            return [replace(answer, notes=(*answer.notes, TRAINING)) for answer in answers]

    def _answer_all(
        self, questions: Sequence[Question], raising: bool, settings: ListSettings, state: State
    ) -> list[Answer]:
        ranker, answers, queries = settings.ranker(state), dict[int, Answer](), dict[int, Query]()
        notes = settings.filters.check(state, self._workspace.is_lenient)
        for i, question in enumerate(questions):
            try:
                query = resolve(state, settings.task, question, self._workspace.is_lenient)
                _check_method(settings.method, settings.task, question)
                if ranker.selection.within is not None:
                    centres(state, query)
                query = self._embedded(state, question, query)
                queries[i] = replace(query, notes=(*query.notes, *notes)) if notes else query
            except InputError as error:
                if raising:  # an unfinished load may be why an id is unknown
                    raise InputError(" ".join([str(error), *self._reader.notes])) from None
                answers[i] = Answer(question, settings.task, settings.method.name, error=str(error))
        for i, ranked in zip(queries, ranker.rank(state, list(queries.values())), strict=True):
            answers[i] = self._answer(settings, state, questions[i], queries[i], ranked)
        return [answers[i] for i in range(len(questions))]

    def _answer(
        self,
        settings: ListSettings,
        state: State,
        question: Question,
        query: Query,
        ranked: RankedList,
    ) -> Answer:
        task, whys = settings.task, ranked.explain() if settings.explain else ()
        start = settings.cursor.shown
        results = describe(state, task.target, ranked.numbers, ranked.values, whys, start)
        notes = (*self._reader.notes, *query.notes, *filter(None, [ranked.note]))
        goes_on = start + len(results) < FEED_LENGTH and ranked.has_more()
        cursor = settings.cursor.after(result.id for result in results).text if goes_on else None
        answer = Answer(question, task, ranked.method, results, notes)
        answer = replace(answer, next=cursor, corrected=ranked.scores.corrected)
        if settings.options.get("summary") and results:
            trained = settings.method is not UNTRAINED_BLEND
            answer = replace(
                answer, groups=summarise(state, query, ranked.numbers, results, trained)
            )
        is_shown = settings.options.get("compare")
        return _for_a_gallery(settings, state, query, answer) if is_shown else answer

    def _picture_file(self, question: Question) -> Path | None:
        """The file that `similar` was given, unless an image has that id."""
        if self._settings.task is not Task.SIMILAR or len(question.image) != 1:
            return None
        (name,) = question.image
        if self._reader.run(lambda state: state.vertices(Kind.IMAGE).find(name)) is not None:
            return None
        # Unlike Path.is_file, this does not raise on a name too long for a file.
        return Path(name) if os.path.isfile(name) else None  # noqa: PTH113

    def _embedded(self, state: State, question: Question, query: Query) -> Query:
        """With what the pictures are to be compared with. A live collection awaits no download."""
        waits, task = not self._workspace.is_lenient, self._settings.task
        if picture := question.picture:
            if state.pictures:
                query = encoding.with_picture(state, query, _source(picture), waits)
            if query.picture is None or task is Task.SIMILAR:
                query = replace(query, look_alikes=self._look_alikes(state, picture, query))
        if state.pictures and task is Task.SEARCH and self._settings.method.name == BLEND.name:
            query = encoding.with_words(state, query, waits)
        return query

    def _look_alikes(self, state: State, picture: Picture, query: Query) -> SparseVector:
        from loaders.visual.links import look_alikes  # OpenCV and Pillow are slow to import

        try:
            found = look_alikes(_source(picture), self._workspace.snapshot(), self._workspace.home)
        except InputError:
            if query.picture is None:
                raise
            return EMPTY  # the images have embeddings, though their files are out of reach
        images = state.vertices(Kind.IMAGE)
        known = {n: weight for id, weight in found.items() if (n := images.find(id)) is not None}
        return SparseVector.of(known, np.array(list(known.values())))


def _check_method(method: Method, task: Task, question: Question) -> None:
    if task is Task.SEARCH and method.name != BLEND.name and (question.picture or question.image):
        raise InputError(f"{method.name} searches by words alone. A picture needs `method=` blend.")
    needs_query = not method.is_chart and method.name not in (BLEND.name, POPULAR.name)
    if needs_query and question == Question():
        parts = " or ".join(f"`{part}=`" for part in ASKED_WITH[Task.IMAGES])
        raise InputError(f"Say what to ask {method.name} for: {parts}.")


def _for_a_gallery(settings: ListSettings, state: State, query: Query, answer: Answer) -> Answer:
    given = {name: value for name, value in settings.options.items() if value not in (None, [])}
    filters: dict[str, object] = {name: given[name] for name in _FILTERS if name in given}
    filters |= {name: True for name in ("among", "exclude") if name in given}  # never a path
    answer = replace(illustrated(state, query, answer), filters=filters)
    if not (picture := answer.question.picture):
        return answer
    from hyperlens.pages.previews import preview  # Pillow is slow to import

    return replace(answer, picture=preview(_source(picture)))
