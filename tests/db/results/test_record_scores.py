"""Models that score single records keep to their own rows."""

from dataclasses import replace

import polars as pl
import pytest
from nights import assert_equals_a_rebuild, views

from scoring.contract.details import Detail
from scoring.contract.frames import SCORES, Results
from scoring.contract.inputs import Input
from scoring.contract.model import Model
from scoring.contract.sources import NOTES, VISITS
from scoring.contract.version import Artifact, Card, TrainingOptions
from scoring.db import registry
from scoring.jobs.nightly.run import run
from scoring.jobs.training.versions import retire
from scoring.models import MODELS
from scoring.models.notes import CVD

NOTE_VIEWS = ("note_scores", "note_mentions", "note_passages", "patient_factors")
PRESENT = replace(CVD, name="present")
FORECAST = replace(CVD, name="forecast", forecast=True)
# A note and a visit share the id n, and others the id old.
RECORDS = """
DELETE FROM ehr.visits WHERE patient_id = 'p';
INSERT INTO ehr.visits (visit_id, patient_id, visit_date)
VALUES ('n', 'p', '2024-01-01'), ('old', 'p', '1990-01-01');
INSERT INTO ehr.notes (note_id, patient_id, note_date, text)
VALUES ('old', 'p', '1990-01-01', 'Well.')
"""


def add_model(database, monkeypatch, source, outcomes=(PRESENT, FORECAST), details=()):
    """It gives 0.9 to the record called old, and 0.1 to any other."""
    key, day = source.key[0], source.due[0]

    def score(records):
        old = pl.col(key) == "old"
        rows = [
            records[source.name].select(
                "patient_id",
                subject_id=key,
                index_date=day,
                outcome=pl.lit(outcome.name),
                probability=pl.when(old).then(0.9).otherwise(0.1),
                category=pl.when(old).then(3).otherwise(1),
                category_label=pl.when(old).then(pl.lit("likely")).otherwise(pl.lit("unlikely")),
                horizon_years=pl.lit(20 if outcome.forecast else None),
            )
            for outcome in outcomes
        ]
        return Results(pl.concat([SCORES.to_frame(), *rows], how="diagonal_relaxed").cast(SCORES))

    declared = {
        "name": "other",
        "outcomes": outcomes,
        "details": details,
        "subjects": source,
        "learns_from": (source,),
        "inputs": (Input(source, (key, "patient_id", day)),),
        "format": 1,
        "scorer_class": lambda self: lambda artifact, device: score,
    }
    model = type("Other", (Model,), dict.fromkeys(Model.__abstractmethods__) | declared)()
    monkeypatch.setitem(MODELS, "other", model)
    card = Card(options=TrainingOptions(), metrics={}, untrained={}, remarks=[])
    with database.connection.begin():
        registry.register(database.connection, model, Artifact(card, {}, b""), False)
        registry.set_status(database.connection, "other-1", "active", "test")


def of_p(database, view, columns):
    return database.rows(
        f"SELECT {columns} FROM reporting.{view} "
        "WHERE patient_id = 'p' AND model_version = 'other-1' ORDER BY 1, 2"
    )


@pytest.mark.parametrize("source", [NOTES, VISITS], ids=lambda source: source.name)
def test_two_models_never_touch_each_others_rows(scored, monkeypatch, source):
    scored.rows(RECORDS)
    scored.run()
    of_notes = views(scored, NOTE_VIEWS)
    add_model(scored, monkeypatch, source)

    scored.run("other")

    assert views(scored, NOTE_VIEWS) == of_notes
    # The latest record gives a forecast, and the highest any other outcome.
    note_ids = ("n", "old") if source == NOTES else (None, None)
    of_patient = [("forecast", 0.1, note_ids[0]), ("present", 0.9, note_ids[1])]
    of_records = [
        ("forecast", "n", 1, False),
        ("forecast", "old", None, True),
        ("present", "n", 1, False),
        ("present", "old", 3, False),
    ]
    for _ in range(2):
        assert of_p(scored, "current_risk", "outcome, probability, note_id") == of_patient
        assert of_p(scored, "record_scores", "outcome, record_id, category, expired") == of_records
        scored.run("notes", full=True)

    scored.rows(f"DELETE FROM ehr.{source.name} WHERE {source.key[0]} = 'old'")
    scored.run()
    assert of_p(scored, "current_risk", "outcome, probability") == [
        ("forecast", 0.1),
        ("present", 0.1),
    ]
    assert_equals_a_rebuild(scored)

    of_notes = views(scored, NOTE_VIEWS)
    retire(scored.connection, "other-1")
    assert scored.rows("SELECT DISTINCT outcome FROM reporting.record_scores") == [("cvd",)]
    assert views(scored, NOTE_VIEWS) == of_notes


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        ({"outcomes": (CVD,)}, "cvd belongs to the notes model"),
        ({"details": (Detail("mentions"),)}, "other model has no table mentions"),
    ],
)
def test_another_models_outcome_or_table_is_refused(scored, monkeypatch, declared, cause):
    before = views(scored, ("current_risk", *NOTE_VIEWS))
    add_model(scored, monkeypatch, NOTES, **declared)

    summary = run(scored.connection, scored.settings, ["other"])

    assert cause in str(summary.failed["other"])
    assert views(scored, ("current_risk", *NOTE_VIEWS)) == before
