"""Conditions, medications and observations in the database: ours, and a site's own."""

import pytest
from doc_pages import follow

from scoring.contract.inputs import DRUGS, READINGS
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import snapshot
from scoring.jobs.check import check
from scoring.jobs.forget import forget
from scoring.jobs.nightly.run import RunOptions, run
from scoring.patient.measurements import readings_of

RESULTS = """
INSERT INTO ehr.observations
VALUES ('1', 'p', '2025-01-01', 'lab', 'GLUF', '6.9'), ('2', 'p', '2025-01-01', 'lab', 'K', '4')
"""
SITE = """
INSERT INTO ehr.patients VALUES ('p');
CREATE TABLE lab AS SELECT 'p' AS mrn, date '2020-01-01' AS taken, * FROM (VALUES
    ('A', ' 101 ', 150, ''), ('A', '101', 150, ''), ('A', '101', 160, 'lb'), ('B', '101', 120, NULL)
) AS results (code_system, code, value, unit);
CREATE TABLE orders AS SELECT 'p' AS patient_id, date '2020-01-01' AS start_date, *
FROM (VALUES (6809, NULL), (NULL, 'insulin'), (NULL, NULL)) AS orders (code, name);
INSERT INTO ehr.observation_map VALUES ('101', 'a', '29463-7', 'lb'), ('101', 'any', '8480-6', NULL)
"""


def records_in(database):
    inputs = (*READINGS, *DRUGS)
    relations = Relations(database.connection, database.settings)
    with snapshot(relations, [one.source for one in inputs], database.settings.today()) as sources:
        return sources.records(inputs)


def findings_of(database):
    found = check(database.connection, database.settings)
    return "\n".join(f"{one.level} {one.subject}: {one.finding}" for one in found)


def test_a_sites_tables_need_no_key_and_its_codes_are_mapped(empty):
    empty.rows(SITE)
    lab = {"table": "lab", "columns": {"patient_id": "mrn", "observation_date": "taken"}}
    empty.configure(sources={"observations": lab, "medications": {"table": "orders"}})
    records = records_in(empty)
    assert records["medications"]["code", "name"].rows() == [("6809", None), (None, "insulin")]
    [(weight, pressure)] = readings_of(records).exams["weight_kg", "systolic_bp"].rows()
    # The row that is there twice counts once.
    assert (weight, pressure) == (pytest.approx(155 * 0.45359, abs=0.01), 120)
    assert "as it has no code or name: 1" in findings_of(empty)


def test_a_file_with_no_key_can_be_imported_again(empty, tmp_path):
    rows = "patient_id,start_date,name\np,2020-01-01,insulin\np,2020-01-01,insulin\n"
    (tmp_path / "medications.csv").write_text(rows)
    empty.rows("INSERT INTO ehr.patients VALUES ('p')")
    assert "content is its key" in empty.load(tmp_path).notices[0]
    empty.load(tmp_path)
    assert records_in(empty)["medications"]["name"].to_list() == ["insulin"]
    empty.rows("DELETE FROM ehr.patients; INSERT INTO ehr.patients VALUES ('q')")
    assert forget(empty.connection, empty.settings, "p") == (0, ["medications"])


def test_a_result_bears_on_a_score_once_its_code_is_mapped(scored):
    reasons = "SELECT string_agg(value, ' ') FROM reporting.score_reasons WHERE patient_id = 'p'"
    scored.rows(RESULTS)
    assert scored.run("exams")["exams"].scored == 0
    assert "lab GLUF (1), lab K (1)" in findings_of(scored)

    scored.rows("INSERT INTO ehr.observation_map VALUES ('GLUF', 'any', '14771-0')")
    assert scored.run("exams")["exams"].scored == 1
    assert "124.3 mg/dL" in scored.value(reasons)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("code = 'CREA'", "usable values of observations.creatinine_mg_dl have vanished"),
        ("unit = 'mg%%%'", "usable values of observations.creatinine_mg_dl have vanished"),
        ("setting = 'inpatient'", "usable values of observations.creatinine_mg_dl have vanished"),
        (
            "value = value::float * 88.4",
            "observations.creatinine_mg_dl seems to be in another unit",
        ),
    ],
)
def test_a_run_stops_when_one_test_can_no_longer_be_read(scored, change, message):
    scored.rows(f"UPDATE ehr.observations SET {change} WHERE code = '2160-0'")
    summary = run(scored.connection, scored.settings, ["exams"], RunOptions())
    assert message in str(summary.failed["exams"])


def test_the_page_on_results_can_be_followed(empty, tmp_path):
    follow("observations.md", tmp_path, on=empty)
    [exam] = readings_of(records_in(empty)).exams.to_dicts()
    assert (str(exam["visit_date"]), exam["smoking"]) == ("2025-03-05", "former")
    values = [exam[name] for name in ("systolic_bp", "weight_kg", "hba1c_pct", "glucose_mg_dl")]
    assert values == pytest.approx([138, 80, 6.0, 115], rel=0.005)
