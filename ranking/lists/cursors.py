"""Paging. A cursor carries a hash of each id that was shown, so it needs no store and no secret."""

import base64
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from graph.errors import InputError
from graph.model import Kind
from ranking.data.arrays import Ints
from ranking.data.hashes import id_hashes

FEED_LENGTH = 1000  # results; the longest cursor then has 5,335 characters
_HASH = np.dtype("<i4")
_CHECKSUM = 4  # bytes
# A cursor's first byte is a small number, so that its text never starts with a dash like a flag.
_KINDS = {bytes([number]): kind for number, kind in enumerate(Kind)}
_DAMAGED = "`cursor=` is damaged or cut short. Give an answer's `next` unchanged, or leave it out."


@dataclass(frozen=True)
class Cursor:
    """What a feed has shown so far. Its text is the kind, the hashes and a checksum, in base64."""

    kind: Kind
    packed: bytes = b""

    @staticmethod
    def read(text: str | None, kind: Kind) -> "Cursor":
        """The cursor that `text` stands for. Without a text, it is the start of a feed."""
        if not text:
            return Cursor(kind)
        try:
            content = base64.urlsafe_b64decode(text[: 8 * FEED_LENGTH] + "==")
            cursor = Cursor(_KINDS[content[:1]], content[1:-_CHECKSUM])
        except (ValueError, KeyError):
            raise InputError(_DAMAGED) from None
        is_whole = len(cursor.packed) % _HASH.itemsize == 0 and cursor.shown < FEED_LENGTH
        if not is_whole or cursor.text != text:
            raise InputError(_DAMAGED)
        if cursor.kind is not kind:
            raise InputError(f"`cursor=` comes from a list of {cursor.kind}s, not of {kind}s.")
        return cursor

    @property
    def text(self) -> str:
        content = bytes([list(Kind).index(self.kind)]) + self.packed
        checksum = zlib.crc32(content).to_bytes(_CHECKSUM)
        return base64.urlsafe_b64encode(content + checksum).decode().rstrip("=")

    @property
    def shown(self) -> int:
        return len(self.packed) // _HASH.itemsize

    @property
    def hashes(self) -> Ints:
        return np.frombuffer(self.packed, _HASH)

    def after(self, ids: Iterable[str]) -> "Cursor":
        return Cursor(self.kind, self.packed + id_hashes(ids).astype(_HASH).tobytes())
