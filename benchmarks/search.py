"""Search: the speed of its offline stage and of one query.

All collections are generated (`benchmarks/generated.py`). How well search ranks is on the
accuracy page.

**HOSVD** runs beside TensorLy's `tucker` with no iterations after its SVD start, which is the same
decomposition, in float32 and with TensorLy's fastest SVD, the randomised one. The tensors are the
busiest users, images and tags of the large collection. TensorLy needs them dense, with about 16
bytes for each cell at its peak, so the last is about the largest that it manages in 4 GB.

**PLSA** runs beside scikit-learn's NMF with the Kullback-Leibler loss, which has the same
objective, on each user's documents cut to that user's words, with as many topics and at most as
many rounds. scikit-learn is timed on a random sample of the users, and scaled to all.

**Growth.** Each method trains in a process of its own, whose peak memory includes the collection.
The whole is the tensor model, the documents, PLSA and saving. RMTF makes 20 passes over the tenth
and 6 over the full size, so it is also given for one pass.

**One search** is the mean over random taggings, asked as (user, tag), one at a time, after a first
search has loaded the models. No word is asked twice. Busy users and common words come up as often
as they tag and are given. The blend's reranker does not affect its time, and comes from the tenth.
"""

import json
import sys
import tempfile
import time
import warnings
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.generated import nus_wide
from benchmarks.harness import Page, run, seconds, verdict
from benchmarks.solvers import Baseline
from graph.artifacts import ArtifactStore
from graph.model import Kind
from graph.progress import shown_on
from graph.snapshot import Snapshot
from loaders.merge import merge
from loaders.sources import read
from ranking.blend.tasks.search import CROWD
from ranking.data.hypergraph import Hypergraph
from ranking.data.primitives import use_compiled
from ranking.data.query import Query, Task
from ranking.data.state import State
from ranking.engine import Ranker
from ranking.methods import method_named
from ranking.models import plsa
from ranking.models.hosvd import hosvd
from ranking.models.tucker import MODES, Tucker
from ranking.search.tensor_model import RMTF, TensorSpec
from ranking.training import tensors
from ranking.training.provider import TrainingOptions
from ranking.training.train import in_memory
from ranking.training.train import train as train_model

RANKS = (32, 32, 32)
SHAPES = [(50, 400, 200), (200, 1000, 400), (300, 1500, 500)]


def prepare(share, folder):
    snapshot = merge(Snapshot(), read([nus_wide(share)]))
    ArtifactStore(folder).put(
        "graph", {"vertices": snapshot.vertices, "hyperedges": snapshot.hyperedges}
    )
    return folder


def opened(folder):
    """The hypergraph in a folder, with the models that were trained there."""
    store = ArtifactStore(folder)
    known = {name: store.get(name) for name in store.names()}
    return in_memory(Hypergraph.of(Snapshot(**known.pop("graph"))), known=known)


def busiest(cells, shape):
    """The cells among the most used vertices of each mode, renumbered."""
    places = [
        np.argsort(np.argsort(-np.bincount(column), kind="stable"))[column] for column in cells
    ]
    inside = np.all([own < size for own, size in zip(places, shape, strict=True)], axis=0)
    return tuple(own[inside] for own in places)


def beside_tensorly(page, graph, shapes):
    from tensorly.decomposition import tucker

    every, _ = tensors.tensor(graph)
    rows = []
    for shape in shapes:
        cells, dense = busiest(every, shape), np.zeros(shape, np.float32)
        dense[cells] = 1
        theirs = seconds(partial(tucker, dense, RANKS, n_iter_max=0, svd="randomized_svd"))
        ours = seconds(partial(hosvd, cells, shape, RANKS), repeat=3)
        ratio = verdict(theirs / ours, 10) if shape == shapes[-1] else theirs / ours
        rows.append([" × ".join(map(str, shape)), len(cells[0]), theirs, ours, ratio])
    header = ["tensor", "taggings", "TensorLy, s", "Hyperlens, s", "times as fast"]
    page.table(f"HOSVD at ranks {RANKS}", header, rows)


def beside_nmf(page, models, sample):
    from sklearn.decomposition import NMF

    base, graph = models.state.base, models.state.graph
    related = base.tags.related(np.arange(graph.count(Kind.TAG)), tensors.RELATED)
    model = models.run(lambda state: state.models[RMTF])
    factors = (model.factors[kind].dense() for kind in MODES)
    users, words = tensors.documents(base, Tucker(model.artifact["core"], *factors), related)
    bounds = np.searchsorted(users, np.unique(np.append(users, graph.count(Kind.USER))))
    topics = plsa.topic_counts(np.diff(bounds))
    chosen = np.random.default_rng(0).permutation(len(topics))[:sample]
    own = [words[bounds[user] : bounds[user + 1]] for user in chosen]
    own = [counts[:, np.unique(counts.indices)] for counts in own]
    own = [counts if counts.nnz > 5000 else counts.toarray() for counts in own]  # the quicker form
    options = {"solver": "mu", "beta_loss": "kullback-leibler", "init": "random", "random_state": 0}

    def theirs():
        for user, counts in zip(chosen, own, strict=True):
            NMF(topics[user], max_iter=plsa.ROUNDS, **options).fit(counts)

    with warnings.catch_warnings(action="ignore"):
        peer = seconds(theirs) * len(topics) / len(chosen)
    ours = seconds(lambda: plsa.plsa(words, bounds, topics), repeat=2)
    header = ["users", "sampled", "documents", "scikit-learn, s", "Hyperlens, s", "times as fast"]
    row = [len(topics), len(chosen), len(users), peer, ours, verdict(peer / ours, 10)]
    page.table("PLSA of all users", header, [row])


