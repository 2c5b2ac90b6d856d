"""How far the blend trusts the network."""

import numpy as np
import pytest
from scipy.special import expit

from scoring.models.exams.stacking import Blend


def blend_of(patients, few_onsets):
    """The network knows each patient's true log odds, and the linear model a blurred copy."""
    random = np.random.default_rng(0)
    truth = random.normal(-2.5, 1, patients)
    labels = random.random(patients) < expit(truth)
    blurred = -2.5 + 0.8 * (truth + 2.5 + random.normal(0, 0.5, patients))
    parts = {"network": truth, "linear": blurred}
    return Blend.stacked(parts, labels, np.ones(patients), few_onsets), parts, labels


def test_with_few_onsets_the_network_stays_the_lesser_part():
    blend, parts, labels = blend_of(1500, few_onsets=True)
    free, _, _ = blend_of(1500, few_onsets=False)

    assert 0 < blend.network < blend.linear
    assert free.network > free.linear
    assert expit(blend(parts)).mean() == pytest.approx(labels.mean(), abs=1e-4)


def test_with_many_onsets_the_better_part_takes_over():
    blend, _, _ = blend_of(20_000, few_onsets=False)

    assert blend.network > 0.85
    assert abs(blend.linear) < 0.15
