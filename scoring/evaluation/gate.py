"""Whether validation allows an outcome to be served."""

from scoring.contract.version import Card, Metrics

# Calibration is bad when its whole interval lies beyond one of these.
RATIO_LIMITS, SLOPE_LIMITS = (2 / 3, 1.5), (0.5, 2.0)
# Classes that barely overlap give a huge slope, however right the probabilities are.
_SEPARATED = 0.95


def withheld(card: Card) -> dict[str, str]:
    """The outcomes that must not be served, each with the reason."""
    faults = {outcome: _fault(metrics) for outcome, metrics in card.metrics.items()}
    return {outcome: fault for outcome, fault in faults.items() if fault}


def _fault(metrics: Metrics) -> str | None:
    auroc, ratio, slope = metrics.auroc, metrics.observed_over_expected, metrics.slope
    if auroc.low <= 0.5:
        return "no better than chance (AUROC {:.2f}, {:.2f} to {:.2f})".format(*auroc)
    if ratio.high < RATIO_LIMITS[0] or ratio.low > RATIO_LIMITS[1]:
        return "badly calibrated (observed/expected {:.2f}, {:.2f} to {:.2f})".format(*ratio)
    if slope.high < SLOPE_LIMITS[0] or (slope.low > SLOPE_LIMITS[1] and auroc.low < _SEPARATED):
        return "badly calibrated (slope {:.2f}, {:.2f} to {:.2f})".format(*slope)
    return None
