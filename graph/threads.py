"""Work on several threads. NumPy, SciPy, OpenCV, the Numba kernels and sockets release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import TypeVar

from threadpoolctl import threadpool_limits

from graph.progress import step

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = os.cpu_count() or 1


def overlapped(
    job: Callable[[Item], Result], items: Iterable[Item], threads: int = CORES
) -> Iterator[Result]:
    """`map` on several threads, which takes from `items` only a little ahead of the results."""
    running: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            running.append(pool.submit(job, item))
            while running and (running[0].done() or len(running) > 4 * threads):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the rest


def one_blas_thread() -> AbstractContextManager[object]:
    """For many small products. BLAS threads wait for each other by spinning, so beside other work,
    such as Neo4j's, several are many times slower than one."""
    limit: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limit


def on_all_cores(title: str, job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The result of `job` for each item, in order, with progress shown."""
    if not items:
        return []
    results = []
    with step(title, len(items)) as advance:
        for result in overlapped(job, items):
            results.append(result)
            advance(1)
    return results
