"""The linear model's inputs: for each attribute, a linear spline of its level, and its history.

Values are first standardized, so 0 is typical and 1 is a standard deviation above. Take a BMI
of 2 at this exam, whose mean at the earlier exams was 1. Its TERMS are:

    level                  1.5    the mean of the two, which is steadier than either
    change                 1.0    now, less earlier
    below -0.7             0.0    each knot gives a hinge: how far the level lies beyond it,
    above 0.0              1.5    away from the typical value. So the effect of BMI can bend
    above 0.7              0.8    there, and need not be a straight line
    above 1.5              0.0
    level, with history    1.5    0 at a first exam, since one reading deserves less trust
    excess, with history   2.0    how far this exam's value is above the typical one

A typical or unknown value makes every term 0, and so adds nothing to the logit.
"""

from typing import Self

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor

from scoring.evaluation.logistic import Array
from scoring.models.exams.histories import Histories

KNOTS = (-0.7, 0.0, 0.7, 1.5)
# The terms in their stored order, each with its L2 penalty. A change is mostly noise.
TERMS = {
    "level": 30,
    "change": 300,
    **{f"hinge at {knot}": 60 for knot in KNOTS},
    "level, with history": 40,
    "excess, with history": 40,
}
LEVEL = list(TERMS).index("level")
# In bins. It keeps an attribute that hardly varies from being blown up.
_LEAST_DEVIATION = 0.5


class Scale(BaseModel, frozen=True):
    """Standardizes each attribute's position, by the exams that are free of the disease."""

    # The mean and the standard deviation.
    typical: list[float]
    spread: list[float]

    @classmethod
    def fit(cls, positions: Tensor) -> Self:
        means = positions.nanmean(0).nan_to_num()
        variances = (positions - means).square().nanmean(0)
        deviations = variances.sqrt().nan_to_num().clamp(min=_LEAST_DEVIATION)
        return cls(typical=means.tolist(), spread=deviations.tolist())

    def __call__(self, positions: Tensor) -> Tensor:
        return (positions - torch.tensor(self.typical)) / torch.tensor(self.spread)


def terms_of(values: Tensor, histories: Histories) -> Array:
    """[exam, attribute, term], from standardized values.

    The findings come last, as attributes with a level alone.
    """
    attributes = attribute_terms(*histories.now_and_earlier(values))
    levels = histories.findings()
    findings = torch.zeros(*levels.shape, len(TERMS))
    findings[..., LEVEL] = levels
    return np.asarray(torch.cat([attributes, findings], 1), dtype=np.float64)


def attribute_terms(now: Tensor, earlier: Tensor) -> Tensor:
    """`earlier` is NaN where there is no history. For the BMI above:

    >>> terms = attribute_terms(now=torch.tensor(2.0), earlier=torch.tensor(1.0))
    >>> [round(term, 1) for term in terms.tolist()]
    [1.5, 1.0, 0.0, 1.5, 0.8, 0.0, 1.5, 2.0]
    """
    has_history = ~earlier.isnan()
    earlier = torch.where(has_history, earlier, now)
    level = (now + earlier) / 2
    change = now - earlier
    hinges = [_hinge(level, knot) for knot in KNOTS]
    excess = now.clamp(min=0)
    return torch.stack([level, change, *hinges, level * has_history, excess * has_history], -1)


def _hinge(level: Tensor, knot: float) -> Tensor:
    beyond = level - knot
    return beyond.clamp(min=0) if knot >= 0 else beyond.clamp(max=0)
