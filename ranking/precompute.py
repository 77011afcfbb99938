"""The lists that `rank` stores: whose they are, their blocks, and whose data has changed."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from graph.model import Kind, Relation
from ranking.data.arrays import Floats, Ints, row_numbers
from ranking.data.hashes import id_hashes
from ranking.data.hypergraph import Hypergraph
from ranking.data.primitives import use_compiled
from ranking.data.query import Query
from ranking.data.state import State
from ranking.data.timelines import day_of
from ranking.engine import Ranker
from ranking.feeds.fresh import fitting
from ranking.feeds.new_uploads import Fit, new_uploads

# What counts as a list owner's own data.
OWN_LINKS = {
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
        for kind in OWN_LINKS
    )


def _digests(graph: Hypergraph, kind: Kind) -> Ints:
    digests = np.zeros(graph.count(kind), np.uint64)
    for seed, (relation, other) in enumerate(OWN_LINKS[kind]):
        links = graph.links(relation, kind, other)
        if relation is Relation.BLOCK:  # which holds both ways
            links = (links + links.T).tocsr()
        hashes = graph.table(other)["id"].hash(seed).to_numpy()
        _add_links(digests, row_numbers(links), hashes[links.indices], links.data)
    return digests


def recent_digests(state: State, users: Sequence[int]) -> pl.Series:
    """The digests that `owners` would give these users once the recent writes are compacted."""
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
            hashes = pl.Series(ids).hash(seed).to_numpy()
            _add_links(digests, np.array(rows), hashes, np.array(weights, np.float32))
    return pl.Series(digests).cast(pl.String)


def _add_links(digests: Ints, owners: Ints, others: Ints, weights: Floats) -> None:
    """A digest is a sum over links, so it depends on neither their order nor the numbering."""
    links = pl.DataFrame({"id": others, "weight": weights})
    np.add.at(digests, owners, links.hash_rows().to_numpy())


def new_upload_digests(ranker: Ranker, lists: pl.DataFrame, state: State) -> pl.Series:
    """For each of some owners, a digest of the new uploads that fit them, or "" if none does."""
    digests = [""] * lists.height
    if len(new_uploads(state, day_of(ranker.selection.now))):
        use_compiled(lists.height)
        for i, query in enumerate(_queries(lists)):
            if ranker.keeps_places(query):
                request = ranker.request(state, query)
                images = fitting(request, Fit(request.history)).indices.tolist()
                hashes = id_hashes(state.vertices(Kind.IMAGE).ids(images))
                digests[i] = f"+{hashes.sum(dtype=np.uint32):x}" if images else ""
    return pl.Series(digests, dtype=pl.String)


def _queries(lists: pl.DataFrame) -> list[Query]:
    rows = lists.select("kind", "number").iter_rows()
    return [Query({Kind(kind): (number,)}) for kind, number in rows]


def with_lists(ranker: Ranker, batch: pl.DataFrame, state: State) -> pl.DataFrame:
    """A batch of owners, each with its list. The same function runs here and on Dask workers."""
    images = state.vertices(Kind.IMAGE)
    lists = [
        (images.ids(ranked.numbers.tolist()), ranked.values.tolist(), ranked.reasons())
        for ranked in ranker.rank(state, _queries(batch))
    ]
    schema = {"image": pl.List(str), "score": pl.List(float), "reason": pl.List(str)}
    return batch.hstack(pl.DataFrame(lists, schema, orient="row"))
