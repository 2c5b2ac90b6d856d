"""An expired score keeps its row and its probability, and has no category."""

from datetime import date

import polars as pl
import pytest
from support import ROOT

from scoring.db.results.history import fresh_scores, read_scores

# Both moved up to very high last night. One's horizon ended yesterday, and the other's ends today.
SCORES = """
INSERT INTO ehr.patients (patient_id) VALUES ('lapsed'), ('live');
INSERT INTO nightrounds.model_versions
    (model_version, model, status, synthetic, format, card, state, weights, checksum)
VALUES ('claims-1', 'claims', 'retired', false, 2, '{}', '{}', '', '');
INSERT INTO nightrounds.runs (model, model_version, status, as_of, started_at, data_through)
VALUES ('claims', 'claims-1', 'succeeded', current_date, '2000-01-01', '2000-01-01'),
    ('record', NULL, 'succeeded', current_date, '2000-01-01', NULL);
INSERT INTO nightrounds.scores (
    patient_id, outcome, probability, category, category_label, horizon_years, index_date,
    previous_category, reasons, model_version, run_id
)
SELECT patient_id, outcome, 0.5, 5, 'very high', 4, current_date - interval '4 years' - late, 2,
    '[{"words": "Age", "value": "80", "contribution": 1}]', 'claims-1', 1
FROM (VALUES ('lapsed', interval '1 day'), ('live', '0')) AS people (patient_id, late),
    unnest(ARRAY['hypertension', 'diabetes', 'stroke']) AS outcome;
INSERT INTO nightrounds.score_history (
    score_id, patient_id, outcome, probability, category, category_label, horizon_years, index_date,
    model_version, run_id
)
VALUES (0, 'lapsed', 'stroke', 0.01, 2, 'low', 4, '2010-01-01', 'claims-1', 1)
"""


@pytest.fixture
def lapsed(empty):
    empty.rows(SCORES)
    return empty


def test_no_current_view_gives_it_a_category(lapsed):
    for rows in (
        "current_risk",
        "risk_history WHERE valid_to IS NULL",
        "risk_changes WHERE valid_to IS NULL",
    ):
        found = lapsed.rows(
            f"SELECT patient_id, probability, category, category_label FROM reporting.{rows}"
        )
        expected = [("lapsed", 0.5, None, "expired")] * 3 + [("live", 0.5, 5, "very high")] * 3
        assert sorted(found) == expected, rows
    for outcome in ("hypertension", "diabetes", "stroke"):
        assert lapsed.rows(
            f"SELECT {outcome}_probability, {outcome}_category, {outcome}_expired "
            "FROM reporting.patient_risk ORDER BY patient_id"
        ) == [(0.5, None, True), (0.5, 5, False)]
    assert lapsed.rows("SELECT patient_id FROM reporting.care_gaps") == [("live",)]


def test_no_example_lists_its_patient(lapsed):
    answers = [str(lapsed.rows(path.read_text())) for path in (ROOT / "sql/examples").iterdir()]
    assert sum("'live'" in answer for answer in answers) == 5
    assert not [answer for answer in answers if "'lapsed'" in answer]


def test_explain_calls_it_expired(lapsed):
    shown = lapsed.command("explain", "lapsed").stdout
    assert shown.count(", expired") == shown.count("50.0% within 4 years") == 3
    assert "very high" not in shown


def test_past_scores_are_shown_and_judged_in_the_category_that_they_had(lapsed):
    past = "SELECT category, category_label FROM reporting.risk_history WHERE valid_to IS NOT NULL"
    assert lapsed.rows(past) == [(2, "low")]
    with lapsed.connection.begin():
        judged = read_scores(
            lapsed.connection, fresh_scores("claims-1", days=100), date.max, pl.Series(["lapsed"])
        )
    assert sorted(judged.filter(outcome="stroke")["category"]) == [2, 5]
