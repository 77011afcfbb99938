"""The protocols hide a fact with all its traces, and ask only for what can be answered."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph.model import Kind, Relation
from graph.snapshot import Snapshot
from ranking.data.arrays import row_numbers
from ranking.data.hypergraph import Hypergraph
from ranking.splits.protocols import PROTOCOLS
from tests.ranking.noise import hypergraph, noise
from tests.ranking.running import Trained

TABLES = noise()
GRAPH = hypergraph(**TABLES)
FOLLOWING = hypergraph(follows=TABLES["follows"])


def allowed_in(split):
    models = Trained(split.train)
    return np.array([models.allowed(split.task, q, split.selection()) for q in split.queries])


def graph_for(name):
    return FOLLOWING if name == "follows" else GRAPH


def contents(graph):
    """All that a method can read, by ids."""
    ids = [f"{kind}:{id}" for kind, id in graph.vertices.select("kind", "id").rows()]
    edges = graph.hyperedges.select("kind", "members").rows()
    return sorted((kind, [ids[row] for row in members]) for kind, members in edges)


def answers(split, kind):
    """Each right answer, with the query's vertex of this kind."""
    asked = split.asked[kind][row_numbers(split.truth)]
    return set(zip(asked.tolist(), split.truth.indices.tolist(), strict=True))


@pytest.mark.parametrize("name", PROTOCOLS)
def test_every_answer_is_a_candidate_and_the_numbering_stays(name):
    graph = graph_for(name)
    split = PROTOCOLS[name](graph, 0)
    allowed = allowed_in(split)
    assert len(split) > 20
    assert np.diff(split.truth.indptr).min() > 0
    assert allowed[split.truth.nonzero()].all()
    assert split.train.vertices["id"].equals(graph.vertices["id"])
    assert split.train.hyperedges["members"].list.len().min() > 1
    assert not split.train.fingerprint


@pytest.mark.parametrize("name", PROTOCOLS)
def test_the_seed_decides_the_split(name):
    first, again, other = (PROTOCOLS[name](graph_for(name), seed) for seed in (3, 3, 4))
    assert (first.queries, contents(first.train)) == (again.queries, contents(again.train))
    assert contents(first.train) != contents(other.train)


@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_collection_without_the_relation_gives_no_queries(name):
    lone = hypergraph(images={"image": ["a", "b"]}, users={"user": ["u"]})
    assert PROTOCOLS[name](Hypergraph.of(Snapshot()), 0).queries == []
    assert PROTOCOLS[name](lone, 0).queries == []


@pytest.mark.parametrize(
    "name", ["favorites", "uploads", "geo", "place", "visits", "friends", "groups", "search"]
)
def test_no_hyperedge_joins_a_query_to_its_answer(name):
    split = PROTOCOLS[name](GRAPH, 0)
    kind, train = next(iter(split.asked)), split.train
    # A place or a group may hold two things by chance.
    chance = {Relation.LOCATION, Relation.MEMBERSHIP} - {
        Relation.LOCATION if name in ("geo", "place", "visits") else None,
        Relation.MEMBERSHIP if name == "groups" else None,
    }
    members = train.members[~train.of_kind(*chance)]
    together = members[:, train.span(kind)].T @ members[:, train.span(split.task.target)]
    assert not answers(split, kind) & set(zip(*together.nonzero(), strict=True))


@pytest.mark.parametrize(
    ("name", "secrets"),
    [("uploads", ["owner"]), ("search-uploads", ["owner"]), ("place", ["place", "lat", "lon"])],
)
def test_training_is_the_same_whatever_the_hidden_answers_are(name, secrets):
    images = TABLES["images"].with_columns(tags=pl.concat_list(pl.col("image").str.tail(1)))
    hidden, rest = images[:100], images[100:]
    swapped = hidden.with_columns(pl.col(secrets).reverse())
    trains = []
    for part in (hidden, swapped):
        graph = hypergraph(images=pl.concat([part, rest]))
        facts = PROTOCOLS[name].facts(graph)
        image = facts[PROTOCOLS[name].kinds.index(Kind.IMAGE)]
        chosen = np.isin(image, graph.numbers(Kind.IMAGE, hidden["image"]))
        trains.append(PROTOCOLS[name].hide(graph, facts[:, chosen]).train)
    assert contents(trains[0]) == contents(trains[1])
    assert trains[0].vertices.equals(trains[1].vertices)


