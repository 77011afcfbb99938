"""Hides a part of a collection from itself, to train on and to evaluate."""

from ranking.splits.protocols import PROTOCOLS, Protocol
from ranking.splits.split import Split

__all__ = ["PROTOCOLS", "Protocol", "Split"]
