"""The endpoints that answer a query and write nothing."""

from collections.abc import Callable
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from graph.errors import InputError
from hyperlens.api.collection import Collection
from hyperlens.api.queries import PARTS
from hyperlens.service import limits, schemas
from hyperlens.service.bodies import read_bytes, read_object
from hyperlens.service.endpoints import JSON, Endpoint
from hyperlens.service.lanes import Lanes
from hyperlens.service.logs import collected_notes
from hyperlens.service.parameters import Parameters
from hyperlens.service.refusals import json_response, mistake, with_fields
from hyperlens.service.tokens import Access
from ranking.data.query import Task
from ranking.lists.answers import Answer

VERBS: dict[str, tuple[Callable[..., object], Task | None]] = {
    "/v1/recommend": (Collection.recommend, Task.IMAGES),
    "/v1/search": (Collection.search, Task.SEARCH),
    "/v1/similar": (Collection.similar, Task.SIMILAR),
    "/v1/topics": (Collection.topics, None),
    "/v1/suggest/tags": (Collection.suggest_tags, Task.TAGS),
    "/v1/suggest/friends": (Collection.suggest_friends, Task.FRIENDS),
    "/v1/suggest/groups": (Collection.suggest_groups, Task.GROUPS),
    "/v1/suggest/place": (Collection.suggest_place, Task.PLACE),
}
_SHORT_LIST = 100  # results. A longer list counts as a slow query


def query_endpoints(collection: Collection, lanes: Lanes) -> list[Endpoint]:
    endpoints = []
    for path, (verb, task) in VERBS.items():
        query = _Query(collection, lanes, verb, task)
        schema = schemas.of_parameters(query.parameters)
        endpoint = partial(
            Endpoint,
            path=path,
            summary=schemas.SUMMARIES.get(path) or str(verb.__doc__).partition("\n")[0],
            handler=query.handle,
            access=Access.READ,
            answer={JSON: schemas.reference("Answer" if task else "Topics")},
        )
        endpoints.append(endpoint("GET", query=schema, refusals=(400, 429)))
        bodies = {JSON: schema, **({"image/*": schemas.PICTURE} if task is Task.SEARCH else {})}
        endpoints.append(endpoint("POST", body=bodies, refusals=(400, 413, 429)))
    return endpoints


class _Query:
    def __init__(
        self, collection: Collection, lanes: Lanes, verb: Callable[..., object], task: Task | None
    ) -> None:
        self.parameters = Parameters(verb, task)
        self._collection, self._lanes, self._task = collection, lanes, task
        self._call = _similar_by_id if task is Task.SIMILAR else verb

    async def handle(self, request: Request) -> Response:
        body = {}
        if request.method == "POST":
            is_picture = request.headers.get("content-type", "").lower().startswith("image/")
            if is_picture and self._task is Task.SEARCH:
                return await self._by_picture(request)
            with self._lanes.queries.place():  # this bounds the bodies that are being read
                body = await read_object(request)
        given = self.parameters.read(request.scope["query_string"], body)
        lane = self._lanes.slow_queries if self._may_be_slow(given) else self._lanes.queries
        with lane.place():
            return await lane.run(partial(self._answer, given))

    async def _by_picture(self, request: Request) -> Response:
        given, lane = self.parameters.read(request.scope["query_string"], {}), self._lanes.uploads
        with lane.place():
            given["picture"] = await read_bytes(request, limits.PICTURE_BYTES)
            return await lane.run(partial(self._answer, given))

    def _may_be_slow(self, given: dict[str, Any]) -> bool:
        reader = self._collection.workspace.reader
        if self._task is Task.SEARCH and reader().run(lambda state: bool(state.pictures)):
            return True  # its words may have to be embedded
        usual = self.parameters.defaults.get("method")
        return bool(given.get("method", usual) != usual or given.get("k", 0) > _SHORT_LIST)

    def _answer(self, given: dict[str, Any]) -> Response:
        try:
            with collected_notes() as notes:
                found = self._call(self._collection, **given)
        except InputError as error:
            raise mistake(error, {"words": "", **given}) from None  # words may be what it lacks
        return json_response(_public(found, notes) if isinstance(found, Answer) else found)


def _similar_by_id(collection: Collection, method: str = "visual", **given: Any) -> Answer:
    """`similar` would open a file that an unknown id happens to name. A batch takes only ids."""
    question = {part: given.pop(part) for part in PARTS if part in given}
    (answer,) = collection.batch([question], Task.SIMILAR, method=method, **given)
    if answer.error:
        raise InputError(answer.error)
    return answer


def _public(answer: Answer, more_notes: list[str]) -> dict[str, Any]:
    """The commands' JSON, without the paths of files."""
    shown = answer.to_dict()
    for result in shown["results"]:
        result.pop("path", None)
    if notes := [*answer.notes, *more_notes]:
        shown["notes"] = [with_fields(note) for note in notes]
    return shown
