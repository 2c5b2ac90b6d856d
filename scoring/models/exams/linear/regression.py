"""Ridge logistic regression of onset, shrunk towards a prior that single exams give.

Onsets are scarce, since each needs years of follow-up. But any single exam says whether the
patient has the disease, and what goes with having it mostly goes with getting it. So:

1. `prevalence_effects` regresses having the disease on the attributes. Say BMI gets 0.5.
2. PRIOR_SHARE of that, 0.4, is the prior coefficient of BMI's level. Other terms have 0.
3. `fit_linear` regresses onset on the terms, with the prior's logit as an offset. It learns a
   factor for the whole prior, say 1.1, and a correction for each term, say 0.03 for BMI's level.
   Both are penalized, and the coefficient comes to 1.1 * 0.4 + 0.03 = 0.47.

With few onsets little moves but the intercept. With many, the data outweigh the prior.
"""

from typing import Self

import numpy as np
from pydantic import BaseModel
from torch import Tensor

from scoring.evaluation.logistic import Array, fit_logistic, plain_logistic, with_intercept
from scoring.models.common.surrogate import fit_surrogate
from scoring.models.exams.histories import FINDINGS
from scoring.models.exams.linear.terms import LEVEL, TERMS

PRIOR_SHARE = 0.8

# L2 penalties. Those of an attribute's terms are in TERMS.
PREVALENCE_PENALTY = 30
PRIOR_FACTOR_PENALTY = 10
FINDING_PENALTY = 3
LATER_EXAM_PENALTY = 3
SURROGATE_PENALTY = 1e-4


class Linear(BaseModel, frozen=True):
    # [attribute, term]
    coefficients: list[list[float]]
    # For a patient's first exam, and for any later one.
    intercepts: tuple[float, float]

    @classmethod
    def of(cls, coefficients: Array, intercept: float, later_effect: float) -> Self:
        """From coefficients in one row."""
        return cls(
            coefficients=coefficients.reshape(-1, len(TERMS)).tolist(),
            intercepts=(intercept, intercept + later_effect),
        )

    def contributions(self, terms: Array) -> Array:
        """[exam, attribute]: what each adds to the logit."""
        return np.asarray(np.einsum("eat,at->ea", terms, self.coefficients))

    def __call__(self, terms: Array, is_later: Array) -> Array:
        """The logits. `is_later` is false for a patient's first exam."""
        first, later = self.intercepts
        return np.asarray(self.contributions(terms).sum(1) + np.where(is_later, later, first))


def prevalence_effects(values: Tensor, findings: Tensor, diagnosed: Array) -> Array:
    """The effect of each attribute, and then of each finding, on having the disease."""
    inputs = np.hstack([values.nan_to_num(), findings], dtype=np.float64)
    if diagnosed.all() or not diagnosed.any():
        # As at a site that examines nobody once they are diagnosed.
        return np.zeros(inputs.shape[1])
    model = plain_logistic(PREVALENCE_PENALTY).fit(inputs, diagnosed)
    return np.asarray(model.coef_[0])


def fit_linear(
    terms: Array, is_later: Array, labels: Array, weights: Array, prevalence: Array
) -> Linear:
    """`prevalence` is from `prevalence_effects`."""
    prior = np.zeros(terms.shape[1:])
    prior[:, LEVEL] = PRIOR_SHARE * prevalence
    term_penalties = np.tile(list(TERMS.values()), (terms.shape[1], 1))
    term_penalties[-len(FINDINGS) :] = FINDING_PENALTY

    flat = _flattened(terms)
    prior_logits = flat @ prior.ravel()
    # The inputs, the penalties and the result are in the same order.
    inputs = with_intercept(prior_logits, flat, is_later)
    penalties = np.array([PRIOR_FACTOR_PENALTY, *term_penalties.ravel(), LATER_EXAM_PENALTY, 0])
    extra_prior, *corrections, later_effect, intercept = fit_logistic(
        inputs, labels, weights / weights.mean(), penalties, offset=prior_logits
    )
    coefficients = (1 + extra_prior) * prior.ravel() + np.array(corrections)
    return Linear.of(coefficients, intercept, later_effect)


def fit_explainer(terms: Array, is_later: Array, logits: Array) -> tuple[Linear, float]:
    """The linear model that comes nearest another model's logits, and its R²."""
    inputs = np.column_stack([_flattened(terms), is_later])
    surrogate = fit_surrogate(inputs, logits, SURROGATE_PENALTY)
    *coefficients, later_effect = surrogate.effects
    explainer = Linear.of(np.array(coefficients), surrogate.intercept, later_effect)
    return explainer, surrogate.fidelity


def _flattened(terms: Array) -> Array:
    return terms.reshape(len(terms), -1)
