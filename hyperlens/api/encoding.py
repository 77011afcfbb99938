"""The words and the picture of a question, embedded by the collection's image-text model."""

import re
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from graph.errors import HyperlensError
from graph.home import Home
from graph.progress import log
from hyperlens.api.picture_cache import MODEL_FILE
from loaders.vision.models import installed, is_ready, require_extra
from ranking.data.arrays import Floats
from ranking.data.query import Query, Texts
from ranking.data.state import State
from ranking.search.prompts import YARDSTICKS, first_prompts, prompts_of

if TYPE_CHECKING:
    from loaders.vision.encoder import Encoder

RECENT = 4096  # texts whose embeddings are kept, 3 kB each
RETRY = 300  # seconds after which a live collection tries a download again

_encoding = threading.Lock()  # so that two threads never both open a model
_fetching = threading.Lock()
_fetch_at: dict[str, float] = {}  # by model, on the monotonic clock


def with_words(state: State, query: Query, waits: bool) -> Query:
    """With the embeddings that its words call for, or with a note on why it has none."""
    if not (prompts := prompts_of(state, query.words)):
        return query
    try:
        encoder = _opened(state.pictures.model, waits)
    except HyperlensError as error:
        return replace(query, notes=(*query.notes, f"Only texts were searched. {error}"))
    return replace(query, texts=texts_of(encoder, {text: _text(encoder, text) for text in prompts}))


def texts_of(encoder: "Encoder", vectors: Mapping[str, Floats]) -> Texts:
    familiar = (text for text in vectors if all(map(encoder.knows, re.findall(r"\w+", text))))
    return Texts(vectors, encoder.scale, encoder.bias, frozenset(familiar))


def with_picture(state: State, query: Query, source: Path | bytes, waits: bool) -> Query:
    """With the picture's embedding, or with a note on why it has none."""
    from loaders.photos.decoding import asked_with  # Pillow is slow to import

    try:
        encoder = _opened(state.pictures.model, waits)
    except HyperlensError as error:
        return replace(query, notes=(*query.notes, str(error)))
    return replace(query, picture=encoder.pictures([asked_with(source, encoder.side)])[0])


def start_on(home: Home, words: str) -> None:
    """Embed a command's words in the background, while it reads the collection."""
    with suppress(OSError):
        open_ahead((home.cache / MODEL_FILE).read_text("utf-8").strip(), first_prompts(words))


def open_ahead(model: str, texts: Sequence[str] = YARDSTICKS) -> None:
    """Open the model in the background, if it is on this machine."""

    def embed() -> None:
        with suppress(Exception):  # the search meets the same fault, and reports it
            for text in texts:
                _text(_opened(model, waits=True), text)

    if model and texts and installed() and is_ready(model):
        threading.Thread(target=embed, name="hyperlens encoder").start()


@lru_cache(RECENT)
def _embedded(encoder: "Encoder", text: str) -> Floats:
    return encoder.texts([text]).ravel()


def _text(encoder: "Encoder", text: str) -> Floats:
    with _encoding:
        return _embedded(encoder, text)


def _opened(model: str, waits: bool) -> "Encoder":
    """Unless it `waits`, a model that is not on this machine is fetched in the background."""
    from loaders.vision.encoder import open_encoder

    if not waits and not is_ready(model):
        require_extra()
        _fetch(model)
        raise HyperlensError("The image-text model is not on this machine yet.")
    with _encoding:
        return open_encoder(model)


def _fetch(model: str) -> None:
    from loaders.vision.encoder import open_encoder

    def fetch() -> None:
        try:
            open_encoder(model)
        except HyperlensError as error:
            log.warning("%s", error)
        finally:
            _fetch_at[model] = time.monotonic() + RETRY
            _fetching.release()

    if time.monotonic() >= _fetch_at.get(model, 0) and _fetching.acquire(blocking=False):
        threading.Thread(target=fetch, name="hyperlens download", daemon=True).start()
