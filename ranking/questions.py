"""From what a person asks, in ids and names, to a query in numbers."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl

from graph.errors import InputError
from graph.model import Kind
from graph.progress import note
from graph.sphere import metres, unit_vectors
from graph.text import clean_tag
from ranking.hypergraph import Hypergraph
from ranking.scoring import Query, Task

MAX_WORDS_LENGTH = 2000
FAR = 100  # km from --near, past which its numbers may be a mistake

# What each task can be asked with. It needs one of these, and a search needs its words.
ASKED_WITH = {
    Task.IMAGES: ("user", "place", "near", "image", "tag"),
    Task.SEARCH: ("words", "user", "place", "near"),
    Task.SIMILAR: ("image",),
    Task.TAGS: ("image", "user"),
    Task.FRIENDS: ("user",),
    Task.GROUPS: ("user",),
    Task.PLACE: ("image", "user"),
}


@dataclass(frozen=True)
class Question:
    user: tuple[str, ...] = ()
    place: tuple[str, ...] = ()  # ids or names
    near: tuple[str, ...] = ()  # "LAT,LON"
    image: tuple[str, ...] = ()
    tag: tuple[str, ...] = ()
    words: str = ""

    def to_dict(self) -> dict[str, Any]:
        """The parts that were given."""
        parts = asdict(self).items()
        return {key: value if key == "words" else list(value) for key, value in parts if value}


def resolve(graph: Hypergraph, task: Task, question: Question) -> Query:
    _check_parts(task, question)
    users, images = question.user, question.image
    if task is Task.TAGS:  # a new photo or a new user is just when tags are wanted
        known = [_known(graph, Kind.USER, users), _known(graph, Kind.IMAGE, images)]
        users, images = known if any(known) else (users, images)
    points = tuple(map(_point, question.near))
    places = [find(graph, Kind.PLACE, place) for place in question.place]
    vertices = {
        Kind.USER: [find(graph, Kind.USER, user) for user in users],
        Kind.IMAGE: [find(graph, Kind.IMAGE, image) for image in images],
        Kind.TAG: [find(graph, Kind.TAG, tag) for tag in question.tag],
        Kind.PLACE: places + [_nearest_place(graph, point) for point in points],
    }
    distinct = {kind: tuple(sorted(set(found))) for kind, found in vertices.items() if found}
    return Query(distinct, question.words, points, stranger=bool(question.user and not users))


def find(graph: Hypergraph, kind: Kind, text: str) -> int:
    """The number of the vertex that `text` names, or an error that offers the nearest."""
    ids = _ids(graph, kind)
    if kind is Kind.TAG:
        spelling = text if text in ids else pl.select(clean_tag(pl.lit(text))).item()
        if spelling in ids:
            main = graph.table(kind)["variant_of"][ids[spelling]]
            return ids[main if graph.settings.merge_tags and main in ids else spelling]
    elif text in ids:
        return ids[text]
    elif kind is Kind.PLACE:
        return _place_named(graph, text)
    raise _unknown(graph, kind, text)


def _check_parts(task: Task, question: Question) -> None:
    given, usable = question.to_dict(), ASKED_WITH[task]
    if extra := [part for part in given if part not in usable]:
        raise InputError(f"This command cannot be asked with '{extra[0]}'.")
    if task is Task.SEARCH and not question.words.strip():
        raise InputError("Give the words to search for.")
    if len(question.words) > MAX_WORDS_LENGTH:
        raise InputError(f"A search may have {MAX_WORDS_LENGTH:,} characters at most.")
    if not given:
        raise InputError(f"Say what to ask for: {' or '.join(f'--{part}' for part in usable)}.")


def _ids(graph: Hypergraph, kind: Kind) -> dict[str, int]:
    ids = graph.table(kind)["id"]
    return graph.memo(("ids", kind), lambda: dict(zip(ids.to_list(), range(len(ids)), strict=True)))


def _known(graph: Hypergraph, kind: Kind, ids: Iterable[str]) -> tuple[str, ...]:
    return tuple(text for text in ids if text in _ids(graph, kind))


def _point(text: str) -> tuple[float, float]:
    try:
        lat, lon = map(float, text.split(","))
    except ValueError:
        raise InputError(f"--near takes LAT,LON, such as 37.97,23.72, not '{text}'.") from None
    if not (abs(lat) <= 90 and abs(lon) <= 180):
        raise InputError(f"'{text}' is not on Earth. Are latitude and longitude swapped?")
    return lat, lon


def _nearest_place(graph: Hypergraph, point: tuple[float, float]) -> int:
    distances = metres(graph.positions(Kind.PLACE), unit_vectors(*point))
    if np.isnan(distances).all():
        raise InputError("--near needs photos with positions, and this collection has none.")
    if (km := np.nanmin(distances) / 1000) > FAR:
        note(f"The nearest photos to {point[0]},{point[1]} are {km:,.0f} km away.")
    return int(np.nanargmin(distances))


def _place_named(graph: Hypergraph, text: str) -> int:
    """The one place with this name, or else the one whose name holds these words."""
    names = graph.table(Kind.PLACE)["name"].str.normalize("NFKC").str.to_lowercase()
    wanted = pl.Series([text.strip()]).str.normalize("NFKC").str.to_lowercase()
    as_words = rf"(^|\W){wanted.str.escape_regex().item()}($|\W)"
    for matches in (names == wanted.item(), names.str.contains(as_words)):
        found: list[int] = matches.arg_true().to_list()
        if len(found) == 1:
            return found[0]
        if found:
            offers = _offers(graph, Kind.PLACE, found)
            raise InputError(f"{len(found)} places are called '{text}'. Choose by id: {offers}.")
    raise _unknown(graph, Kind.PLACE, text)


def _unknown(graph: Hypergraph, kind: Kind, text: str) -> InputError:
    from rapidfuzz import fuzz, process

    table = graph.table(kind)
    if table.is_empty():
        return InputError(f"No {kind} '{text}': the collection has no {kind}s.")
    likeness = np.zeros(table.height)
    for column in ("id", "name"):
        choices = table[column].fill_null("").str.to_lowercase().to_list()
        ratios = process.cdist([text.lower()[:200]], choices, scorer=fuzz.ratio)[0]
        likeness = np.maximum(likeness, ratios)
    shown = np.flatnonzero(~table["hidden"].fill_null(False).to_numpy())
    nearest = shown[np.argsort(-likeness[shown], kind="stable")[:3]].tolist()
    return InputError(f"No {kind} '{text}'. The nearest are {_offers(graph, kind, nearest)}.")


def _offers(graph: Hypergraph, kind: Kind, numbers: list[int]) -> str:
    rows = graph.table(kind)[numbers[:8]].select("id", "name").iter_rows()
    return ", ".join(f"'{id}' ({name})" if name and name != id else f"'{id}'" for id, name in rows)
