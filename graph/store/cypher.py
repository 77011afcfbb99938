"""Running a person's own Cypher, with results as plain values."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from neo4j.exceptions import ClientError
from neo4j.graph import Node, Path, Relationship
from neo4j.spatial import Point, WGS84Point

from graph.errors import InputError
from graph.store.connection import Connection

# The classes of Neo4j's status codes that put the fault in the query.
_MISTAKES = (".Statement.", ".Schema.", ".Procedure.", ".Security.Forbidden")


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]  # values that JSON can hold
    changes: dict[str, int]  # such as nodes_created


def run(connection: Connection, query: str, parameters: Mapping[str, Any], write: bool) -> Table:
    if not query.strip():
        raise InputError("The query is empty.")
    with connection.session(write=write) as session:
        try:
            result = session.run(query, dict(parameters))
            rows = [[plain(value) for value in record] for record in result]
            counters = vars(result.consume().counters)
        except ClientError as error:
            if "AccessMode" in str(error.code):
                raise InputError("This query writes. Give `write=` to allow that.") from error
            if any(mistake in str(error.code) for mistake in _MISTAKES):
                raise InputError(str(error.message)) from error
            raise
    changes = {name: count for name, count in counters.items() if not name.startswith("_")}
    return Table(list(result.keys()), rows, changes)


def plain(value: Any) -> Any:
    match value:
        case float() if not math.isfinite(value):
            return str(value)
        case None | bool() | int() | float() | str():
            return value
        case Node():
            return {"labels": sorted(value.labels), "properties": plain(dict(value))}
        case Relationship():
            return {"type": value.type, "properties": plain(dict(value))}
        case Path():
            return {"nodes": plain([*value.nodes]), "relationships": plain([*value.relationships])}
        case Point():
            axes = ("lon", "lat", "height") if isinstance(value, WGS84Point) else "xyz"
            return dict(zip(axes, value, strict=False))
        case {"picture_embedding": list(numbers)}:  # it is whole only as a column of its own
            return plain({**value, "picture_embedding": f"{len(numbers)} numbers"})
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case list():
            return [plain(item) for item in value]
        case bytes() | bytearray():
            return value.hex()
    return value.iso_format() if hasattr(value, "iso_format") else str(value)
