"""A collection of the first paper's size and shape, with planted tastes.

Each user loves one theme, likes a second and has a home region. What they upload, favour and join,
and whom they befriend, is drawn from those. Only the places are real.
"""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib.resources import files
from itertools import groupby, product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

from graph.model import Settings
from graph.progress import step
from hyperlens.demo import words
from hyperlens.demo.pictures import Scene, shoot
from hyperlens.demo.words import AMBIGUOUS, THEMES
from loaders.tables import Tables, table

IMAGES, GROUPS, TAGS, FRIENDSHIPS, TAGGINGS = 1292, 1644, 2366, 2276, 19127  # as in the paper
FAVORITES, FOLLOWS = 6000, 1500

# The first users: the theme that each loves, the one they like, and their region.
SHOWCASE = {
    "ana": ("temple", "castle", "Peloponnese"),
    "nikos": ("butterfly", "mountain", "Epirus"),
    "maria": ("village", "sunset", "Cyclades"),
}

Weights = NDArray[np.float64]
Pairs = list[tuple[int, int]]
Rows = list[dict[str, Any]]


@dataclass(frozen=True, eq=False)
class People:
    """The users, with a weight from each for every theme and region, and how active each is."""

    ids: list[str]
    names: list[str]
    taste: dict[str, Weights]
    activity: Weights

    def drawn_to(self, theme: str, region: str | None = None) -> Weights:
        return self.activity * self.taste[theme] * (self.taste[region] if region else 1)


def generate(folder: Path, seed: int = 0) -> Tables:
    """The demo's tables. Its pictures are drawn into `folder`, unless they are there already."""
    rng = np.random.default_rng(seed)
    places = pl.read_csv((files("hyperlens.demo") / "places.csv").read_bytes()).to_dicts()
    people = _people(rng, sorted({place["region"] for place in places}))
    shots = _shots(rng, places)
    paths = [folder.resolve() / f"{seed}-{number}.jpg" for number in range(1, IMAGES + 1)]
    with step("Drawing pictures", IMAGES) as advance:
        for scene, group in groupby(zip(shots, paths, strict=True), key=lambda shot: shot[0]):
            shoot(scene, own := [path for _, path in group])
            advance(len(own))

    interest = np.array([people.drawn_to(s.theme, places[s.place]["region"]) for s in shots])
    owners = _owners(rng, interest)
    interest[np.arange(IMAGES), owners] = 0
    appeal = rng.lognormal(0, 0.7, IMAGES)
    favorites = _pairs(rng, interest * appeal[:, None], FAVORITES)
    friendships, follows = _contacts(rng, people, owners)
    groups, memberships = _groups(rng, people, places)

    user, image = people.ids, [str(number) for number in range(1, IMAGES + 1)]
    rows: dict[str, Rows] = {
        "images": [
            {"image": image[i], "owner": user[owners[i]], "path": str(paths[i])}
            | _details(rng, scene, places[scene.place], appeal[i])
            for i, scene in enumerate(shots)
        ],
        "taggings": [
            {"user": user[u], "image": image[i], "tag": tag}
            for u, i, tag in _taggings(rng, shots, places, owners, favorites)
        ],
        "favorites": [{"user": user[u], "image": image[i]} for i, u in favorites],
        "friends": [{"user": user[a], "friend": user[b]} for a, b in friendships],
        "follows": [{"user": user[a], "followed": user[b]} for a, b in follows],
        "users": [{"user": u, "name": name} for u, name in zip(user, people.names, strict=True)],
        "groups": groups,
        "memberships": memberships,
    }
    frames = {name: table(name, pl.DataFrame(content)) for name, content in rows.items()}
    return Tables(frames, notes=("The people and photos are generated. Only the places are real.",))


def _draw(rng: Generator, weights: Weights, count: int) -> list[int]:
    """Different positions, each as likely as its weight."""
    return list(rng.choice(len(weights), count, replace=False, p=weights / weights.sum()).tolist())


def _pairs(rng: Generator, weights: Weights, count: int) -> Pairs:
    return [divmod(cell, weights.shape[1]) for cell in sorted(_draw(rng, weights.ravel(), count))]


def _pick(rng: Generator, options: Any) -> Any:
    return options[rng.integers(len(options))]


def _people(rng: Generator, regions: list[str]) -> People:
    pairs = list(product(words.INITIALS, words.FIRST_NAMES))
    ids = [(name if i == words.INITIALS[0] else f"{name}.{i}").lower() for i, name in pairs]
    taste = {theme: np.full(len(ids), 0.004) for theme in THEMES}
    taste |= {region: np.ones(len(ids)) for region in regions}
    for number, user in enumerate(ids):
        drawn = (*rng.choice(list(THEMES), 2, replace=False), _pick(rng, regions))
        loved, liked, region = SHOWCASE.get(user, drawn)
        taste[loved][number], taste[liked][number], taste[region][number] = 1, 0.7, 3
    activity = rng.lognormal(0, 0.6, len(ids))
    activity[: len(SHOWCASE)] = 1.8
    return People(ids, [f"{name} {initial}." for initial, name in pairs], taste, activity)


