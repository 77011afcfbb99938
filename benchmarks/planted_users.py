"""A community that is planted on the categories of the real photos.

    uv run python -m benchmarks.planted_users FOLDER && uv run hyperlens load FOLDER

Each user has one to three interests, which are categories. They come in visits, each about one
interest, and a fifth of what they favour is anything at all. Some photos are far more popular than
others, and most are by someone who has their category as an interest.
"""

import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import labelled_photos

DAYS = 180  # over which the photos were uploaded
FAVORITES = 12  # of the median user
VISIT = 3  # favorites, on average
NOISE = 0.2  # of the favorites and of the uploads, which have nothing to do with an interest
PHOTOGRAPHERS = 0.4  # of the users
FOLLOWS = 3  # of each user


@dataclass(frozen=True)
class Community:
    tables: dict[str, pl.DataFrame]  # as `load` takes them
    interests: dict[str, list[str]]  # of each user, the strongest first

    def write(self, folder):
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, rows in self.tables.items():
            flat = rows.with_columns(pl.col(pl.List(pl.String)).list.join(","))
            flat.write_csv(Path(folder, f"{name}.csv"))


def plant(photos, users=400, seed=0, now=None, favorites=FAVORITES):
    """`photos` are rows of `labelled_photos.photos()`. All that happened is before `now`."""
    rng = np.random.default_rng(seed)
    now = now or datetime.now(UTC).replace(tzinfo=None, microsecond=0)
    categories, subjects = np.unique(photos["category"].to_list(), return_inverse=True)
    tastes = np.zeros((users, len(categories)))
    for taste in tastes:
        count = rng.integers(1, 4)
        taste[rng.choice(len(taste), count, replace=False)] = rng.dirichlet(np.full(count, 3))
    names, ids = np.array([f"user{n:03}" for n in range(users)]), photos["id"].to_numpy()
    output = rng.lognormal(0, 1, users) * (np.arange(users) < PHOTOGRAPHERS * users)
    owners = np.array([_draw(rng, output * _leaning(tastes[:, about])) for about in subjects])
    ages, appeal = rng.uniform(0, DAYS, len(ids)), rng.lognormal(0, 1, len(ids))

    def ago(days):
        return now - timedelta(seconds=round(days * 86_400))

    liked, follows = [], []
    for user, taste in enumerate(tastes):
        unseen = appeal * (owners != user)
        for age, about in _visits(rng, taste, favorites):
            chances = unseen * (ages > age) * (rng.random() < NOISE or subjects == about)
            if chances.any():
                unseen[image := _draw(rng, chances)] = 0
                liked.append((names[user], ids[image], ago(age)))
        others = output * _leaning(tastes @ taste) * (np.arange(users) != user)
        followed = sorted({_draw(rng, others) for _ in range(FOLLOWS)})
        follows += [(names[user], names[other]) for other in followed]
    images = photos.select("path", "tags", image="id").with_columns(
        owner=pl.Series(names[owners]), uploaded=pl.Series([ago(age) for age in ages])
    )
    tables = {
        "images": images.select("image", "owner", "tags", "uploaded", "path"),
        "favorites": pl.DataFrame(liked, ["user", "image", "at"], orient="row"),
        "follows": pl.DataFrame(follows, ["user", "followed"], orient="row"),
    }
    strongest = (np.argsort(-taste)[: np.count_nonzero(taste)] for taste in tastes)
    interests = (categories[each].tolist() for each in strongest)
    return Community(tables, dict(zip(names.tolist(), interests, strict=True)))


def _visits(rng, taste, favorites):
    """For each of a user's favorites, how many days ago it was and the interest of its visit."""
    count = int(np.clip(rng.lognormal(np.log(favorites), 0.7), 1, 8 * favorites))
    while count > 0:
        age, about = rng.uniform(0.1, 0.8 * DAYS), _draw(rng, taste)
        length = min(rng.geometric(1 / VISIT), count, 20)
        yield from ((age - step / 500, about) for step in range(length))
        count -= length


def _leaning(fits):
    """Chances that follow `fits`, but for the noise."""
    return (1 - NOISE) * fits / max(fits.sum(), 1e-9) + NOISE / len(fits)


def _draw(rng, weights):
    return int(rng.choice(len(weights), p=weights / weights.sum()))


if __name__ == "__main__":
    plant(labelled_photos.photos()).write(sys.argv[1])
