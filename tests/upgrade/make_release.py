"""Make the files that test_upgrade.py opens: what a user of some release would have stored.

    git worktree add ../released 424e337
    PYTHONPATH=$PWD/../released python tests/upgrade/make_release.py tests/upgrade/0002

It runs that release's own commands on its synthetic hospital. The folder gets every table's
rows, the exported versions, and what the views showed.
"""

import os
import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path
from zipfile import ZIP_LZMA, ZipFile

import psycopg

from scoring.db.connection import connect
from scoring.demo.hospital import generate
from scoring.jobs.demo import add_records
from scoring.settings import Settings

LAST_DAY = date(2025, 6, 30)
TRAINING_PATIENTS, KEPT_PATIENTS = 5000, 80
TABLES = """
SELECT schemaname || '.' || tablename FROM pg_tables
WHERE schemaname IN ('ehr', 'nightrounds') AND tablename <> 'alembic_version' ORDER BY 1
"""
VIEWS = "SELECT viewname FROM pg_views WHERE schemaname = 'reporting' ORDER BY 1"


def nightrounds(*arguments):
    program = Path(sys.executable).with_name("nightrounds")
    done = subprocess.run([program, *map(str, arguments)], check=True, stdout=subprocess.PIPE)
    return done.stdout.decode().strip()


def use_the_release(folder, connection):
    with connect(Settings()) as own:
        add_records(own, [part.records for part in generate(TRAINING_PATIENTS, 0, LAST_DAY)])
    nightrounds("train", "--activate")
    for table in ("patients", "coverage", "visits", "notes", "claims"):
        connection.execute(f"DELETE FROM ehr.{table} WHERE patient_id > 'demo-{KEPT_PATIENTS:07}'")
    nightrounds("run")
    # So that there is a history, and a correction.
    connection.execute("UPDATE ehr.visits SET systolic_bp = systolic_bp + 10")
    nightrounds("run")
    nightrounds("corrections", "export", "review", "--notes", 2)
    nightrounds("corrections", "import", "review")
    for model in ("claims", "exams", "notes"):
        nightrounds("models", "export", f"{model}-1", folder / f"{model}.zip")


def save(folder, connection):
    # The exported versions have the same weights, which are most of the size.
    connection.execute("UPDATE nightrounds.model_versions SET weights = ''")
    with ZipFile(folder / "database.zip", "w", ZIP_LZMA) as file:
        for (table,) in connection.execute(TABLES).fetchall():
            with connection.cursor().copy(f"COPY {table} TO STDOUT (FORMAT csv, HEADER)") as copy:
                file.writestr(f"tables/{table}", b"".join(copy))
        for (view,) in connection.execute(VIEWS).fetchall():
            rows = connection.execute(f"SELECT json_agg(v)::text FROM reporting.{view} v")
            file.writestr(f"views/{view}", rows.fetchone()[0] or "[]")


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir()
    with tempfile.TemporaryDirectory() as home:
        os.chdir(home)
        os.environ["NIGHTROUNDS_HOME"] = home
        os.environ.pop("NIGHTROUNDS_DATABASE_URL", None)
        try:
            with psycopg.connect(nightrounds("db", "url"), autocommit=True) as connection:
                use_the_release(folder, connection)
                save(folder, connection)
        finally:
            nightrounds("db", "stop")
