"""Two scores on the same patients.

Both get the same resamples, so the luck of who was in the sample cancels out. The interval of a
paired difference is far narrower than either score's own.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from scoring.contract.evidence import Estimate, Row
from scoring.contract.privacy import SMALLEST_CELL, rounded
from scoring.contract.validation import Baseline, Difference
from scoring.evaluation import curves, decisions
from scoring.evaluation.logistic import Array
from scoring.evaluation.metrics import Bootstrap, Tally, patient_counts

# Two versions that differ only in their seed can differ by nearly this much, and beyond chance.
AUROC_MARGIN = 0.01
# Observed over expected, a tenth further from 1.
CALIBRATION_MARGIN = math.log(1.1)
# A column of probabilities whose name starts so is a simpler score's.
BASELINE = "baseline: "


def difference(first: Bootstrap, second: Bootstrap, figure: Callable[[Tally], float]) -> Estimate:
    gaps = second.values(figure) - first.values(figure)
    low, high = np.quantile(gaps, [0.025, 0.975])
    return curves.rounded_estimate(Estimate(figure(second.exact) - figure(first.exact), low, high))


def compare_group(paired: pl.DataFrame, dimension: str, name: str) -> Difference:
    """`paired` has patient_id, label, weight, and the probabilities `first` and `second`."""
    having, without = patient_counts(paired)
    if min(having, without) < SMALLEST_CELL:
        return Difference(dimension=dimension, name=name)
    first, second = (Bootstrap.of(paired, paired[one].to_numpy()) for one in ("first", "second"))
    gap = partial(difference, first, second)

    def both(figure: Callable[[Tally], float]) -> tuple[float, float]:
        return curves.rounded(figure(first.exact)), curves.rounded(figure(second.exact))

    return Difference(
        dimension=dimension,
        name=name,
        patients=rounded(having + without),
        aurocs=both(Tally.auroc),
        auroc=gap(Tally.auroc),
        ratios=both(Tally.observed_over_expected),
        miscalibration=gap(_miscalibration),
        slopes=both(Tally.slope),
        slope=gap(Tally.slope),
        brier=gap(Tally.brier),
    )


def _miscalibration(found: Tally) -> float:
    return abs(math.log(found.observed_over_expected()))


def verdict(overall: Difference, first: str, second: str) -> str:
    """A difference counts if its interval leaves out 0, and it is large enough to matter."""
    if overall.auroc is None or overall.miscalibration is None:
        return f"Too few outcomes are known to compare {second} with {first}."
    findings = []
    if _is_clear(overall.auroc, AUROC_MARGIN):
        findings.append(f"ranks patients {'better' if overall.auroc.value > 0 else 'worse'}")
    if _is_clear(overall.miscalibration, CALIBRATION_MARGIN):
        findings.append(
            f"is {'worse' if overall.miscalibration.value > 0 else 'better'} calibrated"
        )
    if not findings:
        return f"There is no clear difference between {first} and {second}."
    return f"{second} {' and '.join(findings)} than {first}."


def _is_clear(gap: Estimate, margin: float) -> bool:
    return abs(gap.value) >= margin and not gap.low <= 0 <= gap.high


def rows_of(groups: list[Difference]) -> list[Row]:
    """As `models compare` prints them."""
    return [
        {
            "by": group.dimension,
            "group": group.name,
            "patients, about": group.patients or "too few",
            "AUROC": _pair(group.aurocs),
            "AUROC difference": group.auroc,
            "observed/expected": _pair(group.ratios),
            "miscalibration difference": group.miscalibration,
            "slope": _pair(group.slopes),
            "slope difference": group.slope,
            "Brier difference": group.brier,
        }
        for group in groups
    ]


def _pair(figures: tuple[float, float] | None) -> str | None:
    return "{:.3f}, {:.3f}".format(*figures) if figures else None


def baselines_in(tested: pl.DataFrame, thresholds: Array) -> list[Baseline]:
    found = []
    for column in tested.columns:
        if not column.startswith(BASELINE):
            continue
        applies = tested.drop_nulls(column)
        if min(patient_counts(applies)) < SMALLEST_CELL:
            continue
        theirs = Bootstrap.of(applies, applies[column].to_numpy())
        ours = Bootstrap.of(applies, applies["probability"].to_numpy())
        # The exact share would count the few patients to whom it does not apply.
        covered, everyone = (sum(patient_counts(rows)) for rows in (applies, tested))
        share = round(decisions.rounded_share(covered, everyone), 2)
        ratio = theirs.estimate(Tally.observed_over_expected)
        found.append(
            Baseline(
                name=column.removeprefix(BASELINE),
                applies_to=share,
                auroc=curves.rounded_estimate(theirs.estimate(Tally.auroc)),
                auroc_gain=difference(theirs, ours, Tally.auroc),
                observed_over_expected=curves.rounded_estimate(ratio),
                net_benefit=decisions.net_benefit_curve(theirs.exact, thresholds, share),
            )
        )
    return found