def _shots(rng: Generator, places: Rows) -> list[Scene]:
    """The scene of each image. Every place has a few, and each theme about as many as the next."""
    views = [(i, theme) for i, place in enumerate(places) for theme in place["themes"].split()]
    spread = Counter(theme for _, theme in views)
    fame = rng.lognormal(0, 0.5, len(views)) / [spread[theme] for _, theme in views]
    counts = 3 + rng.multinomial(IMAGES - 3 * len(views), fame / fame.sum())
    shots: list[Scene] = []
    for (place, theme), left in zip(views, counts.tolist(), strict=True):
        apollo = bool(places[place]["apollo"]) and theme in words.APOLLO_SUBJECTS
        lights = ["golden hour", "dusk"] if theme == "sunset" else list(words.LIGHTS)
        while left:
            scene = Scene(place, theme, _pick(rng, lights), apollo, int(rng.integers(2**62)))
            count = min(left, int(rng.integers(1, 5)))
            shots += [scene] * count
            left -= count
    return shots


def _owners(rng: Generator, interest: Weights) -> list[int]:
    """Each image's owner. The showcased users are sure to have a few photos of their own."""
    owners = [_draw(rng, row, 1)[0] for row in interest]
    for user in range(len(SHOWCASE)):
        for image in _draw(rng, interest[:, user], 4):
            owners[image] = user
    return owners


def _contacts(rng: Generator, people: People, owners: list[int]) -> tuple[Pairs, Pairs]:
    """Friendships between people of like taste, and follows of those among them who upload."""
    kinship = np.corrcoef([people.taste[theme] for theme in THEMES], rowvar=False).clip(0) ** 2
    np.fill_diagonal(kinship, 0)
    uploads = np.bincount(owners, minlength=len(people.ids))
    return (
        _pairs(rng, np.triu(kinship * np.outer(people.activity, people.activity)), FRIENDSHIPS),
        _pairs(rng, kinship * np.outer(people.activity, uploads), FOLLOWS),
    )


def _details(rng: Generator, scene: Scene, place: dict[str, Any], appeal: float) -> dict[str, Any]:
    subjects = words.APOLLO_SUBJECTS[scene.theme] if scene.apollo else THEMES[scene.theme].subjects
    when = "" if scene.theme == "sunset" or rng.random() < 0.3 else f" {words.LIGHTS[scene.light]}"
    return {
        "title": _pick(rng, subjects) + when,
        "place": place["place"],
        "lat": round(place["lat"] + rng.uniform(-4e-4, 4e-4), 6),
        "lon": round(place["lon"] + rng.uniform(-4e-4, 4e-4), 6),
        "views": round(400 * appeal**2),
        "taken": datetime(int(rng.integers(2018, 2026)), 4, 1) + timedelta(int(rng.integers(200))),
    }


def _taggings(
    rng: Generator, shots: list[Scene], places: Rows, owners: list[int], fans: Pairs
) -> list[tuple[int, int, str]]:
    """(user, image, tag): owners give common tags and rare phrases, and fans repeat common ones."""
    least = Settings().min_tag_count
    common = []
    for scene in shots:
        nouns, place = THEMES[scene.theme].nouns, places[scene.place]
        tags = [scene.theme, place["place"].lower(), place["region"].lower(), scene.light]
        tags += [nouns[i] for i in _draw(rng, 1 / np.arange(2, len(nouns) + 2), 4)]
        common.append(tags + [AMBIGUOUS] * scene.apollo)
    uses = Counter(tag for tags in common for tag in tags)
    common = [[tag for tag in tags if uses[tag] >= least] for tags in common]
    given = {(owners[image], image, tag) for image, tags in enumerate(common) for tag in tags}

    by_theme = [
        [
            (name, f"{adjective} {noun}")
            for noun, adjective in product(theme.nouns, theme.adjectives)
        ]
        for name, theme in THEMES.items()
    ]
    phrases = [phrase for rank in zip(*by_theme, strict=True) for phrase in rank]
    images = {name: [i for i, s in enumerate(shots) if s.theme == name] for name in THEMES}
    for name, phrase in phrases[: TAGS - len({tag for *_, tag in given})]:
        given |= {(owners[i], i, phrase) for i in rng.permutation(images[name])[:least].tolist()}

    while len(given) < TAGGINGS:
        image, fan = _pick(rng, fans)
        given.add((fan, image, _pick(rng, common[image])))
    return sorted(given)


def _groups(rng: Generator, people: People, places: Rows) -> tuple[Rows, Rows]:
    """Clubs for each place and each common tag, and their members."""
    subjects = {p["place"]: people.drawn_to(p["themes"].split()[0], p["region"]) for p in places}
    for name, theme in THEMES.items():
        subjects |= dict.fromkeys((name, *theme.nouns), people.drawn_to(name))
    clubs = list(product(words.CLUBS, subjects))[:GROUPS]
    groups, memberships = [], []
    for number, (pattern, subject) in enumerate(clubs, 1):
        name = pattern.format(subject)
        groups.append({"group": f"g{number}", "name": name[0].upper() + name[1:]})
        size = Settings().min_group_size - 1 + rng.geometric(0.4)
        members = _draw(rng, subjects[subject], size)
        memberships += [{"user": people.ids[user], "group": f"g{number}"} for user in members]
    return groups, memberships
