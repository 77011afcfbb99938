"""The one result type, which feeds the table, JSON, CSV and HTML."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graph.model import Kind, Relation
from ranking.arrays import Floats, Ints, row
from ranking.hypergraph import Hypergraph
from ranking.questions import Question
from ranking.scoring import Task, Why


@dataclass(frozen=True)
class Result:
    """One thing in a list, with what is known of it."""

    rank: int
    kind: Kind
    id: str
    score: float
    name: str | None = None
    title: str | None = None
    owner: str | None = None
    owner_name: str | None = None
    place: str | None = None  # the name of an image's geocluster
    tags: tuple[str, ...] = ()  # the most given first
    url: str | None = None
    path: str | None = None
    license: str | None = None
    lat: float | None = None
    lon: float | None = None
    why: Why | None = None

    def to_dict(self) -> dict[str, Any]:
        known = {key: value for key, value in vars(self).items() if value not in (None, ())}
        known["kind"] = self.kind.value
        if self.tags:
            known["tags"] = list(self.tags)
        if self.why:
            known["why"] = {"text": self.why.text, "shares": dict(self.why.shares)}
            known["why"].update(self.why.details)
        return known


@dataclass(frozen=True)
class Group:
    """A part of a search's summary. The first result is its best image."""

    title: str
    results: tuple[Result, ...]
    words: tuple[str, ...] = ()
    place: str | None = None
    folded: int = 0  # near-duplicates that are not shown

    def to_dict(self) -> dict[str, Any]:
        ids = [result.id for result in self.results]
        about = {"title": self.title, "words": list(self.words), "place": self.place}
        return {**about, "best": ids[0], "images": ids, "folded": self.folded}


@dataclass(frozen=True)
class Answer:
    """A question and its list. Iterating gives the results."""

    question: Question
    task: Task
    method: str
    results: tuple[Result, ...] = ()
    notes: tuple[str, ...] = ()
    error: str | None = None  # only in a batch
    own: tuple[Result, ...] = ()  # the user's own or favourite photos, for a gallery
    groups: tuple[Group, ...] = ()

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, index: int) -> Result:
        return self.results[index]

    def to_dict(self) -> dict[str, Any]:
        extras = {
            "summary": [group.to_dict() for group in self.groups],
            "notes": list(self.notes),
            "error": self.error,
        }
        return {
            "query": self.question.to_dict(),
            "method": self.method,
            "results": [result.to_dict() for result in self.results],
            **{key: value for key, value in extras.items() if value},
        }


def describe(
    graph: Hypergraph, kind: Kind, numbers: Ints, scores: Floats, whys: Sequence[Why] = ()
) -> tuple[Result, ...]:
    """The vertices `numbers` as results, in that order."""
    stored = graph.memo(
        ("described", kind),
        lambda: graph.table(kind).select(
            "id", "name", "title", "url", "path", "license", "lat", "lon"
        ),
    )
    return tuple(
        Result(
            rank=i + 1,
            kind=kind,
            score=score,
            why=whys[i] if whys else None,
            **stored.row(number, named=True),
            **(_about_image(graph, number) if kind is Kind.IMAGE else {}),
        )
        for i, (number, score) in enumerate(zip(numbers.tolist(), scores.tolist(), strict=True))
    )


def _about_image(graph: Hypergraph, image: int) -> dict[str, Any]:
    def text(kind: Kind, column: str, number: int) -> str | None:
        values = graph.memo((kind, column), lambda: graph.table(kind)[column].to_list())
        return values[number] if number >= 0 else None

    tags, counts = row(graph.links(Relation.TAGGING, Kind.IMAGE, Kind.TAG), image)
    most_given = tags[np.argsort(-counts, kind="stable")].tolist()
    return {
        "owner": text(Kind.USER, "id", graph.owners[image]),
        "owner_name": text(Kind.USER, "name", graph.owners[image]),
        "place": text(Kind.PLACE, "name", graph.places[image]),
        "tags": tuple(text(Kind.TAG, "id", tag) for tag in most_given),
    }
