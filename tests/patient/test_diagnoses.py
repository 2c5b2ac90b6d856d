import pytest
from support import tables

from scoring.patient.diagnoses import codes_of, diagnoses_of

NAMES = {
    "icd10cm": ["ICD-10-CM", "ICD_10 code", "I10", "10", "0", "urn:oid:2.16.840.1.113883.6.90"],
    "icd9cm": ["ICD9", "I9C", "09", "2.16.840.1.113883.6.103", "http://hl7.org/fhir/sid/icd-9-cm"],
    # Procedures, and codes that only look like diagnoses.
    "icd10pcs": ["ICD-10-PCS"],
    "readv2": ["Read v2"],
}


@pytest.mark.parametrize(
    ("ours", "theirs"), [(ours, theirs) for ours in NAMES for theirs in NAMES[ours]]
)
def test_a_diagnosis_system_is_known_by_its_other_names(ours, theirs):
    row = f"p | 2020-01-01 | {theirs} | E11.9"
    records = tables(
        claims=f"patient_id | start_date | diagnosis_system | diagnosis_codes \n {row}",
        conditions=f"patient_id | condition_date | code_system | code \n {row}",
    )
    assert diagnoses_of(records)["system"].to_list() == [ours, ours]
    assert codes_of(records["claims"], "diagnosis")["system"].to_list() == [ours]
