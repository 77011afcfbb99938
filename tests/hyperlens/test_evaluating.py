"""The verdict, the history and the check for a nightly job."""

import io
import json
from dataclasses import replace

import pytest

from graph.home import Home
from hyperlens.api.evaluating import history, recorded
from hyperlens.output.reports import write_evaluation
from hyperlens.output.rows import Format
from ranking.evaluation import Comparison, Estimate, Outcome, Report


def comparison(protocol="future", queries=500, **scores):
    """Scores within 0.02 of each other tie. The floor is `popular`."""
    best, floor, curve = max(scores.values()), scores["popular"], (0.1,) * 10
    outcomes = [
        Outcome(
            method,
            Estimate(score, score - 0.02, score + 0.02),
            Estimate(score - floor, score - floor - 0.02, score - floor + 0.02),
            0.5,
            *[curve] * 3,
            ties_with_best=best - score < 0.02,
        )
        for method, score in sorted(scores.items(), key=lambda each: -each[1])
    ]
    return Comparison(protocol, "what comes next", "popular", queries, queries, tuple(outcomes))


def report(*comparisons):
    return Report(10, 0, comparisons)


@pytest.mark.parametrize(
    ("scores", "words", "has_gain"),
    [
        ({"blend": 0.3, "irh": 0.29}, "3.0 times the score of popular, the floor. irh ties", True),
        (
            {"blend": 0.15, "irh": 0.1},
            "blend is best, 50% above popular, the floor. No other",
            True,
        ),
        ({"blend": 0.11}, "no method clearly beats popular, the floor: blend ties with it", False),
        ({"blend": 0.05}, "no method clearly beats popular, the floor: the others are", False),
        ({"blend": 0.1, "irh": 0.3}, "irh is best", False),
        ({}, "only popular, the floor, was run", False),
    ],
)
def test_the_verdict(scores, words, has_gain):
    one = report(comparison(popular=0.1, **scores))
    assert words in one.verdict
    assert one.has_gain() == has_gain


def test_the_verdict_leads_with_enough_queries_and_says_where_the_default_loses():
    verdict = report(
        comparison("future", 5, popular=0.3, blend=0.1),
        comparison("favorites", popular=0.1, blend=0.3),
        comparison("friends", popular=0.1, blend=0.2, irh=0.3),
    ).verdict
    assert verdict.startswith("On favorites (what comes next), blend is best")
    assert verdict.endswith("beaten only by irh on friends.")


def written(evaluation, format):
    write_evaluation(out := io.StringIO(), format, evaluation)
    return out.getvalue()


def test_the_history_outlives_a_torn_line_and_shows_as_a_trend(tmp_path):
    home = Home(tmp_path)
    first, second = (report(comparison(popular=0.1, blend=score)) for score in (0.3, 0.2))
    assert "Trend" not in written(recorded(home, first, None, False), Format.TABLE)
    with home.evaluations.open("a") as file:
        file.write('{"at": "20')
    recorded(home, replace(first, k=5), None, False)
    latest = recorded(home, second, None, False)
    assert len(history(home)) == 6
    assert [row["gain"] for row in latest.trend("future")] == [0.2, 0.1]
    table = " ".join(written(latest, Format.TABLE).split())
    assert table.startswith(latest.verdict) and table.endswith("+0.200, +0.100")
    assert "Gains: +0.200, +0.100" in written(latest, Format.HTML)
    assert "blend is best" in json.loads(written(latest, Format.JSON).splitlines()[0])["verdict"]
