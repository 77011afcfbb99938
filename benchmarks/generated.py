"""Large generated collections, as folders of CSV files that are kept between runs.

Degrees are long-tailed. One owner has a quarter of the photos and one place almost a fifth.
Users, photos and tags have topics, and most links stay within a topic.
"""

import hashlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from platformdirs import user_cache_path

CACHE = Path(os.environ.get("HYPERLENS_GENERATED") or user_cache_path("hyperlens") / "generated")
TOPICS = 40
LARGEST_PLACE = 50_000 / 269_648  # of the photos
SYLLABLES = [a + b for a in [*"bdfghklmnprstvwz", "ch", "st", "tr"] for b in "aeiou"]


@dataclass(frozen=True)
class Size:
    images: int
    users: int
    tags: int
    taggings: int

    def times(self, share):
        return Size(*(round(count * share) for count in vars(self).values()))


def million(share=1.0) -> Path:
    """A million taggings on 200,000 positioned images."""
    return _cached("million", Size(200_000, 20_000, 20_000, 1_000_000).times(share))


def nus_wide(share=1.0) -> Path:
    """A collection of the size of NUS-WIDE, or of a share of it."""
    return _cached("nus-wide", Size(269_648, 50_000, 5_018, 2_000_000).times(share))


def write(folder, size):
    for table, rows in generate(size).items():
        rows.write_csv(Path(folder, f"{table}.csv"))


def _cached(name, size):
    version = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
    folder = CACHE / f"{name}-{size.images}-{version}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as draft:
            write(draft, size)
            if not folder.exists():
                Path(draft).rename(folder)
    return folder


class Pool:
    """Things with a topic each, some far more popular than others."""

    def __init__(self, rng, count, skew, topics=None):
        self.rng = rng
        self.topics = rng.permutation(count) % TOPICS if topics is None else topics
        self.order = np.argsort(self.topics, kind="stable")
        weights = (rng.permutation(count) + 5.0) ** -skew
        self.ends = np.cumsum(weights[self.order])
        self.starts = np.cumsum([0, *np.bincount(self.topics, weights, TOPICS)])

    def any(self, count):
        return self._at(self.rng.uniform(0, self.ends[-1], count))

    def about(self, topics, loyalty=0.8):
        """One thing for each topic given, and of that topic with the chance `loyalty`."""
        loyal = self._at(self.rng.uniform(self.starts[topics], self.starts[topics + 1]))
        return np.where(self.rng.random(len(topics)) < loyalty, loyal, self.any(len(topics)))

    def _at(self, points):
        return self.order[np.searchsorted(self.ends[:-1], points)]


def generate(size, seed=0) -> dict[str, pl.DataFrame]:
    rng = np.random.default_rng(seed)
    users, tags = Pool(rng, size.users, 0.8), Pool(rng, size.tags, 0.9)
    groups = Pool(rng, max(size.users // 25, 1), 0.8)
    owners = np.where(rng.random(size.images) < 0.25, 0, users.any(size.images))
    strays = (owners == 0) | (rng.random(size.images) < 0.3)
    topics = np.where(strays, rng.integers(TOPICS, size=size.images), users.topics[owners])
    images = Pool(rng, size.images, 0.7, topics)
    words = _words(rng, size.tags)

    def linked(count, pool):
        who = users.any(count)
        return who, pool.about(users.topics[who])

    # Owners give most tags. Some rows repeat, so more are drawn than are kept.
    own = rng.integers(size.images, size=size.taggings * 3 // 2)
    visitors, visited = linked(size.taggings // 4, images)
    tagged = np.concatenate([own, visited])
    taggings = pl.DataFrame(
        {
            "user": np.concatenate([owners[own], visitors]),
            "image": tagged,
            "tag": words.gather(tags.about(topics[tagged])),
        }
    )
    taggings = taggings.unique(maintain_order=True).sample(fraction=1, shuffle=True, seed=seed)
    lat, lon = _positions(rng, topics)
    subjects = words.gather(tags.about(topics)).str.to_titlecase()
    tables = {
        "images": {
            "image": np.arange(size.images),
            "owner": owners,
            "lat": lat,
            "lon": lon,
            "title": subjects + " " + words.gather(tags.about(topics)),
            "views": rng.lognormal(4, 1.5, size.images).astype(int),
            "taken": np.datetime64("2012-01-01") + rng.integers(4000, size=size.images),
        },
        "taggings": taggings.head(size.taggings).sort("image", maintain_order=True),
        "favorites": _pairs("image", *linked(size.taggings // 10, images)),
        "friends": _pairs("friend", *linked(size.users * 2, users), distinct=True),
        "follows": _pairs("followed", *linked(size.users * 2, users), distinct=True),
        "memberships": _pairs("group", *linked(size.users * 2, groups)),
    }
    return {name: _with_ids(pl.DataFrame(rows)) for name, rows in tables.items()}


def _pairs(column, users, others, distinct=False):
    pairs = pl.DataFrame({"user": users, column: others})
    return (pairs.filter(users != others) if distinct else pairs).unique(maintain_order=True)


def _with_ids(rows):
    prefixes = {"image": "i", "group": "g"} | dict.fromkeys(
        ["user", "owner", "friend", "followed"], "u"
    )
    return rows.with_columns(
        (prefix + pl.col(column).cast(pl.String)).alias(column)
        for column, prefix in prefixes.items()
        if column in rows.columns
    )


def _words(rng, count):
    picks, lengths = rng.choice(SYLLABLES, (2 * count, 4)), rng.integers(3, 5, 2 * count)
    words = pl.Series(["".join(pick[:n]) for pick, n in zip(picks, lengths, strict=True)])
    return words.unique(maintain_order=True).head(count)


def _positions(rng, topics):
    """Photos gather at sights, and sights in towns. A third sit on their sight's very spot."""
    count, metre = len(topics), 1 / 111_000
    sights = Pool(rng, max(count // 40, 1), 0.9)
    towns = rng.uniform((36, -8), (58, 28), (max(count // 2000, 1), 2))
    spots = rng.choice(towns, len(sights.topics)) + rng.normal(0, 0.05, (len(sights.topics), 2))
    scatter = rng.normal(0, 60 * metre, (count, 2)) * (rng.random((count, 1)) > 1 / 3)
    points = spots[sights.about(topics, loyalty=0.6)] + scatter
    crowd = rng.permutation(count)[: round(count * LARGEST_PLACE)]
    points[crowd] = np.add((37.9715, 23.7257), rng.uniform(-100, 100, (len(crowd), 2)) * metre)
    return points.round(6).T
