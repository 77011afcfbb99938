"""The pieces of Cypher, and the form of parameters, that reading and writing share."""

import re
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from graph.model import ADDED, Kind

EACH = "UNWIND range(0, $count - 1) AS i"
# Whether the node `p` is hidden. Cypher can set any value, and only a clear no shows an image.
IS_HIDDEN = """CASE WHEN p.hidden IS NOT NULL THEN NOT
    toLower(trim(coalesce(toStringOrNull(p.hidden), ''))) IN ['false', 'no', '0', '0.0'] END"""

_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def kind_of(node: str) -> str:
    """Cypher for the kind of a vertex."""
    return f"""CASE {" ".join(f"WHEN {node}:{kind.label} THEN '{kind}'" for kind in Kind)} END"""


def with_ids(node: str, kind: Kind, ids: str) -> str:
    """Cypher that matches the vertices whose id is in the list `ids`, always by the index."""
    label = kind.label
    return f"MATCH ({node}:{label}:Vertex) USING INDEX {node}:{label}(id) WHERE {node}.id IN {ids}"


def id_forms(*ids: str) -> list[str | int]:
    """The values that nodes with these ids may hold, as one made by hand can have a number."""
    return [*ids, *(int(id_) for id_ in ids if _WHOLE_NUMBER.fullmatch(id_))]


def as_microseconds(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def as_time(since_1970: int | None) -> datetime | None:
    """The time that `microseconds` gave."""
    return None if since_1970 is None else _EPOCH + since_1970 * _MICROSECOND


def microseconds(value: str) -> str:
    """Cypher for any date or time, and for the milliseconds that `timestamp()` gives."""
    return f"""CASE WHEN {value} IS NOT NULL THEN [t IN [CASE
        WHEN {value} IS :: ZONED DATETIME THEN {value}
        WHEN {value} IS :: LOCAL DATETIME THEN datetime({{datetime: {value}, timezone: 'UTC'}})
        WHEN {value} IS :: DATE THEN datetime({{date: {value}, timezone: 'UTC'}})
        WHEN {value} IS :: INTEGER THEN datetime({{epochMillis: {value}}}) END]
        WHERE 0 < t.year < 10000 | t.epochMillis * 1000 + t.microsecond % 1000][0] END"""


# Matches the hyperedge `e` of each row, unless an application has renewed it since it was read.
EACH_UNTOUCHED = f"""{EACH} MATCH (e) WHERE id(e) = $node[i]
    AND coalesce({microseconds("e.at")}, 0) = $read_at[i]
    AND coalesce(e.origin = '{ADDED}', false) = $was_added[i]"""


def as_read(at: pl.Expr, origin: pl.Expr) -> list[pl.Expr]:
    """The columns by which EACH_UNTOUCHED knows a hyperedge."""
    return [
        at.dt.epoch("us").fill_null(0).alias("read_at"),
        origin.eq_missing(ADDED).alias("was_added"),
    ]


def lists(rows: pl.DataFrame) -> dict[str, Any]:
    """A parameter for each column. Parallel lists are far cheaper to send and read than maps."""
    texts = rows.with_columns(pl.col(pl.Datetime).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ"))
    columns = {c.name: c.to_list() if c.null_count() < len(c) else None for c in texts}
    return {"count": len(rows), **columns}
