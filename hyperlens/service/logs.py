"""The service's log. It has no token, id, search word or client's address."""

import logging
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from graph import progress

log = logging.getLogger("hyperlens.service")
_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


@contextmanager
def logging_to_stderr() -> Iterator[None]:
    """Write the service's lines with their time in UTC, and keep requests' notes out of the log."""
    formatter = logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
    formatter.converter = time.gmtime
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    progress.log.addFilter(_divert)
    try:
        with progress.shown_on(None):
            yield
    finally:
        progress.log.removeFilter(_divert)
        log.removeHandler(handler)


@contextmanager
def collected_notes() -> Iterator[list[str]]:
    """What lower layers note in this block. It may quote a request, so it goes to the caller."""
    notes: list[str] = []
    token = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(token)


def _divert(record: logging.LogRecord) -> bool:
    if (notes := _notes.get()) is not None:
        notes.append(record.getMessage())
    return notes is None


def log_failure(what: str, error: BaseException) -> None:
    """Log an error's type and place. Its message may quote users' data, so that is left out."""
    frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
    log.error("%s failed with %s:\n%s", what, type(error).__name__, frames)
