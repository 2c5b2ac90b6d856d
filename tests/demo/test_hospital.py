import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import TODAY, hospital, whole

from scoring.demo import Habit
from scoring.demo.hospital import PATIENTS_PER_PART, generate
from scoring.demo.people import true_risk


def test_the_seed_decides_the_hospital():
    first, again, other = (hospital(200, seed).records for seed in (1, 1, 2))
    assert all(first[table].equals(again[table]) for table in first)
    assert not any(first[table].equals(other[table]) for table in first)


def test_a_large_hospital_comes_in_parts():
    first, second = generate(PATIENTS_PER_PART + 1, 0, TODAY)
    assert first.people.height == PATIENTS_PER_PART
    assert second.people["patient_id"].item() not in first.people["patient_id"]


@pytest.mark.parametrize("outcome", ["hypertension", "diabetes", "stroke"])
def test_the_true_risks_are_true(outcome):
    start, onset = pl.col("joined_on"), pl.col(f"{outcome}_on")
    end = start.dt.offset_by("3y")
    happened = onset <= (pl.min_horizontal(end, "death_on") if outcome == "stroke" else end)
    well = hospital(PATIENTS_PER_PART, seed=5).people.filter(onset > start)
    observed, expected = well.select(happened.sum(), true_risk(outcome, start, 3).sum()).row(0)
    assert abs(observed - expected) < 3 * expected**0.5


def test_the_hospital_has_the_ordinary_mess():
    records = hospital(1000, seed=0).records
    claims, visits = records["claims"], records["visits"]
    assert records["patients"]["death_date"].count() > 0
    assert records["coverage"]["patient_id"].is_duplicated().any()
    assert visits["patient_id"].is_unique().any()
    assert visits["glucose_mg_dl"].has_nulls()
    assert set(claims["status"]) == {"paid", "denied", "reversed"}
    assert {*claims["diagnosis_system"], *claims["drug_system"]} == {
        "icd9cm",
        "icd10cm",
        "atc",
        None,
    }
    assert all(records["notes"]["text"].str.contains(word).any() for word in ("Denies", "否认"))
    dated = claims.join(records["patients"], on="patient_id")
    assert dated.filter(pl.col("end_date") > pl.col("death_date")).is_empty()


def test_wide_visits_and_observations_give_the_same_scores(scorers):
    [wide], [long] = (
        generate(400, 3, TODAY, habits) for habits in ([], [Habit.RESULTS_AS_OBSERVATIONS])
    )
    assert "systolic_bp" not in long.records["visits"]
    for name in ("exams", "claims"):
        first, second = (
            scorers[name](whole(part.records)).scores.sort("patient_id", "outcome")
            for part in (wide, long)
        )
        assert first["probability"].count() > 200
        assert_frame_equal(first, second)


def test_a_hospital_with_no_claims_keeps_its_other_records():
    [billed], [unbilled] = (generate(200, 3, TODAY, habits) for habits in ([], [Habit.NO_CLAIMS]))
    assert unbilled.records["claims"].is_empty()
    for name in ("conditions", "medications", "observations"):
        assert unbilled.records[name].height > 200
        assert unbilled.records[name].equals(billed.records[name])
