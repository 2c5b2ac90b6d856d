"""Invented patients, and what each must get. The files in cases/ are model-written."""

from datetime import date
from pathlib import Path

import polars as pl
import pytest
from nights import reasons

from scoring.contract.validation import Comparison
from scoring.jobs.approval.compare import compare

WRITTEN_ON = date(2027, 1, 4)
SHIFT = date.today() - WRITTEN_ON
# By the start of the reason. Every other adult with records gets each of the three forecasts.
BARRED = {
    "diabetes": {
        "already diagnosed (insulin since": "treated ndc_insulin",
        "already diagnosed (sulfonylurea since": "glipizide",
        "already diagnosed (flagged at the exam": "uncontrolled",
        "already diagnosed (inpatient code E119": "hospice",
        "already diagnosed (code E119, repeated": "gone",
        "already diagnosed (SNOMED 44054006 on the problem list": "listed",
        "already diagnosed (E119 on the problem list": "controlled",
        "already suspected (E119 listed as suspected": "listed_doubt",
        "already suspected (stated in note n1": "note_dm",
        "already suspected (stated in note n4": "exsmoke",
    },
    "hypertension": {
        "already diagnosed (flagged at the exam": "uncontrolled flagged",
        "already diagnosed (inpatient code I10": "hospice",
        "already diagnosed (code I10, repeated": "gone",
        "already diagnosed (I10 on the problem list": "controlled listed_past",
        "already suspected (repeated antihypertensives": "treated",
        "already suspected (code I10": "lone_recent",
        "already suspected (stated in note n1": "note_dm",
    },
    "stroke": {
        "earlier cerebrovascular disease (stated in note n0": "note_stroke",
        "earlier cerebrovascular disease (Z8673)": "z8673",
        "earlier cerebrovascular disease (V1254)": "v1254",
        "earlier cerebrovascular disease (SNOMED 230690007": "listed_stroke",
    },
}
GAPS = {
    ("extreme reading, no diagnosis", "diabetes"): "a1c11 lab_a1c",
    ("extreme reading, no diagnosis", "hypertension"): "bp210 palliative left_hospice rejoined",
    ("in range, no diagnosis", "diabetes"): "fasting_130",
    ("in range, no diagnosis", "hypertension"): "two_high",
    ("uncontrolled", "diabetes"): "uncontrolled",
    ("uncontrolled", "hypertension"): "uncontrolled",
    ("no anticoagulant", "atrial_fibrillation"): "af_untreated af_stopped",
    ("in notes, never coded", "diabetes"): "note_dm",
    ("in notes, never coded", "hypertension"): "note_dm",
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The cases, with their dates moved to today."""
    folder = tmp_path_factory.mktemp("cases")
    for path in (Path(__file__).parent / "cases").glob("*.csv"):
        rows = pl.read_csv(path, infer_schema=False)
        rows.with_columns(pl.col("^.*_date$").str.to_date("%F") + SHIFT).write_csv(
            folder / path.name
        )
    return folder


@pytest.fixture(scope="module")
def cases(trained_template, files):
    with trained_template.copy() as database:
        database.replace_records({})
        database.load(files)
        database.run()
        yield database


def gaps(database):
    rows = database.rows(
        "SELECT gap, condition, array_agg(patient_id) FROM reporting.care_gaps "
        "WHERE gap <> 'high risk, no recent visit' GROUP BY 1, 2"
    )
    return {(gap, condition): set(patients) for gap, condition, patients in rows}


def scores(database, patient, column="probability"):
    query = f"SELECT outcome, {column} FROM reporting.current_risk WHERE patient_id = %s"
    return dict(database.rows(query, patient))


@pytest.mark.parametrize("outcome", BARRED)
def test_nobody_with_a_condition_gets_its_risk_and_the_reason_names_the_evidence(cases, outcome):
    found = cases.rows(
        "SELECT patient_id, reason FROM reporting.not_scored "
        "WHERE outcome = %s AND reason ~ '^(already|earlier)'",
        outcome,
    )
    due = {patient: start for start, some in BARRED[outcome].items() for patient in some.split()}
    assert {patient: reason[: len(due.get(patient, ""))] for patient, reason in found} == due
    shown = cases.rows(
        "SELECT patient_id FROM reporting.patient_conditions WHERE condition = %s",
        "cerebrovascular" if outcome == "stroke" else outcome,
    )
    assert {patient for (patient,) in shown} == set(due)


def test_the_care_gaps(cases):
    assert gaps(cases) == {gap: set(patients.split()) for gap, patients in GAPS.items()}


def test_who_is_scored(cases):
    assert set(scores(cases, "untreated")) == {"hypertension", "diabetes", "stroke"}
    assert scores(cases, "child") == {}
    assert not {"hypertension", "diabetes"} & set(scores(cases, "pregnant"))
    assert scores(cases, "afib")["stroke"] > scores(cases, "afib_no")["stroke"]
    assert scores(cases, "wtonly", "index_date")["diabetes"] == date(2024, 6, 1) + SHIFT


def test_readings_in_a_stay_feed_no_score(cases):
    before = scores(cases, "icu")
    with cases.copy() as edited:
        edited.rows("UPDATE ehr.visits SET systolic_bp = 190 WHERE visit_id IN ('v6', 'v7')")
        assert edited.run("exams")["exams"].scored == 1
        assert scores(edited, "icu") == pytest.approx(before)


@pytest.mark.parametrize(
    ("patient", "outcome", "flag"),
    [
        ("ruleout", "diabetes", f"unconfirmed code E119 on {date(2019, 1, 1) + SHIFT}"),
        ("code_of_2016", "hypertension", "unconfirmed code I10"),
        ("metformin", "diabetes", "metformin prescribed"),
        ("hospice", "stroke", "in hospice or palliative care"),
        ("palliative", "diabetes", "in hospice or palliative care"),
        ("tia_code", "stroke", "history of stroke or TIA"),
        ("tia_note", "stroke", "history of stroke or TIA"),
    ],
)
def test_a_score_is_flagged(cases, patient, outcome, flag):
    assert flag in scores(cases, patient, "flags")[outcome]


def test_a_later_denial_undoes_nothing(cases):
    assert cases.rows(
        "SELECT smoking_status, diabetes_in_notes FROM reporting.patient_risk "
        "WHERE patient_id = 'exsmoke'"
    ) == [("former", "present")]


def test_no_word_of_a_note_is_stored_with_the_record(cases):
    said = "SELECT v::text FROM reporting.{} v WHERE patient_id IN ('note_stroke', 'tia_note')"
    text = str([cases.rows(said.format(view)) for view in ("patient_conditions", "not_scored")])
    assert "note n0" in text
    assert "note n6" in text
    assert "ischemic" not in text
    assert "TIA" not in text


def test_outreach_opens_with_the_extreme_readings(cases):
    listed = [patient for (patient,) in cases.rows("SELECT patient_id FROM reporting.outreach")]
    assert set(listed[:5]) == {"a1c11", "lab_a1c", "bp210", "left_hospice", "rejoined"}
    assert {"uncontrolled", "note_dm", "af_untreated", "two_high"} <= set(listed[5:])
    assert not {"hospice", "palliative", "gone", "child", "oldhigh", "icu"} & set(listed)
    assert cases.value("SELECT why FROM reporting.outreach WHERE patient_id = 'bp210' LIMIT 1") == (
        f"Extreme blood pressure 210/125 on {date(2026, 12, 1) + SHIFT}, "
        "with no diagnosis of hypertension."
    )


def test_a_site_that_trains_nothing_gets_conditions_and_gaps(empty, files):
    empty.load(files)
    assert empty.run() == {}
    assert gaps(empty) == {
        gap: set(patients.split()) for gap, patients in GAPS.items() if "notes" not in gap[0]
    }
    assert empty.rows(
        "SELECT condition, status, in_drugs, in_claims FROM reporting.patient_conditions "
        "WHERE patient_id = 'treated' ORDER BY 1"
    ) == [("diabetes", "established", True, False), ("hypertension", "suspected", True, False)]


def test_a_change_of_the_rule_or_the_drug_map_reaches_every_score_that_night(cases):
    with cases.copy() as site:
        site.configure(condition_rule={"suspected_by": ["code"]})
        site.run("exams")
        assert "hypertension" not in reasons(site, "treated")
        site.rows("DELETE FROM ehr.drug_map")
        site.run("exams")
        assert "diabetes" not in reasons(site, "ndc_insulin")
        assert site.rows(
            "SELECT patient_id, condition FROM reporting.patient_conditions "
            "WHERE patient_id IN ('treated', 'ndc_insulin')"
        ) == [("treated", "diabetes")]


def test_compare_counts_the_patients_whom_tonights_run_would_score(cases):
    with cases.copy() as site:
        site.configure(condition_rule={"suspected_by": ["code"]})
        site.run("exams")
        compare(site.connection, site.settings, "exams-1", "exams-1")
        stored = site.value("SELECT found FROM nightrounds.comparisons")
        counted = {outcome: Comparison(**found).today for outcome, found in stored.items()}
        assert counted == dict(
            site.rows(
                "SELECT outcome, count(*) FROM reporting.current_risk "
                "WHERE model_version = 'exams-1' GROUP BY 1"
            )
        )
