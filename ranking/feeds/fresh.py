"""Gives a share of the places in a user's list to new uploads, which nothing else would show."""

import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from graph.model import Kind, Relation
from ranking.data.arrays import Floats, Ints
from ranking.data.vectors import EMPTY, SparseVector
from ranking.feeds.new_uploads import Fit, new_uploads, novelty
from ranking.lists.filters import on_subject
from ranking.lists.scores import Request, Scores

T = TypeVar("T")

FRESH = 0.1  # the default share of the places
_WHOLE = 10**6  # shares are counted in millionths, so that a tenth of ten places is exactly one


def with_new_uploads(
    request: Request, numbers: Ints, values: Floats, scores: Scores, share: float, start: int
) -> tuple[Ints, Floats, Scores]:
    """A list with new uploads in their places. `start` results were on earlier pages.

    A new upload is given the score of the result that it follows, so the scores stay in order.
    """
    state, users = request.state, request.query.of(Kind.USER)
    seed = zlib.crc32("\n".join(state.vertices(Kind.USER).ids(users)).encode())
    if not (places := _places(share, seed, start, request.k)):
        return numbers, values, scores
    # Every favorite or view deals anew, so that someone who comes back is shown other uploads.
    events = state.graph.sizes[Relation.FAVORITE] + state.graph.sizes[Relation.VIEW]
    turn = zlib.crc32(b"%d %d" % (start, events + len(state.overlay.feed_index.events)), seed)
    fit = Fit(request.history)
    if not len(candidates := fitting(request, fit, turn)):
        return numbers, values, scores
    drawn = _draw(request, candidates, turn, len(places), set(numbers.tolist()))
    rows = _make_room(request, numbers, values, drawn)
    for place, image in zip(places, drawn, strict=False):
        before = rows[max(min(place, len(rows)) - 1, 0)][1] if rows else values.max(initial=1)
        rows.insert(place, (image, before))

    def either(fresh: Callable[[int], T], usual: Callable[[Ints], list[T]], of: Ints) -> list[T]:
        others = np.array([image for image in of.tolist() if image not in drawn], np.int64)
        said = iter(usual(others) if len(others) else ())
        return [fresh(image) if image in drawn else next(said) for image in of.tolist()]

    def usual_reasons(images: Ints) -> list[str]:
        return (
            scores.reasons(images) if scores.reasons else [w.text for w in scores.explain(images)]
        )

    def reason(image: int) -> str:
        return f"{novelty(state, image)} that fits your taste"

    explained = replace(
        scores,
        explain=lambda chosen: either(fit.explain, scores.explain, chosen),
        reasons=lambda chosen: either(reason, usual_reasons, chosen),
    )
    return np.array([n for n, _ in rows], np.int64), np.array([v for _, v in rows]), explained


def fitting(request: Request, fit: Fit, turn: int = 0) -> SparseVector:
    """The new uploads that may take a place in this list, and how well each fits."""
    state = request.state
    if not len(images := new_uploads(state, request.now, turn)):
        return EMPTY
    images = images[request.allowed.take(images)]
    for user in request.query.of(Kind.USER):
        images = images[state.items.owner_of.take(images) != user]
    if request.query.of(Kind.TAG) or request.query.of(Kind.PLACE):
        images = images[on_subject(state, request.query).take(images)]
    return fit.best(images) if len(images) else EMPTY


def _places(share: float, seed: int, start: int, k: int) -> list[int]:
    """Evenly spaced positions on a page, never the feed's first unless the share is 1.

    Their offset differs from user to user, so that short lists also give the share on average.
    """
    step = round(share * _WHOLE)
    offset = seed % max(_WHOLE - step, 1) + start * step
    return [i for i in range(k) if (offset + i * step) % _WHOLE + step >= _WHOLE]


def _draw(
    request: Request, candidates: SparseVector, turn: int, count: int, listed: set[int]
) -> list[int]:
    """Draws lots, in proportion to the fit, among the candidates that the list lacks."""
    lots = np.random.default_rng(turn).standard_exponential(len(candidates)) / candidates.values
    drawn, owners = list[int](), Counter[int]()
    for image in candidates.indices[lots.argsort()].tolist():
        owner = int(request.state.items.owner_of[image])
        if image not in listed and not (owner >= 0 and 0 < request.per_owner <= owners[owner]):
            drawn.append(image)
            owners[owner] += 1
            if len(drawn) == count:
                break
    return drawn


def _make_room(
    request: Request, numbers: Ints, values: Floats, drawn: list[int]
) -> list[tuple[int, float]]:
    """The results that stay. Those go first that would put a new upload's owner over the cap."""
    rows = list(zip(numbers.tolist(), values.tolist(), strict=True))
    owner_of, room = request.state.items.owner_of, request.k - len(drawn)
    for owner, count in Counter(owner_of.take(drawn).tolist()).items():
        if owner >= 0 and request.per_owner:
            theirs = [row for row in rows if owner_of[row[0]] == owner]
            for row in theirs[request.per_owner - count :][::-1][: max(len(rows) - room, 0)]:
                rows.remove(row)
    return rows[:room]
