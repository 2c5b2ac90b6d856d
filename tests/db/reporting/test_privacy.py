"""Who can read what, what a failure gives away, and forgetting a patient."""

import re
from dataclasses import replace

import psycopg
import pytest
from nights import meddle, reasons
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from support import command, migrate_to, refusal

from scoring.cli.summaries import runs_as_json
from scoring.db.files import query
from scoring.db.migration import migrate
from scoring.db.schema import metadata
from scoring.errors import NightroundsError
from scoring.jobs.forget import forget
from scoring.jobs.nightly.run import run
from scoring.jobs.run_log import log_runs

AGGREGATES = {
    *("population_summary", "coverage_summary", "risk_monthly"),
    *("model_performance", "model_drift", "model_card"),
}
EXCERPTS = {"note_mentions", "note_passages"}
RELATIONS = (
    "SELECT table_schema, table_name FROM information_schema.tables "
    "WHERE table_schema IN ('ehr', 'nightrounds', 'reporting') AND table_name <> 'alembic_version'"
)


@pytest.fixture
def with_roles(scored):
    for _ in range(2):
        scored.rows(query("roles").as_string())
    return scored


def allowed(database, statement):
    try:
        database.rows(statement)
    except psycopg.errors.InsufficientPrivilege:
        return False
    return True


@pytest.mark.parametrize("role", ["aggregates", "analyst", "clinical"])
def test_a_reader_sees_its_views_and_nothing_else(with_roles, role):
    relations = with_roles.rows(RELATIONS)
    every = {name for schema, name in relations if schema == "reporting"}
    expected = {"aggregates": AGGREGATES, "analyst": every - EXCERPTS, "clinical": every}[role]
    with with_roles.login(f"nightrounds_{role}") as reader:
        readable = {(s, name) for s, name in relations if allowed(reader, f"TABLE {s}.{name}")}
        assert readable == {("reporting", name) for name in expected}
        for column, roles in {
            "factor": "analyst clinical",
            "text": "clinical",
            "cue": "clinical",
        }.items():
            statement = f"SELECT {column} FROM reporting.note_mentions"
            assert allowed(reader, statement) == (role in roles)
        assert not allowed(reader, "DELETE FROM nightrounds.scores")
        shown = reader.command("explain", "p")
        assert ("cvd:" in shown.stdout) == (role != "aggregates")
        assert ("History of myocardial" in shown.stdout) == (role == "clinical")


def test_the_job_scores_and_cannot_change_a_source_or_the_record_of_activations(with_roles):
    with with_roles.login("nightrounds_job") as job:
        assert job.run(full=True)["claims"].scored > 30
        assert job.command("models", "retire", "notes-1").returncode == 0
        for table in ("ehr.patients", "ehr.notes", "nightrounds.activations"):
            assert not allowed(job, f"DELETE FROM {table}")


def test_an_upgrade_keeps_who_may_read_each_view(blank):
    migrate_to(blank, "0002")
    roles = re.sub(r"reporting.(record_scores|shadow_risk),", "", query("roles").as_string())
    blank.rows(re.sub(r"GRANT [^;]* ON (ehr.holds|reporting.patient_conditions)[^;]*;", "", roles))
    blank.rows("GRANT SELECT ON reporting.model_card TO PUBLIC")
    grants = (
        "SELECT grantee, table_name, column_name FROM information_schema.column_privileges "
        "WHERE table_schema = 'reporting' AND privilege_type = 'SELECT'"
    )
    before = set(blank.rows(grants))

    migrate(blank.connection)

    assert ("nightrounds_analyst", "note_mentions", "factor") in before
    after = set(blank.rows(grants))
    assert before <= after

    def readers(view):
        return {grantee for grantee, name, _ in before if name == view}

    # A new column goes with its view, and the new view with the one that it is like.
    added = after - before
    new_views = ("record_scores", "patient_conditions", "outreach", "shadow_risk")
    assert {grant for grant in added if grant[1] not in new_views} == {
        (grantee, view, column)
        for view, column in (
            ("model_card", "code_sets"),
            ("care_gaps", "guideline"),
            ("patient_risk", "site_outcomes"),
        )
        for grantee in readers(view)
    }
    for new in new_views:
        assert {grantee for grantee, view, _ in added if view == new} == readers("note_scores")
    for role in ("job", "aggregates"):
        with blank.login(f"nightrounds_{role}") as reader:
            for view in ("current_scores", "all_scores", "patients", "record_facts"):
                assert allowed(reader, f"TABLE nightrounds.{view}") == (role == "job")


