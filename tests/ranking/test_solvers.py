"""IRH, IRH1 and QGSO against known results, dense algebra and the paper's ADMM."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graph.artifacts import ArtifactStore
from graph.errors import HyperlensError, InputError
from graph.model import SOCIAL, Kind, Settings
from graph.snapshot import Snapshot
from loaders.merge import merge
from loaders.sources import read
from ranking.engine import BLOCK, Ranker
from ranking.hypergraph import Hypergraph
from ranking.questions import Question, resolve
from ranking.scoring import Context, Query, Task, Tuning
from ranking.selection import Selection
from ranking.solvers import kernels, methods, plain
from ranking.solvers.laplacian import Laplacian
from ranking.solvers.panels import Problem
from tests.ranking import dense

CASE = Path(__file__).parent.parent / "cases" / "ranking"
EXPECTED = json.loads((CASE / "expected.json").read_text())
TASKS = [Task.IMAGES, Task.FRIENDS, Task.GROUPS, Task.PLACE, Task.TAGS]
FIRST_USER = Query({Kind.USER: (0,)})
FIRST_IMAGE = Query({Kind.IMAGE: (0,)})


@pytest.fixture(params=[plain, kernels], ids=["plain", "kernels"])
def ops(request, monkeypatch):
    """Runs a test with each set of steps, whatever its size."""
    monkeypatch.setattr(Problem, "_fastest", lambda *_: request.param)


@pytest.fixture(scope="module")
def case():
    empty = Snapshot(settings=Settings(min_tag_count=1, min_group_size=1, merge_tags=False))
    return Hypergraph.of(merge(empty, read([CASE / "collection"])))


def scores(graph, method, queries, task=Task.IMAGES, allowed=None, **tuning):
    everything = np.ones((len(queries), graph.count(task.target)), bool)
    scorer = getattr(methods, method)(Context(graph, tuning=Tuning(**tuning)), task)
    return scorer(queries, everything if allowed is None else everything & allowed, 10)


def every_score(graph, method, query, **tuning):
    return np.concatenate([scores(graph, method, [query], t, **tuning).values[0] for t in TASKS])


def error(found, exact):
    return abs(found - exact).max(initial=0) / (exact.max(initial=0) or 1)


def chain(length):
    """Images in a row, each like the next."""
    edges = [("similarity", (i, i + 1), 1.0) for i in range(length - 1)]
    return dense.hypergraph([length, 0, 0, 0, 0], edges)


@st.composite
def problems(draw):
    """A hypergraph, often in pieces and with very uneven weights, and a query of mixed kinds."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    counts = rng.integers([1, 1, 0, 0, 0], [30, 10, 4, 4, 8])
    total, spread = counts.sum(), draw(st.sampled_from([0, 1, 3]))
    sizes = np.minimum(rng.choice([1, 2, 2, 2, 3, 3, 4, 5, 12], rng.integers(2 * total)), total)
    kinds = rng.choice(["favorite", "follow", "album"], len(sizes)).tolist()
    edges = [
        (kind, rng.choice(total, size, replace=False).tolist(), rng.lognormal(0, spread))
        for kind, size in zip(kinds, sizes, strict=True)
    ]
    graph = dense.hypergraph(counts, edges)
    asked = draw(st.sets(st.sampled_from([kind for kind in Kind if graph.count(kind)]), min_size=1))
    picks = {
        kind: rng.integers(graph.count(kind), size=rng.integers(1, 3)) for kind in sorted(asked)
    }
    return graph, Query({kind: tuple(set(some.tolist())) for kind, some in picks.items()})


@pytest.mark.parametrize("name", [name for name in EXPECTED if "," in name])
def test_known_scores(case, ops, name):
    method, option, id = name.replace(",", "").split()
    query = resolve(case, Task.IMAGES, Question(**{option: (id,)}))
    expected = EXPECTED[name].get("scores", EXPECTED[name])
    found = scores(case, method, [query]).values[0]
    assert error(found, np.array([expected[id] for id in case.table(Kind.IMAGE)["id"]])) < 1e-4


def test_qgso_reaches_the_known_objective(case):
    query, known = Query({Kind.USER: (3,)}), EXPECTED["qgso, user u3"]
    a = dense.adjacency(case)
    y = dense.query_vector(case, a, query)
    assert dense.default_theta(case, a, y) == pytest.approx(known["theta"])
    reached = dense.objective(case, a, y, known["theta"], every_score(case, "qgso", query))
    assert reached == pytest.approx(known["objective"])


