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
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Query, Task
from ranking.data.state import State
from ranking.lists.scores import Scores
from ranking.lists.selection import Selection, select
from ranking.methods import METHODS
from tests.ranking.running import Trained, hypergraph_of

EVERY = [(method.name, task) for method in METHODS for task in method.tasks]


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
    return Trained(hypergraph_of(Tables(frames)))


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
    return {"task": task, "method": method}, queries_for(context.graph, task)


def test_lists_are_ordered_and_hold_only_what_is_allowed(context, asked):
    how, queries = asked
    selection = Selection(per_owner=0)
    allowed = [context.allowed(how["task"], query) for query in queries]
    lists = context.top(queries, **how, selection=selection)
    assert any(len(numbers) for numbers, _ in lists)
    for mask, (numbers, scores) in zip(allowed, lists, strict=True):
        assert mask[numbers].all()
        assert (scores > 0).all()
        keys = list(zip(-scores, numbers, strict=True))
        assert keys == sorted(set(keys))


def test_a_query_alone_scores_as_in_a_batch(context, asked):
    how, queries = asked
    selection = Selection(per_owner=0)
    for query, (_, scores) in zip(
        queries[:3], context.top(queries, **how, selection=selection), strict=False
    ):
        ((_, alone),) = context.top([query], **how, selection=selection)
        assert alone == pytest.approx(scores, abs=3e-3 * scores.max(initial=0))


def test_a_filter_comes_before_the_top_k(context, asked):
    how, queries = asked
    query, (numbers, _) = max(
        zip(queries, context.top(queries, **how, selection=Selection(k=10**9)), strict=True),
        key=lambda pair: len(pair[1][0]),
    )
    among = np.zeros(context.graph.count(how["task"].target), bool)
    among[numbers[-2:]] = True
    ((found, _),) = context.top([query], **how, selection=Selection(k=3, among=among))
    assert sorted(found) == sorted(numbers[-2:])


def test_every_result_says_why(context, asked):
    how, queries = asked
    for ranked in context.rank(queries[:3], **how, selection=Selection(k=3)):
        whys = ranked.explain()
        assert len(whys) == len(ranked.reasons()) == len(ranked.numbers)
        for why in whys:
            assert why.text
            assert sum(why.shares.values()) == pytest.approx(1, abs=0.02)


def test_seen_images_are_not_allowed(context):
    graph, allowed = context.graph, context.allowed(Task.IMAGES, Query({Kind.USER: (1,)}))
    seen = sum(
        graph.links(relation, Kind.USER, Kind.IMAGE)[[1]].toarray()[0]
        for relation in (Relation.OWNERSHIP, Relation.TAGGING, Relation.FAVORITE)
    )
    assert seen.any()
    assert (allowed == (seen == 0)).all()


def owned(owners, tags=None):
    rows = {"image": [f"{i:03}" for i in range(len(owners))], "owner": owners, "tags": tags}
    return Hypergraph.of(merge(Snapshot(), Tables({"images": table("images", pl.DataFrame(rows))})))


def chosen(graph, values, k, per_owner):
    scores = Scores(None, np.array(values, np.float32), explain=None)
    return select(State.of(graph), scores, np.ones(len(values), bool), k, per_owner)[0].tolist()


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
