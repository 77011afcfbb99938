"""Makes lists on Dask workers, with the code that makes them here.

Workers share no disk with this machine. The hypergraph and the trained models travel
as one parcel, which the scheduler keeps for as long as the run lasts and each worker fetches once.
"""

import pickle
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from functools import cached_property, partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

import polars as pl

from graph.artifacts import Artifact
from graph.errors import HyperlensError, InputError
from ranking.data.hypergraph import Hypergraph
from ranking.data.primitives import use_compiled
from ranking.engine import Ranker
from ranking.methods import method_named
from ranking.precompute import with_lists
from ranking.training.provider import ModelProvider

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 5
WORKER_SECONDS = 30  # how long a run waits while there is no worker
RESUME = "Run the same command again to go on from here."


def map_batches(
    address: str,
    graph: Hypergraph,
    artifacts: Mapping[str | None, Artifact | None],
    ranker: Ranker,
    batches: Sequence[pl.DataFrame],
) -> Iterator[pl.DataFrame]:
    """Each batch with its lists, from the workers of the scheduler at `address`, in any order."""
    with _connect(address) as client:
        parcel = _Parcel.of(graph, artifacts, ranker)
        with warnings.catch_warnings():
            # Unlike scattered data, a task's result survives the loss of every worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            sent = client.submit(_Parcel.arrive, parcel, pure=False)
        finished: SimpleQueue[Any] = SimpleQueue()
        for future in client.map(_make, batches, parcel=sent, pure=False):
            future.add_done_callback(finished.put)
        for _ in batches:
            yield _next_result(client, finished)


@dataclass(frozen=True)
class _Parcel:
    """The pickled work, which a worker opens once and passes on to others unopened."""

    content: bytes

    @staticmethod
    def of(graph: Hypergraph, artifacts: object, ranker: Ranker) -> "_Parcel":
        """Without what a worker derives sooner than it could fetch."""
        # Dask runs a task on each thread that a worker may use.
        parameters = replace(ranker.parameters, threads=1)
        asked = ranker.task, ranker.method.name, ranker.selection, parameters
        return _Parcel(pickle.dumps((replace(graph), artifacts, asked)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self.content,)

    def arrive(self) -> "_Parcel":
        return self

    @cached_property
    def opened(self) -> tuple[ModelProvider, Ranker]:
        from ranking.training.train import in_memory  # only workers need it

        use_compiled()
        graph, artifacts, (task, method, selection, parameters) = pickle.loads(self.content)
        return in_memory(graph, known=artifacts), Ranker(
            task, method_named(method, task), selection, parameters
        )


def _make(batch: pl.DataFrame, parcel: _Parcel) -> pl.DataFrame:
    models, ranker = parcel.opened
    return models.run(partial(with_lists, ranker, batch))


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise InputError("`scheduler=` needs Dask. Install the extra `dask`.") from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise InputError(f"`scheduler=` takes tcp://HOST:PORT, not '{address}': {error}") from None
    except (OSError, RuntimeError):
        raise HyperlensError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, "
            "or leave out `scheduler=` to rank on this machine."
        ) from None


def _next_result(client: "Client", finished: SimpleQueue[Any]) -> pl.DataFrame:
    from distributed import KilledWorker

    deadline = time.monotonic() + WORKER_SECONDS
    try:
        while time.monotonic() < deadline:
            try:
                future = finished.get(timeout=1)
            except Empty:
                if client.nthreads():
                    deadline = time.monotonic() + WORKER_SECONDS
                continue
            batch: pl.DataFrame = future.result()
            future.release()
            return batch
    except KilledWorker:
        raise HyperlensError(f"Workers keep dying. They may need more memory. {RESUME}") from None
    except (CancelledError, OSError):
        raise HyperlensError(f"The Dask scheduler went away. {RESUME}") from None
    raise HyperlensError(
        f"The Dask scheduler has no workers. Start some with `dask worker`. {RESUME}"
    )
