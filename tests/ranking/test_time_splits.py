"""Nothing from after a cut in time reaches training, whatever shape the times have."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from graph.model import Kind, Relation
from ranking.data.arrays import row_numbers
from ranking.splits import IN_TIME, PROTOCOLS
from tests.ranking.noise import IMAGES, hypergraph, noise
from tests.ranking.running import Trained

START = datetime(2020, 1, 1)


def dates(days):
    return pl.Series([None if np.isnan(day) else START + timedelta(day) for day in days])


@pytest.fixture(scope="module")
def graph():
    """Every kind of hyperedge, and one of a user's own kind. A tenth of them have no time."""
    random, tables = np.random.default_rng(0), noise()
    taken = random.random(IMAGES) * 99
    tables["images"] = tables["images"].with_columns(
        taken=dates(taken), uploaded=dates(taken + 1), views=5, title=pl.lit("A title")
    )
    users, images = (tables["favorites"][name].shuffle(1) for name in ("user", "image"))
    tables["similar"] = {"image": images[:99], "other": images[99:198]}
    tables["events"] = {
        "user": users[:300],
        "type": ["view", "dislike", "block"] * 100,
        "image": [None if i % 3 == 2 else image for i, image in enumerate(images[300:600])],
        "other": [user if i % 3 == 2 else None for i, user in enumerate(users[300:600])],
    }
    whole = hypergraph(**tables)
    assert all(whole.sizes.values())
    comments = whole.hyperedges.filter(kind="view").with_columns(kind=pl.lit("Comment"))
    edges = pl.concat([whole.hyperedges, comments])
    days = np.where(random.random(edges.height) < 0.1, np.nan, random.random(edges.height) * 100)
    return whole.changed(hyperedges=edges.with_columns(at=dates(days)))


def answers(split):
    users = split.asked[Kind.USER][row_numbers(split.truth)]
    return list(zip(users.tolist(), split.truth.indices.tolist(), strict=True))


def favorite_times(graph):
    first = graph.span(Kind.USER).start
    rows = graph.hyperedges.filter(kind="favorite").select("members", "at").rows()
    return {(user - first, image): at for (image, user), at in rows}


@pytest.mark.parametrize("name", IN_TIME)
def test_every_answer_is_a_candidate(graph, name):
    split = PROTOCOLS[name](graph)
    models = Trained(split.train)
    allowed = np.array([models.allowed(split.task, q, split.selection()) for q in split.queries])
    assert len(split) > 20
    assert allowed[split.truth.nonzero()].all()
    assert split.train.vertices["id"].equals(graph.vertices["id"])


def test_nothing_from_after_the_one_cut_is_left(graph):
    split, times = PROTOCOLS["future"](graph), favorite_times(graph)
    cut, train = min(times[pair] for pair in answers(split)), split.train
    assert START + timedelta(87) < cut < START + timedelta(93)
    for table in (train.hyperedges, train.vertices):
        assert all(latest < cut for latest in table.select(pl.col(pl.Datetime).max()).row(0))
    later = np.flatnonzero(graph.table(Kind.IMAGE)["uploaded"] >= cut)
    assert len(later)
    assert not np.isin(later, train.members.indices).any()
    assert not split.among[later].any()
    assert train.vertices[later].select("title", "lat").count().row(0) == (0, 0)
    assert not train.vertices["views"].count()
    assert set(train.hyperedges["kind"]) == {*Relation, "Comment"}
    assert train.hyperedges["at"].has_nulls()


def test_nothing_that_a_user_did_after_their_cut_is_left(graph):
    split, times = PROTOCOLS["next"](graph), favorite_times(graph)
    cuts = {user: times[user, image] for user, image in answers(split)}
    assert len(cuts) == split.truth.nnz
    first, uploaded = graph.span(Kind.USER).start, graph.vertices["uploaded"].to_list()
    for kind, members, at in split.train.hyperedges.select("kind", "members", "at").rows():
        known = [at, uploaded[members[0]] if kind == "ownership" else None]
        for cut in (cuts[row - first] for row in members if row - first in cuts):
            assert all(time < cut for time in known if time)


def favorites_at(days):
    rows = {"user": [f"u{n % 20}" for n in range(200)], "image": [f"i{n % 41}" for n in range(200)]}
    return hypergraph(favorites={**rows, "at": dates(days).cast(pl.Datetime)})


@pytest.mark.parametrize("name", IN_TIME)
@pytest.mark.parametrize("days", [[np.nan] * 200, [5] * 200, np.arange(200) / 1e6, [9e4] * 200])
def test_times_that_say_nothing_give_no_queries(name, days):
    assert not len(PROTOCOLS[name](favorites_at(days)))


@pytest.mark.parametrize("name", IN_TIME)
def test_the_events_of_one_day_are_hidden_together(name):
    split = PROTOCOLS[name](favorites_at([n // 40 for n in range(200)]))
    assert split.truth.nnz == 40
    assert split.train.hyperedges["at"].max() == START + timedelta(3)
