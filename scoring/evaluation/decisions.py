"""What follows from acting on a score: who is flagged, and how many of them rightly.

Net benefit is Vickers and Elkin's (2006). To act at a threshold of 20% is to accept four needless
calls for each useful one. So each false positive counts as a quarter of a true one, against it.

Exact counts at two thresholds would give away the few patients between them. So large counts are
rounded. In place of small ones, and on every curve, each patient counts with the outcome rate that
the smooth calibration curve gives for their score.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from scoring.contract.privacy import SMALLEST_CELL, rounded
from scoring.contract.validation import Decision, Points
from scoring.evaluation import curves
from scoring.evaluation.logistic import Array
from scoring.evaluation.metrics import Confusion, Tally

# The shares of the patients that a team might have time to call.
CAPACITIES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3)
_CURVE_POINTS = 30
# From this many patients on, rounding a count moves it by less than chance does.
_LARGE_CELL = 50


def net_benefit(confusion: Confusion, threshold: float) -> float:
    """For each patient: the true positives, less the false ones at the threshold's odds.

    >>> net_benefit(Confusion(30, 80, 20, 870), threshold=0.2)
    0.01
    """
    odds = threshold / (1 - threshold)
    return (confusion.true_positives - confusion.false_positives * odds) / confusion.total()


def decide(found: Tally, threshold: float, having: int, without: int) -> Decision | None:
    """`having` and `without` count the patients with the outcome, and the others.

    With too few flagged, or too few not, there is no row.
    """
    exact = found.at(threshold)
    patients = having + without
    flagged = round(patients * exact.flagged())
    if min(flagged, patients - flagged) < SMALLEST_CELL:
        return None
    share = curves.rounded(rounded_share(flagged, patients))
    if min(having, without) < SMALLEST_CELL:
        return Decision(threshold=curves.rounded(threshold), flagged=share)
    right = round(having * exact.sensitivity())
    wrong = round(without * (1 - exact.specificity()))
    if min(right, having - right, wrong, without - wrong) < _LARGE_CELL:
        estimated = _decision(curves.smoothed(found).at(threshold), threshold)
        return estimated.model_copy(update={"flagged": share, "estimated": True})
    rate = found.rate()
    sensitivity = rounded_share(right, having)
    false_alarms = rounded_share(wrong, without)
    confusion = Confusion(
        true_positives=rate * sensitivity,
        false_positives=(1 - rate) * false_alarms,
        false_negatives=rate * (1 - sensitivity),
        true_negatives=(1 - rate) * (1 - false_alarms),
    )
    return _decision(confusion, threshold)


def at_thresholds(
    found: Tally, thresholds: Sequence[float], having: int, without: int
) -> list[Decision]:
    decisions = (decide(found, cut, having, without) for cut in dict.fromkeys(thresholds))
    return [decision for decision in decisions if decision]


def capacity_thresholds(found: Tally) -> list[float]:
    return [found.quantile(1 - share) for share in CAPACITIES]


def curve_thresholds(found: Tally, having: int, without: int) -> Array:
    """From where nearly all are flagged, to where a cell's worth are."""
    few = max(SMALLEST_CELL / (having + without), 0.002)
    low, high = logit(np.clip([found.quantile(few), found.quantile(1 - few)], 1e-4, 0.99))
    return np.asarray(expit(np.linspace(low, high, _CURVE_POINTS)))


def decision_curve(found: Tally, thresholds: Array) -> list[Decision]:
    smooth = curves.smoothed(found)
    return [_decision(smooth.at(cut), cut) for cut in thresholds]


def net_benefit_curve(found: Tally, thresholds: Array, share: float = 1) -> Points:
    """`share` is that of the patients whom the score applies to. The rest are never flagged."""
    curve = decision_curve(found, thresholds)
    return [(point.threshold, share * (point.net_benefit or 0)) for point in curve]


def rounded_share(part: int, whole: int) -> float:
    """The part's share, once both it and the rest are rounded."""
    shown = rounded(part) or 0
    return shown / (shown + (rounded(whole - part) or 0))


def _decision(confusion: Confusion, threshold: float) -> Decision:
    figures = {
        "threshold": threshold,
        "flagged": confusion.flagged(),
        "sensitivity": confusion.sensitivity(),
        "specificity": confusion.specificity(),
        "ppv": confusion.ppv(),
        "npv": confusion.npv(),
        "net_benefit": net_benefit(confusion, threshold),
    }
    return Decision.model_validate({name: curves.rounded(one) for name, one in figures.items()})
