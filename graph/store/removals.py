"""Stores removals: for each, one indexed node that is neither a vertex nor a hyperedge."""

import hashlib
import json
from collections.abc import Sequence

import polars as pl

from graph.snapshot import REMOVAL_KEY
from graph.store.connection import Run
from graph.store.statements import EACH, lists

LABEL = "HyperlensRemoval"  # a constraint on a plainer label could bind another application

_PUT = f"""
    {EACH} MERGE (r:{LABEL} {{key: $key[i]}})
    SET r.at = datetime($at[i]), {", ".join(f"r.{name} = ${name}[i]" for name in REMOVAL_KEY)}"""
_DELETE = f"UNWIND $key AS key MATCH (r:{LABEL} {{key: key}}) DELETE r"


def removal_key(parts: Sequence[str | None]) -> str:
    """The `key` of a removal's node, from the values of REMOVAL_KEY in their order."""
    return hashlib.sha256(json.dumps(list(parts)).encode()).hexdigest()


def put_removals(run: Run, rows: pl.DataFrame) -> None:
    run(_PUT, key=_keys(rows), **lists(rows))


def delete_removals(run: Run, rows: pl.DataFrame) -> None:
    run(_DELETE, key=_keys(rows))


def _keys(rows: pl.DataFrame) -> list[str]:
    return [removal_key(parts) for parts in rows.select(REMOVAL_KEY).iter_rows()]
