"""How much of a user's list is about the subjects that they photograph."""

import numpy as np
from scipy.sparse import diags_array

from benchmarks.harness import verdict
from graph.model import Kind, Relation
from ranking.data.query import Task
from ranking.evaluation.metrics import estimate, hits_of, resampled_means
from ranking.methods import method_named
from ranking.splits import Split
from ranking.training.train import in_memory

SPECIFIC = 0.05  # of the photos have such a tag, at most
TARGETS = {"blend": 0.65, "irh": None, "popular": None}
HEADER = ["method", "users", "results that share a specific tag", "95% interval"]


def on_subject(graph):
    """A row for each method. Nothing is hidden: the lists are those of `recommend --user`."""
    tags = graph.links(Relation.TAGGING, Kind.IMAGE, Kind.TAG).sign()
    specific = tags @ diags_array((tags.sum(axis=0) <= SPECIFIC * tags.shape[0]) * 1.0)
    own = graph.links(Relation.OWNERSHIP, Kind.USER, Kind.IMAGE) @ specific
    users = np.flatnonzero(own.sum(axis=1))
    split = Split(Task.IMAGES, graph, {Kind.USER: users}, (own[users] @ specific.T).sign())
    models, rows = in_memory(graph), []
    for name, target in TARGETS.items():
        shares = hits_of(models, method_named(name, Task.IMAGES), split, 10).precision()[:, 9]
        share, low, high = estimate(shares.mean(), resampled_means(shares[None], 0)[0])
        said = verdict(share, target) if target else share
        rows.append([name, len(users), said, f"{low:.2f} to {high:.2f}"])
    return rows
