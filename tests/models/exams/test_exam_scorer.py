"""Who gets a score, and the words that go with it."""

import json
from datetime import date

import polars as pl
from support import hospital, tables, whole


def test_each_patient_has_a_score_or_the_reason(scorers):
    records = tables(
        patients="""
        patient_id | birth_date | death_date
        scored     | 1960-01-01 |
        flagged    | 1960-01-01 |
        coded      | 1960-01-01 |
        dead       | 1960-01-01 | 2024-06-01
        child      | 2016-01-01 |
        ageless    |            |
        sparse     | 1960-01-01 |
        unseen     | 1960-01-01 |
        """,
        visits="""
        patient_id | visit_date | systolic_bp | bmi | hypertension
        scored     | 2024-01-01 | 130         | 28  |
        flagged    | 2020-01-01 | 130         | 28  | true
        flagged    | 2024-01-01 | 130         | 28  | false
        coded      | 2024-01-01 | 130         | 28  | false
        dead       | 2024-01-01 | 130         | 28  |
        child      | 2024-01-01 | 100         | 16  |
        ageless    | 2024-01-01 | 130         | 28  |
        sparse     | 2024-01-01 | 0           | 28  |
        """,
        claims="patient_id | start_date | diagnosis_codes \n coded | 2024-05-01 | I10",
    )
    scores = scorers["exams"](records).scores.filter(outcome="hypertension")
    assert dict(scores.select("patient_id", pl.col("reason").str.replace(r" \(.*", "")).rows()) == {
        "scored": None,
        "flagged": "already diagnosed",
        "coded": "already suspected",
        "dead": "deceased",
        "child": "age far outside the training range",
        "ageless": "birth date missing or impossible",
        "sparse": "too few measurements in any exam",
        "unseen": "no exams",
    }
    assert scores.filter(patient_id="scored")["index_date"].item() == date(2024, 1, 1)


def test_an_attribute_that_training_lacked_changes_no_score(scorers, artifacts):
    records = whole(hospital(30, seed=2).records)
    filled = records | {"visits": records["visits"].with_columns(systolic_bp_right=190.0)}
    assert "systolic_bp_right" in artifacts["exams"].card.remarks[-1]
    before, after = (
        scorers["exams"](r).scores.drop("facts").sort("patient_id", "outcome")
        for r in (records, filled)
    )
    assert before.drop("flags").equals(after.drop("flags"))
    flags = after.drop_nulls("probability")["flags"]
    assert flags.str.contains("not used by this version: right systolic pressure").all()


def test_reasons_and_flags_are_in_clinical_words(scorers):
    records = tables(
        patients="patient_id | birth_date | sex \n p | 1954-01-01 | male",
        visits="""
        patient_id | visit_date | systolic_bp | diastolic_bp | height_cm | weight_kg | glucose_mg_dl
        p          | 2019-01-01 | 140         | 85           | 1.8       |           | 0
        p          | 2024-06-01 | 158         | 96           | 180       | 120       |
        """,
    )
    made = scorers["exams"](records)
    score = made.scores.filter(outcome="hypertension").row(0, named=True)
    reasons = {
        r["words"]: (r["value"], r["contribution"] > 0) for r in json.loads(score["reasons"])
    }

    assert reasons["Blood pressure"] == ("158/96 mmHg (earlier exams: 140/85)", True)
    assert reasons["BMI"] == ("37 kg/m²", True)
    assert score["flags"].startswith("missing: temperature, pulse, waist, total cholesterol")
    assert {name: n for name, n in made.counts.items() if n} == {
        "impossible height_cm values, read as missing": 1,
        "impossible glucose_mg_dl values, read as missing": 1,
    }


def test_a_temperature_and_a_pulse_do_not_refresh_a_risk(scorers):
    records = tables(
        patients="patient_id | birth_date | sex \n p | 1970-01-01 | male",
        visits="""
        patient_id | visit_date | systolic_bp | bmi | temperature_c | pulse_bpm
        p          | 2024-06-01 | 138         | 27  |               |
        p          | 2025-06-01 |             |     | 36.8          | 70
        """,
    )
    index_dates = scorers["exams"](records).scores["index_date"]
    assert index_dates.cast(str).to_list() == ["2024-06-01"] * 2
