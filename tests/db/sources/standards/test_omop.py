from datetime import date
from pathlib import Path

import polars as pl
import pytest
from doc_pages import follow
from nights import assert_same, reasons, views
from support import TODAY, hospital, read_sources

from scoring.db.demo import OMOP_SCHEMA, create_omop
from scoring.db.sources import high_points
from scoring.demo.charts import INGREDIENTS
from scoring.demo.omop import as_omop
from scoring.jobs.nightly.run import run
from scoring.patient.measurements import readings_of

CDM = Path(__file__).with_name("cdm.sql").read_text()


def with_cdm(database, more=""):
    database.rows(CDM + more)
    database.configure(omop_schema="cdm")
    return database


@pytest.fixture(scope="module")
def cdm(empty_template):
    with empty_template.copy() as database:
        yield with_cdm(database)


@pytest.fixture(scope="module")
def records(cdm):
    return read_sources(cdm)


def test_patients_and_drugs(records):
    assert records["patients"].sort("patient_id")[:2, :5].rows() == [
        ("1", date(1950, 7, 1), "female", None, "White"),
        ("2", date(1960, 2, 29), "male", date(2024, 5, 5), None),
    ]
    assert records["medications"].sort("patient_id")["end_date", "code", "name"].rows() == [
        (date(2021, 3, 1), "83367", "atorvastatin"),
        (None, None, "Metformin 500 mg"),
    ]
    assert records["drug_map"].rows() == [("rxnorm", "83367", "C10AA")]


def test_results_are_read_by_their_unit_or_else_by_their_code(records):
    exams = readings_of(records).exams
    first = exams.filter(visit_date=date(2020, 1, 1))
    names = ("weight_kg", "random_glucose_mg_dl", "glucose_mg_dl", "hba1c_pct", "systolic_bp")
    assert first[names].rows() == [
        pytest.approx((99.79, 99.09, None, 5.6, 130), abs=0.01),
        # A weight in stones, and an HbA1c of "<6.5".
        (None, None, None, None, None),
        pytest.approx((None, None, 90.08, 5.99, 120), abs=0.01),
    ]
    assert first["temperature_c"][0] == pytest.approx(37)
    # The pressure of 190 was taken in the emergency room.
    assert exams["systolic_bp"].max() == 130


def test_smoking_in_the_vocabularys_own_concepts(records):
    exams = readings_of(records).exams.drop_nulls("smoking")
    answers = exams.filter(pl.col("visit_date").dt.year() != 2022)
    assert answers.select("patient_id", pl.col("visit_date").dt.year(), "smoking").rows() == [
        *(("1", 2020, "current"), ("2", 2020, "former")),
        *(("3", 2020, "never"), ("3", 2021, "current"), ("3", 2023, "former")),
    ]


def test_the_chart_and_the_history_are_conditions_and_a_bill_is_not(records):
    conditions = records["conditions"].sort("patient_id", "condition_date")
    assert conditions["patient_id", "code", "status", "setting"].rows() == [
        ("1", "432504007", "active", None),
        ("1", "59621000", "active", None),
        ("2", "22298006", "resolved", "inpatient"),
        ("2", "Z51.5", "active", None),
        ("3", "44054006", "history", None),
        ("3", "432504007", "history", None),
        ("3", "275526006", "history", None),
        ("3", "59621000", "suspected", "emergency"),
    ]


def test_a_stay_has_its_diagnoses_and_its_procedures_costs(records):
    claims = records["claims"].group_by("claim_id", "setting")
    codes = pl.col("diagnosis_codes").list.first().drop_nulls()
    assert claims.agg(pl.sum("paid_amount"), codes).sort("claim_id").rows() == [
        ("condition 2", "other", 0, ["59621000"]),
        ("condition 3", "other", 0, ["E11.9"]),
        ("drug 10", "pharmacy", 12.5, []),
        ("drug 11", "pharmacy", 0, []),
        ("procedure 11", "other", 70, []),
        ("visit 10", "inpatient", 950, ["432504007"]),
        ("visit 11", "inpatient", 0, ["22298006"]),
        ("visit 12", "outpatient", 0, []),
        ("visit 13", "other", 0, []),
    ]


