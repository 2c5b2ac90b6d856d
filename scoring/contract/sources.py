"""The source tables and their columns. The measurements of a visit are in `measurements`."""

from dataclasses import dataclass, field
from typing import Literal

from scoring.contract.measurements import MEASUREMENTS, Measurement, Range
from scoring.contract.vocabulary.observation_codes import ANY_SYSTEM

Kind = Literal[
    "id",
    "text",
    "prose",
    "date",
    "number",
    "money",
    "integer",
    "flag",
    "choice",
    "system",
    "code",
    "codes",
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
    # A date that has not come, such as 9999-12-31, is read as missing until it does.
    once_past: bool = False
    # What its codes name, where a lost zero or a lost decimal would make them other codes.
    codes_of: Literal["diagnosis", "drug"] | None = None
    measurement: Measurement | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if (self.kind == "choice") != bool(self.choices):
            raise ValueError(f"{self.name}: choices belong to choice columns, and only to them")

    @property
    def plausible(self) -> Range | None:
        return self.measurement.plausible if self.measurement else None

    @property
    def usual(self) -> Range | None:
        return self.measurement.usual if self.measurement else None

    @property
    def words(self) -> str:
        return self.measurement.words if self.measurement else ""

    @property
    def unit(self) -> str:
        return self.measurement.unit if self.measurement else ""


@dataclass(frozen=True)
class Source:
    name: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    # A record's dates. It is invisible to the models until the first of them has come.
    due: tuple[str, ...] = ()
    # A record must have a value in at least one of these columns.
    one_of: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Column:
        return {column.name: column for column in self.columns}[name]

    @property
    def names_a_patient(self) -> bool:
        """Whether each record must belong to a row of `patients`."""
        return self.name != "patients" and "patient_id" in self.names

    @property
    def may_lack_key(self) -> bool:
        """Whether a file or a site's table may have no key. A row's content then stands for it."""
        return not self[self.key[0]].required

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def required(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if column.required)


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
        _PATIENT_ID,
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
        _PATIENT_ID,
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
        _PATIENT_ID,
        Column("observation_date", "date", required=True),
        Column("code_system", "system"),
        Column("code", "code"),
        # As it was reported, such as "<5" or "120/80".
        Column("value", "text"),
        Column("unit", "text"),
        _CARE_SETTING,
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

# A site's own codes for its results. Each maps to a code in `observation_codes.KNOWN_CODES`.
OBSERVATION_MAP = Source(
    "observation_map",
    key=("code", "code_system"),
    columns=(
        Column("code", "code", required=True),
        Column("code_system", "system", default=ANY_SYSTEM),
        Column("maps_to", "code", required=True),
        # For those of its results that name none.
        Column("unit", "text"),
    ),
)

SOURCES = {
    source.name: source
    for source in (
        PATIENTS,
        COVERAGE,
        VISITS,
        NOTES,
        CLAIMS,
        CONDITIONS,
        MEDICATIONS,
        OBSERVATIONS,
        DRUG_MAP,
        OBSERVATION_MAP,
    )
}

# Who must not be called. The site's staff write these into our table, wherever the sources are.
HOLDS = Source(
    "holds",
    key=("patient_id", "start_date"),
    columns=(
        _PATIENT_ID,
        Column("start_date", "date", required=True),
        # Empty for good.
        Column("end_date", "date"),
        # Empty for all.
        Column("outcome", "text"),
        Column("reason", "text"),
    ),
)
# The tables of schema ehr, which `import` fills.
EHR_TABLES = SOURCES | {HOLDS.name: HOLDS}

# Ours, and no source of the hospital's: what a reviewer made of a note's mentions.
CORRECTIONS = Source(
    "corrections",
    key=("note_id",),
    columns=(
        Column("note_id", "id", required=True),
        _PATIENT_ID,
        # Of the text that was corrected, since the offsets fit no other.
        Column("checksum", "text", required=True),
        # A JSON list of contract.vocabulary.factors.Span.
        Column("spans", "text", required=True),
    ),
)

# Ours too: the conditions that the notes model found a note to state of its own patient.
STATEMENTS = Source(
    "statements",
    key=("note_id",),
    due=("note_date",),
    columns=(
        Column("note_id", "id", required=True),
        _PATIENT_ID,
        Column("note_date", "date", required=True),
        Column("factor", "text", required=True),
        # For cardiovascular disease: its kind, and the words that name it.
        Column("value", "text"),
        Column("text", "text"),
    ),
)
