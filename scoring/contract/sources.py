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
    # Where the median of any population lies. A column whose median does not is in another unit.
    usual: tuple[float, float] | None = None
    # A date that has not come, such as 9999-12-31, is read as missing until it does.
    once_past: bool = False
    # In a clinician's words.
    words: str = ""
    unit: str = ""

    def __post_init__(self) -> None:
        if (self.kind == "choice") != bool(self.choices):
            raise ValueError(f"{self.name}: choices belong to choice columns, and only to them")


@dataclass(frozen=True)
class Source:
    name: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    # A record's dates. It is invisible to the models until the first of them has come.
    due: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Column:
        return {column.name: column for column in self.columns}[name]

    @property
    def names_a_patient(self) -> bool:
        """Whether each record must belong to a row of `patients`."""
        return self.name != "patients" and "patient_id" in self.names

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)


def _measure(
    name: str, plausible: tuple[float, float], usual: tuple[float, float], words: str, unit: str
) -> Column:
    return Column(name, "number", plausible=plausible, usual=usual, words=words, unit=unit)


_PATIENT_ID = Column("patient_id", "id", required=True)
_FREQUENCIES = ("never", "occasional", "weekly", "daily")

PATIENTS = Source(
    "patients",
    key=("patient_id",),
    columns=(
        _PATIENT_ID,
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
        _measure("temperature_c", (30, 45), (34, 40), "temperature", "°C"),
        _measure("pulse_bpm", (20, 250), (40, 160), "pulse", "bpm"),
        _measure("heart_rate_bpm", (20, 250), (40, 160), "heart rate", "bpm"),
        _measure("systolic_bp", (50, 300), (70, 200), "systolic pressure", "mmHg"),
        _measure("diastolic_bp", (20, 200), (40, 130), "diastolic pressure", "mmHg"),
        _measure("systolic_bp_right", (50, 300), (70, 200), "right systolic pressure", "mmHg"),
        _measure("diastolic_bp_right", (20, 200), (40, 130), "right diastolic pressure", "mmHg"),
        _measure("height_cm", (90, 250), (90, 200), "height", "cm"),
        _measure("weight_kg", (15, 400), (15, 120), "weight", "kg"),
        _measure("waist_cm", (45, 250), (50, 140), "waist", "cm"),
        _measure("bmi", (10, 100), (12, 60), "BMI", "kg/m²"),
        _measure("total_cholesterol_mg_dl", (40, 1200), (80, 350), "total cholesterol", "mg/dL"),
        _measure("triglycerides_mg_dl", (10, 10000), (30, 600), "triglycerides", "mg/dL"),
        _measure("ldl_mg_dl", (10, 1000), (30, 250), "LDL cholesterol", "mg/dL"),
        _measure("hdl_mg_dl", (5, 250), (20, 100), "HDL cholesterol", "mg/dL"),
        _measure("glucose_mg_dl", (25, 1500), (50, 300), "glucose", "mg/dL"),
        _measure("hba1c_pct", (3, 20), (4, 14), "HbA1c", "%"),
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
        Column("end_date", "date", once_past=True),
        Column("paid_amount", "money"),
        Column("status", "choice", default="paid", choices=("paid", "denied", "reversed")),
        Column("diagnosis_system", "system"),
        Column("diagnosis_codes", "codes"),
        Column("drug_system", "system"),
        Column("drug_codes", "codes"),
    ),
)

# ATC maps may not be redistributed, so a site brings its own. A code may have several classes.
DRUG_MAP = Source(
    "drug_map",
    key=("drug_system", "drug_code", "atc"),
    columns=(
        Column("drug_system", "system", required=True),
        Column("drug_code", "id", required=True),
        Column("atc", "id", required=True),
    ),
)

SOURCES = {s.name: s for s in (PATIENTS, COVERAGE, VISITS, NOTES, CLAIMS, DRUG_MAP)}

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
