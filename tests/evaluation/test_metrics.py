import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array
from scipy.special import expit, logit
from sklearn import metrics

from scoring.evaluation.groups import DIMENSIONS
from scoring.evaluation.logistic import fit_logistic, plain_logistic, with_intercept
from scoring.evaluation.metrics import measure, tally
from scoring.evaluation.validation import validate


@pytest.fixture
def sample():
    """Probabilities with ties, twice as spread out in log odds as the truth."""
    random = np.random.default_rng(0)
    probabilities = expit(random.normal(-1, 2, 4000).round(1))
    labels = random.random(4000) < expit(logit(probabilities) / 2)
    examples = pl.DataFrame({"label": labels, "weight": random.uniform(1, 3, 4000)})
    return examples.with_row_index("patient_id"), probabilities


def test_figures_agree_with_scikit_learn(sample):
    examples, probabilities = sample
    found, flagged = tally(examples, probabilities), probabilities >= 0.5

    def reference(figure, predicted, **options):
        return figure(examples["label"], predicted, sample_weight=examples["weight"], **options)

    assert (found.auroc(), found.pr_auc(), found.brier()) == pytest.approx(
        [
            reference(figure, probabilities)
            for figure in (
                metrics.roc_auc_score,
                metrics.average_precision_score,
                metrics.brier_score_loss,
            )
        ]
    )
    at = found.at(0.5)
    assert (at.f1(), at.weighted_f1(), at.jaccard(), at.ppv(), at.specificity()) == pytest.approx(
        [
            reference(metrics.f1_score, flagged),
            reference(metrics.f1_score, flagged, average="weighted"),
            reference(metrics.jaccard_score, flagged),
            reference(metrics.precision_score, flagged),
            reference(metrics.recall_score, flagged, pos_label=False),
        ]
    )


def test_intervals_resample_patients_and_not_rows(sample):
    examples, probabilities = sample
    once = measure(examples, probabilities)
    repeated = measure(pl.concat([examples] * 3), np.tile(probabilities, 3))
    assert once.slope.low < 0.5 < once.slope.high < 0.6
    assert repeated.auroc == pytest.approx(once.auroc)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_the_logistic_fit_is_scikit_learns(sample, form):
    examples, probabilities = sample
    inputs, labels, weights = (
        np.c_[probabilities, probabilities**2],
        examples["label"],
        examples["weight"],
    )
    expected = plain_logistic(penalty=5).fit(inputs, labels, weights)
    found = fit_logistic(
        form(with_intercept(inputs)), labels.to_numpy(), weights.to_numpy(), np.array([5, 5, 0])
    )
    assert found == pytest.approx([*expected.coef_[0], *expected.intercept_], abs=1e-4)


def test_the_curves_of_a_good_model_look_good_with_few_outcomes():
    tested = pl.DataFrame({"patient_id": range(500), "weight": 1.0}).with_columns(
        *(pl.lit("any").alias(name) for name in DIMENSIONS[1:]),
        probability=(pl.col("patient_id") + 1) / 1000,
        label=(pl.col("patient_id") >= 400) & (pl.col("patient_id") % 7 == 0),
    )
    found = validate(tested, [0.2])
    across, up = np.array(found.roc[::-1]).T
    assert np.trapezoid(up, across) == pytest.approx(found.groups[0].auroc.value, abs=0.02)


def test_metrics_worked_by_hand():
    examples = pl.DataFrame(
        {"patient_id": list("abcc"), "label": [True, False, False, True], "weight": [1, 2, 1, 1]}
    )
    measured = measure(examples, np.array([0.9, 0.5, 0.1, 0.3]))
    assert (measured.patients, measured.patients_with_outcome) == (3, 2)
    assert measured.auroc.value == pytest.approx(4 / 6)
    assert measured.auroc.low < 4 / 6 < measured.auroc.high
    assert measured.brier.value == pytest.approx((0.01 + 0.5 + 0.01 + 0.49) / 5)
    assert (measured.observed_rate, measured.predicted_rate) == pytest.approx((0.4, 0.46))
