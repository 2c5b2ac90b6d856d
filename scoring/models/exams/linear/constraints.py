"""Holding a fitted linear model to the known direction of each risk factor."""

import numpy as np
import torch
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from scoring.evaluation.logistic import Array
from scoring.models.exams.linear.terms import KNOTS, TERMS, attribute_terms


def held_to_signs(coefficients: Array, covariance: Array, signs: list[int]) -> Array:
    """The nearest coefficients with which no attribute's effect goes against its sign.

    They are in the order [attribute, term], and any intercepts follow. Nearness is measured by
    their `covariance`, so an effect that is taken from one input passes to those that go with it.
    """
    rises = np.kron(np.diag(signs), _rises())
    rises = rises[rises.any(axis=1)]
    if not len(rises):
        return coefficients
    rises = np.pad(rises, ((0, 0), (0, len(coefficients) - rises.shape[1])))
    # The dual of this quadratic program is a non-negative least squares problem.
    root = np.linalg.cholesky(covariance)
    pushes = (rises @ root).T
    forces, _ = nnls(pushes, -solve_triangular(root, coefficients, lower=True))
    return np.asarray(coefficients + root @ pushes @ forces)


def _rises() -> Array:
    """[case, term]: how the terms change as a value rises a little, between each pair of knots.

    It may rise at a first exam, at the latest of several, or at all of them.
    """
    low = torch.tensor([KNOTS[0] - 0.2, *(knot + 0.2 for knot in KNOTS)])
    high = low + 0.1
    no_history = torch.full_like(low, torch.nan)
    changes = [
        attribute_terms(high, no_history) - attribute_terms(low, no_history),
        attribute_terms(high, low) - attribute_terms(low, low),
        attribute_terms(high, high) - attribute_terms(low, low),
    ]
    return np.asarray(torch.cat(changes).view(-1, len(TERMS)), dtype=np.float64)
