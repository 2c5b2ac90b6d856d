"""The columns that we read of Tuva's input layer. The queries in sql/tuva/ turn them into ours."""

from scoring.contract.site import SiteMapping
from scoring.contract.sources import Column, Source

# Tuva renamed this column. Where a table has both, the newer name holds.
PERSON_ID = SiteMapping(columns={"patient_id": "person_id"})
_PATIENT_ID = Column("patient_id", "id", required=True)

ELIGIBILITY = Source(
    "eligibility",
    key=("patient_id", "enrollment_start_date"),
    columns=(
        _PATIENT_ID,
        Column("enrollment_start_date", "date"),
        Column("enrollment_end_date", "date"),
        Column("gender", "text"),
        Column("race", "text"),
        Column("birth_date", "date"),
        Column("death_date", "date"),
        Column("death_flag", "flag"),
    ),
)

_LINE_KEY = ("claim_id", "claim_line_number", "data_source")
_LINE = (
    Column("claim_id", "id", required=True),
    Column("claim_line_number", "integer", default="1"),
    Column("data_source", "text", default=""),
    _PATIENT_ID,
    Column("paid_amount", "money"),
)

MEDICAL_CLAIM = Source(
    "medical_claim",
    key=_LINE_KEY,
    columns=(
        *_LINE,
        Column("claim_type", "text"),
        Column("claim_start_date", "date"),
        Column("claim_end_date", "date"),
        Column("claim_line_start_date", "date"),
        Column("claim_line_end_date", "date"),
        Column("admission_date", "date"),
        Column("discharge_date", "date"),
        Column("bill_type_code", "text"),
        Column("place_of_service_code", "text"),
        Column("revenue_center_code", "text"),
        Column("hcpcs_code", "text"),
        Column("diagnosis_code_type", "system"),
        # diagnosis_code_1 to diagnosis_code_25, joined.
        Column("diagnosis_codes", "codes"),
    ),
)

PHARMACY_CLAIM = Source(
    "pharmacy_claim",
    key=_LINE_KEY,
    columns=(
        *_LINE,
        Column("dispensing_date", "date"),
        Column("paid_date", "date"),
        Column("ndc_code", "codes"),
    ),
)

TUVA_TABLES = {table.name: table for table in (ELIGIBILITY, MEDICAL_CLAIM, PHARMACY_CLAIM)}
# For each of our sources that Tuva fills, the tables that it comes from.
FROM_TUVA = {
    "patients": (ELIGIBILITY,),
    "coverage": (ELIGIBILITY,),
    "claims": (MEDICAL_CLAIM, PHARMACY_CLAIM),
}
