"""The app's addresses. Ids are parameters, so a path is always one of these, as the log needs."""

from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from hyperlens.api.live.collection import LiveCollection
from hyperlens.service.endpoints import Endpoint, Handler
from hyperlens.service.lanes import Lanes
from hyperlens.service.sessions import Sessions
from hyperlens.service.tokens import Access
from hyperlens.web import feedback
from hyperlens.web.handlers import Action, Handlers, Screen
from hyperlens.web.pictures import LARGE_PATH
from hyperlens.web.rendering import SHEETS_PATH, scripts, templates
from hyperlens.web.screens import feed, overview, people, photo, places, search
from hyperlens.web.signing import signed_out, signing_endpoints

# Each path's template, and what gives its values. A longer path is a part of a screen.
SCREENS: dict[str, tuple[str, Screen]] = {
    "/": ("feed", feed.feed),
    "/feed/more": ("parts/page", feed.feed),
    "/compare": ("compare", feed.compare),
    "/compare/column": ("parts/column", feed.column),
    "/search": ("search", search.search),
    "/search/more": ("parts/page", search.search),
    "/photo": ("photo", photo.photo),
    "/photo/why": ("parts/why", photo.why),
    "/photo/alike": ("parts/alike", photo.alike),
    "/photo/tags": ("parts/tags", photo.tags),
    "/photo/place": ("parts/suggestions", photo.place),
    "/people": ("people", people.people),
    "/people/more": ("parts/page", people.people),
    "/user": ("user", people.user),
    "/user/photos": ("parts/page", people.album),
    "/user/topics": ("parts/topics", people.topics),
    "/user/suggestions": ("parts/suggestions", people.suggestions),
    "/places": ("places", places.places),
    "/places/more": ("parts/page", places.places),
    "/place": ("place", places.place),
    "/place/photos": ("parts/page", places.photos),
    "/place/recommended": ("parts/suggestions", places.recommended),
    "/collection": ("collection", overview.overview),
    "/collection/stale": ("parts/stale", overview.staleness),
}
ACTIONS: dict[str, Action] = {
    "/app/react": feedback.react,
    "/app/start-over": feedback.start_over,
    "/app/check": feedback.check,
}
_BY_PICTURE = ("/search", "/search/more")  # these also take a POST, whose body is the picture


def web_endpoints(collection: LiveCollection, lanes: Lanes, sessions: Sessions) -> list[Endpoint]:
    handlers, endpoints = Handlers(collection, lanes), signing_endpoints(sessions)

    def add(method: str, path: str, handler: Handler) -> None:
        async def handle(request: Request) -> Response:
            try:
                return await handler(request)
            except Exception as error:
                return handlers.problem(request, error)

        endpoints.append(Endpoint(method, path, "", handle, Access.APP, unauthorized=signed_out))

    for path, screen in SCREENS.items():
        for method in ("GET", "POST") if path in _BY_PICTURE else ("GET",):
            add(method, path, partial(handlers.screen, *screen))
    for path, action in ACTIONS.items():
        add("POST", path, partial(handlers.action, action))
    for name, text in scripts().items():
        add("GET", f"/app/{name}", partial(_script, text.encode()))
    add("GET", LARGE_PATH, handlers.picture)
    add("GET", SHEETS_PATH, handlers.sheet)
    templates()
    return endpoints


async def _script(content: bytes, _: Request) -> Response:
    return Response(content, media_type="text/javascript")
