"""A batch, which is read packed, has the same records as a plain read."""

from datetime import date

import pytest
from polars.testing import assert_frame_equal

from scoring.contract.record import RECORD
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import snapshot

RECORDS = r"""
INSERT INTO ehr.patients (patient_id, birth_date) VALUES ('a', '0001-01-01'), ('b', NULL);
INSERT INTO ehr.visits (visit_id, patient_id, visit_date, bmi, weight_kg, diabetes) VALUES
    ('1', 'a', '1969-12-31', 'NaN', 0.1::float8 + 0.2, false),
    ('2', 'a', '2020-02-29', 0, 1e300, true);
INSERT INTO ehr.claims (claim_id, patient_id, start_date, paid_amount, diagnosis_codes) VALUES
    ('1', 'a', '2020-01-01', -9.5, '{}'), ('2', 'b', '2020-01-01', NULL, '{I10,E11.9}');
INSERT INTO ehr.medications (medication_id, patient_id, start_date, name, code) VALUES
    ('1', 'a', '2020-01-01', '', 'x'), ('2', 'a', '2020-01-02', E'\\N\t\n降压', NULL);
"""


@pytest.mark.parametrize("name", ["aspirin", "the \x1f separator"], ids=["plain", "separator"])
def test_every_value_survives_packing(empty, name):
    empty.rows(RECORDS)
    empty.rows(
        "INSERT INTO ehr.medications (medication_id, patient_id, start_date, name) "
        f"VALUES ('3', 'b', '2020-01-01', '{name}')"
    )
    relations = Relations(empty.connection, empty.settings)
    with snapshot(relations, RECORD.sources, date.max) as sources:
        batch = sources.batch(RECORD, ["a", "b", "gone"])
        for read in RECORD.inputs:
            [plain] = sources.parts(read)
            packed = batch.records[read.source.name]
            assert_frame_equal(packed, plain.records, check_row_order=False, check_exact=True)
    assert batch.size == 9
    assert sorted(batch.fingerprints["subject_id"]) == ["a", "b"]
