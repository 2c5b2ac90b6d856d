import json
from datetime import date
from pathlib import Path

import pytest
from calling import call
from jsonschema import Draft6Validator
from support import refusal

SCHEMA = json.loads(Path(__file__).with_name("risk_assessment.schema.json").read_text())


def exported(database, folder):
    done = call("export", "current_risk", "--out", "risks.ndjson", on=database, cwd=folder)
    assert done.returncode == 0, done.stderr
    resources = list(map(json.loads, (folder / "risks.ndjson").read_text().splitlines()))
    for resource in resources:
        Draft6Validator(SCHEMA).validate(resource)
    return resources


def test_each_score_is_a_valid_risk_assessment_in_percent(scored, tmp_path):
    resources = exported(scored, tmp_path)

    scores = scored.rows(
        "SELECT 'Patient/' || patient_id, outcome, probability * 100, index_date::text, "
        "(index_date + horizon_years * interval '1 year')::date::text FROM reporting.current_risk"
    )
    written = {(one["subject"]["reference"], one["code"]["text"]): one for one in resources}
    assert len({one["id"] for one in resources}) == len(written) == len(scores) > 100
    for patient, outcome, percent, start, end in scores:
        [prediction] = written[patient, outcome]["prediction"]
        assert prediction["probabilityDecimal"] == pytest.approx(percent, abs=1e-4)
        assert prediction.get("whenPeriod") == (end and {"start": start, "end": end})
        assert ("present or past" in prediction["outcome"]["text"]) == (outcome == "cvd")


def test_an_expired_score_says_so_and_an_odd_id_becomes_an_identifier(scored, tmp_path):
    scored.rows("UPDATE ehr.patients SET patient_id = 'mrn 7/1' WHERE patient_id = 'p'")
    scored.rows(
        "UPDATE nightrounds.scores SET patient_id = 'mrn 7/1', index_date = %s "
        "WHERE patient_id = 'p' AND horizon_years > 0",
        date(2012, 2, 29),
    )

    theirs = [one for one in exported(scored, tmp_path) if "identifier" in one["subject"]]

    assert {one["subject"]["identifier"]["value"] for one in theirs} == {"mrn 7/1"}
    for one in theirs:
        assert "qualitativeRisk" not in one["prediction"][0]
        assert one["prediction"][0]["whenPeriod"]["end"].endswith("-02-28")
        assert any("has passed" in note["text"] for note in one["note"])


def test_no_other_view_is_written_as_fhir(empty, tmp_path):
    done = call("export", "not_scored", "--out", "x.ndjson", on=empty, cwd=tmp_path)
    assert "Only current_risk" in refusal(done)
