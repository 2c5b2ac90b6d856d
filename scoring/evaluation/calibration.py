"""Platt scaling: from a network's output to a probability at the true rate."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.special import expit

Array = NDArray[Any]


class Calibration(BaseModel, frozen=True):
    slope: float
    intercept: float

    @classmethod
    def fit(cls, logits: Array, labels: Array, weights: Array) -> Self:
        """Fit on examples that the network was not trained on."""
        # Imported here since scoring has no use for it, and it takes a second to load.
        from sklearn.linear_model import LogisticRegression

        # Platt's softened targets: without them, classes that separate give an infinite slope.
        positives, negatives = labels.sum(), (~labels).sum()
        targets = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))
        fitted = LogisticRegression(C=1e6, tol=1e-8, max_iter=1000).fit(
            np.tile(logits.astype(np.float64), 2)[:, None],
            np.repeat([1, 0], len(labels)),
            sample_weight=np.concatenate([weights * targets, weights * (1 - targets)]),
        )
        return cls(slope=fitted.coef_.item(), intercept=fitted.intercept_.item())

    def __call__(self, logits: Array) -> Array:
        return np.asarray(expit(self.slope * logits.astype(np.float64) + self.intercept))