@given(problems(), st.sampled_from([1 / 9, 1e-7, 0.003, 0.02, 1, 1e6]), st.booleans())
def test_irh_is_equation_2(ops, problem, theta, social):
    graph, query = problem
    a = dense.adjacency(graph, () if social else SOCIAL)
    exact = dense.irh(a, dense.query_vector(graph, a, query), theta)
    for task in TASKS:
        found = scores(graph, "irh" if social else "irh1", [query], task, theta=theta).values[0]
        assert error(found, exact[graph.span(task.target)]) < 3e-4
        assert theta > 1 or np.array_equal(found > 0, exact[graph.span(task.target)] > 0)


@given(problems(), st.sampled_from([None, None, 0.001, 0.05, 5]), st.booleans())
def test_qgso_agrees_with_admm(ops, problem, theta, own_gamma):
    graph, query = problem
    gamma = [0.3, 2.0, 0.7, 1.1, 0.1] if own_gamma and theta else dense.GAMMA
    a = dense.adjacency(graph)
    y = dense.query_vector(graph, a, query)
    exact = dense.admm(graph, a, y, theta or dense.default_theta(graph, a, y), gamma)
    found = scores(graph, "qgso", [query], theta=theta, gamma=dict(zip(Kind, gamma, strict=True)))
    assert error(found.values[0], exact[graph.span(Kind.IMAGE)]) < 5e-4


@pytest.mark.parametrize("method", ["irh", "qgso"])
@pytest.mark.parametrize("theta", [1e-300, 1e-8, 1e300])
def test_extreme_thetas_reach_their_limits(case, ops, method, theta):
    a = dense.adjacency(case)
    found = every_score(case, method, FIRST_USER, theta=theta)
    if theta > 1:
        assert error(found, dense.query_vector(case, a, FIRST_USER)) < 1e-6
    else:
        assert error(a @ found, found) < 1e-5 < found.min()


@pytest.mark.parametrize("method", ["irh", "qgso"])
def test_a_query_does_not_depend_on_its_block(case, method):
    queries = [Query({kind: (i % case.count(kind),)}) for i in range(BLOCK) for kind in Kind]
    together = scores(case, method, queries[:BLOCK]).values
    assert together.dtype == np.float32
    assert np.array_equal(together[7:], scores(case, method, queries[7 : BLOCK + 7]).values[:-7])
    for i in range(0, BLOCK, 13):
        assert error(together[i], scores(case, method, [queries[i]]).values[0]) < 1e-4


@pytest.mark.parametrize("start", [5, 25, 100])
def test_distant_candidates_are_exact_too(ops, start):
    graph, far = chain(120), np.arange(120) >= start
    a = dense.adjacency(graph)
    y = dense.query_vector(graph, a, FIRST_IMAGE)
    found = scores(graph, "irh", [FIRST_IMAGE], allowed=far).values[0]
    assert error(found[far], dense.irh(a, y, 1 / 9)[far]) < 3e-4

    f = scores(graph, "qgso", [FIRST_IMAGE], allowed=far).values[0]
    damping = dense.default_theta(graph, a, y) * np.sqrt(0.9) / np.linalg.norm(f - y)
    assert error(f[far], dense.irh(a, y, damping)[far]) < 1e-3


def test_what_is_connected_is_listed_however_far():
    ranker = Ranker(Context(chain(700)), Task.IMAGES, "irh")
    ((numbers, values),) = ranker.top([FIRST_IMAGE], Selection(k=1000))
    assert numbers.tolist() == list(range(1, 700))
    assert np.isfinite(values).all()


