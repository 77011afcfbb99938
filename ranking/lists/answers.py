"""The one result type, which feeds the table, JSON, CSV and HTML."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from graph.model import Kind
from ranking.data.arrays import Floats, Ints
from ranking.data.query import Task
from ranking.data.state import State
from ranking.lists.questions import Question
from ranking.lists.scores import Explanation

_PROPERTIES = (
    *("id", "name", "title", "description", "url", "path", "license", "lat", "lon", "taken"),
)
FOR_PAGES = ("place_id", "taken", "main_tags", "photos")  # of a result; no other format has them


@dataclass(frozen=True)
class Result:
    """One thing in a list, with what is known of it."""

    rank: int
    kind: Kind
    id: str
    score: float
    name: str | None = None
    title: str | None = None
    description: str | None = None
    owner: str | None = None
    owner_name: str | None = None
    place: str | None = None  # the name of an image's geocluster
    tags: tuple[str, ...] = ()  # the most given first
    url: str | None = None
    path: str | None = None
    license: str | None = None
    lat: float | None = None
    lon: float | None = None
    why: Explanation | None = None
    place_id: str | None = None
    taken: datetime | None = None
    main_tags: tuple[str, ...] = ()  # those that tell it apart
    photos: tuple["Result", ...] = ()  # that illustrate what is no image itself

    def to_dict(self) -> dict[str, Any]:
        given = (item for item in vars(self).items() if item[0] not in FOR_PAGES)
        known = {key: value for key, value in given if value not in (None, ())}
        known["kind"] = self.kind.value
        if self.tags:
            known["tags"] = list(self.tags)
        if self.why:
            known["why"] = {"text": self.why.text, "shares": dict(self.why.shares)}
            known["why"].update(self.why.details)
        return known


@dataclass(frozen=True)
class SummaryGroup:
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
    groups: tuple[SummaryGroup, ...] = ()
    next: str | None = None  # the cursor of the next page, unless this is the last
    corrected: str | None = None  # what a search looked for, if its words were corrected
    # For a gallery: what the question's ids stand for, the filters, and a JPEG of its picture.
    asked: tuple[Result, ...] = ()
    landmarks: tuple[tuple[str | None, float, float, int], ...] = ()  # name, lat, lon, people
    filters: Mapping[str, object] = field(default_factory=dict, hash=False)
    picture: bytes | None = field(default=None, repr=False)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, index: int) -> Result:
        return self.results[index]

    def to_dict(self) -> dict[str, Any]:
        extras = {
            "summary": [group.to_dict() for group in self.groups],
            "corrected": self.corrected,
            "notes": list(self.notes),
            "error": self.error,
            "next": self.next,
        }
        return {
            "query": self.question.to_dict(),
            "method": self.method,
            "results": [result.to_dict() for result in self.results],
            **{key: value for key, value in extras.items() if value},
        }


def describe(
    state: State,
    kind: Kind,
    numbers: Ints,
    scores: Floats,
    whys: Sequence[Explanation] = (),
    start: int = 0,
) -> tuple[Result, ...]:
    """The vertices `numbers` as results, in that order, with the ranks that follow `start`."""
    vertices, results = state.vertices(kind), []
    for i, (number, score) in enumerate(zip(numbers.tolist(), scores.tolist(), strict=True)):
        properties = vertices.properties(number)
        known = {name: properties[name] for name in _PROPERTIES}
        known |= _about_image(state, number) if kind is Kind.IMAGE else {}
        why = whys[i] if whys else None
        results.append(Result(start + i + 1, kind, score=score, why=why, **known))
    return tuple(results)


def _about_image(state: State, image: int) -> dict[str, Any]:
    items, users = state.items, state.vertices(Kind.USER)
    counts = items.tag_counts.row(image)
    most_given = counts.top(len(counts)).indices.tolist()
    about: dict[str, Any] = {"tags": tuple(state.vertices(Kind.TAG).ids(most_given))}
    if (owner := int(items.owner_of[image])) >= 0:
        about |= {"owner": users.ids([owner])[0], "owner_name": users.name(owner)}
    if (place := int(items.place_of[image])) >= 0:
        places = state.vertices(Kind.PLACE)
        about |= {"place": places.name(place), "place_id": places.ids([place])[0]}
    return about
