"""Platt scaling: from a network's output to a probability at the true rate."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.optimize import minimize
from scipy.special import expit

Array = NDArray[Any]


class Calibration(BaseModel, frozen=True):
    slope: float
    intercept: float

    @classmethod
    def fit(cls, logits: Array, labels: Array, weights: Array) -> Self:
        """Fit on examples that the network was not trained on."""
        # Platt's softened targets: without them, classes that separate give an infinite slope.
        positives, negatives = labels.sum(), (~labels).sum()
        targets = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))
        inputs, shares = np.stack([logits, np.ones(len(logits))]), weights / weights.sum()

        def loss_and_gradient(line: Array) -> tuple[float, Array]:
            scaled = line @ inputs
            loss = shares @ (np.logaddexp(0, scaled) - targets * scaled)
            return loss, inputs @ (shares * (expit(scaled) - targets))

        slope, intercept = minimize(loss_and_gradient, [0, 0], jac=True, tol=1e-9).x
        return cls(slope=slope, intercept=intercept)

    def __call__(self, logits: Array) -> Array:
        return np.asarray(expit(self.slope * logits.astype(np.float64) + self.intercept))
