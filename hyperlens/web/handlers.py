"""From a request to a visit, and from what that gives, or what goes wrong, to an answer."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from graph.errors import InputError
from graph.model import Kind
from graph.outage import UnavailableError
from hyperlens.api.live.collection import LiveCollection
from hyperlens.pages.sheets import sheet
from hyperlens.service import limits
from hyperlens.service.bodies import read_bytes, read_object
from hyperlens.service.lanes import Lane, Lanes
from hyperlens.service.logs import collected_notes, log_failure
from hyperlens.service.refusals import Refusal, json_response, with_fields
from hyperlens.web.pictures import large_picture
from hyperlens.web.rendering import fill, page
from hyperlens.web.trials import VISITOR, Trials
from hyperlens.web.visit import Values, Visit

Screen = Callable[[Visit], Values]
Action = Callable[[Visit, Mapping[str, Any]], Values]

_SHEET = re.compile(r"/(\d)/(\d{1,4})/(\d{1,4})")
_NO_NEO4J = "Neo4j cannot be reached, so this may not have gone through. Try again shortly."


class Handlers:
    def __init__(self, collection: LiveCollection, lanes: Lanes) -> None:
        self._collection, self._lanes, self._trials = collection, lanes, Trials()

    async def screen(self, template: str, values: Screen, request: Request) -> Response:
        """The body of a POST is a picture to search by."""
        lanes, picture = self._lanes, b""
        is_usual = request.query_params.get("method", "blend") == "blend"
        lane = lanes.screens if is_usual else lanes.slow_queries

        def show(visit: Visit) -> Response:
            return page(fill(template, visit, **values(visit)))

        if request.method == "POST":
            with (lane := lanes.uploads).place():
                picture = await read_bytes(request, limits.PICTURE_BYTES)
        return await self._run(request, lane, show, picture)

    async def action(self, act: Action, request: Request) -> Response:
        """Its answer brings the bar that shows the mode, as it is afterwards."""
        with self._lanes.screens.place():
            given = await read_object(request)

        def do(visit: Visit) -> Response:
            return json_response(act(visit, given) | {"who": fill("who", visit)})

        return await self._run(request, self._lanes.screens, do)

    async def picture(self, request: Request) -> Response:
        return await self._run(request, self._lanes.thumbnails, large_picture)

    async def sheet(self, request: Request) -> Response:
        return await self._run(request, self._lanes.thumbnails, _sheet)

    def problem(self, request: Request, error: Exception) -> Response:
        """A screen that tells what went wrong. A script takes the words from it."""
        if isinstance(error, Refusal):
            status, message = error.status, error.message
        elif isinstance(error, InputError):
            status, message = 400, with_fields(str(error))
        elif isinstance(error, UnavailableError):
            status, message = 503, _NO_NEO4J
        else:
            log_failure(f"{request.method} {request.scope['path']}", error)
            status, message = 500, "Hyperlens failed at this. The service's log says where."
        visit = self._visit(request, self._user(request) or VISITOR)
        return page(fill("problem", visit, status=status, message=message), status)

    async def _run(
        self, request: Request, lane: Lane, job: Callable[[Visit], Response], picture: bytes = b""
    ) -> Response:
        if not (user := self._user(request)):
            raise Refusal(404, "There is no such user to be, or they may not be shown.")
        with lane.place(), collected_notes():
            return await lane.run(partial(job, self._visit(request, user, picture)))

    def _user(self, request: Request) -> str | None:
        """Whom the address says to be, unless that user is unknown, hidden or forgotten."""
        if not (user := request.query_params.get("as")):
            return VISITOR
        users = self._collection.workspace.reader().run(lambda state: state.vertices(Kind.USER))
        return None if users.find(user) is None else user

    def _visit(self, request: Request, user: str, picture: bytes = b"") -> Visit:
        trial = self._trials.of(request.user, user)
        return Visit(self._collection, trial, dict(request.query_params), picture)


def _sheet(visit: Visit) -> Response:
    """A square of the offline map."""
    if not (key := _SHEET.fullmatch(visit.get("at"))):
        raise Refusal(400, "`at` in the address must be /LEVEL/X/Y.")
    return json_response(sheet(*map(int, key.groups())))
