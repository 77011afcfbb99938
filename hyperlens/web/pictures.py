"""Where a browser gets an image's picture, and the large one for the photo's own screen."""

from pathlib import Path
from urllib.parse import urlencode

from starlette.responses import RedirectResponse, Response

from graph.home import Home
from graph.model import Kind
from hyperlens.pages.previews import preview
from hyperlens.service.refusals import Refusal
from hyperlens.web.visit import Visit
from loaders.photos.files import BadFile
from loaders.visual.pictures import thumbnail
from ranking.lists.answers import Result

LARGE_PATH, LARGE_SIDE = "/app/picture", 1600


def thumbnail_address(home: Home, image: Result) -> str | None:
    """The service's own, if it has the picture. A thumbnail is made only when it is fetched."""
    is_local = (image.path and not image.url) or thumbnail(home, image.id, image.path)
    return _thumbnail_address(image) if is_local else None


def large_address(home: Home, image: Result) -> str | None:
    is_local = thumbnail_address(home, image) and _original(home, image)
    return f"{LARGE_PATH}?{urlencode({'id': image.id})}" if is_local else None


def large_picture(visit: Visit) -> Response:
    """Encoded anew from the pixels, so that nothing else of the file comes with it."""
    _, image = visit.subject(Kind.IMAGE)
    if not (file := _original(visit.stored.home, image)):
        raise Refusal(404, "This photo has no file.")
    try:
        return Response(preview(file, LARGE_SIDE), media_type="image/jpeg")
    except BadFile:  # as on a disk that is not mounted. An earlier thumbnail may still serve
        return RedirectResponse(_thumbnail_address(image))


def _original(home: Home, image: Result) -> Path | None:
    """Its file, unless an upload has taken the place of that."""
    return Path(image.path) if image.path and not thumbnail(home, image.id, None) else None


def _thumbnail_address(image: Result) -> str:
    return f"/v1/picture?{urlencode({'image': image.id})}"
