"""Images in the order of a date. Times are counted in days since 1970, in UTC."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from ranking.data.arrays import Floats, Ints

EPOCH, DAY = datetime(1970, 1, 1), timedelta(days=1)
CLOCK_ERROR = 1.0  # days: a time that is further in the future is a mistake, and counts as unknown
MINUTE = 1 / 1440
# A minute is that of an import if it has this share of all times, and so many times any other's.
IMPORTED, BUSIER = 0.1, 20


def day_of(time: datetime | None) -> float:
    return np.nan if time is None else (time - EPOCH) / DAY


def days_of(times: pl.Series) -> Floats:
    """NaN where the time is unknown."""
    return np.asarray(times.dt.epoch("us").to_numpy() / (DAY / timedelta(microseconds=1)))


def trusted(days: Floats) -> Floats:
    """With NaN for the times that say nothing: those still to come, and that of a bulk import."""
    horizon = day_of(datetime.now(UTC).replace(tzinfo=None)) + CLOCK_ERROR
    days = np.where(days <= horizon, days, np.nan)
    if not len(known := np.sort(days[~np.isnan(days)])):
        return days
    counts = known.searchsorted(known + MINUTE) - np.arange(len(known))
    start = known[counts.argmax()]
    rival = counts.max(where=abs(known - start) >= MINUTE, initial=1)
    if counts.max() >= max(IMPORTED * len(known), BUSIER * rival):
        days[(days >= start) & (days < start + MINUTE)] = np.nan
    return days


def date_of(day: float) -> str:
    return str(np.datetime64(int(np.floor(day)), "D"))


@dataclass(frozen=True, eq=False)
class Timeline:
    """The latest image comes first."""

    images: Ints
    ages: Floats  # the negated days, which ascend

    @staticmethod
    def of(images: Ints, days: Floats) -> "Timeline":
        """Images whose day is NaN are left out."""
        order = np.argsort(-days, kind="stable")[: np.count_nonzero(~np.isnan(days))]
        return Timeline(images[order], -days[order])

    def between(self, first: float, last: float) -> Ints:
        return self.images[self.ages.searchsorted(-last) : self.ages.searchsorted(-first, "right")]

    def latest(self, last: float) -> float:
        """The latest day up to `last`, or minus infinity."""
        slot = self.ages.searchsorted(-last)
        return -float(self.ages[slot]) if slot < len(self.ages) else -np.inf
