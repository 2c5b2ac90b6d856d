import json
from datetime import date

import polars as pl
import pytest
from support import hospital, tables, whole


def test_each_patient_has_a_score_or_the_reason(scorers):
    records = tables(
        patients="patient_id \n tia \n earlier \n reversed \n foreign \n uncoded",
        claims="""
        patient_id | start_date | end_date   | status   | diagnosis_system | diagnosis_codes
        tia        | 2024-01-01 | 2024-01-09 |          | icd9cm           | 435.9
        earlier    | 2010-01-01 |            |          | icd10cm          | I61.9
        reversed   | 2024-01-01 |            | reversed | icd10cm          | I63.9
        foreign    | 2024-01-01 |            |          | read             | G20..
        uncoded    | 2024-01-01 |            |          |                  |
        """,
    )
    records["patients"] = records["patients"].with_columns(birth_date=date(1950, 1, 1))
    scores = scorers["claims"](records).scores
    assert dict(scores["patient_id", "reason"].rows()) == {
        "tia": None,
        "earlier": "earlier cerebrovascular disease (I619)",
        "reversed": "no diagnoses, drugs or readings",
        "foreign": "all codes are in systems that the model has not learned",
        "uncoded": None,
    }
    assert scores.filter(patient_id="tia")["index_date"].item() == date(2024, 1, 9)


def test_features_are_clipped_to_the_training_range(scorers):
    records = whole(hospital(20, seed=2).records)

    def probabilities(amount):
        claims = records["claims"].with_columns(paid_amount=amount * (1 + pl.int_range(pl.len())))
        scores = scorers["claims"](records | {"claims": claims}).scores
        return scores.sort("patient_id")["probability"].drop_nulls().to_list()

    assert probabilities(1e7) == pytest.approx(probabilities(1e9))
    assert probabilities(1e7) != pytest.approx(probabilities(0.1))


def test_reasons_flags_and_counts(scorers):
    records = tables(
        patients="patient_id | birth_date | sex \n p | 1940-01-01 | male",
        claims="""
        patient_id | start_date | paid_amount | diagnosis_system | diagnosis_codes
        p          | 2022-01-01 | 100         | icd10cm          | I10 G45.9
        p          | 2024-01-01 | 100         | icd10cm          | I48.91
        p          | 2024-02-01 | 100         | icd9cm           | 427.31 0000
        p          | 2024-03-01 | 100         |                  | I48.0 V70.0
        """,
    )
    made = scorers["claims"](records)
    [score] = made.scores.rows(named=True)
    reasons = {
        r["words"]: r["value"] for r in json.loads(score["reasons"]) if r["contribution"] > 0
    }

    assert reasons["Age"] == "84 years"
    assert reasons["Atrial fibrillation or flutter"] == "3 records in the last year"
    assert score["flags"] == "history of stroke or TIA; has diagnosis codes of no known system"
    assert made.counts == {
        "diagnosis codes with no ICD-10 category": 1,
        "diagnosis codes whose system is missing and cannot be told": 1,
    }


def test_a_run_says_when_patients_are_unlike_the_training_data(trained):
    trained.rows("DELETE FROM ehr.patients WHERE death_date IS NOT NULL")
    assert trained.run("claims")["claims"].shifts == []
    trained.rows(
        "INSERT INTO ehr.claims (claim_id, patient_id, start_date, drug_system, drug_codes) "
        "SELECT gen_random_uuid(), patient_id, start_date, 'ndc', '{1}' "
        "FROM ehr.claims, generate_series(1, 50) n"
    )
    notices = trained.command("run", "claims").stderr

    assert "unlike the training data" in notices
    assert "claims in the last year (mean" in notices
    assert "drug codes with no ATC class: " in notices
    [(lowest, highest, flags)] = trained.rows(
        "SELECT min(probability), max(probability), min(flags) FROM reporting.current_risk"
    )
    assert 1e-4 < lowest < highest < 0.9
    assert flags == "more claims than nearly every training patient"
