"""How any layer reports progress and notes, without knowing who is listening."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[float], None]
Display = Callable[[str, float | None], AbstractContextManager[Advance]]

log = logging.getLogger("hyperlens")
_display: ContextVar[Display | None] = ContextVar("display", default=None)


def note(message: str) -> None:
    """Tell the person something that is not a result. The command line prints it to stderr."""
    log.info(message)


def step(title: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Mark a slow step. The value is a function that takes the amount just done."""
    display = _display.get()
    return display(title, total) if display else nullcontext(lambda _: None)


@contextmanager
def shown_on(display: Display | None) -> Iterator[None]:
    """Send the steps of this block to `display`, or nowhere."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
