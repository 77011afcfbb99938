"""Hides a part of a collection from itself, to train on and to evaluate."""

from ranking.splits import protocols
from ranking.splits.in_time import IN_TIME
from ranking.splits.protocols import Protocol
from ranking.splits.split import Split

PROTOCOLS: dict[str, Protocol] = {**IN_TIME, **protocols.PROTOCOLS}

__all__ = ["IN_TIME", "PROTOCOLS", "Protocol", "Split"]
