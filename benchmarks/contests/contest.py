"""One task of the accuracy benchmark: its data, its split, its peers and its target."""

from collections.abc import Callable
from dataclasses import dataclass, field

from benchmarks.peers.running import Peer

SEEDS = (0, 1, 2)
FEW = 3  # favorites
MEASURES = {
    "NDCG@10": lambda hits: hits.ndcg(10),
    "NDCG@100": lambda hits: hits.ndcg(100),
    "F1@5": lambda hits: hits.f1()[:, 4],
    "hits@1": lambda hits: hits.precision()[:, 0],
}


@dataclass(frozen=True)
class Contest:
    title: str
    collection: str
    hide: Callable  # from a hypergraph and a seed to a split
    peers: list[Peer]
    targets: dict  # our methods, and how many times the best peer each should reach
    measures: tuple[str, ...] = ("NDCG@10",)
    queries: int = 10_000  # of each split, at most
    few: dict = field(default_factory=dict)  # the targets for users with few favorites
    seeds: tuple[int, ...] = SEEDS  # a cut in time is the same for every seed, so it has one

    @property
    def depth(self):
        return 100 if "NDCG@100" in self.measures else 10

    def quality(self, hits):
        return sum(MEASURES[measure](hits).mean() for measure in self.measures)
