"""Conditions and drugs as inputs, and the reasons that a clinician would not accept."""

import json

import numpy as np
from support import tables

from scoring.models.exams.features import exams_of
from scoring.models.exams.histories import Histories
from scoring.models.exams.reasons import Reasons
from scoring.models.exams.record import with_record


def test_an_exam_knows_what_was_on_record_by_its_day():
    records = tables(
        patients="patient_id | birth_date \n p | 1960-01-01",
        visits="patient_id | visit_date | bmi \n p | 2020-01-01 | 30 \n p | 2022-01-01 | 30",
        claims="patient_id | start_date | diagnosis_codes \n p | 2019-05-01 | 790.29",
        conditions="""
        patient_id | condition_date | code_system | code  | status
        p          | 2021-01-01     | icd10cm     | K76.0 | active
        p          | 2019-01-01     | icd10cm     | M10.9 | refuted
        """,
        medications="patient_id | start_date | name \n p | 2022-01-01 | Atorvastatin 20 mg",
    )
    exams = with_record(exams_of(records), records)
    assert exams.select("prediabetes", "fatty_liver", "gout", "statin").rows() == [
        (True, False, False, False),
        (True, True, False, True),
    ]


def test_no_reason_goes_against_a_known_direction():
    records = tables(
        patients="patient_id | birth_date \n p | 1960-01-01",
        visits="""
        patient_id | visit_date | waist_cm | smoking    | hdl_mg_dl | height_cm | weight_kg
        p          | 2020-01-01 | 120      | non_smoker | 30        | 170       | 100
        """,
    )
    effects = {
        "waist_cm": -0.9,
        "smoking": 0.8,
        "glucose_mg_dl": 0.7,
        "hdl_mg_dl": 0.6,
        "weight_kg": -0.2,
        "bmi": 0.5,
        "age": 0.01,
    }
    reasons = Reasons(Histories.alone(exams_of(records)), list(effects))
    given = json.loads(reasons(np.array([list(effects.values())]))["reasons"].item())
    assert [(one["words"], one["contribution"]) for one in given] == [
        ("HDL cholesterol", 0.6),
        ("BMI", 0.3),
    ]
