"""Whether photos are recommended for what they show.

400 users are planted on the 30 categories of the [real photos](../benchmarks.md), by
`benchmarks/planted_users.py`. Each has one to three interests and about 12 favorites, a fifth of
them chance. The community has the source's training photos, half of them with their owners' tags.
Those of its test photos that have tags are then uploaded by newcomers, with or without the tags,
and no model is trained again. A new photo is right for a user if it is in one of their categories.

The peer recommends by content alone, on the same embeddings: it takes the best of nine ways to
score a photo by a user's favorites, chosen on this very test. Hyperlens' own constants were set on
the training photos and other seeds. Each figure pools three communities, and a 95% interval
resamples their users. The users are generated, so the figures say how well subjects are told
apart, and not how much people care for subjects. Nothing here is timed.
"""

from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np

from benchmarks.planted_users import plant
from graph.delta import Delta, Key, Link
from graph.model import Kind, Relation
from graph.pictures import unit
from graph.snapshot import Snapshot
from loaders.merge import merge
from loaders.tables import Tables, table
from loaders.vision.models import DEFAULT_MODEL
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Query, Task
from ranking.engine import Ranker
from ranking.lists.selection import Selection
from ranking.training.train import in_memory

NOW = datetime(2026, 6, 15)
SEEDS, FEW = (101, 102, 103), 10
DISCOUNTS = 1 / np.log2(np.arange(10) + 2)
# Each kind of community: its users, whether favorites have times, and whether it has favorites.
KINDS = {
    "favorites in time": (400, True, True),
    "favorites without times": (400, False, True),
    "uploads alone": (400, False, False),
    "8 users, too few to train on": (8, False, True),
}


class Site:
    """A planted community in memory, with or without embeddings."""

    def __init__(self, photos, kind, seed, sees=True):
        users, self.is_timed, has_favorites = KINDS[kind]
        community = plant(photos, users, seed, NOW)
        tables = dict(community.tables)
        if not has_favorites:
            tables = {"images": tables["images"]}
        elif not self.is_timed:
            tables["favorites"] = tables["favorites"].drop("at")
        if users < FEW:  # or they would have taken hundreds of photos each
            tables["images"] = tables["images"].drop("owner")
        read = Tables({name: table(name, rows) for name, rows in tables.items()})
        graph = Hypergraph.of(merge(Snapshot(), read))
        if sees:
            graph = graph.with_pictures(photos["id"], photos["vector"].to_numpy(), DEFAULT_MODEL)
        self.graph, self.models, self.sees = graph, in_memory(graph), sees
        self.own = self.models.state.base.interactions.interests.csr
        self.users = np.flatnonzero(np.diff(self.own.indptr))[
            :: 1 if users < FEW or not has_favorites else 2
        ]
        names = graph.ids(Kind.USER)
        self.interests = [set(community.interests[names[user]]) for user in self.users]

    def right(self, photos):
        """Users by photos."""
        categories = photos["categories"].to_list()
        return np.array([[not own.isdisjoint(of) for of in categories] for own in self.interests])

    def lists(self, new, tagged, selection=None):
        """Each user's list once `new` is uploaded, as rows of it, with -1 for any other photo.

        Without a `selection`, the lists hold only new photos.
        """
        before = self.models.state
        self.models.state = before.applied(_uploads(new, tagged, self.sees))
        images = self.models.state.vertices(Kind.IMAGE)
        rows = np.full(len(images) + 1, -1)
        rows[[images.number(id) for id in new["id"]]] = np.arange(len(new))
        ranker = Ranker(Task.IMAGES, selection=selection or Selection(among=rows[:-1] >= 0))
        queries = [Query({Kind.USER: (int(user),)}) for user in self.users]
        lists = np.full((len(queries), 10), -1)
        for row, ranked in zip(
            lists, self.models.run(partial(ranker.rank, queries=queries)), strict=True
        ):
            row[: len(ranked.numbers)] = ranked.numbers
        self.models.state = replace(self.models.state, overlay=before.overlay)
        return rows[lists]


def _uploads(new, tagged, sees):
    vertices, links = {}, []
    for id, tags, keeps in zip(
        new["id"], new["tags"], np.broadcast_to(tagged, len(new)), strict=True
    ):
        image, owner = Key(Kind.IMAGE, id), Key(Kind.USER, f"newcomer{id}")
        vertices[image] = {"uploaded": NOW}
        links.append(Link(Relation.OWNERSHIP, (image, owner)))
        for tag in tags if keeps else ():
            links.append(Link(Relation.TAGGING, (image, owner, Key(Kind.TAG, tag))))
    pictures = dict(zip(new["id"], new["vector"].to_numpy(), strict=True)) if sees else {}
    return Delta(vertices, links, pictures=pictures, model=DEFAULT_MODEL)


def ndcg(lists, right, counted=True):
    """For each user. Only the photos that are `counted` earn anything."""
    hits = np.take_along_axis(right & counted, lists, axis=1) & (lists >= 0)
    return hits @ DISCOUNTS / DISCOUNTS.cumsum()[right.sum(axis=1).clip(1, 10) - 1]


def peers(own, old, new):
    """Users by new photos, for each way to score them. `own` is users by old photos."""
    ways = {}
    for name, centre in (("", 0), ("centred ", old.mean(axis=0))):
        cosines = unit(old - centre) @ unit(new - centre).T
        ways[f"{name}mean"] = own @ cosines
        ways[f"{name}nearest"] = np.array([cosines[row.indices].max(axis=0) for row in own])
    ways |= {f"kernel {power}": own @ cosines.clip(0) ** power for power in (1, 1.5, 2)}
    covariance = np.cov(old.T)
    for ridge in (10, 50):
        spread = covariance + ridge * np.diag(covariance).mean() * np.eye(len(covariance))
        ways[f"LDA {ridge}"] = own @ (old - centre) @ np.linalg.solve(spread, (new - centre).T)
    return ways


def measure(old, new, kind, seed):
    """For each figure, a value for each user."""
    site, blind = Site(old, kind, seed), Site(old, kind, seed, sees=False)
    right, half = site.right(new), np.random.default_rng(seed).random(len(new)) < 0.5
    halves = [(site.lists(new, tagged), tagged) for tagged in (half, ~half)]
    found = {
        "tagged": ndcg(site.lists(new, True), right),
        "untagged": ndcg(site.lists(new, False), right),
        "blind, tagged": ndcg(blind.lists(new, True), right),
        "blind, untagged": ndcg(blind.lists(new, False), right),
        "mixed, tagged": sum(ndcg(lists, right, tagged) for lists, tagged in halves),
        "mixed, untagged": sum(ndcg(lists, right, ~tagged) for lists, tagged in halves),
    }
    vectors = (each["vector"].to_numpy() for each in (old.sort("id"), new))
    for name, scores in peers(site.own[site.users], *vectors).items():
        found[f"peer: {name}"] = ndcg(np.argsort(-scores)[:, :10], right)
    feed = Selection(fresh=0.1, now=NOW)
    for name, each, tagged in (
        ("tagged", site, True),
        ("untagged", site, False),
        ("blind", blind, True),
    ):
        found[f"feed, {name}"] = ndcg(each.lists(new, tagged, feed), right)
    return found
