"""The endpoints that take an image's picture, and give its thumbnail."""

from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from graph.model import Kind
from graph.outage import UnavailableError
from graph.store import visual_links
from hyperlens.api.live.collection import LiveCollection
from hyperlens.service import limits, schemas
from hyperlens.service.bodies import read_bytes
from hyperlens.service.endpoints import JSON, Endpoint
from hyperlens.service.lanes import Lanes
from hyperlens.service.parameters import Parameters
from hyperlens.service.refusals import Refusal, json_response
from hyperlens.service.tokens import Access
from loaders.photos.files import BadFile
from loaders.visual import uploads
from loaders.visual.links import SIFT
from loaders.visual.pictures import thumbnail
from ranking.data.state import State

_PATH = "/v1/picture"
_BYTES = {"type": "string", "format": "binary"}
_LINKED_AT_ONCE = 16  # pictures, which share one pass over the stored descriptors


class Pictures:
    def __init__(self, collection: LiveCollection) -> None:
        self._workspace, self._home = collection.workspace, collection.home
        self._may_be_unlinked = True  # an earlier service may have been stopped before it linked

    def thumbnail(self, image: str | int) -> Response:
        def properties(state: State) -> dict[str, str] | None:
            images = state.vertices(Kind.IMAGE)
            number = images.find(str(image))
            return None if number is None else dict(images.properties(number))

        shown = self._workspace.reader().run(properties)
        file = shown and thumbnail(self._home, str(image), shown["path"])
        try:
            if file:
                return Response(file.read_bytes(), media_type="image/jpeg")
        except FileNotFoundError:  # it has just been forgotten
            pass
        # One answer for all causes, so that it does not tell a hidden image from an unknown one.
        raise Refusal(404, "`image` names no image that may be shown and has a picture.", "image")

    def keep(self, image: str, picture: bytes) -> Response:
        try:
            described = uploads.describe(self._home, picture)
        except BadFile as fault:
            raise Refusal(400, f"The body cannot be used as a picture: it is {fault}.") from None
        # A `forget` purges under this lock, so it either shows here or finds what is saved.
        with self._home.locked():
            if not self._has_image(image):
                raise Refusal(404, "`image` names no image. Send it to /v1/add first.", "image")
            uploads.keep(self._home, image, described)
        self._may_be_unlinked = True
        self._workspace.embedder.expect([image])
        return json_response({"image": image})

    def _has_image(self, image: str) -> bool:
        try:
            return self._workspace.store.promptly(partial(visual_links.has_image, image))
        except UnavailableError:
            self._workspace.revive()
            raise

    def link_some(self) -> bool:
        """Store the visual links of a few new pictures. Tell whether there were any."""
        if not self._may_be_unlinked:
            return False
        self._may_be_unlinked = False
        try:
            if found := uploads.unlinked(self._home, _LINKED_AT_ONCE):
                links = {upload.image: upload.matches for upload in found}
                self._workspace.store.promptly(partial(visual_links.replace, links, SIFT))
                uploads.mark_linked(self._home, found)
                self._may_be_unlinked = True
        except BaseException:
            self._may_be_unlinked = True
            raise
        return bool(found)


def picture_endpoints(pictures: Pictures, lanes: Lanes) -> list[Endpoint]:
    parameters = Parameters(Pictures.thumbnail)

    def image_of(request: Request) -> str:
        return str(parameters.read(request.scope["query_string"], {})["image"])

    async def get(request: Request) -> Response:
        with lanes.thumbnails.place():
            return await lanes.thumbnails.run(partial(pictures.thumbnail, image_of(request)))

    async def put(request: Request) -> Response:
        with lanes.uploads.place():
            image, picture = image_of(request), await read_bytes(request, limits.PICTURE_BYTES)
            return await lanes.uploads.run(partial(pictures.keep, image, picture))

    query = schemas.of_parameters(parameters)
    return [
        Endpoint(
            "GET",
            _PATH,
            "The thumbnail of an image that may be shown.",
            get,
            Access.READ,
            answer={"image/jpeg": _BYTES},
            query=query,
            refusals=(400, 404, 429),
        ),
        Endpoint(
            "PUT",
            _PATH,
            "Give an image its picture. Only a thumbnail, descriptors and an embedding are kept.",
            put,
            Access.WRITE,
            answer={JSON: {"type": "object"}},
            query=query,
            body={"application/octet-stream": _BYTES},
            refusals=(400, 404, 413, 429, 503),
        ),
    ]
