"""Net benefit and the figures at a threshold, against values worked out by hand."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit

from scoring.evaluation.groups import DIMENSIONS
from scoring.evaluation.validation import validate


def patients(*kinds):
    """Each kind is a probability, how many had the outcome, and how many did not."""
    rows = [
        (risk, label)
        for risk, *counts in kinds
        for label in (1, 0)
        for _ in range(counts[1 - label])
    ]
    return with_groups(pl.DataFrame(rows, ["probability", "label"], orient="row"))


def with_groups(scores):
    return scores.with_row_index("patient_id").with_columns(
        *(pl.lit("any").alias(name) for name in DIMENSIONS), pl.col("label") == 1, weight=1.0
    )


def test_a_baseline_does_not_count_the_few_to_whom_it_does_not_apply():
    tested = patients((0.1, 15, 45), (0.5, 20, 20))
    shares = set()
    for few in (1, 4, 10):
        baseline = pl.when(pl.col("patient_id") >= 15, pl.col("patient_id") < 15 + few)
        baseline = baseline.then(None).otherwise("probability").alias("baseline: simple")
        shares.add(validate(tested.with_columns(baseline), [0.2]).baselines[0].applies_to)
    assert len(shares) == 1


def test_the_figures_at_a_threshold_are_those_worked_out_by_hand():
    # Each count is in the middle of its band, so that rounding leaves it as it is.
    tested = patients((0.05, 105, 1495), (0.3, 145, 255))

    [decision] = validate(tested, [0.2]).at_cut_points

    assert not decision.estimated
    assert (decision.flagged, decision.sensitivity) == (0.2, 0.58)
    assert decision.ppv == pytest.approx(145 / 400, abs=1e-3)
    assert decision.specificity == pytest.approx(1495 / 1750, abs=1e-3)
    assert decision.needed_to_evaluate == pytest.approx(400 / 145, abs=0.01)
    # 145 found, less 255 needless calls at a quarter each, among 2,000.
    assert decision.net_benefit == pytest.approx(0.040625, abs=1e-4)


def test_weights_and_a_baseline_enter_net_benefit_as_by_hand():
    tested = patients((0.05, 105, 1495), (0.3, 145, 255)).with_columns(
        # Each well patient stands for two, and the baseline flags everyone.
        weight=pl.when("label").then(1.0).otherwise(2.0),
        **{"baseline: everyone": 0.9},
    )

    found = validate(tested, [0.2])

    assert found.at_cut_points[0].net_benefit == pytest.approx((145 - 510 / 4) / 3750, abs=1e-4)
    [baseline] = found.baselines
    assert baseline.auroc.value == 0.5
    for threshold, benefit in baseline.net_benefit:
        by_hand = (250 - 3500 * threshold / (1 - threshold)) / 3750
        assert benefit == pytest.approx(by_hand, abs=2e-3)


def test_a_small_site_gets_curves_that_follow_the_truth_and_give_no_count_away():
    random = np.random.default_rng(0)
    risks = expit(random.normal(-3.5, 1, 3000))
    # The true odds are twice those predicted.
    truth = expit(logit(risks) + np.log(2))
    tested = with_groups(pl.DataFrame({"probability": risks, "label": random.random(3000) < truth}))

    found = validate(tested, [0.02, 0.05, 0.1, 0.2])

    assert len(found.smooth_calibration) == len(found.decision_curve) == 30
    covered = [
        rate.low < expit(logit(at) + np.log(2)) < rate.high for at, rate in found.smooth_calibration
    ]
    assert np.mean(covered) > 0.8
    top = found.at_cut_points[-1]
    assert top.estimated
    assert top.ppv == pytest.approx(truth[risks >= 0.2].mean(), rel=0.3)

    # An exact figure would tell on which side of the threshold one more outcome lay.
    def with_one_more_outcome(at):
        label = pl.col("label") | (pl.col("patient_id") == at)
        return validate(tested.with_columns(label=label), [0.2]).at_cut_points[0].ppv

    well = tested.remove("label").sort("probability")
    just_below = well.filter(pl.col("probability") < 0.2)["patient_id"][-1]
    just_above = well.filter(pl.col("probability") >= 0.2)["patient_id"][0]
    one_patient = 1 / (risks >= 0.2).sum()
    assert (
        abs(with_one_more_outcome(just_above) - with_one_more_outcome(just_below)) < one_patient / 5
    )
