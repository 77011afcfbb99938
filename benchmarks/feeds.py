"""Whether new uploads reach the people who would like them.

A generated community has 1,000 users and 5,000 images on 10 subjects. Each user likes one subject
and has 15 favorites, four fifths of them on it. An image has its subject's tag, one of 20 narrower
tags, and two of 30 tags that say nothing of its subject. Then 50 images are uploaded, half of them
by newcomers, and 1,000 lists of ten are asked for. An upload has arrived once ten different users
who like its subject were shown it.

With feedback, users come at random, some several times. Every result is written back as a view, and
a user favours one in ten of the results on their subject. Without feedback nothing is written, so
a user would get the same list again, and each comes once. All of it is in memory, and the models
are not trained again. Nothing here is timed.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

import numpy as np
import polars as pl

from benchmarks.harness import Page, verdict
from graph.delta import Delta, Key, Link
from graph.model import Kind, Relation
from graph.snapshot import Snapshot
from loaders.merge import merge
from loaders.tables import Tables, table
from ranking.data.hypergraph import Hypergraph
from ranking.data.primitives import use_compiled
from ranking.data.query import Task
from ranking.engine import Ranker
from ranking.feeds.fresh import FRESH
from ranking.lists.questions import Question, resolve
from ranking.lists.selection import Selection
from ranking.training.train import in_memory

NOW = datetime(2026, 6, 15)
SUBJECTS, FAVORITES, REACH = 10, 15, 10
LOYALTY, FAVOURS = 0.8, 0.1
RUNS = [
    (1, FRESH, True),
    (2, FRESH, True),
    (3, FRESH, False),
    (1, 0, True),
]  # seed, share, feedback


def subject(id):
    """Of a user or an image: its number says it."""
    return int(id.rpartition("-")[2]) % SUBJECTS


def pick(rng, prefix, count, about):
    """One of `count` users or images, most often one on the subject `about`."""
    about = about if rng.random() < LOYALTY else rng.integers(SUBJECTS)
    return f"{prefix}-{int(rng.random() ** 2 * (count // SUBJECTS)) * SUBJECTS + about}"


def tags(rng, about):
    common = rng.choice(30, 2, replace=False)
    return [
        f"subject{about}",
        f"subject{about}part{rng.integers(20)}",
        *(f"any{n}" for n in common),
    ]


def community(rng, users):
    images = [
        {
            "image": f"image-{n}",
            "owner": pick(rng, "user", users, n % SUBJECTS),
            "tags": tags(rng, n % SUBJECTS),
            "uploaded": NOW - timedelta(rng.uniform(30, 700)),
        }
        for n in range(5 * users)
    ]
    favorites = [
        {"user": f"user-{n}", "image": pick(rng, "image", len(images), n % SUBJECTS)}
        for n in range(users)
        for _ in range(FAVORITES)
    ]
    rows = {"images": images, "favorites": favorites}
    tables = Tables({name: table(name, pl.DataFrame(each)) for name, each in rows.items()})
    return Hypergraph.of(merge(Snapshot(), tables))


def uploads(rng, users, count):
    vertices, links = {}, []
    for n in range(count):
        name = pick(rng, "user", users, n % SUBJECTS) if n < count // 2 else f"newcomer-{n}"
        image, owner = Key(Kind.IMAGE, f"new-{n}"), Key(Kind.USER, name)
        vertices[image] = {"uploaded": NOW}
        links.append(Link(Relation.OWNERSHIP, (image, owner)))
        for tag in tags(rng, n % SUBJECTS):
            links.append(Link(Relation.TAGGING, (image, owner, Key(Kind.TAG, tag))))
    return Delta(vertices, links)


def simulate(models, users, fresh, with_feedback, seed):
    """How many of its subject's fans each upload reached, and how many other users."""
    rng, start = np.random.default_rng(seed), models.state.overlay
    new = uploads(rng, users, users // 20)
    models.state = models.state.applied(new)
    ranker = Ranker(Task.IMAGES, selection=Selection(fresh=fresh, now=NOW))
    audiences = defaultdict(set)
    for number in rng.choice(users, users, replace=with_feedback):
        user = f"user-{number}"
        query = resolve(models.state, Task.IMAGES, Question(user=(user,)))
        (ranked,) = models.run(partial(ranker.rank, queries=[query]))
        events = []
        for image in models.state.vertices(Kind.IMAGE).ids(ranked.numbers.tolist()):
            audiences[image].add(user)
            pair = Key(Kind.USER, user), Key(Kind.IMAGE, image)
            events.append(Link(Relation.VIEW, pair, at=NOW))
            if subject(image) == subject(user) and rng.random() < FAVOURS:
                events.append(Link(Relation.FAVORITE, pair, at=NOW))
        if with_feedback:
            models.state = models.state.applied(Delta(links=events))
    models.state = replace(models.state, overlay=start)
    shown = [(image, audiences[image]) for _, image in new.vertices]
    fans = np.array([sum(subject(u) == subject(image) for u in seen) for image, seen in shown])
    return fans, sum(len(seen) for _, seen in shown) - fans.sum()


def main(quick):
    users = 200 if quick else 1000
    use_compiled()
    models, rows = in_memory(community(np.random.default_rng(0), users)), []
    for seed, fresh, with_feedback in RUNS[: 1 if quick else None]:
        fans, others = simulate(models, users, fresh, with_feedback, seed)
        arrived = float(np.mean(fans >= REACH))
        on_target = float(fans.sum() / (fans.sum() + others)) if fans.any() else ""
        outcome = verdict(arrived, 0.9) if fresh else arrived
        feedback = "yes" if with_feedback else "no"
        rows.append([fresh, feedback, seed, outcome, float(np.median(fans)), on_target])
    page = Page("feeds", __doc__)
    header = ["`--fresh`", "feedback", "seed", "share that arrived", "fans reached, median"]
    page.table("New uploads", [*header, "share of viewers who are fans"], rows)
    if not quick:
        page.write()


if __name__ == "__main__":
    main("--quick" in sys.argv)
