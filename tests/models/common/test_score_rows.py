"""The rows that a model hands back."""

import polars as pl

from scoring.contract.version import Card, TrainingOptions
from scoring.models.claims import STROKE
from scoring.models.common.scores import score_rows

HEADER = "patient_id | start_date | status | diagnosis_system | diagnosis_codes\n"


def test_a_cut_point_opens_its_category_and_a_reason_removes_the_score():
    subjects = pl.DataFrame(
        {"probability": [0.09, 0.1, 1.0, 0.5], "reason": [None, None, None, "deceased"]}
    ).with_columns(subject_id=pl.lit("p"), patient_id=pl.lit("p"), index_date=None)
    cuts = {"stroke": (0.1, 0.2, 0.3, 0.4)}
    card = Card(options=TrainingOptions(), metrics={}, untrained={}, remarks=[], cut_points=cuts)
    rows = score_rows(subjects, STROKE, card)
    assert rows.select("probability", "category", "category_label").rows() == [
        (0.09, 1, "very low"),
        (0.1, 2, "low"),
        (1.0, 5, "very high"),
        (None, None, None),
    ]
