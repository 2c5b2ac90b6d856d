"""A hospital's own tables, read in place."""

import re
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest
from nights import (
    assert_equals_a_rebuild,
    assert_everyone_is_accounted_for,
    assert_same,
    reasons,
    touched,
    views,
)
from support import ROOT, command, hospital, refusal
from warehouse import PERSON, SOURCES

from scoring.db.files import query
from scoring.jobs.check import check
from scoring.jobs.nightly.run import run
from scoring.settings import Settings


def findings(database, level):
    found = check(database.connection, database.settings)
    return "\n".join(f"{f.subject}: {f.finding} {f.remedy}" for f in found if f.level == level)


def test_a_sites_tables_give_the_same_scores_to_a_role_that_can_only_read_them(
    site, scored_template
):
    site.rows(query("roles").as_string())
    grants = ('USAGE ON SCHEMA "Ware House"', f"SELECT ON {PERSON}, vitals, signed, billing")
    with site.login("nightrounds_job", *grants) as job:
        assert findings(job, "problem") == ""
        job.run()
        assert touched(job.run()) == {"claims": 0, "exams": 0, "notes": 0}
    assert_same(views(site), views(scored_template))
    # Nothing of ours stands in the way.
    site.rows('DROP SCHEMA "Ware House" CASCADE; DROP TABLE vitals, billing; DROP VIEW signed')
    assert_same(views(site), views(scored_template))


def test_the_views_follow_the_sites_patients_as_of_the_last_run(site):
    site.run()
    site.rows(f"""UPDATE {PERSON} SET "MRN" = 'q', "CLINIC" = 'New' WHERE "MRN" = 'p'""")
    assert site.value("SELECT count(*) FROM reporting.current_risk WHERE patient_id = 'p'") == 4
    assert site.run()["exams"].orphans == 2
    assert_everyone_is_accounted_for(site, f'SELECT "MRN" FROM {PERSON}')
    assert site.value("SELECT clinic FROM reporting.patient_risk WHERE patient_id = 'q'") == "New"
    assert_equals_a_rebuild(site)


@pytest.mark.parametrize("kind", ["integer", "numeric", "uuid", "char(40)"])
def test_ids_of_any_type_work_with_few_columns_and_sources(trained, kind):
    one = "md5('1')::uuid" if kind == "uuid" else "7"
    trained.rows(f"""
        TRUNCATE ehr.visits, ehr.notes, ehr.claims;
        CREATE TABLE people AS SELECT {one}::{kind} AS patient_id, date '1950-01-01' AS birth_date;
        CREATE TABLE bills AS
        SELECT 1 AS claim_id, patient_id, timestamptz '2024-03-01 02:00Z' AS start_date FROM people
    """)
    sources = {"patients": {"table": "people"}, "claims": {"table": "bills"}}
    trained.configure(sources=sources, time_zone="America/Chicago")
    trained.run()
    assert trained.rows("SELECT patient_id, outcome, index_date FROM reporting.current_risk") == [
        (trained.value("SELECT patient_id::text FROM people"), "stroke", date(2024, 2, 29))
    ]


@pytest.mark.parametrize(
    ("mess", "remark", "outcome", "said"),
    [
        (
            "INSERT INTO vitals SELECT * FROM vitals WHERE mrn = 'p'",
            "visits rows that repeat another, read once",
            "diabetes",
            "missing: ",
        ),
        (
            "UPDATE vitals SET id = -1 WHERE mrn = 'p'",
            "visits rows set aside, as its key is on two different rows",
            "diabetes",
            "no exams",
        ),
        (
            "UPDATE vitals SET seen = 'infinity' WHERE mrn = 'p' AND bmi = 27",
            "visits rows set aside, as visit_date is missing or impossible",
            "diabetes",
            "some records were set aside",
        ),
        (
            "UPDATE vitals SET bmi = 'NaN' WHERE mrn = 'p'",
            "visits.bmi values not understood, read as missing",
            "diabetes",
            "BMI",
        ),
        (
            "ALTER TABLE vitals ALTER bmi TYPE text; "
            "UPDATE vitals SET bmi = repeat('9', 400) WHERE mrn = 'p'",
            "visits.bmi values not understood, read as missing",
            "diabetes",
            "BMI",
        ),
        (
            "UPDATE vitals SET smoking = 'pipe' WHERE mrn = 'p'",
            "visits.smoking values not understood, read as missing",
            "diabetes",
            "smoking",
        ),
        (
            "UPDATE billing SET status = 'void' WHERE patient_id = 'p'",
            "claims rows set aside, as status is missing or impossible",
            "stroke",
            "some records were set aside",
        ),
        (
            f"""INSERT INTO {PERSON} VALUES ('p', '1999-01-01')""",
            "patients rows set aside, as its key is on two different rows",
            "stroke",
            "set aside: its key is on two different rows",
        ),
        (
            "UPDATE documents SET note_date = NULL WHERE patient_id = 'p'",
            "notes rows set aside, as note_date is missing or impossible",
            "cvd",
            "set aside: note_date is missing",
        ),
    ],
    ids=[
        *("twins", "one key", "infinite", "NaN", "400 digits"),
        *("category", "status", "two patients", "no date"),
    ],
)
def test_a_bad_row_is_set_aside_and_counted(site, mess, remark, outcome, said):
    site.rows(mess)
    model = {"diabetes": "exams", "stroke": "claims", "cvd": "notes"}[outcome]
    assert site.run(model)[model].remarks[remark] >= 1
    assert touched(site.run(model)) == {model: 0}
    assert said in site.value(
        "SELECT coalesce(reason, flags) FROM nightrounds.scores "
        "WHERE patient_id = 'p' AND outcome = %s",
        outcome,
    )
    assert_everyone_is_accounted_for(site, f'SELECT DISTINCT "MRN" FROM {PERSON}')


