"""Whether photos are recommended for what they show.

400 users are planted on the 30 categories of the real photos in `benchmarks/labelled_photos.py`.
Each has one to three interests and about 12 favorites, a fifth of them chance. The community has
the source's training photos, about half of them with their owners' tags. Its test photos are then
uploaded by newcomers, with their tags, which few have, or without, and no model is trained
again. A new photo is right for a user if it is in one of their categories. In a mixed pool, half
keep their tags and then the other half, so that each photo competes once as either sort.

The peer ranks by content alone, from the same embeddings and the same favorites and uploads. It is
the best, on this very test, of nine: the mean and the nearest cosine, plain and centred, three
kernel densities and two linear discriminants. Hyperlens' constants were set on the training photos
and other seeds. A figure pools two communities, or eight small ones, and its 95% interval resamples
their users, not the photos. The users are generated, so the figures say how well subjects are told
apart, and not how much people care for subjects. Nothing here is timed.
"""

import sys
from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np
import polars as pl

from benchmarks import labelled_photos
from benchmarks.harness import Page, verdict
from benchmarks.planted_users import plant
from graph.delta import Delta, Key, Link
from graph.model import Kind, Relation
from graph.pictures import unit
from graph.snapshot import Snapshot
from graph.threads import one_blas_thread
from loaders.merge import merge
from loaders.tables import Tables, table
from loaders.vision.models import DEFAULT_MODEL
from ranking.data.hypergraph import Hypergraph
from ranking.data.primitives import use_compiled
from ranking.data.query import Query, Task
from ranking.data.state import State
from ranking.engine import Ranker
from ranking.evaluation.metrics import hits_of, resampled_means
from ranking.lists.selection import Selection
from ranking.methods import BLEND, method_named
from ranking.splits import IN_TIME, PROTOCOLS
from ranking.training.train import in_memory

NOW = datetime(2026, 6, 15)
SEED, ASKED, FEW = 101, 150, 8
DISCOUNTS = 1 / np.log2(np.arange(10) + 2)
# Each kind of community: its users, what is hidden of it, and how many such communities there are.
KINDS = {
    "favorites in time": (400, IN_TIME["next"], 2),
    "favorites without times": (400, PROTOCOLS["favorites"], 2),
    "uploads alone": (400, PROTOCOLS["uploads-days"], 2),
    "8 users, too few to train on": (FEW, PROTOCOLS["favorites"], 8),
}


def graph_of(tables, photos=None):
    read = Tables({name: table(name, rows) for name, rows in tables.items()})
    graph = Hypergraph.of(merge(Snapshot(), read))
    if photos is None:
        return graph
    return graph.with_pictures(photos["id"], photos["vector"].to_numpy(), DEFAULT_MODEL)


class Site:
    """A planted community in memory, with or without embeddings, and with a part hidden."""

    def __init__(self, photos, kind, seed, sees=True):
        users, protocol, _ = KINDS[kind]
        community = plant(photos, users, seed, NOW)
        tables = dict(community.tables)
        if protocol is PROTOCOLS["uploads-days"]:
            tables = {"images": tables["images"].with_columns(taken="uploaded")}
        elif protocol is PROTOCOLS["favorites"]:
            tables["favorites"] = tables["favorites"].drop("at")
        if users == FEW:  # or they would have taken hundreds of photos each
            tables["images"] = tables["images"].drop("owner")
        self.split = protocol(graph_of(tables, photos if sees else None), seed)
        self.models, self.sees = in_memory(self.split.train), sees
        self.own = self.models.state.base.interactions.interests.csr
        active = np.flatnonzero(np.diff(self.own.indptr))
        self.users = np.random.default_rng(seed).permutation(active)[:ASKED]
        names = self.split.train.ids(Kind.USER)
        self.interests = [set(community.interests[names[user]]) for user in self.users]
        self.hidden = hits_of(self.models, BLEND, self.split, 10).ndcg(10)

    def right(self, photos):
        """Users by photos."""
        categories = photos["categories"].to_list()
        return np.array([[not own.isdisjoint(of) for of in categories] for own in self.interests])

    def lists(self, new, tagged, **selection):
        """Each user's list once `new` is uploaded, as rows of it, with -1 for any other photo.

        Unless `among` is given, the lists hold only new photos.
        """
        before = self.models.state
        self.models.state = before.applied(_uploads(new, tagged, self.sees))
        images = self.models.state.vertices(Kind.IMAGE)
        rows = np.full(len(images) + 1, -1)
        rows[[images.number(id) for id in new["id"]]] = np.arange(len(new))
        ranker = Ranker(Task.IMAGES, selection=Selection(**{"among": rows[:-1] >= 0, **selection}))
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


def with_tags(photos):
    return photos.filter(pl.col("tags").list.len() > 0)


