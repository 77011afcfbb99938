"""From what a person asks, in ids and names, to a query in numbers."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process

from graph.errors import InputError
from graph.model import Kind
from graph.sphere import metres, unit_vectors
from graph.text import clean_tag
from ranking.data.query import Query, Task
from ranking.data.state import State
from ranking.data.vertices import Vertices
from ranking.lists.places import places_called

MAX_WORDS_LENGTH = 2000
FAR = 100  # km from a point, past which its numbers may be a mistake

# What each task can be asked with. All but the first need one of these, and a search one of
# its first three.
ASKED_WITH = {
    Task.IMAGES: ("user", "place", "near", "image", "tag"),
    Task.SEARCH: ("words", "picture", "image", "user", "place", "near"),
    Task.SIMILAR: ("image", "picture"),
    Task.TAGS: ("image", "user"),
    Task.FRIENDS: ("user",),
    Task.GROUPS: ("user",),
    Task.PLACE: ("image", "user"),
}


@dataclass(frozen=True)
class Picture:
    """A picture from outside the collection."""

    name: str  # without a folder, since an answer may be passed on
    source: str | bytes = field(repr=False)  # a file's path, or its content


@dataclass(frozen=True)
class Question:
    user: tuple[str, ...] = ()
    place: tuple[str, ...] = ()  # ids, names, towns or regions
    near: tuple[str, ...] = ()  # "LAT,LON"
    image: tuple[str, ...] = ()
    tag: tuple[str, ...] = ()
    words: str = ""
    picture: Picture | None = None

    def to_dict(self) -> dict[str, Any]:
        """The parts that were given."""
        parts = vars(self) | {"picture": self.picture and self.picture.name}
        return {key: v if isinstance(v, str) else list(v) for key, v in parts.items() if v}


def resolve(state: State, task: Task, question: Question, lenient: bool = False) -> Query:
    """An unknown id is an error that offers the nearest, or if `lenient` is passed over."""
    _check_parts(task, question)
    named = {
        Kind.USER: question.user,
        Kind.IMAGE: question.image,
        Kind.TAG: question.tag,
        Kind.PLACE: question.place,
    }
    found = {kind: {text: numbers_of(state, kind, text) for text in named[kind]} for kind in named}
    vertices = {kind: set().union(*found[kind].values()) for kind in named}
    unknown = [(kind, text) for kind in named for text, some in found[kind].items() if not some]
    if task is Task.TAGS and any(vertices.values()):
        unknown = []  # a new photo or a new user is just when tags are wanted
    if unknown and not lenient:
        raise _unknown(state.vertices(unknown[0][0]), unknown[0][1])
    notes = [f"There is no {kind} '{text}', so it was passed over." for kind, text in unknown[:5]]
    points = tuple(map(_point, question.near))
    for point in points:
        place, km = _nearest_place(state, point)
        vertices[Kind.PLACE].add(place)
        if km > FAR:
            notes.append(f"The nearest photos to {point[0]},{point[1]} are {km:,.0f} km away.")
    return Query(
        {kind: tuple(sorted(numbers)) for kind, numbers in vertices.items() if numbers},
        question.words,
        points,
        stranger=bool(question.user and not vertices[Kind.USER]),
        notes=tuple(notes),
        session=_session(question, found[Kind.IMAGE]) if task is Task.IMAGES else (),
        has_picture=question.picture is not None,
    )


def _session(question: Question, numbers: dict[str, list[int]]) -> tuple[int, ...]:
    """The known images in the order given. One that is given twice counts where it comes last."""
    latest_first = dict.fromkeys(n for id in reversed(question.image) for n in numbers[id])
    return tuple(reversed(latest_first))


def find(state: State, kind: Kind, text: str) -> int:
    """The number of the vertex that `text` names, or an error that offers the nearest."""
    return find_all(state, kind, text)[0]


def find_all(state: State, kind: Kind, text: str) -> list[int]:
    """Like `find`, for a place's name too, which may mean several geoclusters."""
    if not (numbers := numbers_of(state, kind, text)):
        raise _unknown(state.vertices(kind), text)
    return numbers


def numbers_of(state: State, kind: Kind, text: str) -> list[int]:
    """The numbers of the vertices that `text` means."""
    if kind is Kind.PLACE:
        return places_called(state, text)
    number = number_of(state, kind, text)
    return [] if number is None else [number]


def number_of(state: State, kind: Kind, text: str) -> int | None:
    """The number of the vertex with this id, or of the tag that is spelled so, if there is one."""
    vertices = state.vertices(kind)
    if kind is Kind.TAG:
        is_clean = vertices.number(text) is not None
        spelling = text if is_clean else pl.select(clean_tag(pl.lit(text))).item()
        return vertices.find(vertices.main_spelling(spelling))
    return vertices.find(text)


def _check_parts(task: Task, question: Question) -> None:
    given, usable = question.to_dict(), ASKED_WITH[task]
    if extra := [part for part in given if part not in usable]:
        raise InputError(f"This command cannot be asked with '{extra[0]}'.")
    if task is Task.SEARCH and not (question.words.strip() or question.picture or question.image):
        raise InputError("Give the words to search for, a picture or an image.")
    if len(question.words) > MAX_WORDS_LENGTH:
        raise InputError(f"A search may have {MAX_WORDS_LENGTH:,} characters at most.")
    if not given and task is not Task.IMAGES:
        named = (f"`{part}=`" for part in usable if part != "picture")
        raise InputError(f"Say what to ask for: {' or '.join(named)}.")


def _point(text: str) -> tuple[float, float]:
    try:
        lat, lon = map(float, text.split(","))
    except ValueError:
        raise InputError(f"`near=` takes LAT,LON, such as 37.97,23.72, not '{text}'.") from None
    if not (abs(lat) <= 90 and abs(lon) <= 180):
        raise InputError(f"'{text}' is not on Earth. Are latitude and longitude swapped?")
    return lat, lon


def _nearest_place(state: State, point: tuple[float, float]) -> tuple[int, float]:
    """Its number, and its distance in km."""
    distances = metres(state.vertices(Kind.PLACE).positions, unit_vectors(*point))
    if np.isnan(distances).all():
        raise InputError("`near=` needs photos with positions, and this collection has none.")
    return int(np.nanargmin(distances)), float(np.nanmin(distances)) / 1000


def _unknown(vertices: Vertices, text: str) -> InputError:
    kind, shown = vertices.kind, np.flatnonzero(vertices.visible)
    if not len(shown):
        return InputError(f"No {kind} '{text}': the collection has no {kind}s.")
    likeness = np.zeros(len(vertices))
    for column in ("id", "name"):
        choices = vertices.column(pl.col(column).fill_null("").str.to_lowercase()).tolist()
        # A place is asked for by a part of its name, which may be misspelled.
        scorer = fuzz.WRatio if kind is Kind.PLACE else fuzz.ratio
        ratios = process.cdist([text.lower()[:200]], choices, scorer=scorer)[0]
        likeness = np.maximum(likeness, ratios)
    nearest = shown[np.argsort(-likeness[shown], kind="stable")[:3]].tolist()
    return InputError(f"No {kind} '{text}'. The nearest are {_offers(vertices, nearest)}.")


def _offers(vertices: Vertices, numbers: list[int]) -> str:
    rows = vertices.table(numbers[:8]).select("id", "name").iter_rows()
    return ", ".join(f"'{id}' ({name})" if name and name != id else f"'{id}'" for id, name in rows)
