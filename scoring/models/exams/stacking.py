"""Blending the network with the linear model, by stacked generalization.

A logistic regression learns how far to trust each model, from logits that the model gave to
patients whom it was not fitted to. That also calibrates the result.
"""

from typing import Self

import numpy as np
from pydantic import BaseModel

from scoring.evaluation.calibration import Calibration
from scoring.evaluation.logistic import Array, fit_logistic, with_intercept

# The two models start with equal weights, and are held near them where outcomes are scarce.
_PRIOR = np.array([0.5, 0.5, 0])
_PENALTIES = np.array([8.0, 8.0, 0])


class Blend(BaseModel, frozen=True):
    """The calibrated logit is these weights on the two models' logits, plus the intercept.

    >>> Blend(network=0.5, linear=0.25, intercept=-1)(np.array([2.0]), np.array([-4.0])).tolist()
    [-1.0]
    """

    network: float
    linear: float
    intercept: float

    @classmethod
    def linear_alone(cls) -> Self:
        return cls(network=0, linear=1, intercept=0)

    @classmethod
    def network_alone(cls, network: Array, labels: Array, weights: Array) -> Self:
        platt = Calibration.fit(network, labels, weights)
        return cls(network=platt.slope, linear=0, intercept=platt.intercept)

    @classmethod
    def stacked(cls, network: Array, linear: Array, labels: Array, weights: Array) -> Self:
        """Both models' logits are out of fold."""
        # The network learned from balanced batches, so it is first put on the linear model's scale.
        platt = Calibration.fit(network, labels, weights)
        inputs = with_intercept(platt.slope * network + platt.intercept, linear)
        corrections = fit_logistic(
            inputs, labels, weights / weights.mean(), _PENALTIES, offset=inputs @ _PRIOR
        )
        network_weight, linear_weight, intercept = _PRIOR + corrections
        return cls(
            network=network_weight * platt.slope,
            linear=linear_weight,
            intercept=network_weight * platt.intercept + intercept,
        )

    def __call__(self, network: Array, linear: Array) -> Array:
        return self.network * network + self.linear * linear + self.intercept
