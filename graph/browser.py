"""Neo4j Browser: its style, and links that open it with a query ready."""

import json
from importlib.resources import files

STYLE_FILE = files("graph") / "style.grass"


def style() -> str:
    """The style as JSON on one line, as the setting `browser.post_connect_cmd` needs it."""
    return json.dumps(json.loads(STYLE_FILE.read_text("utf-8")))
