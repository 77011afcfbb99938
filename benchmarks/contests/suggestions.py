"""The contests for uploads, friends, tags and places."""

from benchmarks.contests.contest import Contest
from benchmarks.peers import friends, photos, tags
from benchmarks.peers.running import Peer
from ranking.splits import PROTOCOLS

TENTHS = [round(0.1 * i, 1) for i in range(11)]
IDF = [0, 0.5, 1, 1.5, 2, 3, 4]
NEAREST = {"idf": IDF, "neighbours": [1, 3, 10, 30, 100, 300], "sharpness": [0.5, 1, 2, 4, 8, 16]}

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

CONTESTS = {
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
}
