import subprocess
import sys

import pytest
from calling import call
from support import refusal


@pytest.mark.parametrize("arguments", [["run"], ["run", "exams"]])
def test_no_active_model_says_to_train(empty, arguments):
    assert "nightrounds train exams --activate" in refusal(call(*arguments, on=empty))


def test_training_on_nothing_says_to_import(empty):
    message = refusal(call("train", on=empty))
    assert "Skipped exams. There are no visits" in message
    assert "nightrounds import" in message


def test_an_unknown_model_lists_the_known(empty):
    assert "claims, exams, notes" in refusal(call("run", "stroke", on=empty))


def test_an_unreadable_file_is_named(empty, tmp_path):
    (tmp_path / "visits.csv.gz").write_bytes(b"not gzip")
    message = refusal(call("import", tmp_path, on=empty))
    assert "visits.csv.gz is not a whole gzip file. Copy it again. Nothing was imported." in message


def test_import_shows_progress_counts_and_skipped_files(empty, tmp_path):
    (tmp_path / "patients.csv").write_text("patient_id\na\nb\n")
    (tmp_path / "readme.txt").touch()
    done = call("import", tmp_path, on=empty)
    assert done.stdout.splitlines()[-1].split()[1:] == ["patients", "2", "0", "0"]
    assert "Reading patients.csv" in done.stderr
    assert "readme.txt: not a source file" in done.stderr


def test_run_names_what_it_skipped(trained):
    assert call("models", "retire", "notes-1", on=trained).returncode == 0
    done = call("run", on=trained)
    assert done.returncode == 0
    assert "Skipped notes. No active model." in done.stdout
    assert "exams-1" in done.stdout
    listed = call("models", "list", on=trained).stdout
    assert {tuple(line.split()[:2]) for line in listed.splitlines()[2:]} == {
        ("claims-1", "active"),
        ("exams-1", "active"),
        ("notes-1", "retired"),
    }


def test_a_night_with_no_change_does_not_load_torch(trained, monkeypatch):
    trained.run()
    monkeypatch.setenv("NIGHTROUNDS_DATABASE_URL", trained.url)
    script = (
        "import sys; from scoring.cli import app\n"
        "print(app(['run'], standalone_mode=False), 'torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "0 False"