@pytest.mark.parametrize("method", ["irh", "qgso"])
def test_twins_tie(ops, method):
    owned = [("ownership", (i, 9 + i // 5), 1.0) for i in range(9)]
    tagged = [("tagging", (i, 9 + i // 5, 12 + t), 1.0) for i in range(9) for t in range(5)]
    graph = dense.hypergraph([9, 2, 0, 1, 5], [*owned, *tagged, ("location", range(12), 1.0)])
    found = scores(graph, method, [FIRST_USER]).values[0]
    assert len(set(found[:5])) == len(set(found[5:])) == 1


@pytest.mark.parametrize("tags", [0, 4])
def test_single_precision_survives_sums_over_a_crowded_place(tags):
    count = 30_000
    edges = [("ownership", (i, count + (i == 0)), 1.0) for i in range(count)]
    edges += [("tagging", (i, count + 3 + tag), 1.0) for i in range(count) for tag in range(tags)]
    graph = dense.hypergraph([count, 2, 0, 1, tags], [*edges, ("location", range(count + 3), 1.0)])
    block, alone = (scores(graph, "irh", [FIRST_USER] * n).values for n in (64, 1))
    assert block.dtype == np.float32
    assert error(block[0], alone[0]) < 1e-4


def test_qgso_past_the_critical_theta_says_why_its_list_is_empty():
    ranker = Ranker(Context(chain(5), tuning=Tuning(theta=1.0)), Task.IMAGES, "qgso")
    (ranked,) = ranker.rank([FIRST_IMAGE], Selection())
    assert not len(ranked.numbers)
    assert "smaller --theta" in ranked.note


@pytest.mark.parametrize("method", ["irh", "qgso"])
def test_a_solver_that_does_not_converge_raises(case, method, monkeypatch):
    monkeypatch.setattr(plain, "MOST_STEPS", 2)
    with pytest.raises(HyperlensError, match="did not converge"):
        scores(case, method, [FIRST_USER])


@pytest.mark.parametrize("value", [0.0, -1.0, np.nan, np.inf])
def test_parameters_must_be_positive(case, value):
    with pytest.raises(InputError, match="--theta"):
        scores(case, "irh", [FIRST_USER], theta=value)
    with pytest.raises(InputError, match="--gamma"):
        scores(case, "qgso", [FIRST_USER], gamma={Kind.TAG: value})


def test_shares_are_the_terms_of_equation_2(case):
    a = dense.adjacency(case)
    y = dense.query_vector(case, a, FIRST_USER)
    f, degrees = dense.irh(a, y, 1 / 9), case.weights @ case.members
    for image, why in enumerate(scores(case, "irh", [FIRST_USER]).explain(0, np.arange(24))):
        terms = {"query": y[image] / 9}
        for kind, members, weight in case.hyperedges.select("kind", "members", "weight").rows():
            others = [j for j in members if j != image and image in members]
            flow = sum(f[others] / np.sqrt(degrees[others] * degrees[image]))
            terms[kind] = terms.get(kind, 0) + flow * (weight or 1) / len(members)
        whole = f[image] * (1 + 1 / 9 - a[image, image])
        assert why.shares == pytest.approx({k: t / whole for k, t in terms.items() if t}, abs=1e-4)


@pytest.mark.parametrize("method", ["irh", "qgso"])
def test_words_name_what_the_score_came_through(method):
    # The user's own image 0 shares a tag with image 1, a place with 2 to 6, and a fan with 7.
    edges = [("ownership", (0, 8), 1.0), ("location", (0, 2, 3, 4, 5, 6, 10), 1.0)]
    edges += [("tagging", (image, 11), 1.0) for image in (0, 1)]
    edges += [("favorite", (image, 9), 1.0) for image in (0, 7)]
    found = scores(dense.hypergraph([8, 2, 0, 1, 1], edges), method, [FIRST_USER], theta=0.001)
    assert [why.text for why in found.explain(0, np.array([1, 2, 7]))] == [
        "100% through taggings (tag000011)",
        "100% through places (geocluster000010)",
        "100% through favorites (user000009)",
    ]
    assert found.reasons(0, np.array([1, 2, 7])) == [
        "tagged tag000011",
        "taken at geocluster000010",
        "linked to related people",
    ]


def test_prepared_matrices_are_kept_until_the_collection_changes(case, tmp_path, monkeypatch):
    def top(graph, fingerprint):
        context = Context(replace(graph, fingerprint=fingerprint), ArtifactStore(tmp_path))
        return np.array(Ranker(context, Task.IMAGES, "irh").top([FIRST_USER], Selection()))

    first = top(case, "one")
    with monkeypatch.context() as patch:
        patch.setattr(Laplacian, "of", lambda *_: pytest.fail("built again"))
        assert np.array_equal(top(case, "one"), first)
    assert not np.array_equal(top(case.changed(hyperedges=case.hyperedges[::2]), "two"), first)


def test_a_single_query_does_not_import_numba():
    script = (
        "import sys; from tests.ranking.dense import *; from ranking.solvers.methods import *\n"
        "graph = hypergraph([2, 0, 0, 0, 0], [('album', (0, 1), 1.0)])\n"
        "irh(Context(graph), Task.IMAGES)([Query({Kind.IMAGE: (0,)})], np.ones((1, 2), bool), 1)\n"
        "assert not {'numba', 'scipy.linalg'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=CASE.parents[2]).returncode == 0
