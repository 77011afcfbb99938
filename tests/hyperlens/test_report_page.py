import io
import json
from dataclasses import replace

from PIL import Image

from graph.home import Home
from hyperlens.api.evaluating import history, recorded
from hyperlens.pages.render import templates
from hyperlens.pages.report import report
from hyperlens.pages.site import Site
from hyperlens.pages.standings import standings
from ranking.evaluation.report import Comparison, Estimate, Outcome, Report
from tests.chromium import chromium, visit
from tests.hyperlens.pictured import PHONE, serious_findings


def outcome(method, ndcg, ties=False):
    curve = tuple(ndcg / length for length in range(1, 11))
    gain = Estimate(ndcg - 0.1, ndcg - 0.11, ndcg - 0.09)
    score = Estimate(ndcg, ndcg - 0.01, ndcg + 0.01)
    return Outcome(method, score, gain, 0.5, curve, curve, curve, ties)


def evaluation(best=0.4):
    outcomes = outcome("blend", best, True), outcome("irh", 0.39, True), outcome("popular", 0.1)
    favorites = Comparison("favorites", "a user's favorites", "popular", 2000, 2500, outcomes)
    few = replace(favorites, protocol="future", queries=5)
    return Report(10, 0, (few, favorites), ("<b>note</b>",))


def words(locator):
    return [" ".join(text.split()) for text in locator.all_inner_texts()]


def test_the_report_opens_with_the_best_and_its_ties_and_folds_the_rest(tmp_path):
    file = tmp_path / "report.html"
    file.write_text(report(evaluation()), "utf-8")
    with chromium() as browser:
        page, outside = visit(browser, file.as_uri(), viewport=PHONE)
        assert words(page.locator(".verdict .title")) == [
            "blend is best, at 4.0 times the score of popular, the floor. irh ties with it."
        ]
        bars = words(page.locator("tr:visible"))
        assert bars == ["blend 0.400 best", "irh 0.390 tie", "popular 0.100 floor"]
        assert {"NDCG", "Hits@1", "Coverage"} < set(words(page.locator("dt")))
        assert page.get_by_text("<b>note</b>").is_visible()

        page.locator("summary").last.press("Enter")
        assert words(page.locator(".measures tr:visible"))[1] == (
            "blend 0.4000 0.3900 to 0.4100 +0.3000 +0.2900 to +0.3100 "
            "0.400 0.400 0.200 0.080 0.050 0.040 50.0%"
        )
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        for scheme, brightness in (("light", 255), ("dark", 28)):
            page.emulate_media(color_scheme=scheme)
            shot = page.locator("img:visible").screenshot()
            assert Image.open(io.BytesIO(shot)).getpixel((3, 3))[0] == brightness
        assert serious_findings(page) == []
        assert outside == []


def shown_history(home):
    page = "{% import 'evaluation.html' as e with context %}{{ e.history(rows) }}"
    return templates().from_string(page).render(rows=history(home), site=Site())


def test_the_history_shows_the_latest_verdict_and_its_trend(tmp_path):
    home = Home(tmp_path)
    assert "has not been evaluated" in shown_history(home)
    earlier = {"at": "2020-01-01T00:00:00+00:00", "seed": 0, "share": None, "test": False, "k": 10}
    earlier |= {"protocol": "favorites", "method": "blend", "floor": "popular", "queries": 90}
    earlier |= {"ndcg": 0.2, "gain": 0.1, "gain_low": -0.1, "gain_high": 0.3}
    home.evaluations.write_text(json.dumps(earlier))
    assert "blend scored highest." in shown_history(home)  # a row without a verdict

    recorded(home, evaluation(0.5), None, False)
    assert [each.best["protocol"] for each in standings(history(home))] == ["favorites", "future"]
    page = shown_history(home)
    assert "irh ties with it." in page
    assert "Gains: +0.100, +0.400" in page
