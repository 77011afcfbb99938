"""The collection: what is loaded, what is stale, and how the methods did on it."""

from datetime import UTC, datetime

import numpy as np
import polars as pl

from graph.model import Kind
from hyperlens.api.precompute import count_lists
from hyperlens.web.visit import Values, Visit


def overview(visit: Visit) -> Values:
    """From memory, and without the trial. `info` would export the whole graph for the same."""
    collection = visit.stored
    state = collection.workspace.reader().run(lambda state: state)
    images, status = state.vertices(Kind.IMAGE), collection.status()

    def having(*columns: str) -> int:
        given = images.column(pl.any_horizontal(pl.col(columns).is_not_null()))
        return int(np.count_nonzero(given & images.visible))

    return {
        "vertices": {kind: int(state.vertices(kind).visible.sum()) for kind in Kind},
        "hyperedges": {relation: n for relation, n in state.graph.sizes.items() if n},
        "described": {
            "a file or an address": having("path", "url"),
            "a title": having("title"),
            "a position": having("lat"),
            "a date": having("taken", "uploaded"),
        },
        "status": status,
        "read_at": datetime.fromtimestamp(status.refreshed_at, UTC),
        "notes": collection.workspace.reader().notes,
        "evaluations": collection.evaluations(),
    }


def staleness(visit: Visit) -> Values:
    """What takes a look at the home's files and at Neo4j."""
    workspace = visit.stored.workspace
    base, status = workspace.reader().run(lambda state: state.base), workspace.status()
    return {
        "status": status,
        "models": workspace.models.counts(base),
        "lists": count_lists(workspace, base.graph) if status.is_connected else None,
    }
