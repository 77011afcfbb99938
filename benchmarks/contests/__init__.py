"""The tasks of the accuracy benchmark, by the names that its command takes."""

from benchmarks.contests import favorites, search, suggestions

CONTESTS = favorites.CONTESTS | suggestions.CONTESTS | search.CONTESTS
