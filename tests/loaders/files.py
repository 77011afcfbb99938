"""Reads a table from its text."""

from pathlib import Path

from loaders.sources import read
from loaders.tables import ReadOptions

CASES = Path(__file__).parents[1] / "cases" / "files"


def parsed(folder, name, text, **options):
    """` / ` stands for a line end."""
    (folder / name).write_text(text.replace(" / ", "\n"), encoding="utf-8")
    return read([folder / name], ReadOptions(**options))


def events_of(tables):
    """Each event as its user, type and targets, with spaces between."""
    rows = tables.frames["events"].select("user", "type", "image", "other", "tag").rows()
    return [" ".join(filter(None, row)) for row in rows]
