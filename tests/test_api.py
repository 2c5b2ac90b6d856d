"""The Python API, and the examples of it that the docs give."""

import re
import runpy
import sys
import traceback
from types import SimpleNamespace

import polars as pl
import pytest
from support import ROOT, hospital

import scoring
from scoring.db.results import runs


@pytest.fixture
def environment(monkeypatch):
    return lambda database: monkeypatch.setenv("NIGHTROUNDS_DATABASE_URL", database.url)


def test_the_docs_program_goes_from_files_to_scores(empty, environment, tmp_path, monkeypatch):
    (tmp_path / "my-files").mkdir()
    records = hospital(300, seed=2).records
    for name in ("patients", "visits", "claims"):
        records[name].write_parquet(tmp_path / "my-files" / f"{name}.parquet")
    environment(empty)
    monkeypatch.chdir(tmp_path)
    printed = []
    names = {"print": printed.append}

    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S):
        exec(block, names)

    assert printed[0]["claims"] == names["risks"].height > 30
    assert str(printed[2]).startswith("There is no view current_risks. Choose from")
    assert names["highest"].height == 10
    assert names["risks"].schema["index_date"] == pl.Date


def test_it_returns_results_and_prints_nothing(trained, capfd):
    with scoring.connect(trained.url) as nightrounds:
        night = nightrounds.run(["exams", "notes"])
        found = nightrounds.extract("Denies hypertension.")
        risks = nightrounds.read("reporting.current_risk")

    assert sorted(run.model for run in night.done) == ["exams", "notes"]
    assert [(one["factor"], one["assertion"]) for one in found.mentions] == [
        ("hypertension", "absent")
    ]
    assert risks.height == trained.value("SELECT count(*) FROM reporting.current_risk") > 0
    assert capfd.readouterr() == ("", "")


def test_a_failure_is_raised_as_its_kind(scored, empty, blank):
    nightrounds = scoring.connect(scored.url)
    with runs.job_lock(scored.connection, "exams"), pytest.raises(scoring.TryAgain, match="exams"):
        nightrounds.run("exams")
    scored.rows("TRUNCATE ehr.claims")
    with pytest.raises(scoring.NeedsConfirming, match="vanished"):
        nightrounds.run("claims")
    with pytest.raises(scoring.NotReady, match="to learn from"):
        scoring.connect(empty.url).train()
    with pytest.raises(scoring.NightroundsError, match="migrate"):
        scoring.connect(blank.url).read("current_risk")


def test_an_unexpected_error_carries_no_value_to_the_callers_log(empty, monkeypatch):
    secret = "Jane" + " Doe"

    def leak(*_):
        raise KeyError(secret)

    nightrounds = scoring.connect(empty.url)
    monkeypatch.setattr("scoring.api.extract", leak)
    with pytest.raises(scoring.NightroundsError, match="Unexpected KeyError") as raised:
        nightrounds.extract("A note.")

    assert secret not in "".join(traceback.format_exception(raised.value))


def test_the_airflow_task_scores_retries_and_fails(trained, environment, monkeypatch):
    """Airflow's two decorators are stood in for, as it is too large to install for one test."""

    class AirflowFailException(Exception):
        pass

    sdk = SimpleNamespace(task=lambda **_: lambda job: job, dag=lambda **_: lambda _: lambda: None)
    monkeypatch.setitem(sys.modules, "airflow.sdk", sdk)
    failures = SimpleNamespace(AirflowFailException=AirflowFailException)
    monkeypatch.setitem(sys.modules, "airflow.sdk.exceptions", failures)
    environment(trained)
    score = runpy.run_path(ROOT / "examples/airflow_dag.py")["score"]

    assert score()["claims"] > 0
    with runs.job_lock(trained.connection, "claims"), pytest.raises(scoring.TryAgain):
        score()
    trained.rows("TRUNCATE ehr.visits")
    with pytest.raises(AirflowFailException, match="vanished"):
        score()
