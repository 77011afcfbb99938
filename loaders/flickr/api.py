"""Calls to Flickr's API: paced, retried, and recorded, so that a repeated call costs nothing."""

import json
import logging
import os
import sqlite3
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from time import sleep, time
from typing import Any, TypeVar

import httpx

from graph.errors import HyperlensError, InputError
from graph.progress import note

Reply = TypeVar("Reply")

ENDPOINT = "https://api.flickr.com/services/rest/"
CALLS_AN_HOUR = 3600
MAX_PICTURE_BYTES = 2**24
PICTURE_PAUSE = 0.25  # seconds before each picture
_WAITS = (1, 2, 4, 8, 30, 120, 600)  # seconds before each new attempt
_LONGEST_WAIT = 3600
_TIMEOUT = 60

# Flickr's error codes.
_BAD_KEY = 100
_PASSING = {0, 10, 105, 106, 201}
_USER_GONE = {1, 2, 5}


class Unavailable(HyperlensError):
    """Flickr still refused after every retry."""


class _TryAgain(Exception):
    def __init__(self, cause: str, retry_after: int = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


def _refusal(response: httpx.Response) -> _TryAgain:
    asked = response.headers.get("Retry-After", "")
    seconds = min(int(asked), _LONGEST_WAIT) if asked.isdecimal() else 0
    return _TryAgain(f"answered HTTP {response.status_code}", seconds)


def _with_retries(request: Callable[[], Reply]) -> Reply:
    waits = iter(_WAITS)
    while True:
        try:
            return request()
        except _TryAgain as trouble:
            if (wait := next(waits, None)) is None:
                raise Unavailable(
                    f"Flickr {trouble}. Run the same crawl later, and it goes on from here."
                ) from None
            wait = max(wait, trouble.retry_after)
            note(f"Flickr {trouble}; trying again in {wait} s")
            sleep(wait)


@dataclass(frozen=True)
class Api:
    url: str
    key: str = field(repr=False)
    client: httpx.Client
    journal: sqlite3.Connection
    calls: deque[float]  # the times of the latest

    @property
    def began(self) -> int:
        """When this crawl was first started, in Unix seconds."""
        return int(self.journal.execute("SELECT min(at) FROM replies").fetchone()[0])

    def call(self, method: str, **arguments: Any) -> Any:
        """The reply, which is empty for a user who has left Flickr."""
        query = {"method": f"flickr.{method}", **arguments}
        request = json.dumps(query, sort_keys=True)
        found = self.journal.execute("SELECT reply FROM replies WHERE request = ?", (request,))
        if recorded := found.fetchone():
            return json.loads(recorded[0])
        reply = _with_retries(lambda: self._ask(query))
        with self.journal:
            row = (request, json.dumps(reply), time())
            self.journal.execute("REPLACE INTO replies VALUES (?, ?, ?)", row)
        return reply

    def download(self, url: str) -> bytes | None:
        """A picture from Flickr's own servers. None if it is gone, elsewhere or too large."""
        try:
            host = httpx.URL(url).host
        except httpx.InvalidURL:
            return None
        if not (host.endswith(".staticflickr.com") or host == httpx.URL(self.url).host):
            return None
        return _with_retries(lambda: self._fetch(url))

    def _fetch(self, url: str) -> bytes | None:
        sleep(PICTURE_PAUSE)
        content = bytearray()
        try:
            with self.client.stream("GET", url) as response:
                if response.status_code in (404, 410) or response.is_redirect:
                    return None
                if not response.is_success:
                    raise _refusal(response)
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > MAX_PICTURE_BYTES:
                        return None
        except httpx.HTTPError as error:
            raise _TryAgain(f"sent no picture ({type(error).__name__})") from None
        return bytes(content)

    def _ask(self, query: dict[str, Any]) -> Any:
        self._pace()
        fixed: dict[str, Any] = {"api_key": self.key, "format": "json", "nojsoncallback": 1}
        # httpx's errors hold the URL, and with it the key, so none of them is passed on.
        try:
            response = self.client.get(self.url, params=query | fixed)
            if response.status_code == 429 or response.is_server_error:
                raise _refusal(response)
            if not response.is_success:
                raise HyperlensError(f"Flickr answered HTTP {response.status_code}.")
            reply = response.json()
        except (httpx.HTTPError, ValueError) as error:
            raise _TryAgain(f"gave no usable answer ({type(error).__name__})") from None
        if reply.get("stat") == "ok":
            return reply
        code, message = int(reply.get("code", 0)), str(reply.get("message")).replace(self.key, "…")
        if code in _USER_GONE and "user_id" in query:
            return {}
        if code in _PASSING:
            raise _TryAgain(f"is unavailable ({message})")
        if code == _BAD_KEY:
            raise InputError(f"Flickr refuses the key in FLICKR_API_KEY: {message}")
        raise InputError(f"Flickr refuses {query['method']}: {message}")

    def _pace(self) -> None:
        if len(self.calls) == self.calls.maxlen:
            wait = self.calls[0] + 3600 - time()
            if wait > 60:
                note(f"Flickr allows {CALLS_AN_HOUR:,} calls an hour; waiting {wait / 60:.0f} min")
            sleep(max(wait, 0))
        self.calls.append(time())


@contextmanager
def session(journal_file: Path) -> Iterator[Api]:
    """The API, with the replies of an unfinished crawl."""
    if not (key := os.environ.get("FLICKR_API_KEY", "").strip()):
        raise InputError(
            "Set FLICKR_API_KEY to a key from https://www.flickr.com/services/apps/create/."
        )

    def lacks_the_key(record: logging.LogRecord) -> bool:
        return key not in record.getMessage()

    journal_file.parent.mkdir(parents=True, exist_ok=True)
    logging.getLogger("httpx").addFilter(lacks_the_key)  # which logs every URL
    try:
        with (
            httpx.Client(timeout=_TIMEOUT, headers={"User-Agent": "hyperlens"}) as client,
            closing(sqlite3.connect(journal_file)) as journal,
        ):
            journal.execute("CREATE TABLE IF NOT EXISTS replies (request PRIMARY KEY, reply, at)")
            times = (at for (at,) in journal.execute("SELECT at FROM replies ORDER BY at"))
            url = os.environ.get("FLICKR_API_URL", ENDPOINT)
            yield Api(url, key, client, journal, deque(times, CALLS_AN_HOUR))
    except sqlite3.Error as error:
        raise HyperlensError(f"{journal_file}: {error}. Delete it to start afresh.") from error
    finally:
        logging.getLogger("httpx").removeFilter(lacks_the_key)
