"""The linear model's prior, and how far the onsets move it."""

import numpy as np
import pytest
import torch
from scipy.special import expit

from scoring.models.exams.histories import FINDINGS
from scoring.models.exams.linear.regression import PRIOR_SHARE, fit_linear, prevalence_effects
from scoring.models.exams.linear.terms import LEVEL, TERMS


@pytest.mark.parametrize(("examples", "expected"), [(12, PRIOR_SHARE * 0.5), (20_000, -1)])
def test_the_prior_holds_until_the_onsets_outweigh_it(examples, expected):
    random = np.random.default_rng(0)
    terms = np.zeros((examples, 1 + len(FINDINGS), len(TERMS)))
    terms[:, 0, LEVEL] = random.normal(size=examples)
    labels = random.random(examples) < expit(-terms[:, 0, LEVEL])
    prevalence = np.array([0.5] + [0] * len(FINDINGS))
    linear = fit_linear(terms, np.zeros(examples, bool), labels, np.ones(examples), prevalence)
    assert linear.coefficients[0][LEVEL] == pytest.approx(expected, abs=0.2)


def test_there_is_no_prior_where_no_exam_shows_the_disease():
    values = torch.arange(10.0)[:, None]
    assert prevalence_effects(values, torch.zeros(10, 1), np.zeros(10, bool)).tolist() == [0, 0]
