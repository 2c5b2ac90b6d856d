"""The linear model's priors, how far the onsets move them, and the directions that they cannot."""

import numpy as np
import pytest
import torch
from scipy.special import expit

from scoring.models.exams.linear.priors import Prior, starter_effects
from scoring.models.exams.linear.regression import fit_linear
from scoring.models.exams.linear.terms import LEVEL, TERMS, attribute_terms


def terms_of(values):
    now = torch.tensor(values)
    return attribute_terms(now, torch.full_like(now, torch.nan)).numpy()


def fitted(terms, labels, priors, signs):
    count = len(labels)
    return fit_linear(terms, np.zeros(count, bool), labels, np.ones(count), priors, signs)


@pytest.mark.parametrize(("examples", "expected"), [(12, 0.8 * 0.5), (20_000, -1)])
def test_the_prior_holds_until_the_onsets_outweigh_it(examples, expected):
    random = np.random.default_rng(0)
    terms = np.zeros((examples, 1, len(TERMS)))
    terms[:, 0, LEVEL] = random.normal(size=examples)
    labels = random.random(examples) < expit(-terms[:, 0, LEVEL])
    effects = np.zeros((1, len(TERMS)))
    effects[0, LEVEL] = 0.5
    linear = fitted(terms, labels, [Prior(effects, share=0.8)], signs=[0])
    assert linear.coefficients[0][LEVEL] == pytest.approx(expected, abs=0.2)


def test_the_starter_is_put_in_the_sites_own_terms():
    values = np.random.default_rng(0).normal(size=(500, 2))
    logits = np.maximum(values[:, 0], 0) - 0.5 * values[:, 1]
    effects = starter_effects(torch.tensor(values), logits)
    assert np.corrcoef(np.einsum("eat,at->e", terms_of(values), effects), logits)[0, 1] > 0.99


def test_an_effect_against_its_sign_passes_to_the_input_that_goes_with_it():
    random = np.random.default_rng(0)
    bmi, noise = random.normal(size=(2, 5000))
    waist = 0.9 * bmi + 0.44 * noise
    labels = random.random(5000) < expit(1.5 * bmi - 0.6 * waist - 1)
    linear = fitted(terms_of(np.column_stack([bmi, waist])), labels, [], signs=[1, 1])
    of_bmi, of_waist = linear.contributions(terms_of(np.linspace([-2, -2], [2, 2], 41))).T

    assert np.diff(of_waist).min() > -1e-6
    assert (of_bmi[30] - of_bmi[10]) / 2 == pytest.approx(1.5 - 0.6 * 0.9, abs=0.15)


def test_a_rare_onset_keeps_its_true_rate():
    random = np.random.default_rng(0)
    values = random.normal(size=(10_000, 1))
    labels = random.random(len(values)) < expit(values[:, 0] - 5)
    terms = terms_of(values)
    logits = fitted(terms, labels, [], signs=[1])(terms, np.zeros(len(values), bool))
    assert expit(logits).mean() == pytest.approx(labels.mean(), rel=0.001)
