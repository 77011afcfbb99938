"""The contests in which favorites are predicted."""

from functools import partial

import numpy as np

from benchmarks.contests.contest import FEW, Contest
from benchmarks.peers import favorites, in_time
from benchmarks.peers.running import Peer
from ranking.splits import PROTOCOLS


def newcomers(graph, seed):
    """A fifth of the users keep only one, two or three of their favorites."""
    rng, protocol = np.random.default_rng(seed), PROTOCOLS["favorites"]
    facts = rng.permutation(protocol.facts(graph), axis=1)
    facts = facts[:, np.argsort(facts[0], kind="stable")]
    _, firsts, user, counts = np.unique(facts[0], True, True, True)
    chosen = (rng.random(len(counts)) < 0.2) & (counts > FEW)
    kept = np.where(chosen, rng.integers(1, FEW + 1, len(counts)), counts)
    return protocol.hide(graph, facts[:, np.arange(len(user)) - firsts[user] >= kept[user]])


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

_RECENCY = {
    "earlier": [0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1],
    "boost": [0, 0.1, 0.25, 0.5, 0.75, 1],
    "half_life": [1, 3, 7, 14, 30, 60, 180],
}
TIMELY = [
    Peer("trending", in_time.trending, {"half_life": _RECENCY["half_life"]}),
    Peer(
        "item neighbours times trending",
        in_time.neighbours,
        {**_RECENCY, "damping": [0, 0.25, 0.5, 0.75, 1]},
    ),
    Peer(
        "decayed ALS times trending",
        in_time.als,
        {
            **_RECENCY,
            "memory": [30, 90, 365, 1500, 6000],
            "alpha": [5, 15, 50, 150, 500],
            "regularization": [3, 10, 30, 100, 300],
            "factors": [64, 128, 256],
        },
    ),
    Peer("EASE times trending", in_time.ease, {**_RECENCY, "ridge": [10, 50, 250, 1250, 6000]}),
]

CONTESTS = {
    "future": Contest(
        "the future, beauty", "beauty", PROTOCOLS["future"], TIMELY, {"blend": 1.3}, seeds=(0,)
    ),
    "next": Contest(
        "the next favorite, beauty",
        "beauty",
        PROTOCOLS["next"],
        TIMELY,
        {"blend": None},
        seeds=(0,),
    ),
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
}
