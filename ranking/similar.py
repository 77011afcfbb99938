"""Images that look alike, read off the Similarity hyperedges."""

from collections.abc import Sequence

from graph.model import Kind, Relation
from ranking.arrays import Ints, Mask, Sparse
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context, Query, Scorer, Scores, Task, Why, indicator


def likeness(graph: Hypergraph) -> Sparse:
    """Images by images: the stronger of the two directions of each link."""

    def build() -> Sparse:
        links = graph.links(Relation.SIMILARITY, Kind.IMAGE, Kind.IMAGE)
        return links.maximum(links.T).tocsr()

    return graph.memo("likeness", build)


def by_looks(weights: Sparse) -> Scores:
    """Scores that are nothing but visual likeness."""

    def explain(_: int, chosen: Ints) -> list[Why]:
        return [Why("looks like it", {"looks": 1.0})] * len(chosen)

    return Scores(weights, explain)


def visual(context: Context, task: Task) -> Scorer:
    def score(queries: Sequence[Query], allowed: Mask, k: int) -> Scores:
        return by_looks(indicator(context.graph, queries, Kind.IMAGE) @ likeness(context.graph))

    return score