def test_an_owner_stays_in_a_place_only_through_another_photo():
    images = {"image": list("abcd"), "owner": list("uuuv"), "place": list("ppqq")}
    graph = hypergraph(images=images)
    train = PROTOCOLS["uploads"].hide(graph, np.array([[0, 0], [1, 2]])).train
    assert contents(train) == [
        ("location", ["image:a", "image:b", "user:u", "geocluster:p"]),
        ("location", ["image:c", "image:d", "user:v", "geocluster:q"]),
        ("ownership", ["image:a", "user:u"]),
        ("ownership", ["image:d", "user:v"]),
    ]


@given(
    st.lists(
        st.tuples(st.sampled_from("uv"), st.none() | st.integers(0, 200), st.sampled_from("xy")),
        min_size=1,
        max_size=30,
    )
)
@settings(max_examples=15)
def test_an_owners_day_is_hidden_whole_and_undated_photos_by_their_tags(photos):
    owners, hours, tags = zip(*photos, strict=True)
    taken = [None if n is None else datetime(2020, 1, 1) + timedelta(hours=n) for n in hours]
    images = pl.DataFrame({"owner": owners, "tags": [[tag] for tag in tags]}).with_columns(
        image=pl.int_range(100, 100 + len(photos)).cast(pl.String),
        taken=pl.Series(taken, dtype=pl.Datetime),
    )
    split = PROTOCOLS["uploads-days"](hypergraph(images=images), 0, share=0.5)
    days = [(owner, tag if hour is None else hour // 24) for owner, hour, tag in photos]
    hidden = {day for day, is_hidden in zip(days, split.among, strict=True) if is_hidden}
    assert [day in hidden for day in days] == split.among.tolist()
    assert len(hidden) == round(len(set(days)) / 2)


def test_a_hidden_post_goes_whole_and_the_others_stay():
    taggings = {"user": [*"uuv", None, None], "image": list("aaabb"), "tag": list("xyxxy")}
    graph = hypergraph(taggings=taggings)
    facts = PROTOCOLS["tags"].facts(graph)
    split = PROTOCOLS["tags"].hide(graph, facts[:, facts[0] != 1])
    assert contents(split.train) == [("tagging", ["image:a", "user:v", "tag:x"])]


def test_hiding_a_follow_leaves_the_follow_back():
    graph = hypergraph(follows={"user": ["u", "v"], "followed": ["v", "u"]})
    split = PROTOCOLS["follows"].hide(graph, np.array([[1], [0]]))
    assert contents(split.train) == [("follow", ["user:u", "user:v"])]
    assert answers(split, Kind.USER) == {(1, 0)}


def test_a_search_passes_over_what_the_user_is_known_to_have_tagged():
    split = PROTOCOLS["search"](GRAPH, 0)
    allowed = allowed_in(split)
    tagged = split.train.links(Relation.TAGGING, Kind.USER, Kind.IMAGE)[split.asked[Kind.USER]]
    assert np.array_equal(allowed, tagged.toarray() == 0)


@pytest.mark.parametrize("name", ["favorites", "uploads", "geo", "friends", "groups", "search"])
def test_splits_nest(name):
    outer = PROTOCOLS[name](GRAPH, 0)
    inner = PROTOCOLS[name](outer.train, 0)
    kind = next(iter(outer.asked))
    assert len(inner)
    assert not answers(inner, kind) & answers(outer, kind)
    assert outer.among is None or not (outer.among & inner.among).any()


@given(st.floats(0.05, 0.95), st.integers(0, 1000))
def test_the_share_that_is_hidden_is_what_training_lacks(share, seed):
    protocol = PROTOCOLS["favorites"]
    split, whole = protocol(GRAPH, seed, share), protocol.facts(GRAPH)
    kept, hidden = set(zip(*protocol.facts(split.train), strict=True)), answers(split, Kind.USER)
    assert len(hidden) == round(share * whole.shape[1])
    assert kept == set(zip(*whole, strict=True)) - hidden


def test_a_sample_keeps_each_query_with_its_answers():
    split = PROTOCOLS["tags"](GRAPH, 0)
    sample = split.sample(25)
    rows = [split.queries.index(query) for query in sample.queries]
    assert len(sample) == 25
    assert (split.truth[rows] != sample.truth).nnz == 0
