from datetime import date, timedelta

import polars as pl
import pytest
from support import tables

from scoring.patient.measurements import readings_of

PATIENT = "patient_id | birth_date | sex \n p | 1990-01-01 | female"
CLAIMS = "patient_id | start_date | end_date | setting | status | diagnosis_codes"
CONDITIONS = "patient_id | condition_date | code_system | code | status | setting"
OBSERVATIONS = "patient_id | observation_date | code | value | unit | setting"


def exams(*columns, patients=PATIENT, **texts):
    found = readings_of(tables(patients=patients, **texts)).exams
    return found.select(pl.col("visit_date").cast(pl.String), *columns).rows()


def test_results_within_a_week_form_an_exam_unless_one_is_repeated():
    observations = """
    patient_id | observation_date | code    | value
    p          | 2020-01-01       | 8480-6  | 150
    p          | 2020-01-01       | 8480-6  | 140
    p          | 2020-01-03       | 2093-3  | 190
    p          | 2020-01-05       | 8480-6  | 130
    p          | 2020-01-11       | 4548-4  | 5.5
    p          | 2020-01-17       | 2093-3  | 200
    """
    columns = ("systolic_bp", "total_cholesterol_mg_dl", "hba1c_pct")
    assert exams(*columns, observations=observations) == [
        ("2020-01-03", 145, 190, None),
        ("2020-01-11", 130, None, 5.5),
        ("2020-01-17", None, 200, None),
    ]


def test_a_result_joins_a_visit_and_two_visits_stay_two():
    visits = "patient_id|visit_date|bmi|pulse_bpm \n p|2020-01-01|25| \n p|2020-01-04||70"
    observations = f"{OBSERVATIONS} \n p | 2020-01-02 | 4548-4 | 5.5 | % |"
    assert exams("bmi", "hba1c_pct", visits=visits, observations=observations) == [
        ("2020-01-02", 25, 5.5),
        ("2020-01-04", None, None),
    ]


def days_left_out(patients=PATIENT, **texts):
    """The first and the last of them, of a pressure that is taken every day for three years."""
    days = [date(2019, 1, 1) + timedelta(number) for number in range(1096)]
    visits = "\n".join(["patient_id|visit_date|systolic_bp", *(f"p|{day}|150" for day in days)])
    found = exams("systolic_bp", patients=patients, visits=visits, **texts)
    lost = [day for day, pressure in found if pressure is None]
    return f"{lost[0]} to {lost[-1]}" if lost else None


@pytest.mark.parametrize(
    ("source", "row", "expected"),
    [
        ("claims", "2020-06-10 | 2020-06-20 | inpatient | |", "2020-06-09 to 2020-06-23"),
        ("claims", "2020-06-10 | | inpatient | |", "2020-06-09 to 2020-06-27"),
        ("claims", "2020-06-10 | 2020-06-20 | inpatient | reversed |", None),
        ("conditions", "2020-06-10 | icd10cm | R55 | | emergency", "2020-06-10 to 2020-06-10"),
        ("observations", "2020-06-10 | 8867-4 | 120 | | inpatient", "2020-06-09 to 2020-06-13"),
        # From conception to six weeks after the due date.
        ("claims", "2020-06-10 | | | | O24.410 Z3A.28", "2019-11-27 to 2020-10-14"),
        ("observations", "2020-06-10 | 18185-9 | 28 | wk |", "2019-11-27 to 2020-10-14"),
        ("claims", "2020-06-10 | | | | O99.89 Z37.0", "2019-09-04 to 2020-07-22"),
        ("claims", "2020-06-10 | | | | O03.9", "2020-01-22 to 2020-07-22"),
        ("claims", "2020-06-10 | | | | Z34.01", "2020-03-04 to 2021-03-17"),
        ("conditions", "2020-06-10 | snomed | 72892002 | resolved |", "2020-01-22 to 2021-03-17"),
        ("observations", "2020-06-10 | 82810-3 | Pregnant | |", "2020-01-22 to 2021-03-17"),
        ("observations", "2020-06-10 | 82810-3 | Not pregnant | |", None),
        ("observations", "2020-06-10 | 82810-3 | Not currently pregnant | |", None),
        ("observations", "2020-06-10 | 82810-3 | Pregnant: No | |", None),
        ("observations", "2020-06-10 | 82810-3 | Trying to get pregnant | |", None),
        ("conditions", "2020-06-10 | icd10cm | O24.410 | history |", None),
        ("conditions", "2020-06-10 | icd10cm | Z33.1 | refuted |", None),
    ],
)
def test_readings_in_a_stay_or_a_pregnancy_are_left_out(source, row, expected):
    header = {"claims": CLAIMS, "conditions": CONDITIONS, "observations": OBSERVATIONS}[source]
    assert days_left_out(**{source: f"{header} \n p | {row}"}) == expected


def test_months_of_prenatal_visits_narrow_an_undated_pregnancy():
    visits = (f"p | 2020-{month:02}-10 | | | | Z34.90" for month in (3, 5, 7, 9, 10))
    assert days_left_out(claims="\n".join([CLAIMS, *visits])) == "2020-01-04 to 2020-12-15"


def test_a_man_with_a_code_of_pregnancy_keeps_his_readings():
    claims = f"{CLAIMS} \n p | 2020-06-10 | | | | Z34.90"
    assert days_left_out(PATIENT.replace("female", "male"), claims=claims) is None


@pytest.mark.parametrize(
    ("born", "weights", "kept"),
    [
        (1970, [80, 81, 176.4, 79], [80, 81, 79]),
        (1970, [80, 81, 79, 176.4, 177], [80, 81, 79]),
        (1970, [176.4, 80], [80]),
        (1970, [200, 90.7, 205], [200, 205]),
        (1970, [170, 168, 166, 130, 95], [170, 168, 166, 130, 95]),
        (1970, [176.4], [176.4]),
        (2005, [20, 40, 75], [20, 40, 75]),
    ],
)
def test_a_weight_far_from_the_patients_others_is_missing(born, weights, kept):
    rows = (f"p | {2015 + at}-01-01 | {weight}" for at, weight in enumerate(weights))
    visits = "\n".join(["patient_id | visit_date | weight_kg", *rows])
    readings = readings_of(tables(patients=PATIENT.replace("1990", str(born)), visits=visits))
    assert readings.exams["weight_kg"].drop_nulls().to_list() == kept
    assert readings.counts.total() == len(weights) - len(kept)


def test_swapped_values_are_missing_and_a_true_jump_is_kept():
    visits = """
    patient_id | visit_date | height_cm | weight_kg | bmi | systolic_bp | diastolic_bp
    p          | 2019-01-01 | 80        | 176       |     | 80          | 120
    p          | 2020-01-01 | 176       | 80        |     | 110         | 70
    p          | 2021-01-01 | 176       | 176.4     | 57  | 220         | 125
    """
    columns = ("height_cm", "weight_kg", "bmi", "systolic_bp", "diastolic_bp")
    assert exams(*columns, visits=visits) == [
        ("2019-01-01", None, None, None, None, None),
        ("2020-01-01", 176, 80, None, 110, 70),
        ("2021-01-01", 176, None, None, 220, 125),
    ]


def test_a_later_never_does_not_undo_smoking():
    visits = "patient_id|visit_date|smoking \n p|2019-01-01|current \n p|2020-01-01|never"
    assert exams("smoking", visits=visits) == [("2019-01-01", "current"), ("2020-01-01", "former")]