def test_check_says_what_is_used_as_the_page_shows(cdm, tmp_path):
    [checked] = follow("omop.md", tmp_path, on=cdm)
    said = " ".join(checked.stdout.split())
    assert "cdm.observation 83% of 12 rows are used." in said
    assert "cdm.cost 80% of 5 rows are used." in said


def test_a_number_too_large_for_a_float_is_read_as_missing(empty):
    with_cdm(empty, "UPDATE measurement SET value_as_number = 1e400 WHERE measurement_id = 1")
    exams = readings_of(read_sources(empty)).exams
    assert (exams["weight_kg"].count(), exams["systolic_bp"].count()) == (0, 2)


def test_conditions_and_history_in_snomed_alone_exclude_a_patient(trained):
    done = with_cdm(trained).run()
    assert reasons(trained, "1")["hypertension"].startswith("already diagnosed")
    assert reasons(trained, "1")["stroke"].startswith("earlier cerebrovascular disease")
    assert reasons(trained, "3")["diabetes"].startswith("already diagnosed")
    unread = "weight_kg results in a unit that is not understood, read as missing"
    assert done["exams"].remarks[unread] == 1


@pytest.mark.parametrize(("visits", "stops"), [(19, False), (100, True)])
def test_what_an_earlier_release_counted_as_visits_is_looked_for_in_observations(
    trained, visits, stops
):
    with_cdm(trained)
    with trained.connection.begin():
        counts = {"visits": visits, "visits of known patients": visits}
        high_points.remember(trained.connection, "exams", counts)
    failed = run(trained.connection, trained.settings, ["exams"]).failed
    assert ("of 100 observations have vanished" in failed["exams"]) if stops else not failed


def with_fills_listed(orders, claims):
    """A fill on the day of its order is that order, which then has the fill's code."""
    event = ["patient_id", "start_date", "code"]
    turn = pl.int_range(pl.len()).over(event)
    atc = {name: code for code, (name, _) in INGREDIENTS.items()}
    orders = orders.with_columns(code_system=pl.lit("atc"), code=pl.col("name").replace_strict(atc))
    fills = (
        claims.filter(pl.col("status") != "reversed", line_number=1)
        .select(*event[:2], code="drug_codes")
        .explode("code", keep_nulls=False, empty_as_null=False)
        .with_columns(turn=turn)
        .join(orders.with_columns(turn=turn), on=[*event, "turn"], how="anti")
        .select(*event, code_system=pl.lit("atc"), medication_id=pl.format("f{}", pl.row_index()))
    )
    return pl.concat([orders, fills], how="diagonal")


def test_the_synthetic_hospital_scores_the_same_in_omop_form(trained):
    # With fewer, `outreach` could not tell that the observation periods end with the records.
    records = hospital(200, seed=1).records
    number = pl.col("patient_id").str.extract(r"([1-9]\d*)$")
    numbered = {name: rows.with_columns(number) for name, rows in records.items()}
    numbered["notes"] = numbered["notes"].with_columns(note_id=pl.int_range(1, pl.len() + 1))
    # OMOP has one table for fills and orders, so there a fill is on the medication list too.
    numbered["medications"] = with_fills_listed(numbered["medications"], numbered["claims"])
    trained.replace_records(numbered)
    trained.run()
    expected = views(trained)

    trained.replace_records({})
    with trained.connection.begin():
        create_omop(trained.connection, as_omop(records, TODAY))
    trained.configure(omop_schema=OMOP_SCHEMA)
    trained.run(full=True, accept_loss=True)
    assert_same(views(trained), expected)

    trained.rows(f"UPDATE {OMOP_SCHEMA}.drug_exposure SET drug_concept_id = -1")
    failed = run(trained.connection, trained.settings, ["claims"]).failed
    assert "claims.drug_codes" in failed["claims"]
    trained.rows(
        f"UPDATE {OMOP_SCHEMA}.measurement SET unit_concept_id = 0, unit_source_value = 'cubits'"
    )
    failed = run(trained.connection, trained.settings, ["exams"]).failed
    assert "usable values of observations." in failed["exams"]
    assert_same(views(trained), expected)
