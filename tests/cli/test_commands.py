import socket
import subprocess
import sys
from urllib.parse import quote, urlencode

import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from support import command, refusal

from scoring.errors import describe


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_missing_server_is_named_and_the_password_is_not(closed_port):
    url = f"postgresql://me:MARKER@127.0.0.1:{closed_port}/ehr"
    message = refusal(command("run", NIGHTROUNDS_DATABASE_URL=url), status=75)
    assert f"Cannot connect to Postgres at 127.0.0.1, port {closed_port}" in message
    assert "MARKER" not in message


def test_a_missing_database_says_to_create_it(server_url):
    url = make_conninfo(server_url, dbname="absent")
    message = refusal(command("status", NIGHTROUNDS_DATABASE_URL=url))
    assert 'database "absent" does not exist. Create it' in message


def test_a_wrong_password_is_not_repeated(server_url):
    url = make_conninfo(server_url, password="MARKER")
    message = refusal(command("run", NIGHTROUNDS_DATABASE_URL=url))
    assert "did not accept the user name and password" in message
    assert "MARKER" not in message


@pytest.mark.parametrize(
    "password", ["a@MARKER", "MARKER/b", "a%zzMARKER", "a@b/MARKER", "MARKER/b?c"]
)
def test_a_password_that_breaks_the_url_is_not_repeated(password, closed_port):
    url = f"postgresql://localhost:{password}@127.0.0.1:{closed_port}/ehr"
    message = refusal(command("run", NIGHTROUNDS_DATABASE_URL=url))
    assert "percent-encode" in message
    assert "MARKER" not in message


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
def test_each_spelling_of_the_url_connects(blank, scheme):
    url = f"{scheme}://?{urlencode(conninfo_to_dict(blank.url), quote_via=quote)}"
    assert command("migrate", NIGHTROUNDS_DATABASE_URL=url).returncode == 0
    printed = command("db", "url", NIGHTROUNDS_DATABASE_URL=url).stdout
    assert printed == url.replace("+psycopg", "") + "\n"


@pytest.mark.parametrize("arguments", [["run"], ["run", "exams"]])
def test_no_active_model_says_to_train(empty, arguments):
    assert "nightrounds train exams --activate" in refusal(empty.command(*arguments))


def test_training_on_nothing_says_to_import(empty):
    message = refusal(empty.command("train"))
    assert "Skipped exams. There are no visits" in message
    assert "nightrounds import" in message


def test_an_unknown_model_lists_the_known(empty):
    assert "claims, exams, notes" in refusal(empty.command("run", "stroke"))


def test_an_unreadable_file_is_named(empty, tmp_path):
    (tmp_path / "visits.csv.gz").write_bytes(b"not gzip")
    message = refusal(empty.command("import", tmp_path))
    assert "visits.csv.gz is not a whole gzip file. Copy it again. Nothing was imported." in message


def test_import_shows_progress_counts_and_skipped_files(empty, tmp_path):
    (tmp_path / "patients.csv").write_text("patient_id\na\nb\n")
    (tmp_path / "readme.txt").touch()
    done = empty.command("import", tmp_path)
    assert done.stdout.splitlines()[-1].split()[1:] == ["patients", "2", "0", "0"]
    assert "Reading patients.csv" in done.stderr
    assert "readme.txt: not a source file" in done.stderr


def test_run_names_what_it_skipped(trained):
    assert trained.command("models", "retire", "notes-1").returncode == 0
    done = trained.command("run")
    assert done.returncode == 0
    assert "Skipped notes. No active model." in done.stdout
    assert "exams-1" in done.stdout
    listed = trained.command("models", "list").stdout
    assert {tuple(line.split()[:2]) for line in listed.splitlines()[2:]} == {
        ("claims-1", "active"),
        ("exams-1", "active"),
        ("notes-1", "retired"),
    }


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM ehr.patients",
        "SELECT 1; COMMIT; DELETE FROM ehr.patients",
        "SET TRANSACTION READ WRITE; DELETE FROM ehr.patients; COMMIT",
        "WITH gone AS (DELETE FROM ehr.patients RETURNING *) SELECT * FROM gone",
        "DO $$ BEGIN COMMIT; DELETE FROM ehr.patients; END $$",
        "COPY ehr.patients TO STDOUT",
    ],
)
def test_sql_runs_queries_only(empty, query):
    empty.rows("INSERT INTO ehr.patients VALUES ('p1')")
    assert "query" in refusal(empty.command("sql", query))
    assert empty.value("SELECT count(*) FROM ehr.patients") == 1


def test_sql_keeps_text_as_text(empty):
    query = r"SELECT '=1+1' a, -1.5 b, E'[red]x\x1b[2J' c, NULL d, true e, '50%:x' f"
    assert empty.command("sql", query, "--csv").stdout == (
        "a,b,c,d,e,f\n'=1+1,-1.5,[red]x\x1b[2J,,true,50%:x\n"
    )
    assert "[red]x\ufffd[2J" in empty.command("sql", query).stdout


def test_sql_errors_name_the_fault_and_no_value(empty):
    empty.rows("INSERT INTO ehr.patients VALUES ('MARKER')")
    message = refusal(empty.command("sql", "SELECT patient_id::int FROM ehr.patients"))
    assert "invalid input syntax for type integer" in message
    assert "MARKER" not in message
    assert '"nope" does not exist' in refusal(empty.command("sql", "SELECT * FROM nope"))


def test_settings_come_from_the_file_unless_the_environment_has_them(empty, tmp_path):
    (tmp_path / "nightrounds.toml").write_text(f"database_url = '''{empty.url}'''")
    assert command("db", "url", cwd=tmp_path).stdout == empty.url + "\n"
    done = command("db", "url", cwd=tmp_path, NIGHTROUNDS_DATABASE_URL="postgres://localhost/x")
    assert done.stdout == "postgres://localhost/x\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("databse_url = 'MARKER'", "databse_url"), ("seed = 'MARKER'", "seed"), ("MARKER", "line 1")],
)
def test_a_bad_setting_is_named_without_its_value(tmp_path, text, cause):
    (tmp_path / "nightrounds.toml").write_text(text + "\n")
    message = refusal(command("migrate", cwd=tmp_path))
    assert cause in message
    assert "MARKER" not in message


def test_an_unexpected_error_does_not_show_its_text():
    assert describe(KeyError("MARKER")) == "Unexpected KeyError. Please report this line."


def test_a_night_with_no_change_does_not_load_torch(trained, monkeypatch):
    trained.run()
    monkeypatch.setenv("NIGHTROUNDS_DATABASE_URL", trained.url)
    script = (
        "import sys; from scoring.cli import app\n"
        "print(app(['run'], standalone_mode=False), 'torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "0 False"
