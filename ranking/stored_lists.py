"""The lists that `rank` stores: whose they are, their blocks, and whose data has changed."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from graph.model import Kind, Relation
from ranking.arrays import Ints, row_numbers
from ranking.engine import Ranker
from ranking.hypergraph import Hypergraph
from ranking.scoring import Query
from ranking.selection import Selection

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
        ids = graph.table(other)["id"].hash(seed).to_numpy()
        cells = pl.DataFrame({"id": ids[links.indices], "weight": links.data})
        np.add.at(digests, row_numbers(links), cells.hash_rows().to_numpy())
    return digests


@dataclass(frozen=True)
class ListMaker:
    """Adds their lists to a block of owners. The same object runs here and on Dask workers."""

    ranker: Ranker
    selection: Selection

    def __call__(self, block: pl.DataFrame) -> pl.DataFrame:
        rows = block.select("kind", "number").iter_rows()
        queries = [Query({Kind(kind): (number,)}) for kind, number in rows]
        graph = self.ranker.context.graph
        ids = graph.memo((Kind.IMAGE, "id"), graph.table(Kind.IMAGE)["id"].to_list)
        lists = [
            ([ids[number] for number in ranked.numbers], ranked.values.tolist(), ranked.reasons())
            for ranked in self.ranker.rank(queries, self.selection)
        ]
        schema = {"image": pl.List(str), "score": pl.List(float), "reason": pl.List(str)}
        return block.hstack(pl.DataFrame(lists, schema, orient="row"))
