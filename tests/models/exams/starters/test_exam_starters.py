"""What a site with no outcomes is given."""

import json
import math
from datetime import date

import numpy as np
import polars as pl
import pytest
from support import tables, whole

from scoring.contract.version import TrainingOptions
from scoring.evaluation.gate import withheld
from scoring.models import MODELS

EXAMS = MODELS["exams"]
CLINIC = tables(
    patients="""
    patient_id | birth_date | sex
    whole      | 1974-01-01 | female
    sparse     | 1974-01-01 | male
    old        | 1944-01-01 | male
    untaken    | 1974-01-01 | male
    """,
    visits="""
    patient_id | visit_date | systolic_bp | diastolic_bp | bmi | glucose_mg_dl | smoking
    whole      | 2024-01-01 | 130         | 84           | 31  | 112           | current
    sparse     | 2024-01-01 | 146         |              | 24  |               |
    old        | 2024-01-01 | 120         | 70           | 24  | 90            | never
    untaken    | 2024-01-01 |             |              | 24  | 90            | never
    """,
)


@pytest.fixture(scope="module")
def starters():
    return EXAMS.load(EXAMS.train(CLINIC, TrainingOptions()))


def rows_of(scorer, records, outcome):
    scores = scorer(records).scores.filter(outcome=outcome)
    return scores.rows_by_key("patient_id", named=True, unique=True)


def test_hypertension_is_by_the_published_equation_within_its_ages(starters):
    rows = rows_of(starters, CLINIC, "hypertension")
    age = (date(2024, 1, 1) - date(1974, 1, 1)).days / 365.25
    total = 22.949536 - 0.202933 - 0.156412 * age - 0.033881 * 31 - 0.05933 * 130 - 0.128468 * 84
    total += -0.190731 - 0.166121 + 0.001624 * age * 84
    expected = 1 - math.exp(-math.exp((math.log(3) - total) / 0.876925))

    assert rows["whole"]["probability"] == pytest.approx(expected)
    assert json.loads(rows["whole"]["reasons"])[0]["value"] == "130/84 mmHg"
    assert rows["sparse"]["flags"] == (
        "starter model, not trained at this site; missing, so assumed: diastolic pressure "
        "estimated from the systolic, not smoking, one parent with hypertension; "
        "the equation was made for pressures under 140/90"
    )
    assert rows["old"]["reason"] == "age outside the starter's range (20 to 69)"
    assert rows["untaken"]["reason"] == "too few measurements in any exam"


def test_past_four_years_only_diabetes_has_a_starter(starters):
    artifact = EXAMS.train(CLINIC, TrainingOptions(horizon_years=6))
    assert "horizons of up to 4 years" in artifact.card.untrained["hypertension"]
    three = rows_of(starters, CLINIC, "diabetes")["whole"]["probability"]
    six = rows_of(EXAMS.load(artifact), CLINIC, "diabetes")["whole"]["probability"]
    assert 1 - six == pytest.approx((1 - three) ** 2)


@pytest.mark.parametrize(
    ("column", "values", "times"),
    [
        ("glucose_mg_dl", [85, 95, 105, 115, 125], 20),
        ("hba1c_pct", [5.0, 5.5, 5.9, 6.3], 8),
        ("random_glucose_mg_dl", [85, 110, 140, 180], 4),
        ("waist_cm", [75, 90, 105, 120], 1),
        ("triglycerides_mg_dl", [70, 150, 300], 1.2),
        ("hdl_mg_dl", [70, 50, 30], 1),
        ("alt_u_l", [15, 30, 70], 1.2),
    ],
)
def test_the_risk_of_diabetes_rises_with_any_one_factor(starters, column, values, times):
    ids = [str(place) for place in range(len(values))]
    patients = pl.DataFrame({"patient_id": ids, "birth_date": date(1970, 1, 1), "sex": "male"})
    visits = pl.DataFrame(
        {"patient_id": ids, "visit_date": date(2024, 1, 1), "systolic_bp": 125.0, column: values}
    )
    rows = rows_of(starters, whole({"patients": patients, "visits": visits}), "diabetes")
    risks = np.array([rows[patient]["probability"] for patient in ids])
    assert (risks[1:] > 0.98 * risks[:-1]).all()
    assert risks[-1] > times * risks[0]


def test_with_a_dozen_onsets_the_sites_model_keeps_all_that_the_starter_knows():
    """Only the latest exams have a pressure, and none of those has been followed yet."""
    random = np.random.default_rng(0)
    ids = [str(place) for place in range(60)]
    ages = random.integers(25, 65, len(ids))
    bmi = random.normal(27, 4, len(ids))
    proneness = ages + 2 * bmi + random.normal(0, 16, len(ids))
    births = [date(2020 - age, 1, 1) for age in ages]
    patients = pl.DataFrame({"patient_id": ids, "birth_date": births, "sex": "male"})
    exams = pl.DataFrame({"patient_id": ids, "bmi": bmi, "weight_kg": 3 * bmi})
    pressures = random.normal(120, 10, len(ids))
    first = exams.with_columns(visit_date=date(2020, 1, 1), hypertension=False)
    last = exams.with_columns(
        visit_date=date(2023, 1, 2),
        hypertension=proneness > np.quantile(proneness, 0.8),
        systolic_bp=pl.when(pl.int_range(pl.len()) > 0).then(pressures),
    )
    records = whole({"patients": patients, "visits": pl.concat([first, last], how="diagonal")})
    artifact = EXAMS.train(records, TrainingOptions())
    rows = rows_of(EXAMS.load(artifact), records, "hypertension")

    assert artifact.card.built_on_starters == ["hypertension"]
    assert withheld(artifact.card) == {}
    assert rows["0"]["probability"] > 0
    scored = last.filter(~pl.col("hypertension")).drop_nulls().sort("systolic_bp")
    highest = rows[scored["patient_id"][-1]]
    assert "starter" not in (highest["flags"] or "")
    reasons = {one["input"]: one["contribution"] for one in json.loads(highest["reasons"])}
    assert reasons["blood_pressure"] > 0.5
