"""Embeds the pictures of a live collection in the background, a few at a time on one core."""

import time
from collections import deque
from collections.abc import Iterable

import polars as pl

from graph.errors import HyperlensError
from graph.model import Kind
from graph.pictures import NO_MODEL, is_of
from graph.progress import log
from graph.store import Store
from hyperlens.api.embedding import adopt
from loaders.vision import embedding, models
from loaders.vision.encoder import open_encoder
from ranking.data.hypergraph import Hypergraph

_AT_ONCE = 8  # pictures
_CHECKED_AT_ONCE = 256  # images, most of which may have no picture
_AFTER_FAILED_DOWNLOAD = 600  # seconds
_NO_IMAGES = pl.DataFrame(schema={"id": pl.String, "path": pl.String})


class Embedder:
    """It never changes the collection's model, which is for a load to do."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._queue: deque[str] = deque()
        self._next: list[str] = []  # the images to look at, the latest news first
        self._surveyed: tuple[str, str] | None = None  # a base's fingerprint, and the model
        self._bare = _NO_IMAGES  # those that had no embedding at that survey
        self._not_before = 0.0

    def expect(self, images: Iterable[str]) -> None:
        """These may have a new picture. Any thread may say so."""
        self._queue.extend(images)

    def embed_some(self, graph: Hypergraph) -> None:
        """`graph` is the present base."""
        news = [self._queue.pop() for _ in range(len(self._queue))]
        if (model := _model(graph.settings.vision_model)) is None:
            self._next, self._surveyed, self._bare = [], None, _NO_IMAGES
            return
        self._next[:0] = news
        self._next += self._survey(graph, model)
        if self._next and time.monotonic() >= self._not_before:
            self._next[:_CHECKED_AT_ONCE] = self._embed(self._next[:_CHECKED_AT_ONCE])

    def _survey(self, graph: Hypergraph, model: str) -> list[str]:
        """The images that may have a picture and have no embedding, but for those known before."""
        last, self._surveyed = self._surveyed, (graph.fingerprint, model)
        if last == self._surveyed:
            return []
        bare = graph.table(Kind.IMAGE).filter(~is_of(model)).select("id", "path")
        is_first = last is None or last[1] != model
        new = bare if is_first else bare.join(self._bare, bare.columns, "anti", nulls_equal=True)
        self._bare = bare
        uploads = embedding.uploaded(self._store.home) if is_first or len(new) else []
        found = new.filter(pl.col("path").is_not_null() | pl.col("id").is_in(uploads))["id"]
        # Against the order of a load, which may be at the same work. An upload may have been
        # replaced just before the last stop.
        return [*found.sort(descending=True), *(uploads if is_first else ())]

    def _embed(self, images: list[str]) -> list[str]:
        """Embed the first few that need it, and give the others that do."""
        store = self._store
        if (model := _model(stored := store.vision_model())) is None:
            return []
        place = {image: n for n, image in enumerate(images)}
        pictures = embedding.waiting(store.home, model, store.described_images(images))
        pictures.sort(key=lambda picture: place[picture.image])
        if not pictures:
            return []
        try:
            encoder = open_encoder(model)
        except HyperlensError as error:
            log.warning("Pictures are not embedded for now. %s", error)
            self._not_before = time.monotonic() + _AFTER_FAILED_DOWNLOAD
            return images
        if stored is None:
            adopt(store, model, only_first=True)
        embedding.embed(store, encoder, pictures[:_AT_ONCE], threads=1)
        return [picture.image for picture in pictures[_AT_ONCE:]]


def _model(stored: str | None) -> str | None:
    if stored == NO_MODEL or not models.installed():
        return None
    model = embedding.model_for(stored)  # None if the variable turns it off
    return model and (stored or model)
