"""JSON Schemas of what the service takes and gives, derived from the types in Python."""

from typing import Any, get_args, get_type_hints

import polars as pl
from pydantic import TypeAdapter

from hyperlens.service import limits
from hyperlens.service.endpoints import Schema
from hyperlens.service.parameters import Parameters
from loaders.tables import COLUMNS, EVENT_TYPES, REQUIRED
from ranking.lists.answers import FOR_PAGES, Result

# Python's own sentence serves, except where it speaks of files.
SUMMARIES = {"/v1/similar": "Images that look like the one with this id."}
_DESCRIPTIONS = {
    "user": "A user's id.",
    "image": "An image's id.",
    "place": "A geocluster's id, words of a name, a town or a region's tag.",
    "near": "A position, as LAT,LON.",
    "tag": "A tag.",
    "words": 'What to look for: words, "a phrase", and -word for what to leave out.',
    "k": "How many results.",
    "explain": "Say why each result is there.",
    "among": "Only these ids.",
    "exclude": "Never these ids.",
    "with_tag": "Only images that have all these tags.",
    "within": "Only this many km from `near`, else from `place`, else from `image`.",
    "since": "Only images taken from this date on, such as 2024-05-31.",
    "until": "Only images taken up to this date.",
    "include_seen": "Include what the user already has. By default, only a search does.",
    "per_owner": "The most images of one owner. 0 is no cap.",
    "theta": "The parameter ϑ of irh, irh1 and qgso.",
    "gamma": "The weights γ of qgso for images, users, groups, places and tags.",
    "summary": "Group the results by what they show.",
    "cursor": "The `next` of the page before.",
    "fresh": "The share of a user's list that goes to new uploads.",
    "license": "Only images under one of these licences.",
    "owner": "Only images of these users.",
    "exclude_owner": "No images of these users.",
}
PICTURE: Schema = {
    "type": "string",
    "format": "binary",
    "description": "A picture to search by. The parameters are then in the address.",
}
_TEXT: Schema = {"type": "string"}
_TEXTS: Schema = {"type": "array", "items": _TEXT}


def reference(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _object(properties: Schema, *required: str, **more: Any) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required), **more}


def _array(items: Schema, **more: Any) -> Schema:
    return {"type": "array", "items": items, **more}


def of_parameters(parameters: Parameters) -> Schema:
    schema = parameters.model.model_json_schema()
    for name, described in schema["properties"].items():
        described.pop("title", None)
        if described.get("default") is None:
            described.pop("default", None)
        if name in _DESCRIPTIONS:
            described["description"] = _DESCRIPTIONS[name]
    return schema


def of_tables(columns: dict[str, list[str]]) -> Schema:
    """The body of an add, whose tables have these columns."""
    tables = {}
    for table, names in columns.items():
        cells = {name: _cell(COLUMNS[table][name], name in REQUIRED[table]) for name in names}
        if table == "events":
            cells["type"] = {**_TEXT, "examples": list(EVENT_TYPES)}
        row = _object(cells, *REQUIRED[table], additionalProperties=False)
        tables[table] = _array(row, maxItems=limits.ROWS)
    example = {"events": [{"user": "ana", "type": "favorite", "image": "42"}]}
    return _object(tables, additionalProperties=False, examples=[example])


def _cell(dtype: pl.DataType, is_required: bool) -> Schema:
    cell: dict[str, Any] = {"type": "string"}
    if isinstance(dtype, pl.List):
        cell = {"type": "array", "items": _cell(pl.Series(dtype=dtype.inner).dtype, True)}
    elif dtype.is_numeric():
        cell = {"type": "integer" if dtype.is_integer() else "number"}
    elif dtype.is_temporal():
        cell["format"] = "date-time"
    elif dtype == pl.Boolean:
        cell = {"type": "boolean"}
    return cell if is_required else {**cell, "type": [cell["type"], "null"]}


def _result() -> Schema:
    hints = get_type_hints(Result)
    properties: dict[str, Schema] = {
        name: TypeAdapter(get_args(hint)[0] if type(None) in get_args(hint) else hint).json_schema()
        for name, hint in hints.items()
        if name not in ("path", "why", "kind", *FOR_PAGES)
    }
    shares = {"type": "object", "additionalProperties": {"type": "number"}}
    properties |= {"kind": _TEXT, "why": _object({"text": _TEXT, "shares": shares}, "text")}
    return _object(properties, "rank", "kind", "id", "score")


def components() -> Schema:
    """The schemas that `reference` names."""
    answer = {
        "query": {"type": "object"},
        "method": _TEXT,
        "results": _array(reference("Result")),
        "next": {**_TEXT, "description": "The `cursor` of the next page. The last page has none."},
        "summary": _array(_object({"title": _TEXT, "best": _TEXT, "images": _TEXTS})),
        "corrected": {**_TEXT, "description": "What a search looked for, if it was corrected."},
        "notes": _TEXTS,
    }
    topic = {"rank": {"type": "integer"}, "weight": {"type": "number"}, "words": _TEXTS}
    counts = dict.fromkeys(["created", "changed", "deleted"], reference("Counts"))
    return {
        "Added": _object({**counts, "withheld": {"type": "integer"}, "notes": _TEXTS}),
        "Counts": {"type": "object", "additionalProperties": {"type": "integer"}},
        "Answer": _object(answer, "query", "method", "results"),
        "Result": _result(),
        "Topics": _array(_object(topic, *topic)),
        "Error": _object({"error": _TEXT, "field": _TEXT}, "error"),
    }
