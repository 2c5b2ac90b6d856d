import csv
from io import StringIO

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


def test_a_long_answer_is_streamed_whole(empty):
    query = r"SELECT n, E'=a\n\x1b' || n AS n, ARRAY[n] FROM generate_series(1, 2500) AS n"
    lines = call("sql", query, on=empty).stdout.splitlines()
    assert len(lines) == 2502
    assert lines[2].split() == ["1", "=a↵\ufffd1", "{1}"]
    assert lines[-1].split() == ["2500", "=a↵\ufffd2500", "{2500}"]
    rows = list(csv.reader(StringIO(call("sql", query, "--csv", on=empty).stdout)))
    assert rows == [["n", "n", "array"]] + [
        [f"{n}", f"'=a\n\x1b{n}", f"{{{n}}}"] for n in range(1, 2501)
    ]


def test_an_empty_answer_has_its_columns_and_a_late_fault_fails(empty):
    assert call("sql", "SELECT 1 AS a, 2 AS b WHERE false", "--csv", on=empty).stdout == "a,b\n"
    late = "SELECT 1 / (2500 - n) FROM generate_series(1, 2500) AS n"
    assert "division by zero" in refusal(call("sql", late, "--csv", on=empty))
