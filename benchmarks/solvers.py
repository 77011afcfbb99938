"""IRH and QGSO beside SciPy's conjugate gradients.

Each query is a user chosen at random. The baseline is `scipy.sparse.linalg.cg` at its default
tolerance on the factored operator, a query at a time, on a sample of the queries. Hyperlens scores
batches of 128 on all cores. No time includes preparing the matrices, and the peers are handed their
query vectors. The error is the largest over the sample, relative to the best unseen image's score,
against conjugate gradients run to 1e-12. QGSO solves another problem, so it has no error here.

The personalised PageRank of scikit-network and igraph gives the same scores after a change of
variables, but needs the whole matrix A. They run on two queries, and only where A has under 30
million entries.

The commands are whole processes with the server up and the caches warm, the shortest of several.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix, diags_array, triu
from scipy.sparse.linalg import LinearOperator, cg

from benchmarks import generated
from benchmarks.harness import DATA, HYPERLENS, Page, run, scratch_home, seconds, verdict
from graph.model import Kind
from graph.snapshot import Snapshot
from loaders.merge import merge
from loaders.sources import read
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Query, Task
from ranking.engine import BATCH, Ranker
from ranking.methods import method_named
from ranking.solvers.irh import THETA
from ranking.solvers.laplacian import normalised
from ranking.training.train import in_memory

DAMPING = 1 / (1 + THETA)
IMPORTS = "import neo4j, scipy.sparse, typer"
SAMPLE = 12
MOST_ENTRIES = 30_000_000


class Baseline:
    """Equation 2 as it is usually solved."""

    def __init__(self, graph):
        self.graph = graph
        self.edges, self.roots = normalised(*graph.incidence())
        self.by_vertex = self.edges.T.tocsr()
        shape = (len(self.roots),) * 2
        self.operator = LinearOperator(shape, lambda x: x - DAMPING * self.spread(x), dtype=float)

    def spread(self, x):
        return self.by_vertex @ (self.edges @ x)

    def vector(self, query):
        """y for a query of one user."""
        users, start = self.graph.span(Kind.USER), np.zeros(len(self.roots))
        start[users][list(query.of(Kind.USER))] = 1
        y = self.spread(start)
        y[users] = start[users]
        return y

    def solve(self, y, rtol=1e-5):
        return cg(self.operator, (1 - DAMPING) * y, rtol=rtol)[0]


def page_ranks(baseline):
    """Each peer as a function from y to f."""
    import igraph
    from sknetwork.ranking import PageRank

    roots = baseline.roots
    if (np.diff(baseline.edges.indptr).astype(float) ** 2).sum() > MOST_ENTRIES:
        return {}
    scaled = baseline.edges @ diags_array(roots)
    matrix = csr_matrix(scaled.T @ scaled)
    half = triu(matrix).tocoo()
    network = igraph.Graph(len(roots), np.column_stack([half.row, half.col]))
    weights = (half.data / np.where(half.row == half.col, 2, 1)).tolist()  # a loop counts twice
    ranker = PageRank(DAMPING, solver="bicgstab", tol=1e-6)

    def scores(walk, y):
        return np.array(walk(roots * y)) * (roots @ y) / np.where(roots > 0, roots, 1)

    walks = {
        "scikit-network": lambda reset: ranker.fit_predict(matrix, weights=reset),
        "igraph": lambda reset: network.personalized_pagerank(
            damping=DAMPING, reset=reset.tolist(), weights=weights
        ),
    }
    return {name: partial(scores, walk) for name, walk in walks.items()}


def users_of(graph, count):
    return np.random.default_rng(0).choice(graph.count(Kind.USER), count).tolist()


def compare(name, graph):
    """The rows of one collection, and the baseline's seconds for a query."""
    queries = [Query({Kind.USER: (user,)}) for user in users_of(graph, BATCH)]
    models, ranker, images = in_memory(graph), Ranker(Task.IMAGES), graph.span(Kind.IMAGE)

    def requests(state):
        return [ranker.request(state, query) for query in queries]

    allowed = np.array([request.allowed for request in requests(models.state)])
    baseline = Baseline(graph)
    vectors = [baseline.vector(query) for query in queries[:SAMPLE]]
    exact = np.array([baseline.solve(y, 1e-12)[images] for y in vectors]) * allowed[:SAMPLE]

    def error(found):
        some = slice(len(found))
        gaps = abs(found * allowed[some] - exact[some]).max(axis=1)
        return f"{(gaps / (exact[some].max(axis=1) + 1e-30)).max():.0e}"

    def peer(solve, count, repeat):
        found = []
        each = seconds(lambda: found.append([solve(y)[images] for y in vectors[:count]]), repeat)
        return each / count, error(np.array(found[0]))

    usual, wrong = peer(baseline.solve, SAMPLE, 2)
    rows = [[name, "SciPy CG", 1000 * usual, 1, wrong]]
    for method, target in (("irh", 20), ("qgso", 3)):
        score = method_named(method, Task.IMAGES).score
        found = models.run(lambda state, score=score: list(score(requests(state))))
        wrong = error(np.array([s.values for s in found[:SAMPLE]])) if method == "irh" else ""
        ready = requests(models.state)
        each = seconds(lambda s=score, r=ready: list(s(r)), 3 if method == "irh" else 2) / BATCH
        rows.append([name, method.upper(), 1000 * each, verdict(usual / each, target), wrong])
    for library, solve in page_ranks(baseline).items():
        each, wrong = peer(solve, 2, 1)
        rows.append([name, library, 1000 * each, usual / each, wrong])
    return rows, usual


