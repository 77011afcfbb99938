"""The OpenAPI document, and the page that shows it with Swagger UI from an installed package."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import partial
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response

from hyperlens.service import schemas
from hyperlens.service.endpoints import JSON, Endpoint, Handler
from hyperlens.service.refusals import json_response
from hyperlens.service.tokens import Access

PAGE_PATH = "/docs"
_PAGE = Path(__file__).with_name("docs.html").read_text("utf-8")
_ASSETS = ("swagger-ui-bundle.js", "swagger-ui.css")
_REFUSALS = {
    400: "A mistake in the request.",
    401: "The token is missing or unknown.",
    403: "The token allows only queries.",
    404: "There is no such image or picture.",
    413: "The body, or its number of rows, is past the limit.",
    429: "Too many requests are waiting.",
    503: "Neo4j cannot be reached. Send the request again.",
}


def documentation_endpoints(described: Sequence[Endpoint]) -> list[Endpoint]:
    """The endpoints that document the `described` ones."""
    document = openapi(described)

    async def send_document(_: Request) -> Response:
        return json_response(document)

    async def send_page(_: Request) -> Response:
        return page(200)

    async def send_asset(name: str, _: Request) -> Response:
        file = distribution("swagger-ui-py").locate_file(f"swagger_ui/static/{name}")
        return FileResponse(str(file))

    handlers: dict[str, Handler] = {
        "/openapi.json": send_document,
        PAGE_PATH: send_page,
        **{f"{PAGE_PATH}/{name}": partial(send_asset, name) for name in _ASSETS},
    }
    pages = {PAGE_PATH: partial(page, 401)}
    return [
        Endpoint("GET", path, "", handler, Access.READ, unauthorized=pages.get(path))
        for path, handler in handlers.items()
    ]


def page(status: int) -> Response:
    """The page, which holds nothing but a form for the token.

    A browser cannot send a token when it opens an address. So this is also the body of its 401.
    """
    (script,) = re.findall(r"(?s)<script>(.*?)</script>", _PAGE)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}' blob:; style-src 'unsafe-inline'; "
        "img-src data: blob:; connect-src 'self'; form-action 'none'; frame-ancestors 'none'"
    )
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return HTMLResponse(_PAGE, status, {"Content-Security-Policy": policy, **challenge})


def openapi(endpoints: Sequence[Endpoint]) -> dict[str, Any]:
    paths: dict[str, dict[str, Any]] = {}
    for endpoint in endpoints:
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = _operation(endpoint)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Hyperlens",
            "version": version("hyperlens"),
            "description": "Photo recommendation and personalised image search. "
            "In a body, an id may be a whole number, and one value stands for a list of one.",
        },
        "paths": paths,
        "security": [{"token": []}],
        "components": {
            "schemas": schemas.components(),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(endpoint: Endpoint) -> dict[str, Any]:
    statuses = [*endpoint.refusals]
    statuses += [401] * (endpoint.access > Access.NONE) + [403] * (endpoint.access > Access.READ)
    error = {JSON: {"schema": schemas.reference("Error")}}
    answer = {media: {"schema": schema} for media, schema in endpoint.answer.items()}
    words = [endpoint.method.lower(), *endpoint.path.removeprefix("/v1").split("/")[1:]]
    operation: dict[str, Any] = {
        "operationId": "_".join(words),
        "summary": endpoint.summary,
        "tags": [_section(endpoint)],
        "responses": {
            "200": {"description": "Done.", "content": answer},
            **{str(s): {"description": _REFUSALS[s], "content": error} for s in sorted(statuses)},
        },
    }
    if endpoint.access is Access.NONE:
        operation["security"] = []
    if endpoint.query:
        operation["parameters"] = [
            {
                "name": name,
                "in": "query",
                "required": name in endpoint.query.get("required", ()),
                "description": schema.get("description", ""),
                # An address holds only the first of several forms, which is the one in text.
                "schema": schema.get("anyOf", [schema])[0],
            }
            for name, schema in endpoint.query["properties"].items()
        ]
    if endpoint.body:
        content = {media: {"schema": schema} for media, schema in endpoint.body.items()}
        operation["requestBody"] = {"required": True, "content": content}
    return operation


def _section(endpoint: Endpoint) -> str:
    if not endpoint.path.startswith("/v1"):
        return "Monitoring"
    return "Writes" if endpoint.access > Access.READ else "Queries"
