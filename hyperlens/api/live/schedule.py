"""Decides when the next compaction is due."""

import math
import time
from dataclasses import dataclass

SETTLING = 1.0  # seconds after a write, in which more may come
SHARE = 0.1  # of the time, that compactions may take
# Writes that only an export can tell wait so many seconds at most, or so many exports' time.
LONGEST_WAIT, EXPORTS_WAITED = 20.0, 4
LONGEST_YIELD = 30.0  # seconds for which a compaction gives way to one `forget` after another


@dataclass
class Schedule:
    """Times are `time.monotonic()`."""

    written_at: float = math.inf  # of the first delta since the last compaction began
    doubted_at: float = math.inf  # of the first write since then that the feed could not tell
    is_urgent: bool = False  # something was forgotten, so the base should not outlast it long
    yielded_at: float = math.inf  # of the first `forget` since the last compaction began
    ended_at: float = -math.inf
    seconds: float = 0.0
    export_seconds: float = 0.0
    was_fruitless: bool = (
        False  # the graph had not changed, so the writes were another application's
    )

    def note(self, is_written: bool, is_doubted: bool = False) -> None:
        now = time.monotonic()
        if is_written:
            self.written_at = min(self.written_at, now)
        if is_doubted:
            self.doubted_at = min(self.doubted_at, now)

    def yields(self) -> bool:
        """Whether to wait for a `forget` that is under way."""
        self.yielded_at = min(self.yielded_at, now := time.monotonic())
        return now < self.yielded_at + LONGEST_YIELD

    def begin(self) -> None:
        self.written_at = self.doubted_at = self.yielded_at = math.inf
        self.is_urgent = False

    @property
    def due_at(self) -> float:
        rest = max(SETTLING, self.seconds * (1 - SHARE) / SHARE)
        longest = max(LONGEST_WAIT, EXPORTS_WAITED * self.export_seconds)
        doubted_rest = longest if self.was_fruitless else min(rest, longest)
        return min(
            max(self.written_at + SETTLING, self.ended_at + rest),
            max(self.doubted_at + SETTLING, self.ended_at + doubted_rest),
            self.ended_at + self.seconds if self.is_urgent else math.inf,
        )
