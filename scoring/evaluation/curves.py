"""The points of a report's curves, chosen so that none tells of a few patients."""

import numpy as np
from scipy.special import expit, logit

from scoring.contract.evidence import Estimate
from scoring.contract.privacy import SMALLEST_CELL
from scoring.contract.validation import Points
from scoring.evaluation.logistic import Array, fit_logistic, with_intercept
from scoring.evaluation.metrics import Bootstrap, Confusion, Tally

_FEWEST_POINTS = 10
_MOST_POINTS = 40
_MOST_BINS = 10


def roc(found: Tally, outcomes: int) -> Points:
    """`outcomes` is the number of patients who had one."""
    points = [
        (rounded(1 - confusion.specificity()), sensitivity)
        for sensitivity, confusion in _at_fixed_sensitivities(found, outcomes)
    ]
    return [(1, 1), *points, (0, 0)]


def precision_recall(found: Tally, outcomes: int) -> Points:
    return [
        (sensitivity, rounded(confusion.ppv()))
        for sensitivity, confusion in _at_fixed_sensitivities(found, outcomes)
    ]


def calibration(found: Tally, outcomes: int) -> Points:
    """The predicted and observed rate in bins that each hold a cell's worth of outcomes."""
    count = min(outcomes // SMALLEST_CELL, _MOST_BINS)
    all_positives = found.positives.sum()
    share_below = found.positives.cumsum() / all_positives - found.positives / all_positives
    bins = np.minimum(share_below * count, _MOST_BINS - 1).astype(int)
    expected = np.bincount(bins, found.probability * found.total)
    observed = np.bincount(bins, found.positives)
    total = np.bincount(bins, found.total)
    return [
        (rounded(expected[at] / total[at]), rounded(observed[at] / total[at]))
        for at in np.flatnonzero(observed)
    ]


def smooth_calibration(bootstrap: Bootstrap, predicted: Array) -> list[tuple[float, Estimate]]:
    """The observed rate at each of these probabilities, with its interval."""
    values = _observed(bootstrap.exact, logit(predicted))
    resampled = bootstrap.values(lambda found: _observed(found, logit(predicted)))
    lows, highs = np.quantile(resampled, [0.025, 0.975], axis=0)
    return [
        (rounded(at), rounded_estimate(Estimate(*figures)))
        for at, *figures in zip(predicted, values, lows, highs, strict=True)
    ]


def smoothed(found: Tally) -> Tally:
    """With the outcomes that the smooth curve gives each probability, in place of the real ones."""
    rates = _observed(found, found.logits())
    return Tally(found.probability, rates * found.total, (1 - rates) * found.total)


def calibration_error(found: Tally) -> float:
    """The mean distance of the predictions from the smooth curve, which is known as the ICI."""
    distances = np.abs(smoothed(found).positives - found.probability * found.total)
    return float(distances.sum() / found.total.sum())


def _observed(found: Tally, logits: Array) -> Array:
    """By a logistic regression on the log odds and their square.

    One bend shows a score that errs only at one end. With three coefficients in all, the curve
    needs few outcomes, and tells of no single patient.
    """
    own = found.logits()
    rates = found.positives / found.total
    # A light penalty keeps it finite where the classes do not overlap.
    penalty = np.array([1.0, 1.0, 0.0]) * found.total.mean() / 100
    middle = np.average(own, weights=found.total)

    def terms(values: Array) -> Array:
        return with_intercept(values - middle, (values - middle) ** 2)

    coefficients = fit_logistic(terms(own), rates, found.total, penalty, offset=own)
    return np.asarray(expit(logits + terms(logits) @ coefficients))


def rounded_estimate(estimate: Estimate) -> Estimate:
    return Estimate(*map(rounded, estimate))


def rounded(value: float) -> float:
    """Further digits would only be noise, and would tell of single patients."""
    return float(f"{value:.3g}")


def _at_fixed_sensitivities(found: Tally, outcomes: int) -> list[tuple[float, Confusion]]:
    """A fixed sensitivity counts nobody, as a step at each outcome would."""
    count = min(max(outcomes // SMALLEST_CELL, _FEWEST_POINTS), _MOST_POINTS)
    share_missed = found.positives.cumsum() / found.positives.sum()
    points = []
    for sensitivity in np.linspace(1, 0, count, endpoint=False):
        cut = found.probability[share_missed.searchsorted(1 - sensitivity, "right")]
        points.append((rounded(sensitivity), found.at(cut)))
    return points
