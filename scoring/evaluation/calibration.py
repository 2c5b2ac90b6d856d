"""Platt scaling: from a network's output to a probability at the true rate."""

from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.special import expit

from scoring.evaluation.logistic import Array, fit_logistic, with_intercept


class Calibration(BaseModel, frozen=True):
    slope: float
    intercept: float

    @classmethod
    def fit(cls, logits: Array, labels: Array, weights: Array) -> Self:
        """Fit on examples that the network was not trained on."""
        # Platt's softened targets: without them, classes that separate give an infinite slope.
        positives = labels.sum()
        negatives = (~labels).sum()
        targets = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))
        slope, intercept = fit_logistic(with_intercept(logits), targets, weights, 0)
        return cls(slope=slope, intercept=intercept)

    def __call__(self, logits: Array) -> Array:
        return np.asarray(expit(self.slope * logits.astype(np.float64) + self.intercept))
