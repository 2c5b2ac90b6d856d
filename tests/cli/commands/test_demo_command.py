import pytest
from calling import call
from support import command, refusal


@pytest.mark.slow
def test_the_demo_from_nothing(tmp_path):
    home = tmp_path / "new home"
    try:
        done = command("demo", NIGHTROUNDS_HOME=home)
        query = "SELECT DISTINCT outcome, model_version FROM reporting.current_risk ORDER BY 1"
        versions = call("sql", query, "--csv", NIGHTROUNDS_HOME=home).stdout
    finally:
        call("db", "stop", NIGHTROUNDS_HOME=home)

    assert done.returncode == 0, done.stderr
    assert versions.split()[1:] == [
        "cvd,notes-1-synthetic",
        "diabetes,exams-1-synthetic",
        "hypertension,exams-1-synthetic",
        "stroke,claims-1-synthetic",
    ]
    lines = [line.replace(",", "").split() for line in done.stdout.splitlines()]
    first, second = (line[2:5] for line in lines if line[1:2] == ["claims-1-synthetic"])
    assert int(first[0]) + int(first[1]) == 5000
    assert 0 < int(second[0]) < 100
    assert "高血压" in done.stdout
    assert "What to try next" in done.stdout


def test_the_demo_refuses_real_records(empty):
    empty.rows("INSERT INTO ehr.coverage VALUES ('demo-1', '2020-01-01')")
    assert "NIGHTROUNDS_HOME at a new folder" in refusal(call("demo", on=empty))
    assert empty.value("SELECT count(*) FROM ehr.coverage") == 1
