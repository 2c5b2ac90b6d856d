"""Conditions, medications and readings count, and known risk factors point their known way."""

import json
from datetime import date

import polars as pl
import pytest
from support import hospital, tables, whole

from scoring.contract.version import TrainingOptions
from scoring.models import MODELS
from scoring.models.claims.network import sgd


def scores_of(scorer, ids, **texts):
    records = tables(patients="patient_id \n" + "\n".join(ids), **texts)
    people = records["patients"].with_columns(birth_date=date(1948, 3, 1), sex=pl.lit("female"))
    rows = scorer(records | {"patients": people}).scores.rows(named=True)
    return {row["patient_id"]: row for row in rows}


def reasons_of(score):
    return {reason["words"]: reason for reason in json.loads(score["reasons"])}


def test_atrial_fibrillation_raises_the_risk_from_any_source_and_however_old(scorers):
    scores = scores_of(
        scorers["claims"],
        ["billed", "listed", "refuted", "other"],
        claims="""
        patient_id | start_date | setting    | paid_amount | diagnosis_codes
        billed     | 2024-12-01 | outpatient | 120         | I480
        listed     | 2024-12-01 | outpatient | 120         | M170
        refuted    | 2024-12-01 | outpatient | 120         | M170
        other      | 2024-12-01 | outpatient | 120         | M170
        """,
        conditions="""
        patient_id | condition_date | code_system | code     | status
        listed     | 2009-01-01     | snomed      | 49436004 | active
        refuted    | 2025-01-01     | icd10cm     | I48.0    | refuted
        """,
    )
    risk = {patient: score["probability"] for patient, score in scores.items()}
    assert min(risk["billed"], risk["listed"]) > 1.2 * risk["other"]
    assert risk["refuted"] == pytest.approx(risk["other"])
    assert reasons_of(scores["listed"])["Atrial fibrillation or flutter"]["value"] == "on record"


def test_a_reading_counts_and_dates_the_score_and_a_pulse_does_neither(scorers):
    scores = scores_of(
        scorers["claims"],
        ["normal", "high", "smoker", "pulse"],
        visits="""
        patient_id | visit_date | systolic_bp | smoking | pulse_bpm
        normal     | 2024-06-01 | 115         | never   |
        smoker     | 2024-06-01 | 115         | current |
        pulse      | 2024-06-01 | 115         | never   |
        pulse      | 2025-01-01 |             |         | 70
        high       | 2024-06-01 | 115         | never   |
        """,
        observations="""
        patient_id | observation_date | code_system | code    | value
        high       | 2025-01-01       | loinc       | 85354-9 | 170/95
        """,
    )
    risk = {patient: score["probability"] for patient, score in scores.items()}
    assert min(risk["high"], risk["smoker"]) > risk["normal"] == pytest.approx(risk["pulse"])
    assert scores["high"]["index_date"] == date(2025, 1, 1)
    assert scores["pulse"]["index_date"] == date(2024, 6, 1)
    assert reasons_of(scores["high"])["Systolic pressure"]["value"] == "170 mmHg"


def test_no_reason_points_against_a_known_risk_factor(scorers):
    scores = scorers["claims"](whole(hospital(400, seed=3).records)).scores
    reasons = [one for text in scores["reasons"].drop_nulls() for one in json.loads(text)]
    harms = [r for r in reasons if r["input"].startswith("condition") or "smoker" in r["value"]]
    assert len(harms) > 100
    assert all(reason["contribution"] > 0 for reason in harms)
    assert not any(reason["words"].startswith("Drug class") for reason in reasons)


def test_with_no_claims_it_trains_and_scores_and_never_speaks_of_them(monkeypatch):
    monkeypatch.setattr(sgd, "MAX_CHECKS", 2)
    records = whole(hospital(2500, seed=0).records)
    records["claims"] = records["claims"].clear()
    artifact = MODELS["claims"].train(records, TrainingOptions())
    assert artifact.card.metrics["stroke"].auroc.low > 0.6
    assert not artifact.card.starters

    unseen = whole(hospital(300, seed=1).records)
    scores = MODELS["claims"].load(artifact)(unseen | {"claims": records["claims"]}).scores
    assert scores["probability"].count() > 200
    said = scores.select(pl.concat_str("reason", "reasons", "flags", ignore_nulls=True))
    assert not said.to_series().str.contains("(?i)claim|cost").any()
