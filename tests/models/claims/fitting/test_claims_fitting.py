import numpy as np
import pytest
from scipy.sparse import csr_array

from scoring.models.claims.features.definitions import AGE, COST_IN_A_YEAR
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.features.ranges import within_ranges
from scoring.models.claims.fitting.cut_points import ValidationRisks
from scoring.models.claims.fitting.ranges import ranges_of, winsorized
from scoring.models.claims.fitting.selection import correlations
from scoring.patient.ages import AgeRange


def test_sparse_correlations_are_pearsons():
    random = np.random.default_rng(0)
    dense = random.poisson(0.5, (60, 3)).astype(np.float32) * [1, 1, 0] + [0, 0, 7]
    labels, weights = random.random(60) < 0.3, random.integers(1, 4, 60)
    expected = [
        np.corrcoef(dense[:, c].repeat(weights), labels.repeat(weights))[0, 1] for c in (0, 1)
    ]
    assert correlations(csr_array(dense), labels, weights) == pytest.approx([*expected, 0])


def test_the_first_cut_points_are_the_two_operating_points():
    well, strokes = np.arange(1, 11) / 100, np.arange(5, 15) / 100
    labels = np.repeat([False, True], 10)
    risks = ValidationRisks(np.r_[well, strokes], labels, np.ones(20))
    assert risks.operating_points() == (0.08, 0.06)
    assert risks.cut_points() == (0.06, 0.08, 0.1, 0.13)


def test_one_mistyped_cost_or_age_sets_no_range():
    values = np.array([[3.2, 1e9], [3.4, 1e9], [50.5, 70], [60.5, 90], [95.5, 0]], np.float32)
    ages, patients = AgeRange(youngest=50, oldest=61), np.array([1, 1, 2, 3, 4])
    matrix = FeatureMatrix([AGE, COST_IN_A_YEAR], csr_array(values))
    found = within_ranges(winsorized(matrix, patients), ranges_of(matrix, np.ones(5), ages))
    assert found.values.toarray().tolist() == [[50, 90], [50, 90], [50.5, 70], [60.5, 90], [61, 0]]
