"""An evaluation as a page of tables and curves."""

from hyperlens.pages.render import data_url, render
from ranking.evaluation.plots import curves, trend
from ranking.evaluation.report import CUTS, Report
from ranking.evaluation.verdict import on_one


def report(evaluation: Report) -> str:
    """One HTML file. Each plot is an image, so that its style stays out of the page's."""
    return render(
        "report.html",
        report=evaluation,
        cuts=CUTS,
        verdict=on_one,
        plot=lambda comparison: _image(curves([comparison])),
        plot_trend=lambda rows: _image(trend(rows)),
    )


def _image(svg: str) -> str:
    return data_url(svg.encode(), "image/svg+xml")
