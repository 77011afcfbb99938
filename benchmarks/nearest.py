"""The nearest pictures among 270,000 embeddings.

No public collection of that size is at hand, so the embeddings are generated from those of the
real photos in `benchmarks/labelled_photos.py`, less 200 that are kept as queries. Each is a real
photo's offset from the mean, times 0.7, plus Gaussian noise with the real photos' covariance that
restores their variance. The second set is that noise alone: it has no clusters, so its nearest
neighbours stand out less than any real ones. The first table compares them with real photos.

The queries are real: those 200 photos, and the model's embeddings of the 30 categories and the
commonest tags, which lie far from all pictures. Recall is the share of the exact ten that are
found. The exact scan is one float32 matrix product and a partial sort. Both searches run on one
core, as a request to the service does, and the scan is also timed on all. The index's time includes
the filter and the exact scores. Each time is the median query's, in the best of three rounds.
"""

import argparse
import time

import numpy as np
import polars as pl

from benchmarks import labelled_photos
from benchmarks.harness import Page, seconds, verdict
from graph.model import Kind
from graph.pictures import unit
from graph.snapshot import VERTICES, Snapshot
from graph.threads import one_blas_thread
from loaders.tables import conform
from ranking.data.hypergraph import Hypergraph
from ranking.data.primitives import use_compiled
from ranking.data.state import State

K, QUERIES, TIMED = 10, 200, 40
SETS = {"around real photos": 0.7, "without clusters": 0.0}  # the share of a real photo's offset
SHRINKAGE = 0.1  # of the covariance, towards a sphere: so few photos understate its small axes


def generated(real: np.ndarray, count: int, kept: float) -> np.ndarray:
    rng, offsets = np.random.default_rng(0), real - real.mean(axis=0)
    covariance = np.cov(offsets.T) * (1 - SHRINKAGE)
    covariance += np.eye(len(covariance)) * SHRINKAGE * offsets.var(axis=0).mean()
    spread = (np.linalg.cholesky(covariance).T * np.sqrt(1 - kept**2)).astype(np.float32)
    vectors = np.empty((count, real.shape[1]), np.float32)
    for block in np.array_split(vectors, count // 10_000 + 1):
        noise = rng.standard_normal(block.shape, np.float32) @ spread
        block[:] = unit(real.mean(axis=0) + kept * rng.choice(offsets, len(block)) + noise)
    return vectors


def texts() -> np.ndarray:
    tags = labelled_photos.photos()["tags"].explode().drop_nulls().value_counts()
    commonest = tags.sort("count", "tags", descending=[True, False])["tags"]
    words = list(dict.fromkeys([*labelled_photos.categories(), *commonest]))
    return labelled_photos.text_embeddings(words[:QUERIES])


def contrast(vectors: np.ndarray, queries: np.ndarray) -> float:
    """How many standard deviations the nearest ten lie above the rest. Less is harder."""
    cosines = np.sort(queries @ vectors.T)
    return float(
        ((cosines[:, -K:].mean(axis=1) - cosines.mean(axis=1)) / cosines.std(axis=1)).mean()
    )


def scan(vectors: np.ndarray, query: np.ndarray) -> np.ndarray:
    return np.argpartition(vectors @ query, -K)[-K:]


def milliseconds(search, queries: np.ndarray) -> float:
    rounds = [[seconds(lambda q=q: search(q)) for q in queries] for _ in range(3)]
    return 1000 * float(np.median(rounds, axis=1).min())


def state_of(vectors: np.ndarray) -> State:
    ids = pl.DataFrame({"kind": "image", "id": [f"{n:07}" for n in range(len(vectors))]})
    graph = Hypergraph.of(Snapshot(conform(ids, VERTICES)))
    return State.of(graph.with_pictures(graph.ids(Kind.IMAGE), vectors, "generated"))


def measured(name: str, vectors: np.ndarray, queries: dict[str, np.ndarray]):
    """The rows for the target, for other uses, and for the build."""
    state, rng = state_of(vectors), np.random.default_rng(1)
    start, table = time.perf_counter(), state.base.pictures.table
    size = sum(part.nbytes for part in vars(table.index).values())
    build = [name, time.perf_counter() - start, size / 2**20, table.vectors.nbytes / 2**20]
    uses = {
        "all": (K, None, 1),
        "a filter allows 10%": (K, rng.random(len(vectors)) < 0.1, 1),
        "the nearest 300": (300, None, 1),
        "the nearest 50, at effort 0.33": (50, None, 0.33),
    }
    main, others = [], []
    for kind, asked in queries.items():
        cosines = asked @ vectors.T
        on_all = milliseconds(lambda q: scan(vectors, q), asked[:TIMED])
        with one_blas_thread():
            exact = milliseconds(lambda q: scan(vectors, q), asked[:TIMED])
            for use, (k, allowed, effort) in uses.items():

                def search(query, k=k, allowed=allowed, effort=effort):
                    return state.pictures.nearest(query, k, allowed, effort).indices

                scores = cosines if allowed is None else np.where(allowed, cosines, -1)
                best = (np.argpartition(row, -k)[-k:] for row in scores)
                found = [np.isin(b, search(q)) for b, q in zip(best, asked, strict=True)]
                recall, taken = float(np.mean(found)), milliseconds(search, asked)
                if use == "all":
                    gain = verdict(exact / taken, 10)
                    main.append([name, kind, on_all, exact, taken, gain, verdict(recall, 0.95)])
                elif SETS[name] and (effort == 1 or kind == "picture"):
                    others.append([use, kind, taken, recall])
    return main, others, [build]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the size; writes no page")
    quick = parser.parse_args().quick
    use_compiled()
    real = np.random.default_rng(0).permutation(labelled_photos.embeddings())
    queries, real = {"picture": real[:QUERIES], "text": texts()}, real[QUERIES:]
    page = Page("nearest", __doc__)
    samples = {"real": real} | {name: generated(real, len(real), s) for name, s in SETS.items()}
    page.table(
        f"How far the nearest ten of {len(real):,} stand out, in standard deviations",
        ["embeddings", *(f"{kind} queries" for kind in queries)],
        [[name, *(contrast(each, q) for q in queries.values())] for name, each in samples.items()],
    )
    count = 27_000 if quick else 270_000
    parts = [measured(name, generated(real, count, kept), queries) for name, kept in SETS.items()]
    target, uses, builds = ([row for part in parts for row in part[n]] for n in range(3))
    header = ["embeddings", "query", "exact on all cores, ms", "exact, ms", "index, ms"]
    header += ["times as fast", "recall at 10"]
    page.table(f"The nearest ten of {count:,}", header, target)
    page.table("Other searches, around real photos", ["search", "query", "ms", "recall"], uses)
    page.table("The index", ["embeddings", "build, s", "index, MB", "embeddings, MB"], builds)
    if not quick:
        page.write()


if __name__ == "__main__":
    main()
