"""What pictures add to the cost of a list, among 270,000 embedded images.

The collection is the generated one of NUS-WIDE's size, and its embeddings are those of
`benchmarks/nearest.py`. They have nothing to do with its favorites, so every user seems to have
the most interests that are searched for. Each row is a process of its own, which holds the whole
collection and its embeddings in memory, trains the models that `recommend` needs, and gives 1,000
users their lists as `rank` does. A list's time is the median over 300 users, on one core.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np

from benchmarks import generated, labelled_photos, nearest
from benchmarks.harness import Page, seconds, verdict
from graph.model import Kind
from graph.snapshot import Snapshot
from graph.threads import one_blas_thread
from loaders.merge import merge
from loaders.sources import read
from ranking.data.hypergraph import Hypergraph
from ranking.data.primitives import use_compiled
from ranking.data.query import Query, Task
from ranking.engine import BATCH, Ranker
from ranking.training.train import in_memory

RANKED, TIMED = 1000, 300


def measure(source, sees):
    """Seconds to train and to rank, milliseconds for a list, and the peak memory in GB."""
    graph = Hypergraph.of(merge(Snapshot(), read([source])))
    if sees:
        ids = graph.ids(Kind.IMAGE)
        vectors = nearest.generated(labelled_photos.embeddings(), len(ids), 0.7)
        graph = graph.with_pictures(ids, vectors, "generated")
        del vectors
    use_compiled()
    models, ranker = in_memory(graph), Ranker(Task.IMAGES)
    fans = np.flatnonzero(np.diff(graph.links(graph.liking, Kind.USER, Kind.IMAGE).indptr))
    users = np.random.default_rng(0).choice(fans, RANKED).tolist()
    queries = [Query({Kind.USER: (user,)}) for user in users]

    def lists(some):
        for start in range(0, len(some), BATCH):
            for ranked in models.run(partial(ranker.rank, queries=some[start : start + BATCH])):
                ranked.reasons()

    with one_blas_thread():
        training, ranking = (seconds(partial(lists, some)) for some in (queries[:10], queries))
        times = [seconds(partial(ranker.rank, models.state, [one])) for one in queries[:TIMED]]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return training, ranking, 1000 * float(np.median(times)), peak


def main(quick):
    source = generated.nus_wide(0.004 if quick else 1.0)
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as processes:
        blind, seeing = processes.map(partial(measure, source), (False, True))
    page = Page("taste_scale", __doc__)
    targets = verdict(seeing[3], 4, at_most=True), verdict(seeing[2] / blind[2], 2, at_most=True)
    page.table(
        "A user's list",
        ["embeddings", "training, s", "1,000 lists, s", "a list, ms", "peak, GB", "a list, ratio"],
        [["no", *blind, ""], ["yes", *seeing[:3], *targets]],
    )
    if not quick:
        page.write()


if __name__ == "__main__":
    main("--quick" in sys.argv)
