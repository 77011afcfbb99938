"""The lists that `rank` stores: whose they are, their blocks, and whose data has changed."""

import numpy as np
import polars as pl

from graph.model import Kind, Relation
from ranking.data.arrays import Ints, row_numbers
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Query
from ranking.data.state import State
from ranking.engine import Ranker

# What counts as a list owner's own data.
_OWN = {
    Kind.USER: (
        (Relation.FAVORITE, Kind.IMAGE),
        (Relation.OWNERSHIP, Kind.IMAGE),
        (Relation.TAGGING, Kind.IMAGE),
        (Relation.TAGGING, Kind.TAG),
        (Relation.FRIENDSHIP, Kind.USER),
        (Relation.FOLLOW, Kind.USER),
        (Relation.MEMBERSHIP, Kind.GROUP),
        (Relation.VIEW, Kind.IMAGE),
        (Relation.DISLIKE, Kind.IMAGE),
        (Relation.BLOCK, Kind.USER),
    ),
    Kind.PLACE: ((Relation.LOCATION, Kind.IMAGE),),
}


def owners(graph: Hypergraph) -> pl.DataFrame:
    """Every user and geocluster: its kind, id and number, and a digest of its own data."""
    return pl.concat(
        graph.table(kind)
        .select("kind", "id", digest=pl.Series(_digests(graph, kind)).cast(pl.String))
        .with_row_index("number")
        for kind in _OWN
    )


def _digests(graph: Hypergraph, kind: Kind) -> Ints:
    digests = np.zeros(graph.count(kind), np.uint64)
    for seed, (relation, other) in enumerate(_OWN[kind]):
        links = graph.links(relation, kind, other)
        if relation is Relation.BLOCK:  # which holds both ways
            links = (links + links.T).tocsr()
        ids = graph.table(other)["id"].hash(seed).to_numpy()
        cells = pl.DataFrame({"id": ids[links.indices], "weight": links.data})
        np.add.at(digests, row_numbers(links), cells.hash_rows().to_numpy())
    return digests


def with_lists(ranker: Ranker, batch: pl.DataFrame, state: State) -> pl.DataFrame:
    """A batch of owners, each with its list. The same function runs here and on Dask workers."""
    rows = batch.select("kind", "number").iter_rows()
    queries = [Query({Kind(kind): (number,)}) for kind, number in rows]
    images = state.vertices(Kind.IMAGE)
    lists = [
        (images.ids(ranked.numbers.tolist()), ranked.values.tolist(), ranked.reasons())
        for ranked in ranker.rank(state, queries)
    ]
    schema = {"image": pl.List(str), "score": pl.List(float), "reason": pl.List(str)}
    return batch.hstack(pl.DataFrame(lists, schema, orient="row"))
