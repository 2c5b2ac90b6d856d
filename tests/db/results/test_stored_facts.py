"""What runs store in `facts` has the types that the contract declares."""

import json

import polars as pl

from scoring.contract.facts import STATED


def test_stored_facts_have_their_declared_fields_and_types(scored):
    facts = dict(
        scored.rows("SELECT outcome, facts FROM nightrounds.scores WHERE patient_id = 'p'")
    )

    denied = {"status": "absent", "value": None, "record_id": "n", "record_date": "2024-01-01"}
    assert facts == {
        "hypertension": None,
        "diabetes": None,
        "stroke": None,
        "cvd": {"diabetes": denied},
    }
    typed = pl.Series([json.dumps(denied)]).str.json_decode(STATED)
    assert json.loads(typed.struct.json_encode().item()) == denied
