"""Testing, comparing and trying versions. Figures are on synthetic patients."""

import json
import re

import polars as pl
import pytest
from calling import call
from doc_pages import follow
from support import hospital, refusal

from scoring.db import registry
from scoring.jobs.approval.compare import compare
from scoring.jobs.approval.replay import Past

CURRENT = "SELECT patient_id, outcome, round(probability::numeric, 6) FROM reporting.current_risk"
CHANGED = """
SELECT count(*) FROM nightrounds.scores old
FULL JOIN nightrounds.shadow_scores new USING (patient_id, outcome)
WHERE outcome = 'hypertension' AND old.category IS DISTINCT FROM new.category
"""


@pytest.fixture(scope="module")
def training_site(trained_template):
    """The hospital that the active versions were trained on."""
    with trained_template.copy() as database:
        records = hospital(5000, seed=0).records
        database.replace_records({name: records[name] for name in records.keys() - {"notes"}})
        yield database


@pytest.fixture
def home(training_site):
    with training_site.copy() as database:
        yield database


@pytest.mark.slow
def test_the_docs_take_a_version_from_training_to_rollback(home, tmp_path, monkeypatch):
    judged = set()
    with_outcomes = Past.with_outcomes

    def watching(past, scores):
        judged.update(scores["patient_id"])
        return with_outcomes(past, scores)

    monkeypatch.setattr(Past, "with_outcomes", watching)

    _, evaluated, compared, *_, log = follow("approval.md", tmp_path, on=home)

    with home.connection.begin():
        trained_on = registry.fitted_patients(home.connection, "exams-2")
    assert len(judged) > 300
    assert judged.isdisjoint(trained_on)
    assert "net benefit" in evaluated.stdout
    # Two seeds, and two outcomes.
    assert compared.stdout.count("There is no clear difference") == 2
    page = (tmp_path / "committee.html").read_text()
    for part in ("exams-2 beside exams-1", "as many as we can call", "treat all", "False alarms"):
        assert part in page
    events = re.findall(r"(exams-\d) +(\w+)", log.stdout)
    assert events[-5:] == [
        ("exams-2", "shadowed"),
        ("exams-1", "retired"),
        ("exams-2", "activated"),
        ("exams-2", "retired"),
        ("exams-1", "activated"),
    ]
    first = home.rows(
        "SELECT patient_id, outcome, round(probability::numeric, 6) FROM reporting.risk_history "
        "WHERE model_version = 'exams-1' AND valid_to IS NOT NULL"
    )
    assert sorted(home.rows(CURRENT)) == sorted(first)
    assert home.rows("SELECT * FROM reporting.shadow_risk") == []


def test_compare_finds_a_planted_worse_version(trained, other_version):
    # Other patients than those of training, so that all of them can be judged.
    renamed = pl.lit("other-") + pl.col("patient_id")
    records = hospital(1500, seed=5).records
    names = records.keys() - {"notes"}
    trained.replace_records(
        {name: records[name].with_columns(patient_id=renamed) for name in names}
    )
    lines = {"hypertension": (1, 1), "diabetes": (-0.1, -3.8)}
    other_version(trained, "exams", recalibration=lines)

    found = compare(trained.connection, trained.settings, "exams-1", "exams-2")

    hypertension, moves, diabetes, _ = found.tables
    assert hypertension.note.endswith("exams-2 is worse calibrated than exams-1.")
    assert hypertension.rows[0]["AUROC difference"].value == 0
    assert "exams-2 ranks patients worse" in diabetes.note
    assert diabetes.rows[0]["AUROC difference"].high < 0
    assert {row["by"] for row in hypertension.rows} == {"all", "sex", "age", "race", "clinic"}

    # The count is that of a real trial.
    call("models", "shadow", "exams-2", on=trained)
    trained.run("exams")
    assert sum(row["patients"] for row in moves.rows) == trained.value(CHANGED) > 100


def test_only_versions_of_the_same_thing_are_compared(trained, artifacts, other_version):
    options = artifacts["exams"].card.options.model_copy(update={"horizon_years": 5})
    other_version(trained, "exams", options=options)

    def refused(*arguments):
        return refusal(call(*arguments, on=trained))

    assert "different models" in refused("models", "compare", "exams-1", "claims-1")
    assert "3 and 5 years ahead" in refused("models", "compare", "exams-1", "exams-2")
    assert "no version exams-9" in refused("models", "compare", "exams-1", "exams-9")
    assert "no model or version exams-9" in refused("evaluate", "exams-9")
    assert "is active" in refused("models", "shadow", "exams-1")


def test_an_imported_version_is_evaluated_without_going_live(trained, empty, tmp_path):
    call("models", "export", "notes-1", tmp_path / "notes.zip", on=trained)
    records = hospital(400, seed=6).records
    empty.replace_records(records)
    call("models", "import", tmp_path / "notes.zip", on=empty)

    [found] = json.loads(call("evaluate", "notes-1", "--json", on=empty).stdout)

    table = found["tables"][0]
    assert table["rows"][0]["AUROC"][0] > 0.9
    assert "no record of whom notes-1 was trained on" in table["note"]
    assert empty.rows("SELECT status FROM reporting.model_card") == [("candidate",)]
    assert empty.value("SELECT count(*) FROM reporting.model_performance WHERE basis = 'site'") > 5
