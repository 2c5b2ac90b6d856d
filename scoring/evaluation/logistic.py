"""Logistic regression: scikit-learn's where it will do, and Newton's method where not."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from scipy.special import expit

Array = NDArray[Any]

_MAX_STEPS = 100
# Per unit of weight. It keeps the Hessian invertible where nothing else is penalized.
_LEAST_PENALTY = 1e-9
_SMALLEST_STEP = 1e-12
# As a share of the loss.
_SMALLEST_GAIN = 1e-10


def plain_logistic(penalty: float) -> Any:
    """scikit-learn's classifier, with the L2 `penalty` of `fit_logistic` and a free intercept."""
    # It is slow to import, and scoring has no use for it.
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(C=1 / penalty, solver="newton-cholesky", tol=1e-8)


def fit_logistic(
    inputs: Any, targets: Array, weights: Array, penalty: Array | float, offset: Array | float = 0
) -> Array:
    """Minimise the weighted log loss plus half of `penalty` times each squared coefficient.

    Prefer `plain_logistic`. This is Newton's method with step halving, kept for what scikit-learn
    lacks: an offset, a penalty for each coefficient, targets between 0 and 1, and so little
    overhead that a bootstrap can fit it hundreds of times.

    `inputs` may be sparse. No intercept is added. A rate of one in four has odds of a third:

    >>> [intercept] = fit_logistic(np.ones((1, 1)), np.array([0.25]), np.ones(1), penalty=0)
    >>> round(float(np.exp(intercept)), 3)
    0.333
    """
    ridge = np.broadcast_to(penalty, inputs.shape[1]) + _LEAST_PENALTY * weights.sum()

    def loss_at(coefficients: Array) -> float:
        logits = inputs @ coefficients + offset
        log_loss = weights @ (np.logaddexp(0, logits) - targets * logits)
        return float(log_loss + ridge @ coefficients**2 / 2)

    def newton_step(coefficients: Array) -> Array:
        predicted = expit(inputs @ coefficients + offset)
        gradient = inputs.T @ (weights * (predicted - targets)) + ridge * coefficients
        hessian = inputs.T @ (inputs * (weights * predicted * (1 - predicted))[:, None])
        if issparse(hessian):
            hessian = hessian.toarray()
        return np.linalg.solve(hessian + np.diag(ridge), gradient)

    coefficients = np.zeros(inputs.shape[1])
    loss = loss_at(coefficients)
    for _ in range(_MAX_STEPS):
        step = newton_step(coefficients)
        new_loss = loss_at(coefficients - step)
        # A whole step can overshoot while the fit is still far off.
        while new_loss > loss and np.abs(step).max() > _SMALLEST_STEP:
            step /= 2
            new_loss = loss_at(coefficients - step)
        coefficients = coefficients - step
        if loss - new_loss < _SMALLEST_GAIN * new_loss:
            break
        loss = new_loss
    return coefficients


def with_intercept(*columns: Array) -> Array:
    """The columns, and then one of ones."""
    return np.column_stack([*columns, np.ones(len(columns[0]))])
