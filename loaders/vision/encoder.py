"""Pictures and texts as unit vectors in one space, by a SigLIP model on ONNX Runtime."""

import json
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from graph.threads import overlapped
from loaders.vision.models import converted_folder, is_ready, require_extra

if TYPE_CHECKING:
    from PIL.Image import Image

    from loaders.vision.runtime import Session
    from loaders.vision.tokenizer import Tokenizer

Vectors = NDArray[np.float32]
Item = TypeVar("Item")


@cache
def open_encoder(model: str) -> "Encoder":
    """The model that `models.chosen` names. Its first use on a machine fetches and converts it."""
    require_extra()
    if not is_ready(model):
        from loaders.vision.convert import convert

        convert(model)
    return Encoder(model, converted_folder(model))


class Encoder:
    """A text fits a picture with the probability `sigmoid(scale * cosine + bias)`.

    Each picture or text runs by itself, on one core. Its vector then depends on nothing else,
    though the 8-bit scales follow the input, and the cores never wait for each other.
    """

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self._folder = name, folder
        self._settings = json.loads((folder / "settings.json").read_bytes())
        self.dimensions: int = self._settings["dimensions"]
        self.scale: float = self._settings["scale"]
        self.bias: float = self._settings["bias"]
        # The longest side worth decoding. The model squeezes a picture into a square.
        self.side: int = 2 * self._settings["resolution"]

    def pictures(self, pictures: Sequence["Image"]) -> Vectors:
        """A row for each upright picture."""
        return self._embedded(self._vision_tower, self._patches, pictures)

    def texts(self, texts: Sequence[str]) -> Vectors:
        """A row for each word or sentence. What follows the first 63 tokens is not read."""
        tokenizer, table = self._tokenizer, self._token_embeddings
        return self._embedded(self._text_tower, lambda text: table[tokenizer(text)], texts)

    def knows(self, word: str) -> bool:
        """Whether the word is one token, as the common words of many languages are."""
        return self._tokenizer.knows(word)

    def _embedded(
        self, tower: "Session", prepared: Callable[[Item], NDArray[Any]], items: Sequence[Item]
    ) -> Vectors:
        rows = overlapped(lambda item: tower(prepared(item)), items)
        vectors = np.array(list(rows), np.float32).reshape(-1, self.dimensions)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def _patches(self, picture: "Image") -> NDArray[np.uint8]:
        side, patch = self._settings["resolution"], self._settings["patch"]
        square = picture.convert("RGB").resize((side, side), self._settings["resample"])
        count = side // patch
        pixels = np.asarray(square)[: count * patch, : count * patch]
        return pixels.reshape(count, patch, count, -1).swapaxes(1, 2).reshape(count**2, -1)

    @cached_property
    def _vision_tower(self) -> "Session":
        from loaders.vision.runtime import open_tower

        return open_tower(self._folder / "vision.onnx")

    @cached_property
    def _text_tower(self) -> "Session":
        from loaders.vision.runtime import open_tower

        return open_tower(self._folder / "text.onnx")

    @cached_property
    def _token_embeddings(self) -> NDArray[np.float16]:
        table = np.memmap(self._folder / "tokens.float16", np.float16, "r")
        return table.reshape(self._settings["tokens"], -1)

    @cached_property
    def _tokenizer(self) -> "Tokenizer":
        from loaders.vision.tokenizer import Tokenizer

        positions, is_gemma = self._settings["positions"], self._settings["is_gemma"]
        return Tokenizer(self._folder / "tokenizer.model", positions, is_gemma)
