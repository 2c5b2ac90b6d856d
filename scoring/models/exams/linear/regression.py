"""Ridge logistic regression of onset, shrunk towards its `priors`.

Say that the starter gives BMI's level an effect of 0.5, of which 0.9 is expected to carry over.
`fit_linear` regresses onset on the terms, with the priors' logits as an offset. It learns a change
in each prior's share, say 0.1, and a correction for each term, say 0.03 for BMI's level. Both are
penalized, and the coefficient comes to (0.9 + 0.1) * 0.5 + 0.03 = 0.53. Last, each risk factor is
held to its known direction, and the intercept is set so that the mean risk is the true rate.

With few onsets little moves but the intercept. With many, the data outweigh the priors.
"""

from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.special import expit

from scoring.evaluation.logistic import Array, fit_logistic
from scoring.models.common.surrogate import fit_surrogate
from scoring.models.exams.linear.constraints import held_to_signs
from scoring.models.exams.linear.priors import Prior
from scoring.models.exams.linear.terms import TERMS

# L2 penalties. Those of an attribute's terms are in TERMS.
PRIOR_SHARE_PENALTY = 10
FINDING_PENALTY = 3
LATER_EXAM_PENALTY = 3
SURROGATE_PENALTY = 1e-4
_MOST_WELL_PER_ONSET = 10
# Enough for a surrogate.
_EXPLAINED_EXAMPLES = 20_000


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


def fit_linear(
    terms: Array,
    is_later: Array,
    labels: Array,
    weights: Array,
    priors: list[Prior],
    signs: list[int],
) -> Linear:
    """`signs` is from `directions.signs_of` the attributes. In `terms`, the findings follow."""
    term_penalties = np.tile(list(TERMS.values()), (terms.shape[1], 1))
    term_penalties[len(signs) :] = FINDING_PENALTY
    # The coefficients are those of the terms, then of a later exam, and then the intercept.
    penalties = np.array([*term_penalties.ravel(), LATER_EXAM_PENALTY, 0])
    effects = np.zeros((len(penalties), len(priors)))
    for at, prior in enumerate(priors):
        effects[:-2, at] = prior.effects.ravel()
    expected = effects @ np.array([prior.share for prior in priors])

    # What is learned: a change in each prior's share, and a correction of each term that is used.
    learned_inputs, used = _with_priors(terms, is_later, effects)
    inputs = learned_inputs[:, len(priors) :]
    learned_penalties = np.array([*(PRIOR_SHARE_PENALTY for _ in priors), *penalties[used]])
    true_weights, weights = weights, _rebalanced(labels, weights)
    offset = inputs @ expected[used]
    learned = fit_logistic(learned_inputs, labels, weights, learned_penalties, offset)
    to_coefficients = np.hstack([effects, np.eye(len(penalties))[:, used]])
    coefficients = expected + to_coefficients @ learned

    predicted = expit(inputs @ coefficients[used])
    scaled = learned_inputs * np.sqrt(weights * predicted * (1 - predicted))[:, None]
    hessian = scaled.T @ scaled + np.diag(learned_penalties)
    covariance = to_coefficients @ np.linalg.solve(hessian, to_coefficients.T)
    covariance[~used, ~used] += 1 / penalties[~used]
    held = held_to_signs(coefficients, covariance, _all_signs(terms, signs))
    [shift] = fit_logistic(inputs[:, -1:], labels, true_weights, 0, offset=inputs @ held[used])
    return Linear.of(held[:-2], intercept=held[-1] + shift, later_effect=held[-2])


def _rebalanced(labels: Array, weights: Array) -> Array:
    """Where onsets are rare, a plain fit suits the few at highest risk and ranks the rest worse."""
    share = min(1, _MOST_WELL_PER_ONSET * weights[labels].sum() / weights[~labels].sum())
    return np.where(labels, weights, share * weights)


def _with_priors(terms: Array, is_later: Array, effects: Array) -> tuple[Array, Array]:
    """Each prior's logits beside the inputs that are not all 0, and which inputs those are."""
    flat = _flattened(terms)
    is_used = flat.any(axis=0)
    intercepts = np.column_stack([is_later, np.ones(len(terms))])
    used = np.concatenate([is_used, intercepts.any(axis=0)])
    inputs = np.hstack([flat[:, is_used], intercepts[:, used[-2:]]])
    return np.hstack([inputs @ effects[used], inputs]), used


def fit_explainer(
    terms: Array, is_later: Array, logits: Array, signs: list[int]
) -> tuple[Linear, float]:
    """The linear model that comes nearest another model's logits within the signs, and its R²."""
    some = slice(None, None, 1 + len(terms) // _EXPLAINED_EXAMPLES)
    inputs = np.column_stack([_flattened(terms[some]), is_later[some]]).astype(np.float64)
    free = fit_surrogate(inputs, logits[some], SURROGATE_PENALTY).effects
    spread = np.cov(inputs, rowvar=False, bias=True) + SURROGATE_PENALTY * np.eye(len(free))
    held = held_to_signs(free, np.linalg.inv(spread), _all_signs(terms, signs))
    residuals = logits[some] - inputs @ held
    fidelity = float(1 - residuals.var() / logits[some].var())
    return Linear.of(held[:-1], residuals.mean(), later_effect=held[-1]), fidelity


def _all_signs(terms: Array, signs: list[int]) -> list[int]:
    """Every finding is of a risk factor."""
    return signs + [1] * (terms.shape[1] - len(signs))


def _flattened(terms: Array) -> Array:
    return terms.reshape(len(terms), -1)
