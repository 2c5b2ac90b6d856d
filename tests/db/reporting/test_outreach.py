"""Who is on the list to call, and how a clinic gets its part of it."""

from datetime import date

import polars as pl
import psycopg
import pytest
from calling import call
from doc_pages import follow
from support import refusal

from scoring.db.files import query
from scoring.jobs.forget import forget

# Each has a very high risk of stroke, and uncontrolled diabetes.
LISTED = """
INSERT INTO ehr.patients (patient_id, clinic, clinician)
VALUES ('a', 'North', 'Dr O''Neil'), ('b', 'South', '=Dr Wu');
INSERT INTO ehr.visits (visit_id, patient_id, visit_date, hba1c_pct, diabetes)
SELECT patient_id, patient_id, current_date - 400, 8.5, true FROM ehr.patients;
INSERT INTO nightrounds.scores (
    patient_id, outcome, probability, category, category_label, horizon_years, index_date, flags,
    model_version, run_id
)
SELECT patient_id, 'stroke', 0.123, 5, 'very high', 3, current_date - 400, 'a flag', 'claims-1', 1
FROM ehr.patients
"""


@pytest.fixture(scope="module")
def listed_template(empty_template):
    with empty_template.copy() as database:
        database.rows(LISTED)
        database.rows(query("roles").as_string())
        database.run()
        yield database


@pytest.fixture
def listed(listed_template):
    with listed_template.copy() as database:
        yield database


def outcomes(database, patient="a"):
    found = database.rows("SELECT outcome FROM reporting.outreach WHERE patient_id = %s", patient)
    return " ".join(outcome for (outcome,) in found)


def test_gaps_and_risks_are_one_ranked_list_with_reasons(listed):
    day = listed.value("SELECT current_date - 400")
    assert listed.rows("SELECT priority, why FROM reporting.outreach WHERE patient_id = 'a'") == [
        (3, f"Uncontrolled diabetes: HbA1c 8.5% on {day}."),
        (
            4,
            f"Risk of stroke is very high: 12.3% within 3 years of {day}. "
            "There has been no visit for a year. Bear in mind: a flag.",
        ),
    ]


def test_the_caller_is_told_of_a_death_that_later_care_disproves(listed):
    listed.rows("""
        UPDATE ehr.patients SET death_date = current_date - 2000;
        INSERT INTO ehr.visits (visit_id, patient_id, visit_date) VALUES ('c', 'a', current_date)
    """)
    listed.run()
    told = "SELECT DISTINCT patient_id, why LIKE '%Check first%' FROM reporting.outreach"
    assert listed.rows(told) == [("a", True)]


def test_nobody_is_listed_before_a_run_has_read_who_must_not_be(listed):
    listed.rows("UPDATE nightrounds.runs SET status = 'failed'")
    assert outcomes(listed) == ""
    assert (
        listed.value("SELECT health FROM reporting.run_health WHERE model = 'record'") == "failed"
    )


def test_a_hold_takes_effect_at_once(listed):
    for hold, left in {
        "current_date, NULL, NULL": "",
        "current_date - 9, current_date, ''": "",
        "current_date - 9, current_date - 1, NULL": "diabetes stroke",
        "current_date + 1, NULL, NULL": "diabetes stroke",
        "current_date, NULL, 'stroke'": "diabetes",
        "current_date, NULL, ' Diabetes'": "stroke",
        "current_date, NULL, 'Sleep apnea'": "diabetes stroke",
        "current_date, NULL, 'diabetis'": "",
    }.items():
        listed.rows(f"TRUNCATE ehr.holds; INSERT INTO ehr.holds VALUES ('a', {hold})")
        assert (outcomes(listed), outcomes(listed, "b")) == (left, "diabetes stroke"), hold


def test_the_dead_and_what_is_out_of_date_are_left_out(listed):
    listed.rows("""
        UPDATE ehr.patients SET death_date = current_date WHERE patient_id = 'b';
        UPDATE nightrounds.scores SET horizon_years = 1
    """)
    assert (outcomes(listed), outcomes(listed, "b")) == ("diabetes", "")
    listed.rows("UPDATE ehr.visits SET visit_date = current_date - 740")
    listed.run()
    assert outcomes(listed) == ""


