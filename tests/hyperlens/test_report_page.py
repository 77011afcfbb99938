from hyperlens.pages.report import report
from ranking.evaluation.report import Comparison, Estimate, Outcome, Report
from tests.chromium import chromium, visit


def outcome(method, ndcg):
    curve = tuple(ndcg / length for length in range(1, 11))
    gain = Estimate(ndcg - 0.1, ndcg - 0.11, ndcg - 0.09)
    return Outcome(method, Estimate(ndcg, ndcg - 0.01, ndcg + 0.01), gain, 0.5, curve, curve, curve)


def test_the_report_shows_measures_and_curves_on_a_phone(tmp_path):
    outcomes = (outcome("blend", 0.4), outcome("popular", 0.1))
    comparison = Comparison("favorites", "a user's favorites", "popular", 2000, 2500, outcomes)
    file = tmp_path / "report.html"
    file.write_text(report(Report(10, 0, (comparison,), ("<b>note</b>",))), "utf-8")
    with chromium() as browser:
        page, outside = visit(browser, file.as_uri(), viewport={"width": 360, "height": 700})
        _, best, floor = (" ".join(row.split()) for row in page.locator("tr").all_inner_texts())
        assert best == (
            "blend 0.4000 0.3900 to 0.4100 +0.3000 +0.2900 to +0.3100 "
            "0.400 0.400 0.200 0.080 0.050 0.040 50.0%"
        )
        assert "floor" in floor
        assert page.get_by_text("<b>note</b>").is_visible()
        assert page.evaluate("document.images[0].naturalWidth") > 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert outside == []
