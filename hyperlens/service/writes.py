"""The endpoints that add to the collection, and forget."""

import re
from dataclasses import asdict
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from graph.errors import InputError
from hyperlens.api.collection import Collection
from hyperlens.service import limits, schemas
from hyperlens.service.bodies import read_object
from hyperlens.service.endpoints import JSON, Endpoint
from hyperlens.service.lanes import Lanes
from hyperlens.service.logs import collected_notes
from hyperlens.service.parameters import Parameters
from hyperlens.service.refusals import Refusal, json_response, mistake, with_fields
from hyperlens.service.tokens import Access
from loaders.tables import COLUMNS

_TABLES = {
    table: [column for column in columns if column not in ("path", "stored_origin")]
    for table, columns in COLUMNS.items()
}
_BAD_ROW = re.compile(r"(?m)^\w+\[\d+\]")  # as in "events[3]: ..."
_REFUSALS = (400, 413, 429, 503)


def write_endpoints(collection: Collection, lanes: Lanes) -> list[Endpoint]:
    forgetting = Parameters(Collection.forget)

    async def add(request: Request) -> Response:
        with lanes.adds.place():
            tables = await read_object(request)
            return await lanes.adds.run(partial(_add, collection, tables))

    async def forget(request: Request) -> Response:
        with lanes.forgets.place():
            given = forgetting.read(request.scope["query_string"], await read_object(request))
            return await lanes.forgets.run(partial(_forget, collection, given))

    return [
        Endpoint(
            "POST",
            "/v1/add",
            "Add rows of any tables, all or none. The answer comes once Neo4j has committed.",
            add,
            Access.WRITE,
            answer={JSON: schemas.reference("Added")},
            body={JSON: schemas.of_tables(_TABLES)},
            refusals=_REFUSALS,
        ),
        Endpoint(
            "POST",
            "/v1/forget",
            "Remove users and images for good, and count what went.",
            forget,
            Access.FORGET,
            answer={JSON: schemas.reference("Counts")},
            body={JSON: schemas.of_parameters(forgetting)},
            refusals=_REFUSALS,
        ),
    ]


def _add(collection: Collection, tables: dict[str, Any]) -> Response:
    _check_tables(tables)
    try:
        with collected_notes():
            report = collection.add(**tables)
    except InputError as error:
        row = _BAD_ROW.search(message := with_fields(str(error)))
        raise Refusal(400, message, row[0] if row else None) from None
    return json_response(asdict(report))


def _check_tables(tables: dict[str, Any]) -> None:
    """What `add` would take from a program, but not from a request. It checks the cells itself."""
    count = 0
    for table, rows in tables.items():
        if table not in _TABLES:
            raise Refusal(400, f"`{table}` is no table. Choose from {', '.join(_TABLES)}.", table)
        if not isinstance(rows, list | None):
            raise Refusal(400, f"`{table}` must be a list of rows, each an object.", table)
        if (count := count + len(rows or ())) > limits.ROWS:
            raise Refusal(413, f"One request takes up to {limits.ROWS:,} rows. Split them.", table)
        for number, row in enumerate(rows or ()):
            if isinstance(row, dict) and "path" in row:
                field = f"{table}[{number}].path"
                fix = "Send the picture to /v1/picture, or give its `url`."
                raise Refusal(400, f"{field}: a request cannot name a file. {fix}", field)


def _forget(collection: Collection, given: dict[str, Any]) -> Response:
    try:
        with collected_notes():
            return json_response(collection.forget(**given))
    except InputError as error:
        raise mistake(error, given) from None
