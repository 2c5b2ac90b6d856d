"""Platt scaling."""

import numpy as np
import pytest

from scoring.evaluation.calibration import Calibration

HEADER = "patient_id | start_date | status | diagnosis_system | diagnosis_codes\n"


def test_calibration_recovers_the_true_rate_from_a_weighted_sample():
    random = np.random.default_rng(0)
    logits = random.normal(size=200_000)
    labels = random.random(len(logits)) < 1 / (1 + np.exp(3 - 2 * logits))
    kept = labels | (random.random(len(logits)) < 0.1)
    fitted = Calibration.fit(logits[kept], labels[kept], np.where(labels[kept], 1, 10))
    assert (fitted.slope, fitted.intercept) == pytest.approx((2, -3), abs=0.06)


def test_calibration_is_never_certain():
    labels = np.repeat([False, True], 8)
    logits = np.where(labels, 5.0, -5.0)
    fitted = Calibration.fit(logits, labels, np.ones(16))
    assert fitted(np.array([-5.0, 5.0])) == pytest.approx([0.1, 0.9], abs=1e-3)
