import polars as pl
import pytest
from support import tables

from scoring.contract.vocabulary.observation_codes import _meanings
from scoring.patient.measurements import readings_of

PATIENT = "patient_id | birth_date | sex \n p | 1970-01-01 | female"
HEADER = "patient_id | observation_date | code_system | code | value | unit"


def read_each(cases):
    """The filled columns of each observation's exam, with a patient for each."""
    rows = [f"{at:03} | 2020-01-01 | {case}" for at, case in enumerate(cases)]
    patients = ["patient_id", *(f"{at:03}" for at in range(len(cases)))]
    readings = readings_of(
        tables(patients="\n".join(patients), observations="\n".join([HEADER, *rows]))
    )
    found = {case: {} for case in cases}
    for exam in readings.exams.drop("visit_date").to_dicts():
        case = cases[int(exam.pop("patient_id"))]
        found[case] = {
            name: round(value, 1) if isinstance(value, float) else value
            for name, value in exam.items()
            if value is not None
        }
    return found, readings.counts


def test_a_result_is_read_in_our_unit_however_it_is_reported():
    pressure = {"systolic_bp": 120, "diastolic_bp": 80}
    expected = {
        "loinc | 29463-7 | 176.4 | [lb_av]": {"weight_kg": 80},
        "loinc | 29463-7 | 176.4 lbs |": {"weight_kg": 80},
        "http://loinc.org | 8302-2 | 70 | [in_i]": {"height_cm": 177.8},
        "loinc | 8302-2 | 5' 10\" |": {"height_cm": 177.8},
        "loinc | 29463-7 | 176 lb 6.4 oz |": {"weight_kg": 80},
        "loinc | 4548-4 | 6.8 H | %": {"hba1c_pct": 6.8},
        "loinc | 4548-4 | 6.8 | % of total Hgb": {"hba1c_pct": 6.8},
        "loinc | 4548-4 | 6.8 | %{HbA1c}": {"hba1c_pct": 6.8},
        "loinc | 13457-7 | 100 | mg/dL (calc)": {"ldl_mg_dl": 100},
        "loinc | 29463-7 | 176.4 lb (80 kg) |": {"weight_kg": 80},
        "urn:oid:2.16.840.1.113883.6.1 | 8302-2 | 1.778 m (5' 10\") |": {"height_cm": 177.8},
        "loinc | 1558-6 | 5.5 mmol/L |": {"glucose_mg_dl": 99.1},
        "LN | 8310-5 | 98.6 | [degF]": {"temperature_c": 37},
        "| 1558-6 | 99 |": {"glucose_mg_dl": 99},
        "loinc | 14771-0 | 5,5 |": {"glucose_mg_dl": 99.1},
        "loinc | 14771-0 | 99 | mg/dL": {"glucose_mg_dl": 99},
        "loinc | 2345-7 | 130 | mg/dL": {"random_glucose_mg_dl": 130},
        "loinc | 59261-8 | 48 |": {"hba1c_pct": 6.5},
        "SNOMED CT | 43396009 | 6.1 | %": {"hba1c_pct": 6.1},
        "loinc | 2085-9 | <5 | mg/dL": {"hdl_mg_dl": 5},
        "loinc | 4548-4 | <6.5 | %": {},
        "loinc | 2571-8 | 1,234 | mg/dL": {"triglycerides_mg_dl": 1234},
        "loinc | 2160-0 | 1,234 | mg/dL": {"creatinine_mg_dl": 1.2},
        "loinc | 2160-0 | 88.4 | µmol/L": {"creatinine_mg_dl": 1},
        "loinc | 33914-3 | 45 | mL/min/{1.73_m2}": {"egfr_ml_min": 45},
        "loinc | 33914-3 | >60 | mL/min": {},
        "loinc | 1742-6 | 0.5 | ukat/L": {"alt_u_l": 30},
        "loinc | 85354-9 | 120/80 | mm[Hg]": pressure,
        "loinc | 55284-4 | 120 / 80 mmHg |": pressure,
        "loinc | 85354-9 | |": {},
        "local | weight_kg | 80 |": {"weight_kg": 80},
        "local | 2093-3 | 190 | mg/dL": {},
        "loinc | 718-7 | 14 | g/dL": {},
    }
    found, counts = read_each(list(expected))
    assert found == expected
    assert not counts


