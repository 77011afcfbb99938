"""What every method must do at every task, and the selection step that they share."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.generated import nus_wide
from graph.model import Kind, Relation
from graph.snapshot import Snapshot
from loaders.merge import merge
from loaders.sources import read
from loaders.tables import Tables, table
from ranking.engine import Ranker
from ranking.hypergraph import Hypergraph
from ranking.methods import METHODS
from ranking.scoring import Context, Query, Scores, Task
from ranking.selection import Selection, select

EVERY = [(name, task) for name, entry in METHODS.items() for task in entry.tasks]


@pytest.fixture(scope="module")
def context():
    tables = read([nus_wide(0.003)])
    images = tables.frames["images"].with_columns(hidden=pl.int_range(pl.len()) % 7 == 0)
    ids = images["image"]
    similar = pl.concat(
        pl.DataFrame({"image": ids, "other": ids.shuffle(seed), "weight": 1 / (seed + 1)})
        for seed in range(4)
    ).filter(pl.col("image") != pl.col("other"))
    frames = {**tables.frames, "images": images, "similar": table("similar", similar)}
    return Context(Hypergraph.of(merge(Snapshot(), Tables(frames))))


def queries_for(graph, task):
    taggings = graph.taggings
    rows = np.flatnonzero(~graph.filtered[graph.span(Kind.TAG)][taggings.tag])[::401][:8]
    parts = {Task.SIMILAR: [Kind.IMAGE], Task.TAGS: [Kind.USER, Kind.IMAGE]}.get(task, [Kind.USER])
    return [
        Query(
            {kind: (int(getattr(taggings, kind)[row]),) for kind in parts},
            graph.table(Kind.TAG)["id"][int(taggings.tag[row])] if task is Task.SEARCH else "",
        )
        for row in rows
    ]


@pytest.fixture(params=EVERY, ids="-".join, scope="module")
def asked(request, context):
    method, task = request.param
    return Ranker(context, task, method), queries_for(context.graph, task)


def test_lists_are_ordered_and_hold_only_what_is_allowed(asked):
    ranker, queries = asked
    selection = Selection(per_owner=0)
    allowed = selection.allowed(ranker.context.graph, ranker.task, queries)
    lists = ranker.top(queries, selection)
    assert any(len(numbers) for numbers, _ in lists)
    for mask, (numbers, scores) in zip(allowed, lists, strict=True):
        assert mask[numbers].all()
        assert (scores > 0).all()
        keys = list(zip(-scores, numbers, strict=True))
        assert keys == sorted(set(keys))


def test_a_query_alone_scores_as_in_a_block(asked):
    ranker, queries = asked
    selection = Selection(per_owner=0)
    for query, (_, scores) in zip(queries[:3], ranker.top(queries, selection), strict=False):
        ((_, alone),) = ranker.top([query], selection)
        assert alone == pytest.approx(scores, abs=3e-3 * scores.max(initial=0))


def test_a_filter_comes_before_the_top_k(asked):
    ranker, queries = asked
    query, (numbers, _) = max(
        zip(queries, ranker.top(queries, Selection(k=10**9)), strict=True),
        key=lambda pair: len(pair[1][0]),
    )
    among = np.zeros(ranker.context.graph.count(ranker.task.target), bool)
    among[numbers[-2:]] = True
    ((found, _),) = ranker.top([query], Selection(k=3, among=among))
    assert sorted(found) == sorted(numbers[-2:])


def test_every_result_says_why(asked):
    ranker, queries = asked
    for ranked in ranker.rank(queries[:3], Selection(k=3)):
        whys = ranked.explain()
        assert len(whys) == len(ranked.reasons()) == len(ranked.numbers)
        for why in whys:
            assert why.text
            assert sum(why.shares.values()) == pytest.approx(1, abs=0.02)


def test_hidden_and_seen_images_are_not_allowed(context):
    graph = context.graph
    (allowed,) = Selection().allowed(graph, Task.IMAGES, [Query({Kind.USER: (1,)})])
    seen = sum(
        graph.links(relation, Kind.USER, Kind.IMAGE)[[1]].toarray()[0]
        for relation in (Relation.OWNERSHIP, Relation.TAGGING, Relation.FAVORITE)
    )
    hidden = graph.table(Kind.IMAGE)["hidden"].fill_null(False).to_numpy()
    assert seen.any()
    assert hidden.any()
    assert (allowed == ~(hidden | (seen > 0))).all()


def owned(owners, tags=None):
    rows = {"image": [f"{i:03}" for i in range(len(owners))], "owner": owners, "tags": tags}
    return Hypergraph.of(merge(Snapshot(), Tables({"images": table("images", pl.DataFrame(rows))})))


def chosen(graph, values, k, per_owner):
    scores = Scores(np.array([values], np.float32), explain=None)
    return select(graph, scores, 0, np.ones(len(values), bool), k, per_owner)[0].tolist()


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 5)), min_size=1, max_size=60),
    st.integers(1, 12),
    st.integers(1, 3),
)
def test_the_cap_holds_while_other_owners_remain(images, k, cap):
    owners, values = zip(*images, strict=True)
    order = sorted((i for i, value in enumerate(values) if value), key=lambda i: -values[i])
    earlier = {i: [owners[j] for j in order[:at]].count(owners[i]) for at, i in enumerate(order)}
    expected = sorted(order, key=lambda i: earlier[i] >= cap)[:k]
    assert chosen(owned(list(owners)), values, k, cap) == expected


def test_shots_of_one_series_do_not_stand_side_by_side():
    graph = owned(["a", "a", "b", "c"], [["bridge"], ["bridge"], ["bridge"], ["river"]])
    assert chosen(graph, [4, 3, 2, 1], 3, per_owner=2) == [0, 2, 3]
    assert chosen(graph, [4, 3, 2, 1], 3, per_owner=0) == [0, 1, 2]
