"""Helpers for tests of what runs leave in the views."""

import pytest

from scoring.contract.model import Model
from scoring.settings import Settings

PATIENT = """
INSERT INTO ehr.patients (patient_id, birth_date, sex) VALUES ('p', '1960-01-01', 'male');
INSERT INTO ehr.visits (visit_id, patient_id, visit_date, systolic_bp, diastolic_bp, bmi)
VALUES ('v1', 'p', '2023-01-01', 120, 80, 25), ('v2', 'p', '2024-01-01', 130, 85, 27);
INSERT INTO ehr.claims (claim_id, patient_id, start_date, paid_amount, diagnosis_codes)
VALUES ('c', 'p', '2024-02-01', 100, '{J06.9}');
INSERT INTO ehr.notes (note_id, patient_id, note_date, text)
VALUES ('n', 'p', '2024-01-01', 'PMH: History of myocardial infarction. Denies diabetes.');
"""


CURRENT_VIEWS = (
    "current_risk",
    "not_scored",
    "note_scores",
    "note_mentions",
    "note_factors",
    "patient_factors",
    "care_gaps",
    "patient_conditions",
    "outreach",
)
RESULTS = (
    *("scores", "record_scores", "mentions", "passages", "fingerprints", "roster"),
    *("conditions", "gaps", "attendance", "false_deaths", "coverage_cutoff"),
)


def touched(done):
    return {model: r.scored + r.not_scored + r.withdrawn for model, r in done.items()}


def reasons(database, patient="p"):
    return dict(
        database.rows(
            "SELECT outcome, reason FROM reporting.not_scored WHERE patient_id = %s", patient
        )
    )


def meddle(monkeypatch, change):
    """Pass each batch's results through `change` on their way out of the real model."""
    load = Model.load

    def meddling(model, *arguments):
        scorer = load(model, *arguments)
        return lambda records: change(model, scorer(records))

    monkeypatch.setattr(Model, "load", meddling)


def views(database, names=CURRENT_VIEWS):
    """The views' rows, less what differs between runs. Probabilities come apart."""
    rest = "to_jsonb(v) - '{run_id, score_id, scored_at, probability}'::text[]"
    rows = database.rows(
        " UNION ALL ".join(
            f"SELECT ({rest})::text, (to_jsonb(v) ->> 'probability')::float8 "
            f"FROM reporting.{view} v"
            for view in names
        )
        + " ORDER BY 1"
    )
    return [row[0] for row in rows], [row[1] for row in rows]


def assert_same(found, expected):
    assert found[0] == expected[0]
    assert found[1] == pytest.approx(expected[1], abs=1e-5)


def rebuilt(database):
    database.rows(f"TRUNCATE {', '.join('nightrounds.' + table for table in RESULTS)}")
    # In batches of the usual size, however small a test has made its own.
    settings = database.settings
    database.configure(batch_megabytes=Settings().batch_megabytes)
    database.run()
    database.settings = settings
    return views(database)


def assert_equals_a_rebuild(database):
    assert_same(views(database), rebuilt(database))


def assert_everyone_is_accounted_for(database, patients="SELECT patient_id FROM ehr.patients"):
    listed = "SELECT patient_id, outcome FROM reporting.{}"
    found = database.rows(
        f"{listed.format('current_risk')} UNION ALL {listed.format('not_scored')}"
    )
    outcomes = ("hypertension", "diabetes", "cvd", "stroke")
    assert sorted(found) == sorted((p, o) for (p,) in database.rows(patients) for o in outcomes)
