import json
import tomllib

import pytest
from calling import call
from support import ROOT, refusal


def test_settings_come_from_the_file_unless_the_environment_has_them(empty, tmp_path):
    (tmp_path / "nightrounds.toml").write_text(f"database_url = '''{empty.url}'''")
    assert call("db", "url", cwd=tmp_path).stdout == empty.url + "\n"
    done = call("db", "url", cwd=tmp_path, NIGHTROUNDS_DATABASE_URL="postgres://localhost/x")
    assert done.stdout == "postgres://localhost/x\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("databse_url = 'MARKER'", "databse_url"), ("seed = 'MARKER'", "seed"), ("MARKER", "line 1")],
)
def test_a_bad_setting_is_named_without_its_value(tmp_path, text, cause):
    (tmp_path / "nightrounds.toml").write_text(text + "\n")
    message = refusal(call("migrate", cwd=tmp_path))
    assert cause in message
    assert "MARKER" not in message


@pytest.mark.parametrize("line", ["--version", "run --version", "models activate --version"])
def test_the_version_is_printed_wherever_it_is_asked_for(line):
    release = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    done = call(*line.split())
    assert (done.returncode, done.stdout) == (0, f"nightrounds {release}\n")


@pytest.mark.parametrize(
    "line", ["--verbose models list", "models --verbose list", "models list --verbose"]
)
def test_verbose_traces_an_error_through_its_causes_without_a_value(tmp_path, line):
    (tmp_path / "nightrounds.toml").write_text("seed = 'MARKER'")
    shown = call(*line.split(), cwd=tmp_path).stderr
    assert "in load_settings" in shown
    assert "\nValidationError\n" in shown
    assert "MARKER" not in shown
    assert shown.splitlines()[-1].startswith("Error: ")


def test_one_models_failure_is_traced_as_json_where_a_program_reads_the_log(empty):
    done = call("run", "exams", "--verbose", on=empty)
    lines = [json.loads(line) for line in done.stderr.splitlines()]
    # The progress is that of the patient record, which is kept all the same.
    assert [line["event"] for line in lines] == ["trace", "progress", "failed"]
    assert lines[0]["message"].endswith("\nNotReady")
    assert list(lines[-1]) == ["time", "level", "event", "job", "model", "message"]
    assert lines[-1]["level"] == "error"
