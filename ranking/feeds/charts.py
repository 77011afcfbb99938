"""The methods that order images alike for everyone: `trending` and `latest`.

Both read the head of an order that was made beforehand, as far as the filters make them.
"""

import math
from collections.abc import Callable, Iterable

import numpy as np

from graph.model import Kind
from ranking.data.arrays import Floats, Ints, Mask
from ranking.data.timelines import CLOCK_ERROR, date_of
from ranking.data.trends import Trend
from ranking.lists.scores import Explanation, Request, Scores

WEEK = 7  # days
DIGITS = 6  # of each trending score
EXACT = 13  # digits, with which selection leaves the scores as they are
SPARE = 64  # images beyond a list's length, so that it is known whether more follow
NO_DATES = "No image has `uploaded` or `taken`, so none is the latest."
_POPULAR = Explanation("popular in this collection", {"popularity": 1.0})


def trending(request: Request) -> Scores:
    """Favorites and views that decay with time. Without times, it is popularity."""
    trend = request.state.overlay.feed_index.trend(request.now)
    changed, stored = trend.changed_order, trend.stored.order
    unranked = np.arange(len(stored), len(request.state.vertices(Kind.IMAGE)))
    images = _heads(request, [(changed, None), (stored, trend.is_changed), (unranked, None)])
    scores = trend.scores(images)
    scale = 10 ** (DIGITS - 1 - np.floor(np.log10(scores)))

    def explain(chosen: Ints) -> list[Explanation]:
        return [_why_trending(trend, image, request.now) for image in chosen.tolist()]

    reason = _POPULAR.text if trend.as_of is None else "trending"
    return Scores(
        images, np.rint(scores * scale) / scale, explain, lambda c: [reason] * len(c), EXACT
    )


def _why_trending(trend: Trend, image: int, now: float) -> Explanation:
    favorites, views = trend.days(image)
    if trend.as_of is None or not (favorites or views):
        return _POPULAR
    is_current = now - trend.as_of < 1
    start = (now if is_current else trend.as_of) - WEEK
    counts = {
        "favorite": sum(day >= start for day in favorites),
        "viewer": sum(day >= start for day in views),
    }
    last = max(favorites + views)
    if said := " and ".join(f"{n:,} {noun}{'s' * (n > 1)}" for noun, n in counts.items() if n):
        when = "in the last week" if is_current else f"since {date_of(start)}"
        return Explanation(f"{said} {when}", {"trending": 1.0})
    verb = "favoured" if last in favorites else "viewed"
    return Explanation(f"last {verb} on {date_of(last)}", {"trending": 1.0})


def latest(request: Request) -> Scores:
    """By `uploaded`, or else by `taken`. The score is that time in years."""
    index, horizon = request.state.overlay.feed_index, request.now + CLOCK_ERROR
    orders = [
        (timeline.between(-math.inf, horizon), outdated)
        for dates, outdated in ((index.dates, None), (index.stored.dates, index.dates.taken.has))
        for timeline in (dates.by_uploaded, dates.by_taken)
    ]

    def dated(images: Ints) -> tuple[Floats, Mask]:
        is_uploaded = ~np.isnan(uploaded := index.uploaded(images))
        return np.where(is_uploaded, uploaded, index.taken(images)), is_uploaded

    def reasons(chosen: Ints) -> list[str]:
        return [
            f"{'uploaded' if is_uploaded else 'taken'} on {date_of(day)}"
            for day, is_uploaded in zip(*dated(chosen), strict=True)
        ]

    def explain(chosen: Ints) -> list[Explanation]:
        return [Explanation(text, {"date": 1.0}) for text in reasons(chosen)]

    images = _heads(request, orders)
    note = None if any(len(order) for order, _ in orders) else NO_DATES
    return Scores(images, 1970 + dated(images)[0] / 365.2425, explain, reasons, EXACT, note)


def _heads(request: Request, orders: Iterable[tuple[Ints, Callable[[Ints], Mask] | None]]) -> Ints:
    """The first allowed images of each order, which are enough to make the list from.

    An order comes with a test for the images whose place in it a write has outdated.
    """
    heads = []
    for order, is_outdated in orders:
        depth = 2 * (request.k + SPARE)
        while True:
            head = order[:depth][request.allowed.take(order[:depth])]
            head = head[~is_outdated(head)] if is_outdated else head
            if depth >= len(order) or _within_cap(request, head) >= request.k + SPARE:
                break
            depth *= 4
        heads.append(head)
    return np.unique(np.concatenate(heads))


def _within_cap(request: Request, images: Ints) -> int:
    """How many of these images the cap on one owner's lets through."""
    if not request.per_owner:
        return len(images)
    owners, counts = np.unique(request.state.items.owner_of.take(images), return_counts=True)
    return int(np.where(owners < 0, counts, counts.clip(max=request.per_owner)).sum())
