"""Training the blend and ranking every user, against implicit's ALS.

Each side runs in a process of its own on flickr-social, with all cores. The clock starts with the
hypergraph in memory and stops when every user has ten images; nothing is written back. The blend's
time includes its latent factor models, hiding a part of the collection and fitting its reranker.
ALS is one fit of 15 iterations with the parameters that are best on a validation split (64 factors,
regularization 100, alpha 20), its search not counted, and its own `recommend`, which leaves out
what a user has favoured. Memory is the peak of the whole process, reading the files included.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from benchmarks.generated import nus_wide
from benchmarks.harness import DATA, Page, seconds, verdict
from graph.model import Kind, Relation
from graph.snapshot import Snapshot
from graph.threads import one_blas_thread
from loaders.merge import merge
from loaders.sources import read
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Query, Task
from ranking.engine import BATCH, Ranker
from ranking.training.train import in_memory


def blend(graph):
    models, ranker = in_memory(graph), Ranker(Task.IMAGES)
    queries = [Query({Kind.USER: (user,)}) for user in range(graph.count(Kind.USER))]

    def rank(some):
        with one_blas_thread():
            for start in range(0, len(some), BATCH):
                models.run(partial(ranker.rank, queries=some[start : start + BATCH]))

    return seconds(lambda: rank(queries[:1])), seconds(lambda: rank(queries))


def als(graph):
    from implicit.cpu.als import AlternatingLeastSquares

    favorites = csr_matrix(graph.links(Relation.FAVORITE, Kind.USER, Kind.IMAGE))
    with threadpool_limits(1, "blas"):  # as implicit asks, since it has threads of its own
        model = AlternatingLeastSquares(64, regularization=100, alpha=20, random_state=0)
        training = seconds(lambda: model.fit(favorites, show_progress=False))
    return training, seconds(lambda: model.recommend(np.arange(favorites.shape[0]), favorites))


def measured(side, folder):
    """Seconds to train and to rank, both together, and the peak memory in GB."""
    training, ranking = side(Hypergraph.of(merge(Snapshot(), read([folder]))))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return training, ranking, training + ranking, peak


def main(quick):
    folder = nus_wide(0.003) if quick else DATA / "flickr-social"
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        ours, theirs = pool.map(measured, [blend, als], [folder] * 2)
    page = Page("training", __doc__)
    page.table(
        "Time and memory",
        ["", "train, s", "rank all users, s", "both, s", "peak, GB"],
        [["blend", *ours], ["implicit's ALS", *theirs]],
    )
    page.table(
        "Time and memory",
        ["the blend's time, over ALS's", "the blend's peak, GB"],
        [[verdict(ours[2] / theirs[2], 8, at_most=True), verdict(ours[3], 3, at_most=True)]],
    )
    if not quick:
        page.write()


if __name__ == "__main__":
    main("--quick" in sys.argv)
