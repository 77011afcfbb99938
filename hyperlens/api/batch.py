"""A table with a query a row, as `batch` and `rank` read it."""

from pathlib import Path
from typing import Any

import polars as pl

from graph.errors import InputError
from hyperlens.api import values
from hyperlens.api.queries import PARTS
from loaders.tabular.queries import read_cells
from ranking.data.query import Task
from ranking.lists.questions import ASKED_WITH


def read_queries(path: Path, task: Task) -> list[dict[str, Any]]:
    """A mapping for each row, from the columns that this task can be asked with."""
    cells, known = read_cells(path, PARTS), [part for part in ASKED_WITH[task] if part in PARTS]
    usable = [part for part in PARTS if part in cells.columns and part in known]
    if not usable:
        raise InputError(f"{path} needs a header with one of: {', '.join(known)}.")
    if "words" in usable and "image" in usable:  # in a log of searches, it is what was found
        usable.remove("image")
    queries = cells.select(usable)
    if queries.schema.get("tag") == pl.String:
        queries = queries.with_columns(pl.col("tag").str.split(";"))
    return queries.to_dicts()


def named_in(path: Path) -> tuple[list[str], list[str]]:
    """The users and the places in a table of queries."""
    queries = read_queries(path, Task.IMAGES)
    users, places = (
        [id for query in queries for id in values.ids(query.get(part))]
        for part in ("user", "place")
    )
    if not (users or places):
        raise InputError(f"{path} names no user and no place.")
    return users, places
