"""Logistic regression on a few features, whose weights stay near a prior while data is scarce."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ranking.data.arrays import Floats, Mask


def logistic_regression(
    design: Floats, right: Mask, offset: float, prior: Floats, ridge: float
) -> Floats:
    """The weights of `design`'s columns. `offset` is added to the log-odds of every example."""

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, gap = design @ weights + offset, weights - prior
        value = np.logaddexp(0, logits).sum() - logits[right].sum() + ridge / 2 * gap @ gap
        return value, (expit(logits) - right) @ design + ridge * gap

    def hessian(weights: Floats) -> Floats:
        chances = expit(design @ weights + offset)
        curvature = (design.T * (chances * (1 - chances))) @ design
        return np.asarray(curvature + ridge * np.eye(len(prior)))

    return np.asarray(minimize(loss, prior, method="trust-exact", jac=True, hess=hessian).x)
