"""Each task of the accuracy benchmark: its data, its split, its peers and its target."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from benchmarks.peers import favorites, friends, photos, tags
from benchmarks.peers.running import Peer
from ranking.splits import PROTOCOLS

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

    @property
    def depth(self):
        return 100 if "NDCG@100" in self.measures else 10

    def quality(self, hits):
        return sum(MEASURES[measure](hits).mean() for measure in self.measures)


def newcomers(graph, seed):
    """A fifth of the users keep only one, two or three of their favorites."""
    rng, protocol = np.random.default_rng(seed), PROTOCOLS["favorites"]
    facts = rng.permutation(protocol.facts(graph), axis=1)
    facts = facts[:, np.argsort(facts[0], kind="stable")]
    _, firsts, user, counts = np.unique(facts[0], True, True, True)
    chosen = (rng.random(len(counts)) < 0.2) & (counts > FEW)
    kept = np.where(chosen, rng.integers(1, FEW + 1, len(counts)), counts)
    return protocol.hide(graph, facts[:, np.arange(len(user)) - firsts[user] >= kept[user]])


TENTHS = [round(0.1 * i, 1) for i in range(11)]
IDF = [0, 0.5, 1, 1.5, 2, 3, 4]
NEAREST = {"idf": IDF, "neighbours": [1, 3, 10, 30, 100, 300], "sharpness": [0.5, 1, 2, 4, 8, 16]}

COLLABORATIVE = [
    Peer("EASE", favorites.ease, {"ridge": [3, 10, 30, 100, 300, 1000, 3000, 10_000, 100_000]}),
    Peer(
        "ALS",
        favorites.als,
        {
            "regularization": [0.1, 1, 3, 10, 30, 100, 300, 1000],
            "alpha": [1, 2, 5, 10, 20, 50, 100, 200],
            "factors": [8, 16, 32, 64, 128, 256, 512],
        },
    ),
    Peer(
        "BPR",
        favorites.bpr,
        {
            "regularization": [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1],
            "learning_rate": [0.003, 0.01, 0.03, 0.1],
            "factors": [16, 32, 64, 128],
            "iterations": [25, 50, 100, 200],
        },
    ),
    Peer(
        "RP3beta",
        favorites.rp3beta,
        {
            "beta": [0, 0.1, 0.2, 0.4, 0.6],
            "alpha": [0, 0.25, 0.5, 0.75, 1, 1.25, 1.5],
            "neighbours": [10, 30, 100, 300, 1000],
        },
    ),
    Peer("popularity", favorites.popularity),
]
UPLOADS = [
    Peer("TF-IDF profile", photos.profile, {"idf": IDF, "saturation": [0.1, 0.25, 0.5, 0.75, 1]}),
    Peer("TF-IDF neighbours", photos.owner_neighbours, {**NEAREST, "shares": [False, True]}),
]
PLACES = [
    Peer("TF-IDF neighbours", photos.place_neighbours, NEAREST),
    Peer("the owner's usual place", photos.usual_place),
]
TAGGERS = [
    Peer("most used tags", tags.most_used, {"user_share": TENTHS}),
    Peer("FolkRank", tags.folkrank, {"user_share": TENTHS, "damping": [0.03, 0.1, 0.3, 0.5, 0.7]}),
]
SEARCHES = [
    Peer("most tagged", tags.most_tagged),
    Peer("BM25", tags.bm25, {"b": [0, 0.1, 0.25, 0.5, 0.75, 1], "k1": [1.2]}),
]

CONTESTS = {
    "lastfm": Contest(
        "favorites, Last.fm",
        "lastfm",
        PROTOCOLS["favorites"],
        COLLABORATIVE,
        {"blend": 1.12},
        few={"blend": 1.5},
    ),
    "newcomers": Contest(
        "favorites, Last.fm, users cut to 1–3", "lastfm", newcomers, COLLABORATIVE, {"blend": 1.5}
    ),
    "flickr": Contest(
        "favorites, flickr-social",
        "flickr-social",
        partial(PROTOCOLS["favorites"], share=0.1),
        COLLABORATIVE,
        {"blend": 1.4},
        ("NDCG@10", "NDCG@100"),
        few={"blend": 1.5},
    ),
    "uploads": Contest(
        "uploads, Dresden", "dresden", PROTOCOLS["uploads"], UPLOADS, {"blend": 1.2}
    ),
    "friends": Contest(
        "friends, Last.fm",
        "lastfm",
        PROTOCOLS["friends"],
        [Peer("Adamic-Adar", friends.adamic_adar)],
        {"blend": 1.4},
    ),
    "tags": Contest(
        "tags, Last.fm", "lastfm", PROTOCOLS["tags"], TAGGERS, {"blend": 1.25}, ("F1@5",), 2000
    ),
    "place": Contest(
        "place of an image, Dresden",
        "dresden",
        PROTOCOLS["place"],
        PLACES,
        {"blend": 1.15},
        ("hits@1",),
    ),
    "search": Contest(
        "search, Last.fm",
        "lastfm",
        PROTOCOLS["search"],
        SEARCHES,
        {"blend": 2, "rmtf": 1, "hosvd": None},
        queries=2000,
    ),
    "search-uploads": Contest(
        "search, Dresden",
        "dresden",
        PROTOCOLS["search-uploads"],
        SEARCHES,
        {"blend": 2, "rmtf": None, "hosvd": None},
        queries=2000,
    ),
}
