"""The stamps that `rank` gives its lists, read and made from a live state."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graph.model import Kind, Relation
from hyperlens.api.options import ListSettings
from hyperlens.api.precompute import options_digest
from hyperlens.service import limits
from ranking.data.query import Task
from ranking.data.state import State
from ranking.engine import Ranker
from ranking.methods import BLEND, methods_for
from ranking.precompute import OWN_LINKS, new_upload_digests

USUAL = (BLEND.name, 10)  # the method and the `k` of a plain `rank`


def settings_of(method: str, k: int) -> ListSettings:
    return ListSettings.of(Task.IMAGES, method, k, False, {})


def options_in(stamp: str) -> str | None:
    """The part of a stamp that stands for the options of its `rank`."""
    parts = stamp.split()
    return parts[1].partition("+")[0] if len(parts) == 3 else None


def method_and_k(options: str, method: str | None, state: State) -> tuple[str, int] | None:
    """What a `rank` was given, if that was no more than a method and a `k`.

    A stamp holds only a digest of the options, so each is tried.
    """
    known = methods_for(Task.IMAGES)
    for name in [method] if method in known else known:
        for k in range(1, limits.RESULTS + 1):
            if options_digest(settings_of(name, k).ranker(state)) == options:
                return name, k
    return None


def stamp_starts(state: State, ranker: Ranker, users: pl.DataFrame) -> pl.Series:
    """For each user, how a stamp begins that `rank --stale` and `info` take as up to date."""
    own = pl.Series(_own_digests(state, users["number"].to_list())).cast(pl.String)
    options = options_digest(ranker) + new_upload_digests(ranker, users, state)
    return own + " " + options + " "


def _own_digests(state: State, users: Sequence[int]) -> NDArray[np.uint64]:
    """What `ranking.precompute.owners` gives for these users, with the recent writes applied."""
    links, digests = state.overlay.links, np.zeros(len(users), np.uint64)
    for seed, (relation, other) in enumerate(OWN_LINKS[Kind.USER]):
        vertices, rows, ids, weights = state.vertices(other), [], [], []
        for row, user in enumerate(users):
            own = links.of(relation, Kind.USER, user, other)
            if relation is Relation.BLOCK:
                own += links.of(relation, Kind.USER, user, other, inward=True)
            own = own.where(vertices.visible[own.indices])
            rows += [row] * len(own)
            ids += vertices.ids(own.indices.tolist())
            weights += own.values.tolist()
        if rows:
            cells = {"id": pl.Series(ids).hash(seed), "weight": np.array(weights, np.float32)}
            np.add.at(digests, rows, pl.DataFrame(cells).hash_rows().to_numpy())
    return digests
