"""The source tables: their columns, units and plausible ranges."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "id", "text", "prose", "date", "number", "money", "integer", "flag", "choice", "system", "codes"
]

# One code among several, in a file's cell or in an element of a stored array.
CODE_PATTERN = r"[^\s,;|]+"


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    required: bool = False
    default: str | None = None
    choices: tuple[str, ...] = ()
    # A value outside this range is stored as it came, and read as missing by the models.
    plausible: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if (self.kind == "choice") != bool(self.choices):
            raise ValueError(f"{self.name}: choices belong to choice columns, and only to them")


@dataclass(frozen=True)
class Source:
    name: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    # A record is invisible to the models until the latest of these dates has come.
    due: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Column:
        return {column.name: column for column in self.columns}[name]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)


def _measure(name: str, low: float, high: float) -> Column:
    return Column(name, "number", plausible=(low, high))


_PATIENT_ID = Column("patient_id", "id", required=True)
_FREQUENCIES = ("never", "occasional", "weekly", "daily")

PATIENTS = Source(
    "patients",
    key=("patient_id",),
    columns=(
        _PATIENT_ID,
        Column("birth_date", "date"),
        Column("sex", "choice", choices=("male", "female", "other")),
        Column("death_date", "date"),
        Column("race", "text"),
        Column("clinic", "text"),
        Column("clinician", "text"),
    ),
)

COVERAGE = Source(
    "coverage",
    key=("patient_id", "start_date"),
    due=("start_date",),
    columns=(_PATIENT_ID, Column("start_date", "date", required=True), Column("end_date", "date")),
)

VISITS = Source(
    "visits",
    key=("visit_id",),
    due=("visit_date",),
    columns=(
        Column("visit_id", "id", required=True),
        _PATIENT_ID,
        Column("visit_date", "date", required=True),
        _measure("temperature_c", 30, 45),
        _measure("pulse_bpm", 20, 250),
        _measure("heart_rate_bpm", 20, 250),
        _measure("systolic_bp", 50, 300),
        _measure("diastolic_bp", 20, 200),
        _measure("systolic_bp_right", 50, 300),
        _measure("diastolic_bp_right", 20, 200),
        _measure("height_cm", 90, 250),
        _measure("weight_kg", 15, 400),
        _measure("waist_cm", 45, 250),
        _measure("bmi", 10, 100),
        _measure("total_cholesterol_mg_dl", 40, 1200),
        _measure("triglycerides_mg_dl", 10, 10000),
        _measure("ldl_mg_dl", 10, 1000),
        _measure("hdl_mg_dl", 5, 250),
        _measure("glucose_mg_dl", 25, 1500),
        _measure("hba1c_pct", 3, 20),
        Column("smoking", "choice", choices=("never", "non_smoker", "former", "current")),
        Column("exercise", "choice", choices=_FREQUENCIES),
        Column("drinking", "choice", choices=_FREQUENCIES),
        Column("hypertension", "flag"),
        Column("diabetes", "flag"),
    ),
)

NOTES = Source(
    "notes",
    key=("note_id",),
    due=("note_date",),
    columns=(
        Column("note_id", "id", required=True),
        _PATIENT_ID,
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
        _PATIENT_ID,
        Column("setting", "choice", choices=("outpatient", "inpatient", "pharmacy", "other")),
        Column("start_date", "date", required=True),
        Column("end_date", "date"),
        Column("paid_amount", "money"),
        Column("status", "choice", default="paid", choices=("paid", "denied", "reversed")),
        Column("diagnosis_system", "system"),
        Column("diagnosis_codes", "codes"),
        Column("drug_system", "system"),
        Column("drug_codes", "codes"),
    ),
)

SOURCES = {source.name: source for source in (PATIENTS, COVERAGE, VISITS, NOTES, CLAIMS)}

# Ours, and no source of the hospital's: what a reviewer made of a note's mentions.
CORRECTIONS = Source(
    "corrections",
    key=("note_id",),
    columns=(
        Column("note_id", "id", required=True),
        _PATIENT_ID,
        # Of the text that was corrected, since the offsets fit no other.
        Column("checksum", "text", required=True),
        # A JSON list of contract.factors.Span.
        Column("spans", "text", required=True),
    ),
)
