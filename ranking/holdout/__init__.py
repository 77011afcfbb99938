"""Hides a part of a collection from itself, to train on and to evaluate."""

from ranking.holdout.protocols import PROTOCOLS, Protocol
from ranking.holdout.split import Split

__all__ = ["PROTOCOLS", "Protocol", "Split"]