def batch(source, graph, usual, count):
    ids = graph.table(Kind.USER).select(user="id")[users_of(graph, count)]
    with scratch_home() as home, tempfile.TemporaryDirectory() as folder:
        run(HYPERLENS, "load", source, "--home", home)
        ids.write_csv(file := Path(folder, "queries.csv"))
        command = ["recommend", "--batch", file, "--method", "irh", "--format", "json"]
        each = seconds(partial(run, HYPERLENS, *command, "--home", home), 2) / count
    return [[f"{count:,}", 1000 * usual, 1000 * each, verdict(usual / each, 12)]]


def single(source, graph):
    user = graph.table(Kind.USER)["id"][int(graph.owners[0])]
    rows = []
    with scratch_home() as home:
        run(HYPERLENS, "load", source, "--home", home)
        for method in ("irh", "blend"):
            command = [HYPERLENS, "recommend", "--user", user, "--method", method, "--home", home]
            whole = seconds(partial(run, *command), 7)
            imports = seconds(partial(run, sys.executable, "-c", IMPORTS), 7)
            rows.append([method, imports, whole, verdict(whole / imports, 2, at_most=True)])
    return rows


def main(quick):
    sources = {name: DATA / name for name in ("dresden", "lastfm", "flickr-social")}
    sources = {} if quick else {name: path for name, path in sources.items() if path.exists()}
    sources["million"] = generated.million(0.005 if quick else 1.0)
    graphs = {name: Hypergraph.of(merge(Snapshot(), read([at]))) for name, at in sources.items()}
    page, rows = Page("solvers", __doc__), []
    for name, graph in graphs.items():
        more, usual = compare(name, graph)
        rows += more
    page.table("One query", ["collection", "solver", "ms", "times as fast as CG", "error"], rows)
    page.table(
        "`recommend --batch --method irh` on the million",
        ["queries", "CG, ms a query", "the command, ms a query", "ratio"],
        batch(sources["million"], graphs["million"], usual, 200 if quick else 2000),
    )
    small = next(iter(sources))
    page.table(
        f"`recommend --user` on {small}",
        ["method", f"`{IMPORTS}`, s", "the command, s", "ratio"],
        single(sources[small], graphs[small]),
    )
    if not quick:
        page.write()


if __name__ == "__main__":
    main("--quick" in sys.argv)
