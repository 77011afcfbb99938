"""The templates, which escape all text, and the one style and script that go with them."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hyperlens.pages import wording
from hyperlens.pages.chart import chart

TILE_SERVER = "https://tile.openstreetmap.org"


@cache
def templates() -> Environment:
    """Import its macros `with context`, and give that context a `site`."""
    environment = Environment(
        loader=PackageLoader("hyperlens.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(wording=wording, chart=chart, standings=_standings)
    return environment


def _standings(rows: Iterable[Mapping[str, Any]]) -> Sequence[object]:
    from hyperlens.pages.standings import standings  # `ranking.evaluation` is slow to import

    return standings(rows)


@cache
def style(maps: bool = True) -> str:
    ours = _ours("page.css", "cards.css", "evaluation.css")
    return "\n".join([ours, _leaflet("css"), _ours("map.css")]) if maps else ours


@cache
def script(maps: bool = True) -> str:
    """Our files share one scope, which no other script sees."""
    ours = _ours("page.js", "layers.js", "map.js") if maps else _ours("page.js")
    return f"{_leaflet('js') if maps else ''}\n;(() => {{\n{ours}}})();\n"


def _ours(*names: str) -> str:
    folder = files("hyperlens.pages") / "static"
    return "\n".join((folder / name).read_text("utf-8") for name in names)


def _leaflet(suffix: str) -> str:
    return (files("xstatic.pkg.leaflet") / "data" / f"leaflet.{suffix}").read_text("utf-8")


def render(template: str, maps: bool = False, **values: object) -> str:
    """One self-contained file, under a policy that allows no style or script but its own."""
    css, js = style(maps), script(maps)
    policy = (
        f"default-src 'none'; style-src '{digest(css)}'; script-src '{digest(js)}'; "
        f"img-src data: blob: https: http:; connect-src {TILE_SERVER}; "
        "base-uri 'none'; form-action 'none'"
    )
    page = templates().get_template(template)
    return page.render(style=Markup(css), script=Markup(js), policy=policy, **values)


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def digest(text: str) -> str:
    """How a content security policy names an inline style or script."""
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"
