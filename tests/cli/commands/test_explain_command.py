import re

from calling import call
from support import refusal


def test_explain_shows_scores_reasons_history_and_evidence(scored):
    scored.rows("UPDATE ehr.visits SET bmi = 40 WHERE visit_id = 'v2'")
    scored.rows("UPDATE ehr.claims SET diagnosis_codes = '{I63.9}' WHERE claim_id = 'c'")
    scored.run()
    shown = " ".join(call("explain", "p", on=scored).stdout.split())
    assert re.search(r"hypertension: [\d.]+% within 3 years of 2024-01-01", shown)
    for expected in (
        "BMI 40 kg/m² (earlier exams: 25) +",
        "stroke: no score (earlier cerebrovascular disease (I639))",
        "Earlier scores",
        "History of myocardial infarction",
        "Denies … diabetes",
    ):
        assert expected in shown
    assert "no patient with that id" in refusal(call("explain", "p' OR true --", on=scored))
