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
from hyperlens.api import values
from hyperlens.api.options import ListSettings
from hyperlens.api.workspace import ModelNotReady, Workspace
from ranking.baselines import by_looks
from ranking.data.history import History
from ranking.data.primitives import use_compiled
from ranking.data.query import Query, Task
from ranking.data.state import State
from ranking.data.vectors import SparseVector
from ranking.engine import BATCH, RankedList
from ranking.lists.answers import Answer, Result, describe
from ranking.lists.cursors import FEED_LENGTH
from ranking.lists.filters import centres
from ranking.lists.questions import ASKED_WITH, Question, resolve
from ranking.lists.scores import Method, Request, Scores, one_by_one
from ranking.methods import BLEND, POPULAR, UNTRAINED_BLEND
from ranking.search.summary import summarise

PARTS = tuple(field.name for field in fields(Question))
OWN_PHOTOS = 8
TRAINING = "The models are still being trained, so this is the blend without them."


def question_of(parts: Mapping[str, Any]) -> Question:
    """A question from one id or several for each part. `near` may also be (lat, lon)."""
    given = {part: values.ids(parts.get(part)) for part in PARTS}
    if isinstance(near := parts.get("near"), tuple | list) and near:
        points = [near] if isinstance(near[0], int | float) else near
        given["near"] = tuple(p if isinstance(p, str) else f"{p[0]},{p[1]}" for p in points)
    return Question(words=" ".join(given.pop("words")), **given)


class QueryRunner:
    """Answers questions of one task, under one set of options."""

    def __init__(self, workspace: Workspace, settings: ListSettings) -> None:
        self._workspace, self._settings, self._reader = workspace, settings, workspace.reader()

    def one(self, question: Question) -> Answer:
        if file := self._picture_file(question):
            return self._like_file(file)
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
                _check_method(settings.method, question)
                if ranker.selection.within is not None:
                    centres(state, query)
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
        if settings.options.get("compare"):
            answer = replace(answer, own=_own_photos(state, query))
        if settings.options.get("summary") and results:
            personal = settings.method is not UNTRAINED_BLEND
            answer = replace(
                answer, groups=summarise(state, query, ranked.numbers, results, personal)
            )
        return answer

    def _picture_file(self, question: Question) -> Path | None:
        """The file that `similar` was given, unless an image has that id."""
        if self._settings.task is not Task.SIMILAR or len(question.image) != 1:
            return None
        (name,) = question.image
        if self._reader.run(lambda state: state.vertices(Kind.IMAGE).find(name)) is not None:
            return None
        # Unlike Path.is_file, this does not raise on a name too long for a file.
        return Path(name) if os.path.isfile(name) else None  # noqa: PTH113

    def _like_file(self, file: Path) -> Answer:
        from loaders.visual.links import look_alikes  # OpenCV and Pillow are slow to import

        found = look_alikes(file, self._workspace.snapshot(), self._workspace.home)

        def score(request: Request) -> Scores:
            images = request.state.vertices(Kind.IMAGE)
            known = {
                n: weight for id, weight in found.items() if (n := images.find(id)) is not None
            }
            return by_looks(SparseVector.of(known, np.array(list(known.values()))))

        settings = replace(self._settings, method=Method("visual", one_by_one(score), ()))

        def answer(state: State) -> Answer:
            query = Query(notes=tuple(settings.filters.check(state, self._workspace.is_lenient)))
            (ranked,) = settings.ranker(state).rank(state, [query])
            # The name without its folder, since an answer may be passed on.
            return self._answer(settings, state, Question(image=(file.name,)), query, ranked)

        return self._reader.run(answer)


def _check_method(method: Method, question: Question) -> None:
    needs_query = not method.is_chart and method.name not in (BLEND.name, POPULAR.name)
    if needs_query and question == Question():
        parts = " or ".join(f"`{part}=`" for part in ASKED_WITH[Task.IMAGES])
        raise InputError(f"Say what to ask {method.name} for: {parts}.")


def _own_photos(state: State, query: Query) -> tuple[Result, ...]:
    """The query's images, then an even sample of its users' uploads and favorites."""
    history = History(state, query.of(Kind.USER))
    images = [*history.uploads.indices.tolist(), *history.favorites.indices.tolist()]
    sample = [*query.of(Kind.IMAGE), *images[:: max(len(images) // OWN_PHOTOS, 1)]]
    own = np.array(list(dict.fromkeys(sample))[:OWN_PHOTOS], int)
    return describe(state, Kind.IMAGE, own, np.zeros(len(own)))
