"""The Starlette application: it checks who asks, turns errors into answers, and records."""

import time
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection, Request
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
from hyperlens.service.sessions import Sessions
from hyperlens.service.tokens import Access, Tokens

_HEADERS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]
_NOT_EMBEDDED = (b"cross-origin-resource-policy", b"same-origin")  # what a cookie gave access to
_METHODS = frozenset(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"])


def application(
    endpoints: Sequence[Endpoint], tokens: Tokens, sessions: Sessions, metrics: Metrics
) -> Starlette:
    """The endpoints of one path must be next to each other."""
    routes = []
    for path, group in groupby(endpoints, lambda endpoint: endpoint.path):
        methods = {endpoint.method: endpoint for endpoint in group}
        routes.append(Route(path, partial(_handle, methods), methods=list(methods)))
    app = Starlette(
        routes=routes,
        middleware=[
            Middleware(_Recording, {route.path for route in routes}, metrics),
            Middleware(_Authentication, endpoints, tokens, sessions),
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
                message["headers"] += [_NOT_EMBEDDED] if scope["user"] else []
            await send(message)

        await self._app(scope, receive, sending)
        seconds = time.perf_counter() - start
        # An unknown path is the caller's own text, which may hold anything.
        path = scope["path"] if scope["path"] in self._paths else "(unknown)"
        method = scope["method"] if scope["method"] in _METHODS else "(other)"
        self._metrics.record(method, path, status, seconds)
        log.info("%s %s %d %.1f ms", method, path, status, seconds * 1000)


class _Authentication:
    """Refuses a stranger's request before it is routed, and notes the access of any other."""

    def __init__(
        self, app: ASGIApp, endpoints: Sequence[Endpoint], tokens: Tokens, sessions: Sessions
    ) -> None:
        self._app, self._tokens, self._sessions = app, tokens, sessions
        self._open_paths = {each.path for each in endpoints if each.access is Access.NONE}
        self._pages = {each.path: each.unauthorized for each in endpoints if each.unauthorized}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, session = HTTPConnection(scope), None
        access = self._tokens.access(request.headers.get("authorization", "").encode("latin-1"))
        if access is Access.NONE and (session := self._sessions.of(request)):
            access = Access.APP
        scope["auth"], scope["user"] = access, session
        respond: ASGIApp
        if access is not Access.NONE or scope["path"] in self._open_paths:
            respond = self._app
        elif page := self._pages.get(scope["path"]):
            respond = page()
        else:
            message = "Send a valid token in the header `Authorization: Bearer TOKEN`."
            respond = Refusal(401, message).response()
        await respond(scope, receive, send)


async def _handle(methods: dict[str, Endpoint], request: Request) -> Response:
    endpoint = methods["GET" if request.method == "HEAD" else request.method]
    try:
        if request.auth < endpoint.access:
            who = "A browser's session" if request.user else "This token"
            raise Refusal(403, f"{who} allows only queries.")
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
