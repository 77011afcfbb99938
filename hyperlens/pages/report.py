"""An evaluation as a page: the verdict first, and the figures folded away under it."""

from hyperlens.pages.render import data_url, render
from hyperlens.pages.site import Site
from hyperlens.pages.standings import standings
from ranking.evaluation.plots import curves
from ranking.evaluation.report import CUTS, Report


def report(evaluation: Report) -> str:
    """One HTML file. Each plot is an image, so that its style stays out of the page's."""
    found = standings(evaluation.history or evaluation.rows())
    return render(
        "report.html",
        report=evaluation,
        standing_of={each.best["protocol"]: each for each in found},
        cuts=CUTS,
        plot=lambda comparison: data_url(curves([comparison]).encode(), "image/svg+xml"),
        site=Site(),
    )
