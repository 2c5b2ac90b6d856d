"""The sources stay with the database, and the settings can be named from any folder."""

from datetime import UTC, datetime

import pytest
from support import command, refusal
from warehouse import SOURCES

from scoring.contract.version import EvaluationOptions
from scoring.db.schema import metadata
from scoring.db.sources.sources_in_use import OtherSources
from scoring.errors import NightroundsError
from scoring.jobs.check import check
from scoring.jobs.corrections import export_notes
from scoring.jobs.forget import forget
from scoring.jobs.nightly.run import RunOptions, run
from scoring.jobs.scheduling.due_jobs import do_job
from scoring.jobs.scheduling.timetable import Job
from scoring.jobs.sources import accept_sources
from scoring.jobs.training.evaluate import evaluate
from scoring.jobs.training.recalibrate import recalibrate
from scoring.jobs.training.train import train
from scoring.models import MODELS
from scoring.settings import Settings, load_settings

EVERYTHING = " UNION ALL ".join(f"SELECT t::text FROM {name} t" for name in metadata.tables)


def test_without_the_sites_settings_every_job_stops_and_changes_nothing(site, tmp_path):
    site.run()
    before, connection = sorted(site.rows(EVERYTHING)), site.connection
    wrong = Settings(database_url=site.url)
    for job in (
        lambda: run(connection, wrong, options=RunOptions(accept_loss=True)),
        lambda: forget(connection, wrong, "p"),
        lambda: recalibrate(connection, wrong, MODELS["claims"]),
        lambda: export_notes(connection, wrong, tmp_path, 1, []),
    ):
        with pytest.raises(OtherSources, match=r"from ehr\.patients, and not Ware House\.Person"):
            job()
    assert train(connection, wrong).exit_status == 3
    assert evaluate(connection, wrong, [], EvaluationOptions()).exit_status == 3
    assert do_job(wrong, Job("train", "exams", "0 2 1 * *"), datetime.now(UTC)) == 3
    assert "--config" in refusal(site.launch("schedule"), 3)
    assert any("sources --accept" in f.remedy for f in check(connection, wrong))
    assert sorted(site.rows(EVERYTHING)) == before


def test_sources_are_free_until_the_first_run_and_then_change_on_purpose(trained):
    def with_visits(query):
        return Settings(database_url=trained.url, sources={"visits": {"query": query}})

    connection = trained.connection
    assert run(connection, with_visits("SELECT nope"), ["exams"]).failed
    assert run(connection, with_visits("SELECT * FROM ehr.visits"), ["exams"]).succeeded
    assert run(connection, with_visits("SELECT *\n  FROM ehr.visits\n"), ["exams"]).succeeded
    mended = with_visits("SELECT * FROM ehr.visits WHERE visit_date > '1990-01-01'")
    with pytest.raises(OtherSources, match="the query or the mapping of visits have changed"):
        run(connection, mended)
    with pytest.raises(NightroundsError, match="does not work"):
        accept_sources(connection, with_visits("SELECT nope"))
    accept_sources(connection, mended)
    assert run(connection, mended, ["exams"]).succeeded


def test_accepting_the_wrong_sources_still_empties_nothing(site):
    site.run()
    before = site.value("SELECT count(*) FROM reporting.current_risk")
    assert "ehr.patients" in site.command("sources", "--accept").stdout
    assert run(site.connection, Settings(database_url=site.url)).exit_status == 3
    assert site.value("SELECT count(*) FROM reporting.current_risk") == before
    site.configure(sources=SOURCES)
    site.run()


def test_forget_does_not_trust_an_empty_source_before_the_first_run(empty):
    empty.rows("INSERT INTO nightrounds.corrections VALUES ('n', 'p', '', '[]')")
    with pytest.raises(NightroundsError, match="source of patients is empty"):
        forget(empty.connection, empty.settings, "p")


@pytest.mark.parametrize("line", ["--config {} db url", "db url --config={}"])
def test_config_names_the_settings_before_or_after_the_command(tmp_path, line):
    path = tmp_path / "site.toml"
    path.write_text("database_url = 'postgres://localhost/named'", encoding="utf-8-sig")
    done = command(*(word.format(path) for word in line.split()), NIGHTROUNDS_CONFIG="other.toml")
    assert done.stdout == "postgres://localhost/named\n"


def test_a_named_file_must_exist_and_its_paths_start_at_its_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NIGHTROUNDS_CONFIG", str(tmp_path / "site.toml"))
    with pytest.raises(NightroundsError, match=r"site\.toml cannot be read\. No such file"):
        load_settings()
    (tmp_path / "site.toml").write_text("lexicon = 'words.toml'\nhome = 'data'")
    assert load_settings().home != tmp_path / "data"
    monkeypatch.delenv("NIGHTROUNDS_HOME")
    settings = load_settings()
    assert (settings.lexicon, settings.home) == (tmp_path / "words.toml", tmp_path / "data")
