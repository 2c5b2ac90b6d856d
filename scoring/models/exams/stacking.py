"""Blending the network, the linear model and the trees, by stacked generalization.

A logistic regression learns how far to trust each part, from logits that the part gave to
patients whom it was not fitted to. That also calibrates the result.
"""

from collections.abc import Mapping
from typing import Self

import numpy as np
from pydantic import BaseModel

from scoring.evaluation.calibration import Calibration
from scoring.evaluation.logistic import Array, fit_logistic, with_intercept

# The logits of each part that there is, by its name in Blend.
Parts = Mapping[str, Array]

# The parts start with equal weights, and a ridge penalty holds them near there.
_PENALTY = 8.0
# With few onsets, the network depends much on the seed. So it starts with less, and is held harder.
_SHARES_WITH_FEW_ONSETS = {"network": 0.25, "linear": 0.75}
_PENALTY_WITH_FEW_ONSETS = 100.0


class Blend(BaseModel, frozen=True):
    """The calibrated logit is these weights on the parts' logits, plus the intercept.

    >>> blend = Blend(network=0.5, linear=0.25, intercept=-1)
    >>> blend({"network": np.array([2.0]), "linear": np.array([-4.0])}).tolist()
    [-1.0]
    """

    network: float = 0
    linear: float = 0
    trees: float = 0
    starter: float = 0
    intercept: float = 0

    @classmethod
    def stacked(cls, parts: Parts, labels: Array, weights: Array, few_onsets: bool) -> Self:
        """Every part's logits are out of fold."""
        lines = dict.fromkeys(parts, Calibration(slope=1, intercept=0))
        if "network" in parts:
            # It learned from balanced batches, so it is first put on the others' scale.
            lines["network"] = Calibration.fit(parts["network"], labels, weights)
        inputs = with_intercept(
            *(line.slope * parts[n] + line.intercept for n, line in lines.items())
        )
        shares = dict.fromkeys(parts, 1 / len(parts))
        penalty = _PENALTY
        if few_onsets and set(parts) == set(_SHARES_WITH_FEW_ONSETS):
            shares = _SHARES_WITH_FEW_ONSETS
            penalty = _PENALTY_WITH_FEW_ONSETS
        prior = np.array([*(shares[name] for name in parts), 0])
        penalties = np.array([*(penalty for _ in parts), 0])
        *trust, intercept = prior + fit_logistic(inputs, labels, weights, penalties, inputs @ prior)
        trusted = list(zip(trust, lines.items(), strict=True))
        return cls(
            **{name: weight * line.slope for weight, (name, line) in trusted},
            intercept=intercept + sum(weight * line.intercept for weight, (_, line) in trusted),
        )

    @classmethod
    def fixed(
        cls, shares: Mapping[str, float], parts: Parts, labels: Array, weights: Array
    ) -> Self:
        """For outcomes that are too few to choose the shares. They only set the level."""
        mixed = cls(**shares)(parts)
        [intercept] = fit_logistic(np.ones((len(labels), 1)), labels, weights, 0, offset=mixed)
        return cls(**shares, intercept=intercept)

    def __call__(self, parts: Parts) -> Array:
        return np.asarray(sum(getattr(self, name) * parts[name] for name in parts) + self.intercept)
