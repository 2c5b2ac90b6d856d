"""A global surrogate: the ridge regression that comes nearest a model's logits.

A network's logit cannot be split among its inputs, and a sum of effects can. So a score's reasons
come from the surrogate, and the card says how faithful that is.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, issparse

from scoring.evaluation.logistic import Array

# Stands in for the variance of logits that are all the same.
_LEAST_VARIANCE = 1e-12


@dataclass(frozen=True)
class Surrogate:
    # For each input: the change in the logit per unit, and the input's mean.
    effects: Array
    means: Array
    intercept: float
    # R²: the share of the logits' variance that it explains.
    fidelity: float


def fit_surrogate(
    inputs: Array | csr_array, logits: Array, penalty: float, penalty_per_variance: float = 0
) -> Surrogate:
    """`inputs` is [example, input].

    The penalty makes inputs that move together share their effect, and not cancel. An input's is
    `penalty`, plus `penalty_per_variance` times its variance, which suits inputs of unlike scales.

    >>> inputs = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    >>> found = fit_surrogate(inputs, 2 * inputs[:, 0] - inputs[:, 1] + 5, penalty=1e-9)
    >>> found.effects.round(3).tolist(), round(found.intercept, 3), round(found.fidelity, 3)
    ([2.0, -1.0], 5.0, 1.0)
    """
    values = inputs.astype(np.float64)
    examples = values.shape[0]
    means = values.mean(0)
    # The inputs are never centred themselves, which would fill in a sparse matrix.
    products = values.T @ values
    if issparse(products):
        products = csr_array(products).toarray()
    covariance = products / examples - np.outer(means, means)
    covariance_with_logits = values.T @ (logits - logits.mean()) / examples
    ridge = np.diag(penalty + penalty_per_variance * covariance.diagonal())
    effects = np.linalg.solve(covariance + ridge, covariance_with_logits)
    variance = max(float(np.var(logits)), _LEAST_VARIANCE)
    unexplained = np.var(logits - values @ effects) / variance
    return Surrogate(
        effects=effects,
        means=means,
        intercept=float(logits.mean() - means @ effects),
        fidelity=float(1 - unexplained),
    )
