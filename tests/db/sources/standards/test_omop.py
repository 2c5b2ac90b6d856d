from datetime import date

import polars as pl
import pytest
from nights import assert_same, reasons, views
from support import TODAY, hospital, read_sources

from scoring.contract.code_sets import CodeSets
from scoring.db.demo import OMOP_SCHEMA, create_omop
from scoring.demo.omop import as_omop
from scoring.jobs.nightly.run import run
from scoring.patient.diagnoses import dated_diagnoses, first_coded

CDM = """
CREATE SCHEMA cdm;
SET search_path = cdm;
CREATE TABLE concept (concept_id, vocabulary_id, concept_code, concept_name) AS VALUES
    (3025315, 'LOINC', '29463-7', 'Body weight'), (3004501, 'LOINC', '2345-7', 'Glucose'),
    (3020891, 'LOINC', '8310-5', 'Body temperature'), (3004249, 'LOINC', '8480-6', 'Systolic'),
    (8739, 'UCUM', '[lb_us]', ''), (8753, 'UCUM', 'mmol/L', ''), (9289, 'UCUM', '[degF]', ''),
    (320128, 'SNOMED', '59621000', 'Essential hypertension'),
    (201826, 'SNOMED', '44054006', 'Type 2 diabetes'),
    (443454, 'SNOMED', '432504007', 'Cerebral infarction'),
    (4329847, 'SNOMED', '22298006', 'Myocardial infarction'),
    (1, 'SNOMED', '1', 'A kind of cerebral infarction'),
    (1545958, 'RxNorm', '83367', 'atorvastatin'), (2, 'ATC', 'C10AA05', ''),
    (8527, 'Race', '5', 'White');
CREATE TABLE concept_ancestor (ancestor_concept_id, descendant_concept_id, min_levels_of_separation)
AS VALUES (443454, 1, 2), (2, 1545958, 1);
CREATE TABLE person (person_id, gender_concept_id, year_of_birth, month_of_birth, day_of_birth,
    race_concept_id, race_source_value, care_site_id, provider_id)
AS VALUES (1, 8532, 1950, NULL::int, NULL::int, 8527, 'w', 0, 0),
    (2, 8507, 1960, 2, 29, 0, NULL, 0, 0);
CREATE TABLE death (person_id, death_date) AS VALUES (2, date '2024-05-05');
CREATE TABLE measurement (measurement_id, person_id, measurement_concept_id, measurement_date,
    value_as_number, unit_concept_id, unit_source_value) AS VALUES
    (1, 1, 3025315, date '2020-01-01', 220, 8739, NULL),
    (2, 1, 3004501, '2020-01-01', 5.5, 8753, NULL), (3, 1, 3020891, '2020-01-01', 98.6, 9289, NULL),
    (4, 1, 3004249, '2020-01-01', 130, 0, 'mm Hg'),
    (5, 2, 3025315, '2020-01-01', 12, 0, 'stone');
CREATE TABLE visit_occurrence (visit_occurrence_id, person_id, visit_concept_id, visit_start_date,
    visit_end_date) AS VALUES (10, 1, 9201, date '2021-01-01', date '2021-01-09');
CREATE TABLE condition_occurrence (condition_occurrence_id, person_id, condition_concept_id,
    condition_source_concept_id, condition_start_date, visit_occurrence_id) AS VALUES
    (1, 1, 1, 0, date '2021-01-02', 10), (2, 1, 320128, 0, '2019-01-01', NULL),
    (3, 2, 201826, 0, '2018-01-01', NULL), (4, 2, 4329847, 0, '2018-06-01', NULL);
CREATE TABLE drug_exposure (drug_exposure_id, person_id, drug_concept_id, drug_source_concept_id,
    drug_exposure_start_date, visit_occurrence_id)
AS VALUES (10, 1, 1545958, 0, date '2021-02-01', NULL::int);
CREATE TABLE cost (cost_event_id, cost_domain_id, total_paid, paid_by_payer, total_cost)
AS VALUES (10, 'Visit', 900, 800, 1000), (10, 'Drug', NULL, 12.5, 20);
"""


def test_values_worked_by_hand(empty):
    empty.rows(CDM)
    empty.configure(omop_schema="cdm")
    records = read_sources(empty)

    assert records["patients"].sort("patient_id")[:, :5].rows() == [
        ("1", date(1950, 7, 1), "female", None, "White"),
        ("2", date(1960, 2, 29), "male", date(2024, 5, 5), None),
    ]
    exams = records["visits"].group_by("patient_id").max().sort("patient_id")
    assert exams["weight_kg", "glucose_mg_dl", "temperature_c", "systolic_bp"].rows() == [
        pytest.approx((99.79, 99.09, 37, 130), abs=0.01),
        (None, None, None, None),
    ]
    claims = records["claims"].group_by("claim_id", "setting", "end_date")
    assert claims.agg(pl.sum("paid_amount")).sort("claim_id").tail(2).rows() == [
        ("drug 10", "pharmacy", None, 12.5),
        ("visit 10", "inpatient", date(2021, 1, 9), 900),
    ]
    assert records["drug_map"].rows() == [("rxnorm", "83367", "C10AA")]
    diagnoses = dated_diagnoses(records["claims"])
    assert {
        name: sorted(first_coded(diagnoses, getattr(CodeSets(), name))["patient_id"])
        for name in ("hypertension", "diabetes", "cvd", "cerebrovascular", "stroke")
    } == {
        "hypertension": ["1"],
        "diabetes": ["2"],
        "cvd": ["1", "2"],
        "cerebrovascular": ["1"],
        "stroke": ["1"],
    }


def test_a_number_too_large_for_a_float_is_read_as_missing(empty):
    empty.rows(CDM + "UPDATE measurement SET value_as_number = 1e400 WHERE measurement_id = 1")
    empty.configure(omop_schema="cdm")
    visits = read_sources(empty)["visits"]
    assert (visits["weight_kg"].count(), visits["systolic_bp"].count()) == (0, 1)


def test_conditions_in_snomed_alone_exclude_a_patient(trained):
    trained.rows(CDM)
    trained.configure(omop_schema="cdm")
    done = trained.run()
    assert reasons(trained, "1") == {
        "hypertension": "already diagnosed",
        "stroke": "earlier cerebrovascular disease (I639)",
        "cvd": "no notes as of the last run",
    }
    assert done["exams"].remarks == {"visits.weight_kg values not understood, read as missing": 1}


def test_the_synthetic_hospital_scores_the_same_in_omop_form(trained):
    records = hospital(300, seed=1).records
    number = pl.col("patient_id").str.extract(r"([1-9]\d*)$")
    numbered = {name: rows.with_columns(number) for name, rows in records.items()}
    numbered["notes"] = numbered["notes"].with_columns(note_id=pl.int_range(1, pl.len() + 1))
    trained.replace_records(numbered)
    trained.run()
    expected = views(trained)

    trained.replace_records({})
    with trained.connection.begin():
        create_omop(trained.connection, as_omop(records, TODAY))
    trained.configure(omop_schema=OMOP_SCHEMA)
    trained.run(full=True, accept_loss=True)
    assert_same(views(trained), expected)

    trained.rows(
        f"UPDATE {OMOP_SCHEMA}.measurement SET unit_concept_id = 0, unit_source_value = '?'"
    )
    trained.rows(f"UPDATE {OMOP_SCHEMA}.drug_exposure SET drug_concept_id = -1")
    failed = run(trained.connection, trained.settings).failed
    assert "usable values of visits." in failed["exams"]
    assert "claims.drug_codes" in failed["claims"]
    assert_same(views(trained), expected)
