"""The measures, the proof that nothing leaks, and tests that are given as a collection."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from graph.errors import InputError
from graph.model import Kind, Relation
from ranking.evaluation import evaluate
from ranking.evaluation.metrics import Hits, estimate, hits_of, resampled_means
from ranking.evaluation.plots import curves
from ranking.evaluation.test_set import GivenAnswers
from ranking.methods import method_named
from ranking.splits import IN_TIME, PROTOCOLS
from tests.ranking.noise import hypergraph, noise, snapshot
from tests.ranking.running import Trained

TABLES = noise()
GRAPH = hypergraph(**TABLES)
CHANCE = 0.2  # above the NDCG of a random list in every protocol that is held to it


def test_the_measures_of_two_known_lists():
    hits = np.array([[1, 0, 1], [0, 1, 0]], bool)
    marks = Hits(np.array([[5, 6, 7], [5, 8, -1]]), hits, wanted=np.array([4, 1]))
    second = 1 / np.log2(3)
    assert marks.ndcg(3) == pytest.approx([1.5 / (1.5 + second), second])
    assert marks.ndcg(1) == pytest.approx([1, 0])
    assert marks.precision()[:, 2] == pytest.approx([2 / 3, 1 / 3])
    assert marks.recall()[:, 2] == pytest.approx([1 / 2, 1])
    assert marks.f1()[:, 2] == pytest.approx([4 / 7, 1 / 2])
    assert (marks.distinct(1), marks.distinct(3)) == (1, 4)


def test_intervals_have_the_usual_width_and_are_paired():
    values = np.random.default_rng(0).normal(size=900)
    first, second = resampled_means(np.stack([values, values + 0.01]), seed=0)
    _, low, high = estimate(values.mean(), first)
    assert high - low == pytest.approx(2 * 1.96 / 30, rel=0.15)
    assert estimate(0.01, second - first) == pytest.approx((0.01, 0.01, 0.01))


@pytest.mark.parametrize(
    "name", ["favorites", "uploads", "geo", "place", "visits", "friends", "groups", "tags"]
)
def test_nothing_hidden_reaches_training(name):
    """On noise no method beats chance, though it finds the answers once they are let in."""
    split = PROTOCOLS[name](GRAPH, 0)
    whole, irh = Trained(GRAPH), method_named("irh", split.task)

    def let_in(requests):
        return whole.run(lambda state: list(irh.score([replace(r, state=state) for r in requests])))

    leaking = hits_of(Trained(split.train), replace(irh, score=let_in), split, 10)
    honest = evaluate(GRAPH, [name], ["blend", "irh"])[name]
    assert max(outcome.ndcg.value for outcome in honest.outcomes) < CHANCE
    assert leaking.ndcg(10).mean() > 2 * CHANCE


def test_the_leaking_protocol_leaks():
    graph = hypergraph(
        images=TABLES["images"].with_columns(tags=pl.concat_list(pl.col("image").str.tail(1)))
    )
    report = evaluate(graph, ["uploads", "uploads-leaking"], ["irh"])
    assert report["uploads"]["irh"].ndcg.value < CHANCE
    assert report["uploads-leaking"]["irh"].ndcg.value > 0.9


def clubs():
    """Twenty clubs of ten users, who each favour seven of their club's ten photos."""
    pairs = [(u, u // 10 * 10 + (u + i) % 10) for u in range(200) for i in range(7)]
    return pl.DataFrame(pairs, ["user", "image"], orient="row").cast(pl.String)


def test_planted_taste_is_found_and_beats_the_floor():
    comparison = evaluate(hypergraph(favorites=clubs()))["favorites"]
    floor = comparison["popular"]
    assert {each.method for each in comparison.outcomes[:-1]} == {"blend", "irh", "irh1", "qgso"}
    assert floor.gain == (0, 0, 0)
    assert comparison.outcomes[0].ties_with_best and not floor.ties_with_best
    for outcome in comparison.outcomes[:-1]:
        assert outcome.ndcg.low < outcome.ndcg.value < outcome.ndcg.high
        assert outcome.gain.low > 0.3
        assert outcome.coverage > 0.9 > 0.2 > floor.coverage


def test_the_protocols_in_time_lead_and_have_trending_for_a_floor():
    days = np.random.default_rng(0).permutation(clubs().height) * np.timedelta64(1, "h")
    graph = hypergraph(favorites=clubs().with_columns(at=np.datetime64("2020-01-01", "us") + days))
    report = evaluate(graph, ["favorites", "future"], ["irh"], queries=50)
    assert [(each.protocol, each.floor) for each in report.comparisons] == [
        ("future", "trending"),
        ("favorites", "popular"),
    ]
    assert report.verdict.startswith("On future (") and "irh is best" in report.verdict
    assert report.has_gain()


def test_the_default_is_every_honest_protocol_that_applies():
    report = evaluate(GRAPH, methods=["popular", "plain"], queries=40, k=3)
    assert {each.protocol for each in report.comparisons} == set(PROTOCOLS) - {
        "uploads-leaking",
        "follows",
        *IN_TIME,
    }
    assert report == evaluate(GRAPH, methods=["popular", "plain"], queries=40, k=3)
    assert report["tags"].queries == 40 < report["tags"].possible
    rows = json.loads(json.dumps(report.rows(), allow_nan=False))
    assert all({"ndcg", "coverage", "f1@8", "hits@1"} < set(row) for row in rows)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"protocols": ["likes"]}, "Choose from future"),
        ({"methods": ["magic"]}, "Choose from blend"),
        ({"protocols": ["follows"]}, "nothing to ask for"),
        ({"protocols": ["friends"], "methods": ["hosvd"]}, "none of these methods"),
        ({"protocols": ["future"]}, "needs favorites with times"),
        ({"share": 1.0}, "between 0 and 1"),
        ({"k": 0}, "`k=` must be"),
        ({"seed": -1}, "negative"),
        ({"test": snapshot(favorites={"user": ["x"], "image": ["y"]})}, "not loaded"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(GRAPH, **arguments)


def test_a_test_collection_scores_the_same_whether_or_not_it_was_loaded_too():
    favorites = clubs().sample(fraction=1, shuffle=True, seed=0)
    strangers = pl.DataFrame({"user": ["new", "0"], "image": ["0", "new"]})
    test = snapshot(favorites=pl.concat([favorites[:150], strangers]))
    apart, overlapping = (
        evaluate(hypergraph(favorites=loaded), methods=["irh"], test=test)
        for loaded in (favorites[150:], favorites)
    )
    assert apart == overlapping
    assert apart["favorites"].queries == favorites[:150]["user"].n_unique()
    assert apart["favorites"]["irh"].ndcg.value > 0.4
    assert "left out 2 " in apart.notes[0]


def test_one_table_of_a_test_is_kept_from_the_protocols_of_the_others():
    test = hypergraph(favorites=TABLES["favorites"][:300], friends=TABLES["friends"][:100])
    given = GivenAnswers(GRAPH, test)
    favorites, friends = given.split("favorites"), given.split("friends")
    known = friends.train.links(Relation.FAVORITE, Kind.USER, Kind.IMAGE)
    assert favorites.truth.nnz > 250
    assert known[favorites.asked[Kind.USER]].multiply(favorites.truth).sum() == 0


def test_a_test_position_counts_for_the_nearest_place():
    images, secret = TABLES["images"], ["place", "lat", "lon"]
    loaded = pl.concat([images[:50].drop(secret), images[50:]], how="diagonal")
    graph = hypergraph(images=loaded)
    split = GivenAnswers(graph, hypergraph(images=images[:50].select("image", "lat", "lon"))).split(
        "place"
    )
    asked = graph.table(Kind.IMAGE)["id"].gather(split.asked[Kind.IMAGE])
    found = graph.table(Kind.PLACE)["id"].gather(split.truth.indices)
    assert dict(zip(asked, found, strict=True)) == dict(images[:50]["image", "place"].rows())


def test_the_curves_are_svg_with_the_papers_names():
    report = evaluate(GRAPH, ["uploads", "geo"], ["irh1", "irh", "qgso"], queries=30)
    svg = curves(report.comparisons)
    words = {text.strip() for text in ElementTree.fromstring(svg).itertext()}
    assert {"IRH1", "IRH", "QGSO", "Geo-IRH", "Recall", "Precision"} < words
    assert svg == curves(report.comparisons)
