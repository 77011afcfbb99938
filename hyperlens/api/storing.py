"""`rank`: makes lists, here or on Dask workers, and stores them as RECOMMENDED."""

import hashlib
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from graph.artifacts import ArtifactStore
from graph.errors import InputError
from graph.model import Kind
from graph.progress import step
from graph.snapshot import KIND
from graph.threads import one_blas_thread
from hyperlens.api.options import Options
from hyperlens.api.workspace import Workspace
from ranking.engine import BLOCK
from ranking.hypergraph import Hypergraph
from ranking.methods import check_method
from ranking.questions import Question, find
from ranking.scoring import Task
from ranking.selection import Selection
from ranking.stored_lists import ListMaker, owners

_RUN = "rank"  # the bundle that marks a run under way


@dataclass(frozen=True)
class Stored:
    """What `rank` did."""

    users: int
    places: int
    kept: int  # lists that were up to date
    queries: list[dict[str, str]] = field(repr=False)  # of all these lists, as `batch` takes them


def rank(
    workspace: Workspace, named: Question, options: Options, stale: bool, scheduler: str | None
) -> Stored:
    check_method(options.method, Task.IMAGES)
    tuning = options.tuning()
    graph = workspace.graph()
    selection = options.selection(graph, Kind.IMAGE)
    wanted = _wanted(graph, named, selection)
    asked = _digest(options.method, tuning, selection)
    runs = ArtifactStore(workspace.home.cache)
    run = _run_id(runs, f"{graph.fingerprint} {asked}")

    # A stamp says which data, which options and which run a list came from.
    wanted = _beside_stamps(workspace, wanted).with_columns(
        stamp=pl.format("{} {} {}", "digest", pl.lit(asked), pl.lit(run))
    )
    same = pl.format("{} {} ", "digest", pl.lit(asked)) if stale else pl.col("stamp")
    todo = wanted.filter(~pl.col("stored").str.starts_with(same))

    if todo.height:
        maker = ListMaker(workspace.ranker(graph, Task.IMAGES, options.method, tuning), selection)
        lists = _lists(maker, todo, scheduler)
        workspace.store.write_lists(lists, options.method, made_from=graph.vertices)
    runs.remove(_RUN)
    users = todo.filter(kind=Kind.USER.value).height
    queries = [
        {"user" if kind == Kind.USER else "place": id}
        for kind, id in wanted.select("kind", "id").iter_rows()
    ]
    return Stored(users, todo.height - users, wanted.height - todo.height, queries)


def count_lists(workspace: Workspace, graph: Hypergraph) -> dict[str, int]:
    """How many lists are stored, how many of those are stale, and how many are missing."""
    lists = _beside_stamps(workspace, owners(graph))
    fresh = pl.col("stored").str.starts_with(pl.col("digest") + " ")
    missing = pl.col("missing")
    counts = lists.select(stored=~missing, stale=~missing & ~fresh, missing=missing).sum()
    return counts.row(0, named=True)


def _wanted(graph: Hypergraph, named: Question, selection: Selection) -> pl.DataFrame:
    everyone = owners(graph)
    if named.user or named.place:
        chosen = pl.lit(False)
        for kind, names in ((Kind.USER, named.user), (Kind.PLACE, named.place)):
            numbers = [find(graph, kind, name) for name in names]
            chosen |= (pl.col("kind") == kind.value) & pl.col("number").is_in(numbers)
        everyone = everyone.filter(chosen)
    if selection.within is not None and (everyone["kind"] == Kind.USER.value).any():
        raise InputError("--within needs a place to measure from: name each with --place.")
    return everyone


def _beside_stamps(workspace: Workspace, lists: pl.DataFrame) -> pl.DataFrame:
    stamps = workspace.store.list_stamps().select(pl.col("kind").cast(KIND), "id", stored="stamp")
    joined = lists.join(stamps, on=["kind", "id"], how="left", maintain_order="left")
    return joined.with_columns(pl.col("stored").fill_null(""), missing=pl.col("stored").is_null())


def _digest(method: str, tuning: object, selection: Selection) -> str:
    among = b"" if selection.among is None else selection.among.tobytes()
    others = (method, tuning, vars(selection) | {"among": None})
    return hashlib.blake2b(repr(others).encode() + among, digest_size=6).hexdigest()


def _run_id(runs: ArtifactStore, job: str) -> str:
    """The id of the run that was interrupted at this same job, or a new one."""
    last = runs.get(_RUN)
    run = str(last["run"]) if last and last["job"] == job else uuid.uuid4().hex[:12]
    runs.put(_RUN, {"job": np.array(job), "run": np.array(run)})
    return run


def _lists(maker: ListMaker, todo: pl.DataFrame, scheduler: str | None) -> Iterator[pl.DataFrame]:
    blocks = todo.select("kind", "id", "number", "stamp").iter_slices(BLOCK)
    if scheduler:
        from ranking.cluster import map_blocks

        made = map_blocks(scheduler, maker, blocks)
    else:
        made = map(maker, blocks)
    with step("Ranking", todo.height) as advance, one_blas_thread():
        for block in made:
            advance(block.height)
            yield block