@pytest.mark.parametrize(
    ("others_end", "left"),
    [
        ("current_date - 500 - n", {"a": "", "b": ""}),
        # A payer's file whose last month has passed.
        ("current_date - 30", {"a": "diabetes stroke", "b": ""}),
        # Periods that were made from the records.
        ("current_date - 2 * n", {"a": "diabetes stroke", "b": "diabetes stroke"}),
    ],
)
@pytest.mark.parametrize("others", [25, 100])
def test_coverage_that_has_ended_unless_only_the_records_have(listed, others_end, left, others):
    listed.rows(f"""
        INSERT INTO ehr.coverage
        VALUES ('a', '2000-01-01', current_date - 30), ('b', '2000-01-01', current_date - 31);
        INSERT INTO ehr.patients SELECT generate_series(1, {others});
        INSERT INTO ehr.visits
        SELECT n, n, current_date - 2 * n FROM generate_series(1, {others}) n;
        INSERT INTO ehr.coverage
        SELECT n, '2000-01-01', {others_end} FROM generate_series(1, {others}) n
    """)
    listed.run()
    assert {patient: outcomes(listed, patient) for patient in left} == left


def test_a_role_writes_holds_and_can_do_nothing_else(listed, tmp_path):
    holds = tmp_path / "holds.csv"
    holds.write_text(f"patient_id,start_date,reason\na,{date(2020, 1, 1)},declined\n")
    relations = listed.rows(
        "SELECT table_schema || '.' || table_name FROM information_schema.tables "
        "WHERE table_schema IN ('ehr', 'nightrounds', 'reporting')"
    )
    with listed.login("nightrounds_holds") as staff:
        assert call("import", holds, on=staff).returncode == 0
        assert outcomes(listed) == ""
        holds.write_text("patient_id,start_date,end_date\na,2020-01-01,2020-01-02\n")
        assert call("import", holds, on=staff).returncode == 0
        assert outcomes(listed) == "diabetes stroke"
        rights = "SELECT has_table_privilege(%s, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE')"
        with psycopg.connect(listed.url) as owner:
            owner.execute(f"SET ROLE {staff.value('SELECT current_user')}")
            held = {
                name
                for (name,) in relations
                if not name.startswith("reporting") and owner.execute(rights, [name]).fetchone()[0]
            }
        assert held == {"ehr.holds", "nightrounds.alembic_version"}
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            staff.rows("TABLE reporting.outreach")


def test_holds_are_ours_wherever_the_sources_are_and_are_forgotten(listed, tmp_path):
    listed.rows("CREATE TABLE people AS TABLE ehr.patients")
    listed.configure(sources={"patients": {"table": "people"}})
    listed.run()
    (tmp_path / "holds.csv").write_text("patient_id,start_date\na,2020-01-01\nA,2020-01-01\n")
    assert listed.load(tmp_path).notices == ["Holds that match no patient's id: 1."]
    assert outcomes(listed) == ""
    listed.rows("DELETE FROM people WHERE patient_id = 'a'")
    with listed.login("nightrounds_job", "SELECT ON people") as job:
        forget(job.connection, job.settings, "a")
    assert listed.rows("SELECT patient_id FROM ehr.holds") == [("A",)]


@pytest.mark.parametrize(
    ("arguments", "patients"),
    [
        (["outreach", "--clinician", "Dr O'Neil"], "aa"),
        (["current_risk", "--clinic", "South"], "b"),
        (["outreach", "--clinic", "South", "--where", "why LIKE '%:%' AND priority = 3 -- x"], "b"),
        (["outreach", "--clinic", "South", "--where", "true OR true"], "bb"),
        (["--query", 'SELECT patient_id, 1.5 AS "a: b", true FROM ehr.patients ORDER BY 1;'], "ab"),
    ],
)
def test_export_takes_a_filter_or_a_query(listed_template, tmp_path, arguments, patients):
    out = tmp_path / "list.parquet"
    assert call("export", *arguments, "--out", out, on=listed_template).returncode == 0
    assert "".join(pl.read_parquet(out)["patient_id"]) == patients


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["outreach", "--where", "clinik = 'North'"], 'column "clinik" does not exist'),
        (["model_card", "--clinic", "North"], "has no clinic"),
        (["--query", "SELECT 1 AS a, 2 AS a"], "a name of its own"),
        (["--query", "DELETE FROM ehr.patients"], "syntax error"),
        (["--query", "SELECT patient_id::int FROM ehr.patients"], "invalid input syntax"),
    ],
)
def test_a_bad_filter_is_refused_and_writes_no_file(listed_template, tmp_path, arguments, cause):
    assert cause in refusal(call("export", *arguments, on=listed_template, cwd=tmp_path))
    assert list(tmp_path.iterdir()) == []


def test_the_page_on_the_patient_record(empty, tmp_path):
    follow("patient-record.md", tmp_path, on=empty)
