"""Keeps what is trained on the shelf, and trains it again once the collection has changed much."""

from collections.abc import Callable

import numpy as np
import polars as pl

from graph.artifacts import Artifact
from graph.model import Kind, Relation
from graph.threads import one_blas_thread
from ranking.arrays import Floats, Ints
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context

MUCH = (
    0.2  # the share of one kind of hyperedge, or of the users' activity, that makes a model stale
)


def kept(
    context: Context, name: str, train: Callable[[], Artifact], force: bool = False
) -> Artifact:
    """The model `name`: the stored one, unless it is missing or stale or `force` is set."""
    graph, shelf = context.graph, context.shelf
    models: dict[str, Artifact] = graph.memo(("models", shelf, context.tuning.seed), dict)
    if force or name not in models:
        model = None if force or shelf is None else shelf.get(name)
        if model is None or is_stale(graph, model):
            with one_blas_thread():
                model = {**train(), **_outline(graph)}
            if shelf is not None:
                shelf.put(name, model)
        models[name] = model
    return models[name]


def is_stale(graph: Hypergraph, model: Artifact) -> bool:
    if graph.fingerprint and graph.fingerprint == model["fingerprint"]:
        return False
    now, then = _outline(graph), model["activity"]
    if (abs(now["sizes"] - model["sizes"]) > MUCH * model["sizes"]).any():
        return True
    before = realigned(graph, Kind.USER, then["id"], then["hyperedges"].to_numpy())
    shared = np.minimum(before, now["activity"]["hyperedges"].to_numpy()).sum()
    return bool(shared < (1 - MUCH) * then["hyperedges"].sum())


def realigned(graph: Hypergraph, kind: Kind, ids: pl.Series, rows: Floats) -> Floats:
    """Rows that were stored by id, in today's numbering. A vertex that is new has zeros."""
    return placed(rows, graph.numbers(kind, ids), graph.count(kind))


def placed(rows: Floats, at: Ints, count: int) -> Floats:
    """`count` rows of zeros, with `rows` at these positions. A position of -1 drops its row."""
    spread = np.zeros((count + 1, *rows.shape[1:]), rows.dtype)
    spread[at] = rows
    return spread[:-1]


def _outline(graph: Hypergraph) -> Artifact:
    """Enough of a collection to tell later how much it has changed."""

    def build() -> Artifact:
        degrees = np.bincount(graph.members.indices, minlength=graph.vertices.height)
        activity = pl.Series("hyperedges", degrees[graph.span(Kind.USER)])
        return {
            "fingerprint": np.array(graph.fingerprint),
            "sizes": np.array([graph.of_kind(relation).sum() for relation in Relation]),
            "activity": graph.table(Kind.USER).select("id", activity),
        }

    return graph.memo("outline", build)