def holding(database, text):
    """Our tables that have the text anywhere."""
    ours = [table.fullname for table in metadata.sorted_tables if table.schema == "nightrounds"]
    search = "SELECT count(*) FROM {} t WHERE strpos(t::text, %s) > 0"
    return {table for table in ours if database.value(search.format(table), text)}


@pytest.fixture
def marked(scored):
    for table in ("patients", "visits", "notes", "claims"):
        scored.rows(f"UPDATE ehr.{table} SET patient_id = 'MARKER' WHERE patient_id = 'p'")
    scored.rows(
        "UPDATE ehr.notes SET note_id = 'MARKER', text = 'MARKER had an MI' WHERE note_id = 'n'"
    )
    return scored


def test_forget_erases_everything_once_the_patient_has_left(marked):
    marked.run()
    marked.rows("UPDATE ehr.visits SET bmi = 40 WHERE patient_id = 'MARKER'")
    marked.run()
    assert {"nightrounds.score_history", "nightrounds.passages"} <= holding(marked, "MARKER")
    with pytest.raises(NightroundsError, match="still in patients"):
        forget(marked.connection, marked.settings, "MARKER")

    marked.rows("DELETE FROM ehr.patients WHERE patient_id = 'MARKER'")
    done = marked.command("forget", "MARKER")
    assert "still in visits, notes, claims" in done.stderr
    marked.run()
    assert holding(marked, "MARKER") == set()
    assert marked.value("SELECT count(DISTINCT patient_id) FROM nightrounds.scores") == 60


def raising(model, made):
    raise KeyError(made.scores["patient_id"].to_list())


@pytest.mark.parametrize(
    "fault",
    [
        "ALTER TABLE nightrounds.scores ADD CHECK (patient_id <> 'MARKER')",
        "ALTER TABLE nightrounds.mentions ADD CHECK (note_id <> 'MARKER')",
        "CREATE FUNCTION veto() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''%'', NEW; END'; "
        "CREATE TRIGGER veto BEFORE INSERT ON nightrounds.scores "
        "FOR EACH ROW EXECUTE FUNCTION veto()",
        "UPDATE nightrounds.model_versions SET state = 'MARKER'",
        "DELETE FROM ehr.patients WHERE patient_id <> 'MARKER'",
        "SELECT * FROM ehr.notes WHERE note_id <> patient_id OR text::int > 0",
        "SELECT * FROM ehr.notes WHERE note_id <> patient_id OR patient_id::regclass > 0",
        raising,
        lambda model, made: replace(made, scores=made.scores.extend(made.scores)),
    ],
    ids=[
        *("a constraint on scores", "a constraint on mentions", "a trigger", "a damaged version"),
        *("a vanished source", "a bad cast", "a bad name", "a crash", "doubled results"),
    ],
)
def test_no_failure_gives_a_patient_or_a_note_away(marked, monkeypatch, capfd, fault):
    if callable(fault):
        meddle(monkeypatch, fault)
    elif fault.startswith("SELECT"):
        marked.configure(sources={"notes": {"query": fault}})
    else:
        marked.rows(fault)
    summary = run(marked.connection, marked.settings)
    log_runs(summary)

    assert summary.failed or "set aside" in reasons(marked, "MARKER")["stroke"]
    stored = marked.rows("SELECT r::text FROM nightrounds.runs r")
    stored += marked.rows("SELECT reason FROM reporting.not_scored")
    assert "marker" not in str((capfd.readouterr(), runs_as_json(summary), stored)).lower()


@pytest.mark.parametrize(
    "arguments",
    [["run", "--json"], ["status"], ["check"], ["explain", "MARKER2"], ["forget", "MARKER"]],
)
def test_no_command_repeats_an_id_or_the_password_in_an_error(marked, arguments):
    marked.rows("DELETE FROM ehr.patients WHERE patient_id <> 'MARKER'")
    done = marked.command(*arguments)
    wrong = make_conninfo(marked.url, password="MARKER")
    # A process of its own, so that whatever a library writes is seen too.
    said = done.stdout + done.stderr + refusal(command(*arguments, NIGHTROUNDS_DATABASE_URL=wrong))
    assert "MARKER" not in said
    assert conninfo_to_dict(marked.url)["password"] not in said
