"""Compares the methods on a part of the collection that they have not seen."""

from ranking.evaluation.compare import evaluate
from ranking.evaluation.report import Comparison, Estimate, Outcome, Report

__all__ = ["Comparison", "Estimate", "Outcome", "Report", "evaluate"]
