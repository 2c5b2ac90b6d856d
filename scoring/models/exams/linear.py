"""The regularised linear model, whose starting point is what single exams say of the disease."""

from typing import Self

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor

from scoring.evaluation.logistic import Array, fit_logistic, with_intercept
from scoring.models.exams.features import FINDINGS, Histories

# In standard deviations from the typical value. The effect of an attribute may bend at each.
KNOTS = (-0.7, 0.0, 0.7, 1.5)
# For each term of an attribute: its level, its change, each bend, and its level and its value
# now where there is a history.
PENALTIES = (30, 300, *[25] * len(KNOTS), 40, 40)
FINDING_PENALTY, SINGLE_PENALTY = 3, 30
# Of a disease's effect in single exams, this share is first taken to hold for its onset.
STARTING_SHARE, SHARE_PENALTY = 0.8, 10


class Scale(BaseModel, frozen=True):
    """The mean and spread of each attribute's position, in exams free of the disease."""

    typical: list[float]
    spread: list[float]

    @classmethod
    def fit(cls, positions: Tensor) -> Self:
        typical = positions.nanmean(0).nan_to_num()
        spread = (positions - typical).square().nanmean(0).sqrt().nan_to_num().clamp(min=0.5)
        return cls(typical=typical.tolist(), spread=spread.tolist())

    def __call__(self, positions: Tensor) -> Tensor:
        return (positions - torch.tensor(self.typical)) / torch.tensor(self.spread)


def terms_of(values: Tensor, histories: Histories) -> Array:
    """[exam, attribute, term], from scaled values. All are 0 for a typical or unknown value.

    The findings come last, as attributes with a level alone.
    """
    now, earlier = values[histories.chosen], histories.earlier_means(values)
    now = torch.where(now.isnan(), earlier, now).nan_to_num()
    followed = ~earlier.isnan()
    earlier = torch.where(followed, earlier, now)
    level = (now + earlier) / 2
    bends = [(level - k).clamp(min=0) if k >= 0 else (level - k).clamp(max=0) for k in KNOTS]
    terms = torch.stack(
        [level, now - earlier, *bends, level * followed, now.clamp(min=0) * followed], 2
    )
    diagnosed = torch.nn.functional.pad(histories.findings()[..., None], (0, terms.shape[2] - 1))
    return np.asarray(torch.cat([terms, diagnosed], 1), dtype=np.float64)


class Linear(BaseModel, frozen=True):
    # [attribute, term]
    coefficients: list[list[float]]
    # For a patient's first exam, and for any later one.
    intercepts: tuple[float, float]

    def parts(self, terms: Array) -> Array:
        """[exam, attribute]: what each adds to the logit."""
        return np.asarray(np.einsum("eat,at->ea", terms, self.coefficients))

    def __call__(self, terms: Array, later: Array) -> Array:
        return np.asarray(self.parts(terms).sum(1) + np.where(later, *self.intercepts[::-1]))

    @classmethod
    def of(cls, fitted: Array, terms: Array) -> Self:
        *flat, later, first = fitted
        shaped = np.reshape(flat, terms.shape[1:])
        return cls(coefficients=shaped.tolist(), intercepts=(first, first + later))


def from_single_exams(values: Tensor, others: Tensor, ill: Array) -> Array:
    """The effect of each attribute's value, and of the other diagnoses, on having the disease."""
    inputs = with_intercept(np.hstack([values.nan_to_num(), others]))
    penalties = np.r_[np.full(inputs.shape[1] - 1, SINGLE_PENALTY), 0]
    return fit_logistic(inputs, ill.astype(float), np.ones(len(ill)), penalties)[:-1]


def fit_linear(terms: Array, later: Array, labels: Array, weights: Array, single: Array) -> Linear:
    """The penalties pull towards `single`, so with few onsets little else moves but the level."""
    start = np.outer(STARTING_SHARE * single, np.arange(terms.shape[2]) == 0).ravel()
    flat = terms.reshape(len(terms), -1)
    guess, weights = flat @ start, weights / weights.mean()
    each = np.tile(PENALTIES, (terms.shape[1], 1))
    each[-len(FINDINGS) :] = FINDING_PENALTY
    penalties = np.r_[SHARE_PENALTY, each.ravel(), FINDING_PENALTY, 0]
    fitted = fit_logistic(with_intercept(guess, flat, later), labels, weights, penalties, guess)
    return Linear.of(np.r_[fitted[1:-2] + (1 + fitted[0]) * start, fitted[-2:]], terms)


def imitate(terms: Array, later: Array, logits: Array) -> tuple[Linear, float]:
    """The sum of attributes' effects that comes nearest some logits, and its R²."""
    inputs = with_intercept(terms.reshape(len(terms), -1), later)
    ridge = 1e-4 * len(inputs) * np.diag(np.r_[np.ones(inputs.shape[1] - 1), 0])
    fitted = np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ logits)
    return Linear.of(fitted, terms), float(1 - np.var(logits - inputs @ fitted) / np.var(logits))
