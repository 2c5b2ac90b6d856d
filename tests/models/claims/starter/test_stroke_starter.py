import json
from datetime import date

import polars as pl
import pytest
from support import tables

from scoring.contract.version import TrainingOptions
from scoring.errors import NotReady
from scoring.models import MODELS


@pytest.fixture(scope="module")
def clinic():
    """Everyone but the young and the old is 57."""
    records = tables(
        patients="""
        patient_id | sex
        she        | female
        she af     | female
        he         | male
        he af      | male
        unmeasured | male
        other      | other
        foreign    | male
        young      | male
        old        | male
        """,
        conditions="""
        patient_id | condition_date | code   | code_system
        she af     | 2010-01-01     | I48.0  |
        he af      | 2010-01-01     | 427.31 |
        unmeasured | 2024-01-01     | I10    |
        foreign    | 2020-01-01     | G64..  | read
        """,
        medications="""
        patient_id | start_date | name
        she af     | 2015-01-01 | Lisinopril 10 mg
        he af      | 2023-06-01 | amlodipine
        """,
    )
    age = pl.col("patient_id").replace_strict({"young": 54.9, "old": 85.1}, default=57.0)
    born = date(2024, 1, 1) - pl.duration(days=(age * 365.25).round())
    visits = (
        records["patients"]
        .remove(patient_id="unmeasured")
        .select(
            "patient_id", visit_date=date(2024, 1, 1), systolic_bp=135.0, smoking=pl.lit("never")
        )
    )
    return records | {
        "patients": records["patients"].with_columns(birth_date=born),
        "visits": pl.concat([records["visits"], visits], how="diagonal"),
    }


def test_a_clinic_with_no_strokes_gets_the_published_risks(clinic):
    artifact = MODELS["claims"].train(clinic, TrainingOptions(horizon_years=10))
    rows = MODELS["claims"].load(artifact)(clinic).scores.rows(named=True)
    scores = {row["patient_id"]: row for row in rows}

    # The worked examples of a public calculator.
    expected = {"she": 0.0099, "she af": 0.0406, "he": 0.0174, "he af": 0.0329}
    found = {patient: scores[patient]["probability"] for patient in expected}
    assert found == pytest.approx(expected, abs=1e-4)
    assert scores["she"]["flags"] == "starter model, not trained at this site"
    assert scores["unmeasured"]["flags"].endswith(
        "assumed: a systolic pressure of 130, no smoking, that the hypertension is treated"
    )
    assert "pressure" not in scores["unmeasured"]["reasons"]
    assert json.loads(scores["she af"]["reasons"])[0]["words"] == "Atrial fibrillation or flutter"
    assert [scores[patient]["reason"] for patient in ("young", "old", "other", "foreign")] == [
        "age outside the starter's range (55 to 84)",
        "age outside the starter's range (55 to 84)",
        "the starter has equations for male and female alone",
        "all codes are in systems that the model has not learned",
    ]


def test_it_looks_no_further_than_its_equation(clinic):
    card = MODELS["claims"].train(clinic, TrainingOptions(horizon_years=11)).card
    assert not card.starters
    assert card.untrained["stroke"].endswith("The starter looks at most 10 years ahead.")


def test_it_does_not_stand_in_for_another_disease(clinic):
    gout = TrainingOptions(code_sets={"stroke": {"icd9cm": ["274"], "icd10cm": ["M10"]}})
    with pytest.raises(NotReady, match="Too few outcomes"):
        MODELS["claims"].train(clinic, gout)
