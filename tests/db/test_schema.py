import shutil

import pytest
from support import ROOT, command, migrate_to, refusal

from scoring.db import migration
from scoring.db.schema import metadata
from scoring.errors import NightroundsError
from scoring.models import MODELS

CATALOGUE = """
WITH ours AS (
    SELECT oid, oid::regclass::text AS name, relkind FROM pg_class
    WHERE relnamespace::regnamespace::text IN ('ehr', 'nightrounds', 'reporting')
        AND relname NOT LIKE 'alembic_version%'
)
SELECT name, concat_ws(' ', attname, format_type(atttypid, atttypmod), attnotnull, attidentity,
    pg_get_expr(adbin, adrelid), col_description(ours.oid, attnum))
FROM ours JOIN pg_attribute ON attrelid = ours.oid AND attnum > 0 AND NOT attisdropped
LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
UNION SELECT name, pg_get_constraintdef(c.oid) FROM ours JOIN pg_constraint c ON conrelid = ours.oid
UNION SELECT name, pg_get_indexdef(oid) FROM ours WHERE relkind = 'i'
UNION SELECT name, pg_get_viewdef(oid) FROM ours WHERE relkind = 'v'
UNION SELECT name, obj_description(oid, 'pg_class') FROM ours
"""


def test_migrations_give_the_declared_schema(empty, another_blank):
    declared = another_blank
    declared.rows("CREATE SCHEMA ehr; CREATE SCHEMA nightrounds; CREATE SCHEMA reporting")
    with declared.connection.begin():
        metadata.create_all(declared.connection)
    for path in sorted((ROOT / "sql/views").iterdir()):
        declared.rows(path.read_text())

    migrated = set(empty.rows(CATALOGUE))

    assert {"ehr.claims", "reporting.note_factors"} <= {name for name, _ in migrated}
    assert migrated == set(declared.rows(CATALOGUE))


def test_migrations_know_every_outcome(empty):
    expected = {(o, m.name, m.subjects.name) for m in MODELS.values() for o in m.outcome_names}
    assert set(empty.rows("SELECT * FROM nightrounds.outcomes")) == expected


def test_an_unmigrated_database_is_left_alone_until_migrate(blank):
    assert "Run `nightrounds migrate`" in refusal(blank.command("run"))
    assert blank.value("SELECT to_regnamespace('nightrounds')") is None

    assert "now current" in blank.command("migrate").stdout
    assert "already current" in blank.command("migrate").stdout


def test_an_outdated_schema_stops_a_run_until_migrated(empty, tmp_path, monkeypatch):
    later = shutil.copytree(ROOT / "migrations", tmp_path / "100% later")
    head = empty.value("SELECT version_num FROM nightrounds.alembic_version")
    script = f"revision = 'next'\ndown_revision = '{head}'\ndef upgrade(): pass\n"
    (later / "versions/next.py").write_text(script)
    monkeypatch.setattr(migration, "MIGRATIONS", later)

    with (
        pytest.raises(NightroundsError, match=r"out of date\. Run `nightrounds migrate`"),
        migration.open_database(empty.settings),
    ):
        pass

    assert migration.migrate(empty.connection) == (head, "next")
    assert "does not know" in refusal(empty.launch("run"))


def test_alembic_upgrades_and_leaves_the_hospitals_own_alembic_alone(blank):
    blank.rows("CREATE TABLE alembic_version AS SELECT 'theirs' AS version_num")

    done = command(
        "upgrade", "head", program="alembic", cwd=ROOT, NIGHTROUNDS_DATABASE_URL=blank.url
    )

    assert done.returncode == 0, done.stderr
    assert blank.rows("SELECT * FROM reporting.current_risk") == []
    assert blank.value("SELECT version_num FROM public.alembic_version") == "theirs"


def test_an_upgrade_keeps_the_first_revisions_records_scores_and_versions(blank):
    migrate_to(blank, "0001")
    blank.rows("""
        INSERT INTO ehr.patients VALUES ('p');
        INSERT INTO nightrounds.model_versions
            (model_version, model, status, synthetic, format, card, state, weights, checksum)
        VALUES ('notes-1', 'notes', 'active', false, 1, '{}', '{}', '', '');
        INSERT INTO nightrounds.runs (model, model_version, status, as_of)
        VALUES ('notes', 'notes-1', 'succeeded', '2024-01-01');
        INSERT INTO nightrounds.scores
            (subject_id, patient_id, outcome, probability, model_version, run_id)
        VALUES ('n', 'p', 'cvd', 0.5, 'notes-1', 1)
    """)
    assert migration.migrate(blank.connection)[0] == "0001"
    assert blank.rows("SELECT patient_id, probability FROM reporting.risk_history") == [("p", 0.5)]
    assert "notes-1 retired" in " ".join(blank.command("models", "list").stdout.split())
    assert "has format 1" in refusal(blank.command("models", "activate", "notes-1"))
