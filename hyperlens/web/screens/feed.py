"""The feed, and the feeds of three methods side by side."""

from dataclasses import replace

from graph.model import Kind
from hyperlens.web.visit import Values, Visit
from ranking.lists.answers import Answer
from ranking.lists.cursors import FEED_LENGTH, Cursor

PAGE, COMPARED = 24, 12  # photos
_HASH_BYTES = 4  # of each photo in a cursor
METHODS = {
    "blend": "Blend",
    "irh": "IRH",
    "qgso": "QGSO",
    "popular": "Popular",
    "trending": "Trending",
    "latest": "Latest",
}
SIDE_BY_SIDE = ("blend", "irh", "qgso")


def method_of(visit: Visit) -> str:
    return visit.choice("method", METHODS, "blend")


def feed(visit: Visit) -> Values:
    """A page of it. With `kept`, it goes on after only so many of the cursor's photos."""
    method, cursor = method_of(visit), Cursor.read(visit.get("cursor"), Kind.IMAGE)
    if kept := visit.count("kept"):
        cursor = replace(cursor, packed=cursor.packed[: kept * _HASH_BYTES])
    answer = _recommend(visit, method, cursor.text)
    shown = cursor.after(result.id for result in answer.results[: FEED_LENGTH - 1 - cursor.shown])
    following = visit.url("/feed/more", method=method, cursor=shown.text)
    return {
        "answer": answer,
        "method": method,
        "methods": METHODS,
        "more": answer.next and following,
        "rerank": following,
    }


def compare(visit: Visit) -> Values:
    return {"methods": {name: METHODS[name] for name in SIDE_BY_SIDE}}


def column(visit: Visit) -> Values:
    """The head of the feed itself, as a shorter list may have other candidates."""
    answer = _recommend(visit, method := method_of(visit))
    return {"answer": replace(answer, results=answer.results[:COMPARED]), "method": method}


def _recommend(visit: Visit, method: str, cursor: str | None = None) -> Answer:
    user = visit.trial.user
    return visit.collection.recommend(user, method=method, k=PAGE, explain=True, cursor=cursor)
