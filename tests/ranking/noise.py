"""A collection in which nothing can be predicted, but every fact leaves traces elsewhere."""

import numpy as np
import polars as pl

from graph.snapshot import Snapshot
from loaders.merge import merge
from loaders.tables import Tables, table
from ranking.data.hypergraph import Hypergraph

USERS, IMAGES, PLACES, GROUPS, TAGS = 150, 600, 60, 60, 80


def noise(seed=0):
    """Owners and fans tag their photos, and friends follow each other. All else is chance."""
    rng = np.random.default_rng(seed)

    def draw(prefix, count, size):
        return [f"{prefix}{number}" for number in rng.integers(count, size=size)]

    spots = rng.integers(PLACES, size=IMAGES)
    images = pl.DataFrame(
        {
            "image": [f"i{number}" for number in range(IMAGES)],
            "owner": draw("u", USERS, IMAGES),
            "place": [f"p{spot}" for spot in spots],
            "lat": spots + rng.random(IMAGES) / 1000,
            "lon": 20 + rng.random(IMAGES) / 1000,
        }
    )
    favorites = pl.DataFrame({"user": draw("u", USERS, 900), "image": draw("i", IMAGES, 900)})
    posts = pl.concat([favorites, images.select(user="owner", image="image")] * 2)
    friends = pl.DataFrame({"user": draw("u", USERS, 500), "friend": draw("u", USERS, 500)})
    friends = friends.filter(pl.col("user") != pl.col("friend"))
    return {
        "images": images,
        "favorites": favorites,
        "taggings": posts.with_columns(tag=pl.Series(draw("", TAGS, posts.height))),
        "friends": friends,
        "follows": friends.rename({"friend": "followed"}),
        "memberships": pl.DataFrame(
            {"user": draw("u", USERS, 700), "group": draw("g", GROUPS, 700)}
        ),
    }


def snapshot(**tables):
    frames = {name: table(name, pl.DataFrame(rows)) for name, rows in tables.items()}
    return merge(Snapshot(), Tables(frames))


def hypergraph(**tables):
    return Hypergraph.of(snapshot(**tables))
