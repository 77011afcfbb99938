"""The blend where feedback has times. People leaf through albums, one image after the other."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.harness import DATA
from graph.delta import Delta
from graph.model import Kind, Relation
from ranking.blend.sequence_embedding import SEQUENCES
from ranking.data.base import Base
from ranking.evaluation.metrics import hits_of
from ranking.lists.questions import Question
from ranking.methods import BLEND, TRENDING
from ranking.splits import PROTOCOLS
from ranking.training import examples
from ranking.training.train import in_memory, learnable
from tests.ranking.noise import hypergraph
from tests.ranking.running import Trained
from tests.ranking.test_feeds import ago, ask, event

ALBUMS, LENGTH, USERS = "abcdef", 30, 150


def visits():
    """Rows of a user, an image and how many days ago. Each user leafs through three albums."""
    random, rows = np.random.default_rng(0), []
    for user in range(USERS):
        for album in random.choice(list(ALBUMS), 3, replace=False):
            first, days = random.integers(LENGTH), 1 + 300 * random.random()
            rows += [
                (f"u{user}", f"{album}{(first + n) % LENGTH}", days - n / 99) for n in range(5)
            ]
    return rows


def log(rows, type="favorite"):
    return [{"user": u, "type": type, "image": image, "at": ago(days)} for u, image, days in rows]


def graph_of(events):
    events = pl.DataFrame(events, schema_overrides={"at": pl.Datetime})
    images = events.select(pl.col("image").unique()).with_columns(title="Page " + pl.col("image"))
    return hypergraph(events=events, images=images)


def for_user(context, user, **options):
    return ask(context, question=Question(user=(user,)), **options)


def add(context, relation, user, *images, days=0.01):
    """In order, a minute apart."""
    ages = enumerate(reversed(images))
    return context.apply(Delta(links=[event(relation, user, i, days + n / 1440) for n, i in ages]))


@pytest.fixture(scope="module")
def trained():
    context = Trained(graph_of(log(visits())))
    for_user(context, "u0")
    ask(context, question=Question(image=("a1",)))
    return context


@pytest.fixture
def site(trained):
    context = Trained(trained.graph, like=trained)
    context.state = trained.state
    return context


@pytest.mark.parametrize("user", ["u0", "newcomer"])
def test_the_last_favorite_counts_at_once_and_most(site, user):
    ids, ranked = for_user(add(site, Relation.FAVORITE, user, "b20", "b21", "e9", "e10"), user)
    assert ids[0] == "e11"
    why = ranked.explain()[0]
    assert "because you just favoured “Page e" in why.text
    assert why.details["through"]["latest"][0] in ("e9", "e10")
    assert sum(why.shares.values()) == pytest.approx(1)
    assert not any("just" in reason or "week" in reason for reason in ranked.reasons())


@pytest.mark.parametrize("days", [1, -900])
def test_a_favorite_of_another_day_was_not_just_given(site, days):
    _, ranked = for_user(add(site, Relation.FAVORITE, "ana", "e10", days=days), "ana")
    assert "because you favoured “Page e10”" in ranked.explain()[0].text


def test_a_favorite_that_is_taken_back_leaves_no_trace(site):
    before = for_user(site, "u0")[0]
    add(site, Relation.FAVORITE, "u0", "e10")
    site.apply(Delta(links=[event(Relation.FAVORITE, "u0", "e10", weight=0)]))
    assert for_user(site, "u0")[0] == before


def test_a_visitor_is_shown_what_comes_next(site):
    for visit, wanted in ((("b3", "e9", "e10"), "e11"), (("e10", "b4", "b5"), "b6")):
        ids, ranked = ask(site, question=Question(image=visit))
        assert ids[0] == wanted
        assert "you" not in ranked.explain()[0].text


def test_a_view_leads_on_until_it_is_disliked(site):
    ids, ranked = for_user(add(site, Relation.VIEW, "ana", "c4", "e10"), "ana", k=30)
    assert ids[0].startswith("e")
    assert not any("e10" in why.text for why in ranked.explain())
    assert for_user(add(site, Relation.DISLIKE, "ana", "e10"), "ana")[0][0].startswith("c")


def test_a_dislike_lowers_what_goes_with_it(site):
    add(site, Relation.FAVORITE, "ana", "b20", "e10")
    before, _ = for_user(site, "ana", k=60)
    after, ranked = for_user(add(site, Relation.DISLIKE, "ana", "e12", "e13"), "ana", k=60)
    assert "e14" not in after[: before.index("e14") + 5]
    assert not any("dislikes" in why.shares for why in ranked.explain())


def test_only_what_rises_is_said_to(site):
    def rising():
        lists = (for_user(site, f"u{n}", k=170) for n in range(3))
        whys = (each for ids, ranked in lists for each in zip(ids, ranked.explain(), strict=True))
        return {id for id, why in whys if "rising this week" in why.text}

    before = rising()
    assert before <= {image for _, image, days in visits() if days < 7}
    for fan in range(40):
        add(site, Relation.FAVORITE, f"fan{fan}", "f29")
    assert "f29" in rising() - before


def test_a_collection_that_ended_years_ago_ranks_alike_and_claims_no_news(trained):
    old = Trained(graph_of(log((u, i, days + 4000) for u, i, days in visits())), like=trained)
    assert for_user(old, "u1")[0] == for_user(trained, "u1")[0]
    ids, ranked = for_user(add(old, Relation.FAVORITE, "ana", "e10"), "u1")
    assert ids[:3] == for_user(trained, "u1")[0][:3]
    said = " ".join([*(why.text for why in ranked.explain()), *ranked.reasons()])
    assert not any(word in said for word in ("just", "week", "trending"))


SHAPES = {
    "seconds": lambda n, days: 1 + days / 800,
    "decades": lambda n, days: days * 50,
    "a third undated": lambda n, days: None if n % 3 == 0 else days,
    "half imported at once": lambda n, days: min(days, 150),
    "strays": lambda n, days: {0: -9000, 1: 20000}.get(n % 200, days),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_order_is_found_in_times_of_any_shape(trained, shape):
    rows = [(u, i, SHAPES[shape](n, days)) for n, (u, i, days) in enumerate(visits())]
    context = Trained(graph_of(log(rows)), like=trained)
    add(context, Relation.FAVORITE, "ana", "b20", "b21", "e9", "e10")
    assert "e11" in for_user(context, "ana")[0][:2]


@pytest.mark.parametrize("days", [None, 3])
def test_without_an_order_in_time_nothing_is_trained_for_it(trained, days):
    def titles(graph):
        return {spec.name for spec in learnable(Base(graph)) if "favorites" in spec.name}

    assert titles(trained.graph) == {"reranker-favorites in time"}
    assert titles(graph_of(log((u, i, days) for u, i, _ in visits()))) == {"reranker-favorites"}


def test_a_collection_that_has_lost_its_times_can_renew_its_stale_models(trained):
    undated = graph_of(log((u, i, None) for u, i, _ in visits()))
    assert Trained(undated, like=trained).model(SEQUENCES).has(np.arange(9)).all()
    assert not Trained(undated).model(SEQUENCES).has(np.arange(9)).any()


@given(st.lists(st.tuples(st.integers(0, 99), st.booleans()), max_size=8))
def test_written_events_add_to_the_trends_once(trained, writes):
    """Some take the place of stored favorites, and some take those back."""
    rows, state, final = visits(), trained.state, {}
    for n, (row, stays) in enumerate(writes):
        delta = Delta(links=[event(Relation.FAVORITE, *rows[row][:2], -n / 99, stays)])
        state, final[row] = state.applied(delta).applied(delta), stays
    momentum = state.overlay.feed_index.momentum
    images = np.arange(trained.graph.count(Kind.IMAGE))
    for image, trend in zip(images[:40].tolist(), momentum.trends(images), strict=False):
        ages = momentum.now - momentum.ticks(momentum.liked_on(image))
        assert trend[:3] == pytest.approx(momentum.log.decays(ages)[:3].sum(axis=1), abs=0.02)
    assert momentum.now == len(rows) + sum(final.values())


@pytest.mark.skipif(not (DATA / "beauty").exists(), reason="needs the public data")
def test_the_blend_keeps_its_lead_on_a_real_collection(monkeypatch):
    """On the last tenth of beauty, and with a short training."""
    monkeypatch.setattr(examples, "QUERIES", (300, 300))
    rows = pl.read_csv(DATA / "beauty" / "favorites.csv").sort("at").tail(20_000)
    rows = rows.select(pl.col("user", "image").cast(str), pl.from_epoch("at"))
    split = PROTOCOLS["future"](hypergraph(favorites=rows)).sample(600)
    models = in_memory(split.train)
    ours, floor = (hits_of(models, each, split, 10).ndcg(10).mean() for each in (BLEND, TRENDING))
    assert ours > 0.18
    assert ours > 2 * floor
