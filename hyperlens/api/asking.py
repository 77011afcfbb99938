"""From questions to answers, one or many, for every task."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from graph.errors import InputError
from graph.model import Kind, Relation
from hyperlens.api import values
from hyperlens.api.options import Options
from hyperlens.api.workspace import UNFINISHED, Workspace
from ranking.answers import Answer, Result, describe
from ranking.arrays import row, sparse
from ranking.candidates import centres, returnable
from ranking.engine import BLOCK, Ranked, Ranker
from ranking.hypergraph import Hypergraph
from ranking.methods import check_method
from ranking.questions import Question, resolve
from ranking.scoring import Query, Task
from ranking.similar import by_looks

PARTS = tuple(field.name for field in fields(Question))
OWN_PHOTOS = 8


def question_of(parts: Mapping[str, Any]) -> Question:
    """A question from one id or several for each part. `near` may also be (lat, lon)."""
    given = {part: values.ids(parts.get(part)) for part in PARTS}
    if isinstance(near := parts.get("near"), tuple | list) and near:
        points = [near] if isinstance(near[0], int | float) else near
        given["near"] = tuple(p if isinstance(p, str) else f"{p[0]},{p[1]}" for p in points)
    return Question(words=" ".join(given.pop("words")), **given)


class Asker:
    """Answers questions of one task, under one set of options, from the collection as it is."""

    def __init__(self, workspace: Workspace, task: Task, options: Options) -> None:
        check_method(options.method, task)
        tuning = options.tuning()
        self.workspace, self.task, self.options = workspace, task, options
        self.snapshot = workspace.snapshot()
        self.graph = workspace.graph(self.snapshot)
        self.selection = options.selection(self.graph, task.target)
        self.ranker = workspace.ranker(self.graph, task, options.method, tuning)

    def one(self, question: Question) -> Answer:
        if file := self._picture_file(question):
            ranker, query = self._look_alikes(file), Query()
            question = replace(question, image=(file.name,))  # an answer may be passed on
        else:
            ranker, query = self.ranker, self._resolve(question)
        return self._answer(question, query, next(ranker.rank([query], self.selection)))

    def many(self, questions: Iterable[Question]) -> Iterator[Answer]:
        """In order, a block at a time. A question that is at fault gets its error as an answer."""
        questions = iter(questions)
        while block := list(islice(questions, BLOCK)):
            resolved = [self._resolve_or_error(question) for question in block]
            queries = [query for query in resolved if isinstance(query, Query)]
            lists = self.ranker.rank(queries, self.selection)
            for question, query in zip(block, resolved, strict=True):
                if isinstance(query, Query):
                    yield self._answer(question, query, next(lists))
                else:
                    yield Answer(question, self.task, self.options.method, error=query)

    def _resolve(self, question: Question) -> Query:
        query = resolve(self.graph, self.task, question)
        if self.selection.within is not None:
            centres(self.graph, query)
        return query

    def _resolve_or_error(self, question: Question) -> Query | str:
        try:
            return self._resolve(question)
        except InputError as error:
            return str(error)

    def _picture_file(self, question: Question) -> Path | None:
        """The file that `similar` was given, unless an image has that id."""
        if self.task is not Task.SIMILAR or len(question.image) != 1:
            return None
        (name,) = question.image
        is_id = name in self.graph.table(Kind.IMAGE)["id"]
        # Unlike Path.is_file, this does not raise on a name too long for a file.
        return Path(name) if not is_id and os.path.isfile(name) else None  # noqa: PTH113

    def _look_alikes(self, file: Path) -> Ranker:
        from loaders.visual.links import look_alikes

        found = look_alikes(file, self.snapshot, self.workspace.home)
        images = self.graph.numbers(Kind.IMAGE, pl.Series(list(found), dtype=pl.String))
        shape = (1, self.graph.count(Kind.IMAGE))
        scores = by_looks(sparse(np.zeros_like(images), images, shape, list(found.values())))
        return Ranker.given(self.ranker.context, self.task, "visual", lambda *_: scores)

    def _answer(self, question: Question, query: Query, ranked: Ranked) -> Answer:
        whys = ranked.explain() if self.options.explain else ()
        results = describe(self.graph, self.task.target, ranked.numbers, ranked.values, whys)
        notes = filter(None, (UNFINISHED if self.snapshot.unfinished else None, ranked.note))
        answer = Answer(question, self.task, ranked.method, results, tuple(notes))
        if self.options.compare:
            answer = replace(answer, own=_own_photos(self.graph, query))
        if self.options.summary and results:
            from ranking.search.summary import summarise

            groups = summarise(self.ranker.context, query, ranked.numbers, results)
            answer = replace(answer, groups=groups)
        return answer


def _own_photos(graph: Hypergraph, query: Query) -> tuple[Result, ...]:
    """The query's images, then an even sample of its users' uploads and favorites."""
    images: list[int] = []
    for relation in (Relation.OWNERSHIP, Relation.FAVORITE):
        for user in query.of(Kind.USER):
            images += row(graph.links(relation, Kind.USER, Kind.IMAGE), user)[0].tolist()
    shown = returnable(graph, Kind.IMAGE)
    sample = [*query.of(Kind.IMAGE), *images[:: max(len(images) // OWN_PHOTOS, 1)]]
    own = np.array([image for image in dict.fromkeys(sample) if shown[image]][:OWN_PHOTOS], int)
    return describe(graph, Kind.IMAGE, own, np.zeros(len(own)))
