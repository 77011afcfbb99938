"""Runs blocking calls off the event loop, in a bounded queue for each sort of work."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from hyperlens.service import limits
from hyperlens.service.refusals import Refusal

T = TypeVar("T")

_QUIET = 0.1  # seconds without a request, after which the service counts as idle


class Lane:
    """A few threads, and the requests that wait for them. Only the event loop may use it."""

    def __init__(self, name: str, threads: int, most: int = limits.WAITING) -> None:
        self.name, self.requests = name, 0
        self.last_used = 0.0  # on the monotonic clock
        self._threads, self._most = CapacityLimiter(threads), most

    @contextmanager
    def place(self) -> Iterator[None]:
        """Hold a place in the queue, or refuse at once. Take it before reading a large body."""
        if self.requests >= self._most:
            raise Refusal(429, f"{self._most} {self.name} are waiting already. Try again shortly.")
        self.requests += 1
        try:
            yield
        finally:
            self.requests -= 1
            self.last_used = time.monotonic()

    async def run(self, job: Callable[[], T]) -> T:
        return await to_thread.run_sync(job, limiter=self._threads)


class Lanes:
    """Slow work has lanes of its own, so that it never stands in front of a feed."""

    def __init__(self) -> None:
        # An ordinary query holds the GIL throughout, so a second thread would only contend for it.
        self.queries = Lane("queries", 1)
        self.slow_queries = Lane("slow queries", 2)
        self.adds = Lane("adds", 2)
        self.forgets = Lane("forgets", 1)
        self.uploads = Lane("pictures", 1, limits.WAITING_PICTURES)
        self.thumbnails = Lane("thumbnails", 2)
        self.screens = Lane("screens", 2)  # of the web app

    def __iter__(self) -> Iterator[Lane]:
        return iter(vars(self).values())

    def are_busy(self) -> bool:
        since = time.monotonic() - _QUIET
        return any(lane.requests or lane.last_used > since for lane in self)
