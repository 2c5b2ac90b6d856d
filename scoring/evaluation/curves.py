"""The points of a report's curves, chosen so that none tells of a few patients."""

import numpy as np

from scoring.contract.privacy import SMALLEST_CELL
from scoring.evaluation.metrics import Confusion, Tally

Points = list[tuple[float, float]]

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