def train(folder, method):
    """In a process of its own: train one method, and leave the seconds of each step in a file."""
    store, steps = ArtifactStore(Path(folder)), {}
    state = State.of(Hypergraph.of(Snapshot(**store.get("graph"))))
    fit = partial(train_model, TensorSpec(method), state, TrainingOptions())

    @contextmanager
    def timed(title, total):
        start, name = time.perf_counter(), title[title.index("(") + 1 : -1]
        yield lambda _: None
        steps[name] = time.perf_counter() - start
        if name == "RMTF":
            steps["RMTF, one pass"] = steps[name] / total

    with shown_on(timed):
        steps["whole"] = seconds(lambda: store.put(method, fit()))
    Path(folder, "steps.json").write_text(json.dumps(steps))


def growth(page, folders):
    def trained(folder, method):
        _, memory = run(sys.executable, "-m", "benchmarks.search", "--train", folder, method)
        return json.loads((folder / "steps.json").read_text()), memory

    trained(folders[0], "rmtf")  # Numba compiles once for each installation
    rows = []
    for method in ("hosvd", "rmtf"):
        (small, _), (large, memory) = (trained(folder, method) for folder in folders)
        for name in large:
            peak = verdict(memory, 4, at_most=True) if name == "whole" else ""
            ratio = verdict(large[name] / small[name], 13, at_most=True)
            rows.append([f"`{method}`", name, small[name], large[name], ratio, peak])
    graph = opened(folders[1]).state.graph
    size = f"{graph.count(Kind.IMAGE):,} images and {len(graph.taggings.tag):,} taggings"
    header = ["method", "step", "a tenth, s", "full size, s", "growth", "peak memory, GB"]
    page.table(f"Training on {size}", header, rows)


def one_search(page, tenth, models, count):
    use_compiled()
    reranker = tenth.run(lambda state: state.models[CROWD])
    models.state = models.state.with_model(CROWD, reranker)
    graph = models.state.graph
    users, _, tags = graph.taggings
    drawn = np.random.default_rng(0).permutation(len(tags))[: 10 * count]
    drawn = drawn[np.sort(np.unique(tags[drawn], return_index=True)[1])[: count + 1]]
    words = graph.table(Kind.TAG)["id"].gather(tags[drawn])
    first, *queries = (
        Query({Kind.USER: (user,)}, word)
        for user, word in zip(users[drawn].tolist(), words, strict=True)
    )
    baseline = Baseline(graph)
    vectors = [baseline.vector(query) for query in queries[:5]]
    solve = np.mean([seconds(partial(baseline.solve, y)) for y in vectors])
    rows = []
    for method in ("blend", "rmtf", "hosvd", "plain"):
        ranker = Ranker(Task.SEARCH, method_named(method, Task.SEARCH))
        jobs = [partial(ranker.rank, queries=[query]) for query in (first, *queries)]
        models.run(jobs[0])
        times = np.array([seconds(partial(models.run, job)) for job in jobs[1:]])
        share = verdict(times.mean() / solve, 0.1, at_most=True)
        rows.append(
            [f"`{method}`", *(1000 * f(times) for f in (np.mean, np.median, np.max)), share]
        )
    header = ["method", "mean, ms", "median, ms", "slowest, ms", "mean, in CG solves"]
    page.table(f"One search, beside a SciPy CG solve of {1000 * solve:.0f} ms", header, rows)


def main(quick):
    page, share = Page("search", __doc__), 0.02 if quick else 1.0
    with tempfile.TemporaryDirectory() as folder:
        tenth, full = (prepare(part, Path(folder, str(part))) for part in (share / 10, share))
        growth(page, [tenth, full])
        tenth, full = opened(tenth), opened(full)
        beside_nmf(page, full, sample=20 if quick else 1000)
        one_search(page, tenth, full, count=5 if quick else 100)
    beside_tensorly(page, full.state.graph, SHAPES[:1] if quick else SHAPES)
    if not quick:
        page.write()


if __name__ == "__main__":
    if "--train" in sys.argv:
        train(*sys.argv[-2:])
    else:
        main(quick="--quick" in sys.argv)
