"""A large site's sample keeps every onset, and stands for everyone."""

import numpy as np
import polars as pl
import pytest

from scoring.models.exams.cohort import sampling


@pytest.mark.parametrize("most_examples", [10**6, 100])
def test_no_onset_is_lost_and_the_weights_give_the_true_rate(monkeypatch, most_examples):
    monkeypatch.setattr(sampling, "MAX_PATIENTS", 2000)
    monkeypatch.setattr(sampling, "MAX_EXAMPLES", most_examples)
    # Of 20,000 patients with two exams each, half are followed, and 400 of those fall ill.
    patient = pl.int_range(40_000) // 2
    exams = pl.select(
        patient_id=patient,
        diabetes_label=pl.when(patient < 10_000).then(patient < 400),
        diabetes_weight=1.0,
        hypertension_label=pl.lit(None, pl.Boolean),
        hypertension_weight=1.0,
    )
    kept = sampling.sampled(exams, np.random.default_rng(0))
    examples = kept.drop_nulls("diabetes_label")

    assert examples.filter("diabetes_label")["patient_id"].n_unique() == 400
    assert examples["patient_id"].n_unique() == pytest.approx(2400, rel=0.05)
    assert examples.filter("diabetes_label")["diabetes_weight"].sum() == 800
    assert examples["diabetes_weight"].sum() == pytest.approx(20_000, rel=0.05)
    assert (kept.filter("typical")["patient_id"] < 400).mean() == pytest.approx(0.02, abs=0.01)
