"""When a difference between two versions counts as clear."""

import pytest

from scoring.contract.evidence import Estimate
from scoring.contract.validation import Difference
from scoring.evaluation.comparison import verdict

SAME = (0, -0.001, 0.001)
UNCLEAR = "There is no clear difference between A and B."


@pytest.mark.parametrize(
    ("auroc", "miscalibration", "expected"),
    [
        ((0.02, 0.006, 0.034), SAME, "B ranks patients better than A."),
        ((-0.02, -0.034, -0.006), SAME, "B ranks patients worse than A."),
        # Large enough, but within chance.
        ((0.015, -0.002, 0.032), SAME, UNCLEAR),
        ((-0.015, -0.032, 0.002), SAME, UNCLEAR),
        # Beyond chance, but too small to matter.
        ((0.008, 0.007, 0.009), SAME, UNCLEAR),
        (SAME, (0.05, 0.04, 0.06), UNCLEAR),
        (SAME, (0.3, -0.01, 0.6), UNCLEAR),
        (SAME, (0.3, 0.001, 0.6), "B is worse calibrated than A."),
        (SAME, (-0.3, -0.6, -0.001), "B is better calibrated than A."),
    ],
)
def test_a_clear_difference_is_beyond_chance_and_large_enough(auroc, miscalibration, expected):
    overall = Difference(
        dimension="all",
        name="all",
        auroc=Estimate(*auroc),
        miscalibration=Estimate(*miscalibration),
    )

    assert verdict(overall, "A", "B") == expected
