"""Weighted, penalised logistic regression by Newton's method."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from scipy.special import expit

Array = NDArray[Any]


def fit_logistic(
    inputs: Any, targets: Array, weights: Array, penalty: Array | float, offset: Array | float = 0
) -> Array:
    """Minimise the weighted log loss plus half of `penalty` times each squared coefficient.

    `inputs` may be sparse, and `targets` may lie between 0 and 1. No intercept is added.
    """
    ridge = np.broadcast_to(penalty, inputs.shape[1]) + 1e-9 * weights.sum()

    def loss(coefficients: Array) -> float:
        logits = inputs @ coefficients + offset
        misfit = weights @ (np.logaddexp(0, logits) - targets * logits)
        return float(misfit + ridge @ coefficients**2 / 2)

    best = np.zeros(inputs.shape[1])
    lowest = loss(best)
    for _ in range(100):
        chance = expit(inputs @ best + offset)
        curvature = inputs.T @ (inputs * (weights * chance * (1 - chance))[:, None])
        step = np.linalg.solve(
            (curvature.toarray() if issparse(curvature) else curvature) + np.diag(ridge),
            inputs.T @ (weights * (chance - targets)) + ridge * best,
        )
        # A whole step can overshoot while the fit is still far off.
        while (reached := loss(best - step)) > lowest and np.abs(step).max() > 1e-12:
            step /= 2
        best, gain, lowest = best - step, lowest - reached, reached
        if gain < 1e-10 * lowest:
            break
    return best


def with_intercept(*columns: Array) -> Array:
    """The columns, and then one of ones."""
    return np.column_stack([*columns, np.ones(len(columns[0]))])
