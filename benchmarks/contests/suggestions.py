"""The contests for uploads, friends, tags and places."""

from benchmarks.contests.contest import Contest
from benchmarks.peers import friends, photos, tags
from benchmarks.peers.running import Peer
from ranking.splits import PROTOCOLS

TENTHS = [round(0.1 * i, 1) for i in range(11)]
WEIGHTS = [0, 0.03, 0.1, 0.2, 0.4, 0.7, 1, 2, 4]
POWERS = [0, 0.5, 1, 1.5, 2, 3, 4, 6, 8]
QUARTERS = [0, 0.25, 0.5, 0.75, 1]
DEGREE = [-0.5, -0.25, 0, 0.25, 0.5]
TFIDF = {"idf": [0, 0.5, 1, 2, 3], "floor": [0.003, 0.01, 0.03, 0.1, 0.3, 1]}

UPLOADS = [
    Peer(
        "TF-IDF profile of tags, dates and positions",
        photos.profile,
        {"dates": WEIGHTS, "positions": WEIGHTS, "idf": TFIDF["idf"], "saturation": QUARTERS[1:]},
    ),
    Peer(
        "neighbours in tags, time and space",
        photos.owner_neighbours,
        {"tags": POWERS, "dates": POWERS, "positions": WEIGHTS}
        | {"prolific": QUARTERS, "shares": QUARTERS, **TFIDF},
    ),
]
PLACES = [
    Peer(
        "neighbours in tags, owner and time",
        photos.place_neighbours,
        {
            "own": [2, 4, 6, 8, 10, 12, 16],
            "dates": POWERS[2:],
            "tags": POWERS[3:],
            "own_tags": [2, 4, 6, 8, 12, 16],
        }
        | {"uploads": POWERS[:5], "prolific": QUARTERS, **TFIDF},
    ),
    Peer("the owner's usual place", photos.usual_place),
]
FRIENDS = [
    Peer("Adamic-Adar", friends.adamic_adar),
    Peer("resource allocation", friends.resource_allocation, {"power": [*QUARTERS, 1.25]}),
    Peer(
        "Adamic-Adar times taste",
        friends.shared_and_taste,
        {"floor": WEIGHTS[:7], "taste": POWERS[:5], "tags": WEIGHTS[:6], "popularity": DEGREE},
    ),
    Peer(
        "personalised PageRank",
        friends.pagerank,
        {"damping": [0.1, 0.3, 0.5, 0.7, 0.85], "taste": TENTHS[:-1], "popularity": DEGREE},
    ),
    Peer(
        "EASE with favorites",
        friends.ease,
        {"ridge": [10, 30, 100, 300, 1000], "taste": WEIGHTS, "own": [0, 1, 2, 4, 8]},
    ),
    Peer(
        "ALS with favorites",
        friends.als,
        {
            "regularization": [3, 10, 30, 100, 300],
            "alpha": [5, 10, 20, 50, 100],
            "taste": WEIGHTS[1:8],
            "factors": [32, 64, 128],
        },
    ),
]
TAGGERS = [
    Peer("most used tags", tags.most_used, {"user_share": TENTHS}),
    Peer("FolkRank", tags.folkrank, {"user_share": TENTHS, "damping": [0.03, 0.1, 0.3, 0.5, 0.7]}),
    Peer("like users' tags on the image", tags.like_users, {"sharpness": POWERS, "habit": WEIGHTS}),
    Peer(
        "the user's tags on like images",
        tags.like_images,
        {"sharpness": POWERS} | dict.fromkeys(["given", "habit", "both", "audience"], WEIGHTS[:7]),
    ),
]

CONTESTS = {
    "uploads": Contest(
        "uploads, Dresden, whole days hidden",
        "dresden",
        PROTOCOLS["uploads-days"],
        UPLOADS,
        {"blend": 1.2},
    ),
    "friends": Contest("friends, Last.fm", "lastfm", PROTOCOLS["friends"], FRIENDS, {"blend": 1.2}),
    "tags": Contest(
        "tags, Last.fm", "lastfm", PROTOCOLS["tags"], TAGGERS, {"blend": 1.2}, ("F1@5",), 2000
    ),
    "place": Contest(
        "place of an image, Dresden",
        "dresden",
        PROTOCOLS["place"],
        PLACES,
        {"blend": 1.2},
        ("hits@1",),
    ),
}
