"""Made-up answers, and their pages in a browser."""

from dataclasses import replace

from axe_playwright_python.sync_playwright import Axe

from graph.model import Kind
from ranking.data.query import Task
from ranking.lists.answers import Answer, Result
from ranking.lists.questions import Question

PHONE, WIDE = {"width": 360, "height": 700}, {"width": 1280, "height": 800}
ATHENS, DELPHI = {"lat": 37.97, "lon": 23.73}, {"lat": 38.48, "lon": 22.5}


def image(rank, **known):
    return Result(rank, Kind.IMAGE, known.pop("id", f"i{rank}"), 1 / rank, **known)


def answer(*results, **more):
    return replace(Answer(Question(user=("ana",)), Task.IMAGES, "blend", results), **more)


def serious_findings(page):
    """What axe holds against the page, in light and in dark."""
    found = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        violations = Axe().run(page).response["violations"]
        found += [
            (scheme, each["id"], each["nodes"][0]["html"])
            for each in violations
            if each["impact"] in ("serious", "critical")
        ]
    return found
