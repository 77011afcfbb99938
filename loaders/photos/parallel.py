"""Work on many pictures at once. Pillow, OpenCV and the Numba kernels all release the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from graph.progress import step

Item = TypeVar("Item")
Result = TypeVar("Result")


def on_all_cores(title: str, job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The result of `job` for each item, in order, with progress shown."""
    if not items:
        return []
    results = []
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        with step(title, len(items)) as advance:
            for result in pool.map(job, items):
                results.append(result)
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the rest
    return results
