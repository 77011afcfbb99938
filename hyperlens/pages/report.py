"""An evaluation as a page of tables and curves."""

from hyperlens.pages.render import data_url, render
from ranking.evaluation.plots import curves
from ranking.evaluation.report import CUTS, Report


def report(evaluation: Report) -> str:
    """One HTML file. Each plot is an image, so that its style stays out of the page's."""
    return render(
        "report.html",
        report=evaluation,
        cuts=CUTS,
        plot=lambda comparison: data_url(curves([comparison]).encode(), "image/svg+xml"),
    )
