"""The Starlette application: it checks the token, turns errors into answers, and records."""

import time
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graph.errors import HyperlensError
from graph.outage import UnavailableError
from hyperlens.service import documentation
from hyperlens.service.endpoints import Endpoint
from hyperlens.service.logs import log, log_failure
from hyperlens.service.monitoring import Metrics
from hyperlens.service.refusals import Refusal
from hyperlens.service.tokens import Access, Tokens

_HEADERS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]
_METHODS = frozenset(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"])


def application(endpoints: Sequence[Endpoint], tokens: Tokens, metrics: Metrics) -> Starlette:
    """The endpoints of one path must be next to each other."""
    routes = []
    for path, group in groupby(endpoints, lambda endpoint: endpoint.path):
        methods = {endpoint.method: endpoint for endpoint in group}
        routes.append(Route(path, partial(_handle, methods), methods=list(methods)))
    open_paths = {endpoint.path for endpoint in endpoints if endpoint.access is Access.NONE}
    app = Starlette(
        routes=routes,
        middleware=[
            Middleware(_Recording, {route.path for route in routes}, metrics),
            Middleware(_Authentication, tokens, open_paths),
        ],
        exception_handlers={HTTPException: _not_routed},
    )
    app.router.redirect_slashes = False
    return app


class _Recording:
    """Logs and counts each request, by its method, endpoint and status alone."""

    def __init__(self, app: ASGIApp, paths: set[str], metrics: Metrics) -> None:
        self._app, self._paths, self._metrics = app, paths, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), 500

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        await self._app(scope, receive, sending)
        seconds = time.perf_counter() - start
        # An unknown path is the caller's own text, which may hold anything.
        path = scope["path"] if scope["path"] in self._paths else "(unknown)"
        method = scope["method"] if scope["method"] in _METHODS else "(other)"
        self._metrics.record(method, path, status, seconds)
        log.info("%s %s %d %.1f ms", method, path, status, seconds * 1000)


class _Authentication:
    """Refuses a request without a token before it is routed, and notes the access of any other."""

    def __init__(self, app: ASGIApp, tokens: Tokens, open_paths: set[str]) -> None:
        self._app, self._tokens, self._open_paths = app, tokens, open_paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        authorization = Headers(scope=scope).get("authorization", "")
        scope["auth"] = self._tokens.access(authorization.encode("latin-1"))
        respond: ASGIApp
        if scope["auth"] is not Access.NONE or scope["path"] in self._open_paths:
            respond = self._app
        elif scope["path"] == documentation.PAGE_PATH:
            respond = documentation.page(401)
        else:
            message = "Send a valid token in the header `Authorization: Bearer TOKEN`."
            respond = Refusal(401, message).response()
        await respond(scope, receive, send)


async def _handle(methods: dict[str, Endpoint], request: Request) -> Response:
    endpoint = methods["GET" if request.method == "HEAD" else request.method]
    try:
        if request.auth < endpoint.access:
            raise Refusal(403, "This token allows only queries.")
        return await endpoint.handler(request)
    except Refusal as refusal:
        return refusal.response()
    except UnavailableError:
        return Refusal(503, "Neo4j cannot be reached. Send the request again shortly.").response()
    except Exception as error:
        log_failure(f"{endpoint.method} {endpoint.path}", error)
        cause = str(error) if isinstance(error, HyperlensError) else "The service's log says where."
        return Refusal(500, f"The request failed. {cause}").response()


async def _not_routed(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException) and error.status_code == 405 and error.headers:
        return Refusal(405, f"This path takes {error.headers['Allow']}.").response(error.headers)
    return Refusal(404, f"There is no such path. {documentation.PAGE_PATH} lists them.").response()