def test_rows_without_ids_are_counted_and_stop_nothing(site):
    site.rows(f"""
        INSERT INTO {PERSON} VALUES (NULL);
        INSERT INTO vitals (id, seen) VALUES (-1, '2020-01-01');
        INSERT INTO documents VALUES (NULL, 'p', '2020-01-01'), ('lost', NULL, '2020-01-01')
    """)
    assert {m: r.orphans for m, r in site.run().items()} == {"claims": 1, "exams": 1, "notes": 2}
    assert reasons(site) == {}


def test_check_finds_each_fault_with_a_remedy_and_changes_nothing(site):
    site.rows(f"""
        UPDATE vitals SET weight_kg = weight_kg * 2.2, id = least(id, 100);
        UPDATE vitals SET mrn = 'nobody', systolic_bp = 999, seen = '2999-01-01' WHERE mrn = 'p';
        UPDATE {PERSON} SET death_date = '1900-01-01' WHERE "MRN" = 'p';
        UPDATE billing SET diagnosis_system = 'read2' WHERE patient_id = 'p';
        INSERT INTO documents SELECT n, 'p', '2020-01-01' FROM generate_series(1, 10000) n;
    """)
    site.rows(f"ALTER DATABASE {site.name} SET default_transaction_read_only = on")
    site.close()
    assert "weight_kg seems to be in another unit" in findings(site, "problem")
    warnings = findings(site, "warning")
    for expected in (
        "visits: Keys that are on more than one row: 1.",
        "visits: Rows whose patient is not in patients, which are set aside: 2.",
        "visits: Impossible systolic_bp values, read as missing: 2.",
        "visits: Visit_date values in the future: 2.",
        "patients: Rows whose death_date is before their birth_date: 1.",
        "claims: Diagnosis codes in an unknown system: 1. Set diagnosis_system",
        "notes: Each batch would read all of documents, to find its rows by note_id. Index",
        # The other two models read the weights, and so are not counted until those are mended.
        "notes: cvd: ",
        "30 of each are needed",
    ):
        assert expected in warnings


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"table": "nowhere"}, "is nowhere, which does not exist"),
        ({"table": "vitals"}, "has no column visit_id. Set columns.visit_id"),
        ({"table": "vitals", "columns": {"weight": "bmi"}}, "weight, which is none of visit_id"),
        ({"query": "SELECT 1 visit_id, 1 patient_id, 'x' visit_date"}, "and not as a date"),
        ({"query": "SELECT 1 visit_id, 1::float patient_id"}, "float, which loses digits"),
        ({"query": "SELECT nope FROM vitals"}, 'column "nope" does not exist'),
        ({"query": "DELETE FROM vitals"}, "does not work"),
        (
            {"query": "SELECT 1) AS a; COMMIT; DELETE FROM vitals; SELECT * FROM (SELECT 1"},
            "does not work",
        ),
    ],
)
def test_a_source_that_cannot_work_is_named_and_the_other_models_run(site, source, cause):
    site.configure(sources=SOURCES | {"visits": source})
    assert cause in findings(site, "problem")
    summary = run(site.connection, site.settings, ["exams", "notes"])
    assert cause in summary.failed["exams"]
    assert len(summary.done) == 1
    assert site.value("SELECT count(*) FROM vitals") > 0


def test_check_names_a_missing_grant(site):
    site.rows(query("roles").as_string())
    with site.login("nightrounds_job") as job:
        assert "Grant USAGE on its schema, and SELECT" in findings(job, "problem")


def test_init_writes_settings_whose_every_example_is_valid(tmp_path, monkeypatch):
    assert command("init", cwd=tmp_path).returncode == 0
    assert "File exists" in refusal(command("init", cwd=tmp_path))
    path = tmp_path / "nightrounds.toml"
    path.write_text(re.sub(r"(?m)^# (?=\[|[\w.]+ = )", "", path.read_text()))
    monkeypatch.chdir(tmp_path)
    assert Settings().sources["patients"].table == "warehouse.person"


@pytest.mark.slow
def test_the_page_on_a_sites_own_tables_works_as_written(blank, tmp_path):
    records = hospital(2500, seed=0).records
    blank.rows("""
        CREATE SCHEMA warehouse;
        CREATE TABLE warehouse.person (mrn text, dob date, gender text);
        CREATE TABLE warehouse.vitals
            (id text, mrn text, seen date, sbp real, dbp real, pounds real, has_htn boolean)
    """)
    visits = records["visits"].with_columns(records["visits"]["weight_kg"] / 0.4536)
    blank.write("warehouse.person", records["patients"]["patient_id", "birth_date", "sex"])
    blank.write(
        "warehouse.vitals",
        visits[
            "visit_id",
            "patient_id",
            "visit_date",
            "systolic_bp",
            "diastolic_bp",
            "weight_kg",
            "hypertension",
        ],
    )

    page = (ROOT / "docs/your-data.md").read_text()
    script = ["set -e", f"PATH={Path(sys.executable).parent}:$PATH"]
    for language, block in re.findall(r"```(sh|toml)\n(.*?)```", page, re.DOTALL):
        saved = f"cat >> nightrounds.toml <<'END'\n{block}END"
        script.append(saved if language == "toml" else block)
    script = re.sub(r"'postgresql://.*'", lambda _: f'"{blank.url}"', "\n".join(script))
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert blank.value("SELECT count(*) FROM reporting.current_risk") > 1000
