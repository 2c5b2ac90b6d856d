import pytest
from calling import call
from support import refusal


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
    assert "query" in refusal(call("sql", query, on=empty))
    assert empty.value("SELECT count(*) FROM ehr.patients") == 1


def test_sql_keeps_text_as_text(empty):
    query = r"SELECT '=1+1' a, -1.5 b, E'[red]x\x1b[2J' c, NULL d, true e, '50%:x' f"
    assert call("sql", query, "--csv", on=empty).stdout == (
        "a,b,c,d,e,f\n'=1+1,-1.5,[red]x\x1b[2J,,true,50%:x\n"
    )
    assert "[red]x\ufffd[2J" in call("sql", query, on=empty).stdout


def test_sql_errors_name_the_fault_and_no_value(empty):
    empty.rows("INSERT INTO ehr.patients VALUES ('MARKER')")
    message = refusal(call("sql", "SELECT patient_id::int FROM ehr.patients", on=empty))
    assert "invalid input syntax for type integer" in message
    assert "MARKER" not in message
    assert '"nope" does not exist' in refusal(call("sql", "SELECT * FROM nope", on=empty))
