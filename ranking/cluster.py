"""Makes lists on Dask workers, with the code that makes them here.

Workers share no disk with this machine. The hypergraph and the trained models travel
as one parcel, which the scheduler keeps for as long as the run lasts and each worker fetches once.
"""

import os
import pickle
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

import polars as pl

from graph.artifacts import Artifact, ArtifactStore
from graph.errors import HyperlensError, InputError
from ranking.stored_lists import ListMaker

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 5
WORKER_SECONDS = 30  # how long a run waits while there is no worker
RESUME = "Run the same command again to go on from here."


def map_blocks(
    address: str, maker: ListMaker, blocks: Iterable[pl.DataFrame]
) -> Iterator[pl.DataFrame]:
    """`map(maker, blocks)` on the workers of the scheduler at `address`, in any order."""
    blocks = list(blocks)
    with _connect(address) as client:
        parcel = _Parcel(pickle.dumps(_portable(maker, blocks)))
        with warnings.catch_warnings():
            # Unlike scattered data, a task's result survives the loss of every worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            sent = client.submit(_Parcel.arrive, parcel, pure=False)
        finished: SimpleQueue[Any] = SimpleQueue()
        for future in client.map(_make, blocks, parcel=sent, pure=False):
            future.add_done_callback(finished.put)
        for _ in blocks:
            yield _next_result(client, finished)


@dataclass(frozen=True)
class _CarriedShelf(ArtifactStore):
    """A shelf in memory."""

    bundles: dict[str, Artifact | None] = field(compare=False)

    def put(self, name: str, bundle: Artifact) -> None:
        self.bundles[name] = bundle

    def get(self, name: str) -> Artifact | None:
        return self.bundles.get(name)


@dataclass(frozen=True)
class _Parcel:
    """A pickled ListMaker, which a worker opens once and passes on to others unopened."""

    content: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self.content,)

    def arrive(self) -> "_Parcel":
        return self

    @cached_property
    def maker(self) -> ListMaker:
        if "numba" not in sys.modules:  # Dask runs a task on each thread that a worker may use
            os.environ.setdefault("NUMBA_NUM_THREADS", "1")
        maker: ListMaker = pickle.loads(self.content)
        return maker


def _make(block: pl.DataFrame, parcel: _Parcel) -> pl.DataFrame:
    return parcel.maker(block)


def _portable(maker: ListMaker, blocks: Sequence[pl.DataFrame]) -> ListMaker:
    """The maker with its models, and without what a worker derives sooner than it could fetch."""
    context, models = maker.ranker.context, {}
    if context.shelf and maker.ranker.method == "blend":
        # A few lists first, so that missing models are trained once and kept, not on each worker.
        maker(pl.concat([blocks[0], blocks[-1].tail(1)]))
        names = (name for name in context.shelf.names() if name.startswith("blend-"))
        models = {name: context.shelf.get(name) for name in names}
    context = replace(context, graph=replace(context.graph), shelf=_CarriedShelf(Path(), models))
    return replace(maker, ranker=replace(maker.ranker, context=context))


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install the extra `dask`.") from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise InputError(f"--scheduler takes tcp://HOST:PORT, not '{address}': {error}") from None
    except (OSError, RuntimeError):
        raise HyperlensError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, "
            "or leave out --scheduler to rank on this machine."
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
            block: pl.DataFrame = future.result()
            future.release()
            return block
    except KilledWorker:
        raise HyperlensError(f"Workers keep dying. They may need more memory. {RESUME}") from None
    except (CancelledError, OSError):
        raise HyperlensError(f"The Dask scheduler went away. {RESUME}") from None
    raise HyperlensError(
        f"The Dask scheduler has no workers. Start some with `dask worker`. {RESUME}"
    )
