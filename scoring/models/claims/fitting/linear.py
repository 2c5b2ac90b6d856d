"""The linear part: a logistic regression with a prior, and with a bound on some effects."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from scoring.evaluation.logistic import Array
from scoring.models.claims.fitting.priors import Prior

# The other features have effects around 0. The validation rows choose how far around, from these.
_DEVIATIONS = (0.01, 0.03, 0.1, 0.3)
# That is for a step of a standard deviation, or of this much. So a rare code is shrunk the most.
_SMALLEST_STEP = 0.5
_MAX_ITERATIONS = 80


@dataclass(frozen=True)
class Regression:
    """For inputs that count from their means: the known risk factors first, and then the others."""

    effects: Array
    intercept: float

    def __call__(self, inputs: Array) -> Array:
        return np.asarray(inputs @ self.effects.astype(inputs.dtype) + self.intercept, float)


def fit_regression(
    inputs: Array, labels: Array, weights: Array, is_validation: Array, known: Prior
) -> Regression:
    """`known` is for the first columns. The weights of each onset must add up to about 1."""
    others = inputs.shape[1] - len(known.means)
    steps = inputs[:, len(known.means) :].std(0).clip(min=_SMALLEST_STEP)
    rate = np.average(labels, weights=weights)
    best = Regression(np.pad(known.means, (0, others)), float(np.log(rate / (1 - rate))))
    best_loss = np.inf
    for deviation in _DEVIATIONS:
        prior = Prior(
            means=np.pad(known.means, (0, others)),
            deviations=np.concatenate([known.deviations, deviation / steps]),
            directions=np.pad(known.directions, (0, others)),
        )
        found = _most_probable(inputs, labels, weights * ~is_validation, prior, start=best)
        loss = log_loss(found(inputs), labels, weights * is_validation)
        if loss >= best_loss:
            break
        best, best_loss = found, loss
    return best


def log_loss(logits: Array, labels: Array, weights: Array) -> float:
    return float(weights @ (np.logaddexp(0, logits) - labels * logits))


def _most_probable(
    inputs: Array, labels: Array, weights: Array, prior: Prior, start: Regression
) -> Regression:
    penalties = prior.deviations**-2.0
    # The search is in units in which the loss curves alike in all directions, or it is slow.
    onsets = weights @ labels
    variances = np.einsum("ij,ij->j", inputs, inputs) / len(inputs)
    units = np.append(penalties + onsets * variances, onsets) ** -0.5

    def regression_at(point: Array) -> Regression:
        return Regression((point * units)[:-1], float(point[-1] * units[-1]))

    def loss_and_gradient(point: Array) -> tuple[float, Array]:
        regression = regression_at(point)
        logits = regression(inputs)
        errors = weights * (expit(logits) - labels)
        departures = regression.effects - prior.means
        loss = log_loss(logits, labels, weights) + penalties @ departures**2 / 2
        slopes = errors.astype(inputs.dtype) @ inputs + penalties * departures
        return loss, np.append(slopes, errors.sum()) * units

    directions = np.append(prior.directions, 0)
    found = minimize(
        loss_and_gradient,
        np.append(start.effects, start.intercept) / units,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(np.where(directions > 0, 0, -np.inf), np.where(directions < 0, 0, np.inf)),
        options={"maxiter": _MAX_ITERATIONS, "gtol": 0.02},
    )
    return regression_at(found.x)
