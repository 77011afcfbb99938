"""The contests for personalised search."""

from benchmarks.contests.contest import Contest
from benchmarks.peers import tags
from benchmarks.peers.running import Peer
from ranking.splits import PROTOCOLS

SEARCHES = [
    Peer("most tagged", tags.most_tagged),
    Peer("BM25", tags.bm25, {"b": [0, 0.1, 0.25, 0.5, 0.75, 1], "k1": [1.2]}),
]

CONTESTS = {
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
