"""`rank`: makes lists, here or on Dask workers, and stores them as RECOMMENDED."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from graph.artifacts import ArtifactStore
from graph.errors import InputError
from graph.model import Kind
from graph.progress import step
from graph.snapshot import KIND
from graph.threads import one_blas_thread
from hyperlens.api import stamps
from hyperlens.api.distributed import map_batches
from hyperlens.api.options import ListSettings
from hyperlens.api.workspace import Version, Workspace
from ranking.data.hypergraph import Hypergraph
from ranking.data.models import PreparedSpec
from ranking.data.primitives import use_compiled
from ranking.data.state import State
from ranking.engine import BATCH, Ranker
from ranking.lists.questions import Question, find_all
from ranking.lists.selection import Selection
from ranking.precompute import owners, with_lists

FEW = 16  # lists
_RUN = "rank"  # the artifact that marks a run under way


@dataclass(frozen=True)
class RankReport:
    """What `rank` did."""

    users: int
    places: int
    kept: int  # lists that were up to date
    queries: list[dict[str, str]] = field(repr=False)  # of all these lists, as `batch` takes them


def rank(
    workspace: Workspace,
    named: Question,
    settings: ListSettings,
    stale: bool,
    scheduler: str | None,
) -> RankReport:
    if settings.cursor.shown:
        raise InputError("`rank` stores whole lists, so it takes no `cursor=`.")
    version = workspace.version()
    settings.filters.check(version.state, workspace.is_lenient)
    graph, ranker = version.state.graph, settings.ranker(version.state)
    wanted = _wanted(version.state, named, ranker.selection)
    runs = ArtifactStore(workspace.home.cache)
    run = _run_id(runs, f"{graph.fingerprint} {stamps.options_digest(ranker)}")

    starts = stamps.starts(wanted, ranker, version.state)
    wanted = _beside_stamps(workspace, wanted).with_columns(stamp=starts + run)
    same = pl.lit(starts) if stale else pl.col("stamp")
    todo = wanted.filter(~pl.col("stored").str.starts_with(same))

    if todo.height:
        lists = _lists(workspace, version, ranker, todo, scheduler)
        workspace.store.write_lists(lists, ranker.method.name, made_from=graph.vertices)
    runs.remove(_RUN)
    users = todo.filter(kind=Kind.USER.value).height
    queries = [
        {"user" if kind == Kind.USER else "place": id}
        for kind, id in wanted.select("kind", "id").iter_rows()
    ]
    return RankReport(users, todo.height - users, wanted.height - todo.height, queries)


def count_lists(workspace: Workspace, graph: Hypergraph) -> dict[str, int]:
    """How many lists are stored, how many of those are stale, and how many are missing."""
    lists = _beside_stamps(workspace, owners(graph))
    missing, fresh = pl.col("missing"), stamps.HAS_SAME_DATA
    counts = lists.select(stored=~missing, stale=~missing & ~fresh, missing=missing).sum()
    return counts.row(0, named=True)


def _wanted(state: State, named: Question, selection: Selection) -> pl.DataFrame:
    everyone = owners(state.graph)
    if named.user or named.place:
        chosen = pl.lit(False)
        for kind, names in ((Kind.USER, named.user), (Kind.PLACE, named.place)):
            numbers = [n for name in names for n in find_all(state, kind, name)]
            chosen |= (pl.col("kind") == kind.value) & pl.col("number").is_in(numbers)
        everyone = everyone.filter(chosen)
    if selection.within is not None and (everyone["kind"] == Kind.USER.value).any():
        raise InputError("`within=` needs a place to measure from: name each with `place=`.")
    return everyone


def _beside_stamps(workspace: Workspace, lists: pl.DataFrame) -> pl.DataFrame:
    stored = workspace.store.list_stamps().select(pl.col("kind").cast(KIND), "id", stored="stamp")
    joined = lists.join(stored, on=["kind", "id"], how="left", maintain_order="left")
    return joined.with_columns(pl.col("stored").fill_null(""), missing=pl.col("stored").is_null())


def _run_id(runs: ArtifactStore, job: str) -> str:
    """The id of the run that was interrupted at this same job, or a new one."""
    last = runs.get(_RUN)
    run = str(last["run"]) if last and last["job"] == job else uuid.uuid4().hex[:12]
    runs.put(_RUN, {"job": np.array(job), "run": np.array(run)})
    return run


def _lists(
    workspace: Workspace,
    version: Version,
    ranker: Ranker,
    todo: pl.DataFrame,
    scheduler: str | None,
) -> Iterator[pl.DataFrame]:
    batches = list(todo.select("kind", "id", "number", "stamp").iter_slices(BATCH))
    use_compiled(todo.height)
    # A few lists first, so that the models that they need are trained before anything is written.
    version.run(partial(with_lists, ranker, pl.concat([batches[0].head(FEW), batches[-1].tail(1)])))
    if scheduler:
        learned = (spec for spec in version.state.models if not isinstance(spec, PreparedSpec))
        artifacts = {spec.name: workspace.models.read(spec) for spec in learned}
        made = map_batches(scheduler, version.state.graph, artifacts, ranker, batches)
    else:
        made = (version.run(partial(with_lists, ranker, batch)) for batch in batches)
    return _counted(made, todo.height)


def _counted(batches: Iterator[pl.DataFrame], total: int) -> Iterator[pl.DataFrame]:
    with step("Ranking", total) as advance, one_blas_thread():
        for batch in batches:
            advance(batch.height)
            yield batch
