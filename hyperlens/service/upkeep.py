"""Work in the background, held to a share of one processor so that requests come first."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from graph.outage import UnavailableError
from hyperlens.service.logs import log_failure

Job = Callable[[], bool]  # does a little work, and tells whether it found any

BUSY_SHARE, IDLE_SHARE = 0.05, 0.5
_LONGEST_STEP = 1.0  # seconds. What takes longer, such as compiling, happens once
_PAUSE = 0.2  # seconds between looks for work
_AFTER_OUTAGE, _AFTER_FAILURE = 1, 30  # seconds


@contextmanager
def keeping_up(jobs: Mapping[str, Job], is_busy: Callable[[], bool]) -> Iterator[None]:
    """Run the jobs in turn on one thread. At the end, the step under way is finished."""
    stopping = threading.Event()
    thread = threading.Thread(target=_run, args=(jobs, is_busy, stopping), name="upkeep")
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def _run(jobs: Mapping[str, Job], is_busy: Callable[[], bool], stopping: threading.Event) -> None:
    not_before = dict.fromkeys(jobs, 0.0)
    while not stopping.is_set():
        start, has_worked = time.thread_time(), False
        for name, job in jobs.items():
            try:
                has_worked |= time.monotonic() >= not_before[name] and job()
            except UnavailableError:
                not_before[name] = time.monotonic() + _AFTER_OUTAGE
            except Exception as error:
                log_failure(name, error)
                not_before[name] = time.monotonic() + _AFTER_FAILURE
        _rest(min(time.thread_time() - start, _LONGEST_STEP), is_busy, stopping)
        if not has_worked:
            stopping.wait(_PAUSE)


def _rest(worked: float, is_busy: Callable[[], bool], stopping: threading.Event) -> None:
    """Wait until the seconds `worked` are only their share. Quiet moments count for more."""
    while worked > 0 and not stopping.is_set():
        share = BUSY_SHARE if is_busy() else IDLE_SHARE
        earned = min(worked, _PAUSE * share)
        stopping.wait(earned * (1 - share) / share)
        worked -= earned
