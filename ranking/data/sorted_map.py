"""An immutable map from integers to numbers, which is read and updated many keys at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ranking.data.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class SortedMap:
    keys: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # ascending and distinct
    values: Floats = field(default_factory=lambda: np.empty(0))

    def __len__(self) -> int:
        return len(self.keys)

    def has(self, keys: Ints) -> Mask:
        return self._find(keys)[1]

    def get(self, keys: Ints, default: Floats | Ints | float) -> Floats:
        """The value of each key, or else its default."""
        slots, is_known = self._find(keys)
        return np.where(is_known, self.values.take(slots, mode="clip") if self else 0.0, default)

    def between(self, low: int, high: int) -> dict[int, float]:
        """The entries from the key `low` up to, but without, the key `high`."""
        part = slice(*self.keys.searchsorted([low, high]))
        return dict(zip(self.keys[part].tolist(), self.values[part].tolist(), strict=True))

    def updated(self, given: Mapping[int, float]) -> "SortedMap":
        if not given:
            return self
        keys = np.array(sorted(given), np.int64)
        slots, is_known = self._find(keys)
        slots, new = slots[~is_known], keys[~is_known]
        merged = SortedMap(np.insert(self.keys, slots, new), np.insert(self.values, slots, 0))
        merged.values[merged.keys.searchsorted(keys)] = [given[key] for key in keys.tolist()]
        return merged

    def _find(self, keys: Ints) -> tuple[Ints, Mask]:
        slots = self.keys.searchsorted(keys)
        if not self:
            return slots, np.zeros(len(keys), bool)
        return slots, self.keys.take(slots, mode="clip") == keys
