"""Short hashes of ids and licences. They are the same in every process and every release."""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ranking.data.arrays import Ints, pair_keys

NO_LICENSE = 0
_NUMBER = 2**32 - 1  # the bits of a key that hold a vertex's number


def id_hashes(ids: Iterable[str]) -> Ints:
    return np.fromiter(map(zlib.crc32, map(str.encode, ids)), np.uint32).view(np.int32)


def license_hash(name: str | None) -> int:
    """Names that differ only in case, spaces and punctuation have the same hash."""
    letters = re.sub(r"[\W_]", "", (name or "").casefold())
    return zlib.crc32(letters.encode()) if letters else NO_LICENSE


@dataclass(frozen=True, eq=False)
class HashIndex:
    """Finds vertices by the hashes of their ids."""

    keys: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # hash and number, ascending

    def including(self, ids: Iterable[str], numbers: Ints) -> "HashIndex":
        keys = np.sort(pair_keys(id_hashes(ids), numbers))
        return HashIndex(np.insert(self.keys, self.keys.searchsorted(keys), keys))

    def numbers(self, hashes: Ints) -> Ints:
        """Every vertex that has one of these hashes. Now and then, two vertices share one."""
        lows = np.sort(hashes).astype(np.int64) << 32
        slots, found = self.keys.searchsorted(lows), [np.empty(0, np.int64)]
        while len(slots) and len(self.keys):
            keys = self.keys.take(slots, mode="clip")
            is_match = (slots < len(self.keys)) & (keys & ~_NUMBER == lows)
            found.append(keys[is_match] & _NUMBER)
            slots, lows = slots[is_match] + 1, lows[is_match]
        return np.concatenate(found)
