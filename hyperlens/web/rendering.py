"""Fills the app's templates, which build on those of the saved pages, under a strict policy."""

from functools import cache
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader
from markupsafe import Markup
from starlette.responses import HTMLResponse, Response

from graph.model import Kind
from hyperlens.pages import render as pages
from hyperlens.pages.site import Site
from hyperlens.service.refusals import with_fields
from hyperlens.web.pictures import large_address, thumbnail_address
from hyperlens.web.trials import VISITOR
from hyperlens.web.visit import Visit
from ranking.lists.answers import Result

SHEETS_PATH = "/app/sheets"
_STATIC = files("hyperlens.web") / "static"
_SCREENS = {Kind.IMAGE: "/photo", Kind.USER: "/user", Kind.PLACE: "/place"}


class AppSite(Site):
    """Every name leads to a screen, and the service gives the pictures that it has."""

    sheets = f"{SHEETS_PATH}?at="

    def __init__(self, visit: Visit) -> None:
        self._visit = visit

    def link(self, kind: Kind | str, id: str) -> str:
        visit, kind = self._visit, Kind.PLACE if kind == "place" else Kind(kind)
        if kind is Kind.TAG:
            return visit.url("/search", q=id)
        if kind is Kind.GROUP:
            return visit.url("/people", group=id)
        if kind is Kind.IMAGE:  # its screen explains the list that it was met in
            words = None if visit.get("picture") else visit.get("q")
            return visit.url("/photo", id=id, method=visit.get("method"), q=words)
        return visit.url(_SCREENS[kind], id=id)

    def picture(self, image: Result, large: bool = False) -> dict[str, str]:
        home = self._visit.stored.home
        address = (large and large_address(home, image)) or thumbnail_address(home, image)
        return {"src": address, "loading": "lazy"} if address else super().picture(image, large)

    def message(self, text: str) -> str:
        return with_fields(text).replace(VISITOR, "new visitor")


def scripts() -> dict[str, str]:
    """By their names. `page.js` is what the saved pages have too."""
    own = (file for file in _STATIC.iterdir() if file.name.endswith(".js"))
    return {"page.js": pages.script(), **{file.name: file.read_text("utf-8") for file in own}}


@cache
def templates() -> Environment:
    """All compiled, so that the first screen is as quick as any."""
    shared = pages.templates()
    assert shared.loader is not None
    environment = shared.overlay(
        loader=ChoiceLoader([PackageLoader("hyperlens.web"), shared.loader])
    )
    for name in environment.list_templates():
        environment.get_template(name)
    return environment


@cache
def _style_and_headers() -> tuple[Markup, dict[str, str]]:
    """The style is in the page, so that the page for someone who is signed out has it too."""
    own = ((_STATIC / name).read_text("utf-8") for name in ("shell.css", "screens.css"))
    style = "\n".join([pages.style(), *own])
    policy = (
        f"default-src 'none'; script-src 'self'; style-src '{pages.digest(style)}'; "
        f"img-src 'self' data: blob: https: http:; connect-src 'self' {pages.TILE_SERVER}; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )
    return Markup(style), {
        "Content-Security-Policy": policy,
        "Cross-Origin-Opener-Policy": "same-origin",
        "Referrer-Policy": "same-origin",
        "X-DNS-Prefetch-Control": "off",
    }


def fill(template: str, visit: Visit | None, /, **values: object) -> str:
    values |= {"visit": visit, "site": visit and AppSite(visit), "style": _style_and_headers()[0]}
    return templates().get_template(f"app/{template}.html").render(values)


def page(html: str, status: int = 200) -> Response:
    return HTMLResponse(html, status, _style_and_headers()[1])
