"""The hospital's records of its patients. The measurements of a visit are in `measurements`."""

from scoring.contract.measurements import MEASUREMENTS
from scoring.contract.sources.declaring import PATIENT_ID, Column, Source

_FREQUENCIES = ("never", "occasional", "weekly", "daily")

PATIENTS = Source(
    "patients",
    key=("patient_id",),
    columns=(
        PATIENT_ID,
        Column("birth_date", "date"),
        Column("sex", "choice", choices=("male", "female", "other")),
        Column("death_date", "date", once_past=True),
        Column("race", "text"),
        Column("clinic", "text"),
        Column("clinician", "text"),
    ),
)

COVERAGE = Source(
    "coverage",
    key=("patient_id", "start_date"),
    due=("start_date",),
    columns=(PATIENT_ID, Column("start_date", "date", required=True), Column("end_date", "date")),
)

VISITS = Source(
    "visits",
    key=("visit_id",),
    due=("visit_date",),
    columns=(
        Column("visit_id", "id", required=True),
        PATIENT_ID,
        Column("visit_date", "date", required=True),
        *(Column(entry.name, "number", measurement=entry) for entry in MEASUREMENTS),
        Column("smoking", "choice", choices=("never", "non_smoker", "former", "current")),
        Column("exercise", "choice", choices=_FREQUENCIES),
        Column("drinking", "choice", choices=_FREQUENCIES),
        Column("hypertension", "flag"),
        Column("diabetes", "flag"),
        Column("family_history_diabetes", "flag"),
    ),
)

NOTES = Source(
    "notes",
    key=("note_id",),
    due=("note_date",),
    columns=(
        Column("note_id", "id", required=True),
        PATIENT_ID,
        Column("note_date", "date", required=True),
        Column("note_type", "text"),
        Column("text", "prose", required=True),
        Column("cvd", "flag"),
    ),
)

CLAIMS = Source(
    "claims",
    key=("claim_id", "line_number"),
    due=("start_date", "end_date"),
    columns=(
        Column("claim_id", "id", required=True),
        Column("line_number", "integer", default="1"),
        PATIENT_ID,
        Column("setting", "choice", choices=("outpatient", "inpatient", "pharmacy", "other")),
        Column("start_date", "date", required=True),
        Column("end_date", "date", once_past=True),
        Column("paid_amount", "money"),
        Column("status", "choice", default="paid", choices=("paid", "denied", "reversed")),
        Column("diagnosis_system", "system"),
        Column("diagnosis_codes", "codes", codes_of="diagnosis"),
        Column("drug_system", "system"),
        Column("drug_codes", "codes", codes_of="drug"),
    ),
)

# Where a diagnosis was made or a result was taken.
_CARE_SETTING = Column(
    "setting", "choice", choices=("outpatient", "inpatient", "emergency", "other")
)

CONDITIONS = Source(
    "conditions",
    key=("condition_id",),
    due=("condition_date",),
    columns=(
        Column("condition_id", "id"),
        PATIENT_ID,
        Column("condition_date", "date", required=True),
        Column("code_system", "system"),
        Column("code", "code", codes_of="diagnosis"),
        Column(
            "status",
            "choice",
            default="active",
            choices=("active", "resolved", "history", "suspected", "refuted"),
        ),
        _CARE_SETTING,
    ),
)

MEDICATIONS = Source(
    "medications",
    key=("medication_id",),
    one_of=("code", "name"),
    due=("start_date",),
    columns=(
        Column("medication_id", "id"),
        PATIENT_ID,
        Column("start_date", "date", required=True),
        Column("end_date", "date"),
        Column("code_system", "system"),
        Column("code", "code", codes_of="drug"),
        Column("name", "text"),
        _CARE_SETTING,
    ),
)

OBSERVATIONS = Source(
    "observations",
    key=("observation_id",),
    due=("observation_date",),
    columns=(
        Column("observation_id", "id"),
        PATIENT_ID,
        Column("observation_date", "date", required=True),
        Column("code_system", "system"),
        Column("code", "code"),
        # As it was reported, such as "<5" or "120/80".
        Column("value", "text"),
        Column("unit", "text"),
        _CARE_SETTING,
    ),
)