def measure(old, test, kind, seed):
    """For each figure, a value for each user."""
    new = with_tags(test)
    site, blind = Site(old, kind, seed), Site(old, kind, seed, sees=False)
    right, half = site.right(new), np.random.default_rng(seed).random(len(new)) < 0.5
    halves = [(site.lists(new, tagged), tagged) for tagged in (half, ~half)]
    feeds, all_right = site.lists(test, False, fresh=0.1, now=NOW, among=None), site.right(test)
    found = {
        "tagged": ndcg(site.lists(new, True), right),
        "untagged": ndcg(site.lists(new, False), right),
        "all": ndcg(site.lists(test, False), all_right),
        "unvaried": ndcg(site.lists(test, False, per_owner=0), all_right),
        "blind": ndcg(blind.lists(new, True), right),
        "mixed, tagged": sum(ndcg(lists, right, tagged) for lists, tagged in halves),
        "mixed, untagged": sum(ndcg(lists, right, ~tagged) for lists, tagged in halves),
        "shown": (feeds >= 0).sum(axis=1),
        "shown rightly": (np.take_along_axis(all_right, feeds, axis=1) & (feeds >= 0)).sum(axis=1),
        "hidden": site.hidden,
        "hidden, blind": blind.hidden,
    }
    vectors = (each["vector"].to_numpy() for each in (old.sort("id"), test))
    for name, scores in peers(site.own[site.users], *vectors).items():
        found[f"peer: {name}"] = ndcg(np.argsort(-scores)[:, :10], all_right)
    return found


def ratio(found, above, below, target=None):
    """Of two means over the same users, with its interval."""
    means = resampled_means(np.stack([found[above], found[below]]), 0)
    low, high = np.percentile(means[0] / means[1].clip(1e-9), [2.5, 97.5])
    value = found[above].mean() / found[below].mean()
    if target:
        print(f"{above}, over {below}:", verdict(value, target))
    return f"{value:.2f}, {low:.2f} to {high:.2f}"


def similar(old, new):
    """What `similar` gives for new pictures, as files, with and without their categories there."""
    state = State.of(graph_of({"images": old.select(image="id")}, old))
    categories, rows = old.sort("id")["categories"].to_list(), []
    for is_there in (True, False):
        results = []
        for vector, own in zip(new["vector"].to_numpy(), new["categories"].to_list(), strict=True):
            is_same = np.array([not set(own).isdisjoint(each) for each in categories])
            selection = Selection(among=None if is_there else ~is_same)
            ranker = Ranker(Task.SIMILAR, method_named("visual", Task.SIMILAR), selection)
            results.append(is_same[ranker.rank(state, [Query(picture=vector)])[0].numbers])
        lengths, same = np.array([*map(len, results)]), float(np.concatenate(results).mean())
        rows.append(["yes" if is_there else "no", lengths.mean(), np.mean(lengths == 0), same])
    return rows


def main(quick):
    use_compiled()
    photos = labelled_photos.photos().with_columns(vector=pl.Series(labelled_photos.embeddings()))
    old, test = (photos.filter(split=split) for split in labelled_photos.SPLITS)
    alone, beside, whole = [], [], []
    for kind, (_, _, count) in [*KINDS.items()][-1 if quick else 0 :]:
        runs = [measure(old, test, kind, SEED + n) for n in range(1 if quick else count)]
        found = {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}
        mean, of = {name: float(each.mean()) for name, each in found.items()}, partial(ratio, found)
        peer = max((name for name in mean if name.startswith("peer")), key=mean.get)
        ratios = of("untagged", "tagged", 0.95), of("mixed, untagged", "mixed, tagged", 0.95)
        alone.append([kind, mean["blind"], mean["tagged"], mean["untagged"], *ratios])
        best = f"{mean[peer]:.3g} ({peer.removeprefix('peer: ')})"
        beside.append([kind, mean["all"], best, of("all", peer), of("all", "unvaried")])
        hidden = mean["hidden, blind"], mean["hidden"], of("hidden", "hidden, blind")
        whole.append([kind, *hidden, mean["shown"], of("shown rightly", "shown")])
        print(f"Measured {kind}.", file=sys.stderr)
    page = Page("taste", __doc__)
    header = ["tagged, no embeddings", "tagged", "untagged", "untagged over tagged"]
    page.table(
        f"NDCG@10 among the {len(with_tags(test))} test photos that have tags",
        ["community", *header, "the same in a mixed pool"],
        alone,
    )
    header = [
        "community",
        "the blend",
        "best peer",
        "the blend over it",
        "with variety over without",
    ]
    page.table(f"NDCG@10 among all {len(test)} test photos, untagged", header, beside)
    header = ["hidden photos, no embeddings", "with", "ratio", "new untagged in ten", "share right"]
    page.table(
        "Whole lists: NDCG@10, and the places for new uploads", ["community", *header], whole
    )
    header = ["its category is there", "results, of 10", "share with none", "share in its category"]
    page.table(f"`similar` for {len(test)} test photos", header, similar(old, test))
    if not quick:
        page.write()


if __name__ == "__main__":
    with one_blas_thread():
        main("--quick" in sys.argv)
