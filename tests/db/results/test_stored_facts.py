"""What runs store in `facts` has the types that the contract declares."""

import json

import polars as pl
import pytest

from scoring.contract.facts import CLAIMED, STATED, encoded

HIGH_PRESSURE = """
UPDATE ehr.visits SET systolic_bp = 150 WHERE patient_id = 'p';
UPDATE ehr.claims SET diagnosis_codes = '{N18.3,E66.9}' WHERE patient_id = 'p'
"""


def test_stored_facts_have_their_declared_fields_and_types(scored):
    scored.rows(HIGH_PRESSURE)
    scored.run()
    facts = dict(
        scored.rows("SELECT outcome, facts FROM nightrounds.scores WHERE patient_id = 'p'")
    )

    denied = {"status": "absent", "value": None, "record_id": "n", "record_date": "2024-01-01"}
    assert facts == {
        "hypertension": None,
        "diabetes": None,
        "stroke": {"coded": ["ckd", "obesity"], "last_visit": "2024-02-01"},
        "cvd": {"diabetes": denied},
    }
    for kind, stored in (
        (CLAIMED, facts["stroke"]),
        (STATED, facts["cvd"]["diabetes"]),
    ):
        typed = pl.Series([json.dumps(stored)]).str.json_decode(kind).struct.unnest()
        assert json.loads(typed.select(encoded(kind)).item()) == stored


def test_a_field_that_is_not_declared_is_refused():
    with pytest.raises(ValueError, match="last_seen"):
        encoded(CLAIMED, last_seen=pl.lit(None))
