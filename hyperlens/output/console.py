"""Notes and progress on standard error. A pipe gets notes only."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from graph.progress import Advance, log, shown_on
from hyperlens.output.spelling import with_flags
from hyperlens.output.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress


def say(message: str) -> None:
    print(printable(with_flags(message)), file=sys.stderr)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


class _Bars:
    """One live display for all the steps under way, however they nest."""

    def __init__(self) -> None:
        self.progress: Progress | None = None
        self.lock = threading.Lock()

    @contextmanager
    def __call__(self, title: str, total: float | None) -> Iterator[Advance]:
        with self.lock:
            progress = self.progress = self.progress or _start_progress()
            task = progress.add_task(printable(title), total=total)
        try:
            yield partial(progress.advance, task)
        finally:
            with self.lock:
                progress.remove_task(task)
                if not progress.tasks:
                    progress.stop()
                    self.progress = None


def _start_progress() -> "Progress":
    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    bars.start()
    return bars


@contextmanager
def reporting() -> Iterator[None]:
    handler = _Notes()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with shown_on(_Bars() if sys.stderr.isatty() else None):
            yield
    finally:
        log.removeHandler(handler)
