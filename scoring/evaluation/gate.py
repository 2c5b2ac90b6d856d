"""Whether validation allows an outcome to be served."""

import math

from scoring.contract.version import Card, Metrics, RateCheck

# Calibration is bad when its whole interval lies beyond one of these.
MIN_RATIO = 2 / 3
MAX_RATIO = 1.5
MIN_SLOPE = 0.5
MAX_SLOPE = 2.0
# Classes that barely overlap give a huge slope, however right the probabilities are.
_SEPARATED_AUROC = 0.95
_USEFUL_AUROC = 0.65
# The mean risk may be this many times the risk that a plain count gives, or this much less.
RATE_LIMIT = 2


def withheld(card: Card) -> dict[str, str]:
    """The outcomes that must not be served, each with the reason."""
    faults = {}
    # A starter with no metrics has no labels that could be at fault. See `rates.with_rates`.
    for outcome, metrics in card.metrics.items():
        fault = fault_in_testing(metrics, outcome in [*card.starters, *card.built_on_starters])
        if not fault and outcome in card.rate_checks:
            fault = fault_in_rate(card.rate_checks[outcome], card.options.horizon_years)
        if fault:
            faults[outcome] = fault
    return faults


def fault_in_testing(metrics: Metrics, by_starter: bool = False) -> str | None:
    auroc = metrics.auroc
    ratio = metrics.observed_over_expected
    slope = metrics.slope
    # A starter has been tested elsewhere, so a wide interval here is nothing against it.
    if auroc.low <= 0.5 and (not by_starter or auroc.high < _USEFUL_AUROC):
        return "no better than chance (AUROC {:.2f}, {:.2f} to {:.2f})".format(*auroc)
    if ratio.high < MIN_RATIO or ratio.low > MAX_RATIO:
        return "badly calibrated (observed/expected {:.2f}, {:.2f} to {:.2f})".format(*ratio)
    if slope.high < MIN_SLOPE or (slope.low > MAX_SLOPE and auroc.low < _SEPARATED_AUROC):
        return "badly calibrated (slope {:.2f}, {:.2f} to {:.2f})".format(*slope)
    return None


def fault_in_rate(check: RateCheck, years: int) -> str | None:
    """The difference is clear when it holds for the whole 95% interval of the count."""
    counted = check.incidence
    # The square root of a Poisson count has a standard deviation of a half.
    fewest = max(math.sqrt(counted.cases) - 1, 0) ** 2
    most = (math.sqrt(counted.cases + 1) + 1) ** 2
    lowest = counted.risk(years, fewest)
    highest = counted.risk(years, most)
    if lowest / RATE_LIMIT <= check.mean_risk <= highest * RATE_LIMIT:
        return None
    return (
        f"far from the rate of new diagnoses (mean risk {check.mean_risk:.1%}, "
        f"where they give {counted.risk(years):.1%})"
    )
