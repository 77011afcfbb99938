"""The contests for personalised search."""

from benchmarks.contests.contest import Contest
from benchmarks.peers import search
from benchmarks.peers.running import Peer
from ranking.splits import PROTOCOLS

BM25 = Peer("BM25", search.bm25, {"b": [0, 0.1, 0.25, 0.5, 0.75], "k1": [1.2]})
_COUNTS = {"saturation": [0.1, 0.2, 0.35, 0.5, 0.75, 1], "floor": [0.003, 0.01, 0.03, 0.1, 0.3]}
_ALS = {"factors": [16, 32, 64, 128], "regularization": [3, 10, 30, 100]}
_PROFILE = {"same_word": [0, 0.25, 0.5, 0.75, 0.9], "sharpness": [0.5, 1, 2, 3, 4]}
IN_A_CROWD = [
    BM25,
    Peer("tag counts times ALS", search.times_als, _COUNTS | _ALS),
    Peer(
        "tag counts times user neighbours",
        search.times_neighbours,
        _COUNTS | {"sharpness": [2, 3, 4, 6, 8]},
    ),
    Peer("tag counts times tag profile", search.times_profile, _COUNTS | _PROFILE),
    Peer("tag counts times ALS and tag profile", search.times_both, _COUNTS | _ALS | _PROFILE),
]
OF_AN_OWNER = [
    BM25,
    Peer(
        "tag profile, dates and places",
        search.like_own_photos,
        {
            "dates": [0.03, 0.1, 0.3, 1, 3],
            "days": [0.1, 0.3, 1, 3, 10],
            "places": [0.01, 0.03, 0.1, 0.3, 1],
            "metres": [1, 3, 10, 30, 100],
        },
    ),
]

CONTESTS = {
    "search": Contest(
        "search, Last.fm",
        "lastfm",
        PROTOCOLS["search"],
        IN_A_CROWD,
        {"blend": 1.35, "rmtf": None, "hosvd": None},
        queries=2000,
    ),
    "search-uploads": Contest(
        "search, Dresden",
        "dresden",
        PROTOCOLS["search-uploads"],
        OF_AN_OWNER,
        {"blend": 1, "rmtf": None, "hosvd": None},
        queries=2000,
    ),
}