def test_a_result_that_cannot_be_read_is_missing_and_counted():
    cases = [
        "loinc | 29463-7 | 176 |",
        "loinc | 2093-3 | 190 | furlongs",
        "loinc | 2093-3 | hemolyzed | mg/dL",
        "loinc | 85354-9 | 120 | mm[Hg]",
        "loinc | 72166-2 | Fmr smoker |",
        "loinc | 4548-4 | 48 |",
    ]
    found, counts = read_each(cases)
    assert not any(found.values())
    assert set(counts.values()) == {1}
    assert {words.removesuffix(", read as missing") for words in counts} == {
        "weight_kg results with no unit",
        "total_cholesterol_mg_dl results in a unit that is not understood",
        "total_cholesterol_mg_dl results whose value is not understood",
        "systolic_bp results whose value is not understood",
        "diastolic_bp results whose value is not understood",
        "smoking results whose value is not understood",
        "impossible hba1c_pct values",
    }


def test_a_smoking_status_is_read_from_words_or_codes():
    answers = {
        "never": ["Never smoker", "Never smoked tobacco (finding)", "266919005", "LA18978-9"],
        "former": ["Former smoker", "Ex-smoker (finding)", "Smoker, quit 2010", "8517006"],
        "non_smoker": ["Non-smoker", "non_smoker", "Current non-smoker", "No", "Smoker: no"],
        "current": ["Current every day smoker", "Smokes tobacco daily", "Light smoker", "Yes"],
        None: ["Unknown if ever smoked", "Never assessed", "Passive smoker", "266927001"],
    }
    answers["former"] += ["Former smoker; never vaped", "Ex-smoker after 3 quit attempts"]
    answers["non_smoker"] += ["Current tobacco non-user", "Not a current smoker", "0 ppd", "Denies"]
    answers["current"] += ["Current smoker, never tried to quit", "Smoker, tried to quit", "未戒烟"]
    answers["current"] += ["Smoked within the past 30 days", "Moderate smoker - 10-19 cigs/d"]
    answers[None] += ["Current smokeless tobacco user", "Vaping: yes", "Smoked in past 12 months"]
    expected = {
        f"loinc | 72166-2 | {words} |": {"smoking": answer} if answer else {}
        for answer, listed in answers.items()
        for words in listed
    }
    expected["snomed | 8517006 | |"] = {"smoking": "former"}
    expected["snomed | 77176002 | false |"] = {}
    found, counts = read_each(list(expected))
    assert found == expected
    assert not counts


def test_egfr_follows_ckd_epi_2021_and_replaces_a_reported_one():
    records = tables(
        patients="""
        patient_id | birth_date | sex
        a          | 1960-01-01 | male
        b          | 1980-01-01 | female
        child      | 2010-01-01 | female
        """,
        visits="""
        patient_id | visit_date | creatinine_mg_dl | egfr_ml_min
        a          | 2020-01-01 | 1.5              | 58
        b          | 2020-01-01 | 0.6              |
        child      | 2020-01-01 | 0.6              |
        """,
    )
    # 142 (1.5 / 0.9)^-1.2 0.9938^60, and 142 (0.6 / 0.7)^-0.241 0.9938^40 1.012.
    assert readings_of(records).exams["egfr_ml_min"].to_list() == [53.0, 116.3, None]


@pytest.mark.parametrize(
    "told",
    [
        {"observations": f"{HEADER} \n p | 2020-06-01 | snomed | 160303001 | |"},
        {"observations": f"{HEADER} \n p | 2020-06-01 | loinc | 8670-2 | Diabetes (mother) |"},
        {"claims": "patient_id | start_date | diagnosis_codes \n p | 2020-06-01 | Z83.3"},
        {"conditions": "patient_id|condition_date|code_system|code \n p|2020-06-01|icd9cm|V18.0"},
    ],
)
def test_a_family_history_holds_from_the_day_it_is_told(told):
    visits = """
    patient_id | visit_date | bmi | family_history_diabetes
    p          | 2020-01-01 | 25  |
    p          | 2021-01-01 | 25  | false
    """
    exams = readings_of(tables(patients=PATIENT, visits=visits, **told)).exams
    assert exams.filter(pl.col("bmi") > 0)["family_history_diabetes"].to_list() == [None, True]


def test_no_code_has_two_meanings():
    codes = [meaning.code for meaning in _meanings()]
    assert len(set(codes)) == len(codes)
