"""IRH, IRH1 and QGSO against known results, dense algebra and the paper's ADMM."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graph.errors import HyperlensError, InputError
from graph.model import SOCIAL, Kind, Settings
from graph.snapshot import Snapshot
from loaders.merge import merge
from loaders.sources import read
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Query, Task
from ranking.data.state import State
from ranking.engine import BATCH, Ranker
from ranking.lists.questions import Question, resolve
from ranking.lists.scores import SolverParameters
from ranking.lists.selection import Selection
from ranking.solvers import kernels, methods, plain
from ranking.solvers.batch_solver import Problem
from ranking.solvers.prepared import HyperedgesSpec
from tests.ranking import dense
from tests.ranking.running import Trained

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


def solved(graph, method, queries, task=Task.IMAGES, allowed=None, **parameters):
    selection = Selection(among=allowed, include_seen=True)
    ranker = Ranker(task, selection=selection, parameters=SolverParameters(**parameters))
    models = Trained(graph)
    models.provide(HyperedgesSpec())
    score = getattr(methods, method)
    return models.run(lambda state: list(score([ranker.request(state, q) for q in queries])))


def scores(*given, **named):
    return np.array([each.values for each in solved(*given, **named)])


def every_score(graph, method, query, **tuning):
    return np.concatenate([scores(graph, method, [query], t, **tuning)[0] for t in TASKS])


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
    query = resolve(State.of(case), Task.IMAGES, Question(**{option: (id,)}))
    expected = EXPECTED[name].get("scores", EXPECTED[name])
    found = scores(case, method, [query])[0]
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
        found = scores(graph, "irh" if social else "irh1", [query], task, theta=theta)[0]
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
    assert error(found[0], exact[graph.span(Kind.IMAGE)]) < 5e-4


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
def test_a_query_does_not_depend_on_its_batch(case, method):
    queries = [Query({kind: (i % case.count(kind),)}) for i in range(BATCH) for kind in Kind]
    together = scores(case, method, queries[:BATCH])
    assert together.dtype == np.float32
    assert np.array_equal(together[7:], scores(case, method, queries[7 : BATCH + 7])[:-7])
    for i in range(0, BATCH, 13):
        assert error(together[i], scores(case, method, [queries[i]])[0]) < 1e-4


@pytest.mark.parametrize("start", [5, 25, 100])
def test_distant_candidates_are_exact_too(ops, start):
    graph, far = chain(120), np.arange(120) >= start
    a = dense.adjacency(graph)
    y = dense.query_vector(graph, a, FIRST_IMAGE)
    found = scores(graph, "irh", [FIRST_IMAGE], allowed=far)[0]
    assert error(found[far], dense.irh(a, y, 1 / 9)[far]) < 3e-4

    f = scores(graph, "qgso", [FIRST_IMAGE], allowed=far)[0]
    damping = dense.default_theta(graph, a, y) * np.sqrt(0.9) / np.linalg.norm(f - y)
    assert error(f[far], dense.irh(a, y, damping)[far]) < 1e-3


def test_what_is_connected_is_listed_however_far():
    ((numbers, values),) = Trained(chain(700)).top(
        [FIRST_IMAGE], Task.IMAGES, "irh", Selection(1000)
    )
    assert numbers.tolist() == list(range(1, 700))
    assert np.isfinite(values).all()


@pytest.mark.parametrize("method", ["irh", "qgso"])
def test_twins_tie(ops, method):
    owned = [("ownership", (i, 9 + i // 5), 1.0) for i in range(9)]
    tagged = [("tagging", (i, 9 + i // 5, 12 + t), 1.0) for i in range(9) for t in range(5)]
    graph = dense.hypergraph([9, 2, 0, 1, 5], [*owned, *tagged, ("location", range(12), 1.0)])
    found = scores(graph, method, [FIRST_USER])[0]
    assert len(set(found[:5])) == len(set(found[5:])) == 1


@pytest.mark.parametrize("tags", [0, 4])
def test_single_precision_survives_sums_over_a_crowded_place(tags):
    count = 30_000
    edges = [("ownership", (i, count + (i == 0)), 1.0) for i in range(count)]
    edges += [("tagging", (i, count + 3 + tag), 1.0) for i in range(count) for tag in range(tags)]
    graph = dense.hypergraph([count, 2, 0, 1, tags], [*edges, ("location", range(count + 3), 1.0)])
    block, alone = (scores(graph, "irh", [FIRST_USER] * n) for n in (64, 1))
    assert block.dtype == np.float32
    assert error(block[0], alone[0]) < 1e-4


def test_qgso_past_the_critical_theta_says_why_its_list_is_empty():
    (ranked,) = Trained(chain(5)).rank([FIRST_IMAGE], method="qgso", theta=1.0)
    assert not len(ranked.numbers)
    assert "smaller `theta=`" in ranked.note


@pytest.mark.parametrize("method", ["irh", "qgso"])
def test_a_solver_that_does_not_converge_raises(case, method, monkeypatch):
    monkeypatch.setattr(plain, "MOST_STEPS", 2)
    with pytest.raises(HyperlensError, match="did not converge"):
        scores(case, method, [FIRST_USER])


@pytest.mark.parametrize("value", [0.0, -1.0, np.nan, np.inf])
def test_parameters_must_be_positive(case, value):
    with pytest.raises(InputError, match="`theta=`"):
        scores(case, "irh", [FIRST_USER], theta=value)
    with pytest.raises(InputError, match="`gamma=`"):
        scores(case, "qgso", [FIRST_USER], gamma={Kind.TAG: value})


def test_shares_are_the_terms_of_equation_2(case):
    a = dense.adjacency(case)
    y = dense.query_vector(case, a, FIRST_USER)
    f, degrees = dense.irh(a, y, 1 / 9), case.weights @ case.members
    for image, why in enumerate(solved(case, "irh", [FIRST_USER])[0].explain(np.arange(24))):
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
    (found,) = solved(dense.hypergraph([8, 2, 0, 1, 1], edges), method, [FIRST_USER], theta=0.001)
    assert [why.text for why in found.explain(np.array([1, 2, 7]))] == [
        "tagged tag000011",
        "taken at geocluster000010",
        "favoured by people with related interests",
    ]
    assert found.reasons(np.array([1, 2, 7])) == [
        "tagged tag000011",
        "taken at geocluster000010",
        "linked to related people",
    ]


@pytest.mark.parametrize("kind", ["view", "dislike", "block"])
def test_views_dislikes_and_blocks_stay_out_of_the_laplacian(case, kind):
    extra = case.hyperedges.head(1).with_columns(
        kind=pl.lit(kind), members=pl.lit([5, case.span(Kind.USER).start], pl.List(pl.UInt32))
    )
    with_it = case.changed(hyperedges=pl.concat([case.hyperedges, extra]))
    assert np.array_equal(scores(with_it, "irh", [FIRST_USER]), scores(case, "irh", [FIRST_USER]))
