"""What a model reads, and the usual things to read. These columns are what is fingerprinted."""

from dataclasses import dataclass, replace

from scoring.contract.sources import (
    CLAIMS,
    CONDITIONS,
    COVERAGE,
    MEDICATIONS,
    OBSERVATIONS,
    PATIENTS,
    STATEMENTS,
    VISITS,
    Source,
)
from scoring.contract.vocabulary.observation_codes import KNOWN_CODES


@dataclass(frozen=True)
class Input:
    """The columns that a model reads from one source."""

    source: Source
    columns: tuple[str, ...]
    # A row that has nothing in this column bears on no score.
    needs: str | None = None
    # If any are given, nor does a row that has none of these in that column.
    among: tuple[str, ...] = ()
    # Stands for any code that a score depends on and a version does not hold. When it changes, so
    # does every fingerprint.
    code_checksum: int = 0

    def __post_init__(self) -> None:
        if unknown := set(self.columns) - set(self.source.names):
            raise ValueError(f"{self.source.name} has no column {sorted(unknown)}")


def combined(*inputs: Input) -> tuple[Input, ...]:
    """One input for each source, which reads all that these do."""
    by_source: dict[Source, Input] = {}
    for read in inputs:
        earlier = by_source.get(read.source, read)
        columns = tuple(dict.fromkeys((*earlier.columns, *read.columns)))
        if (earlier.needs, earlier.among) == (read.needs, read.among):
            by_source[read.source] = replace(read, columns=columns)
        else:
            by_source[read.source] = Input(read.source, columns)
    return tuple(by_source.values())


# What it takes to tell from claims who has a disease, and since when.
DIAGNOSES = Input(
    CLAIMS,
    (
        *("patient_id", "start_date", "status", "diagnosis_system", "diagnosis_codes"),
        # A void finds its original by these.
        *("claim_id", "paid_amount"),
    ),
    needs="diagnosis_codes",
)
# What it takes to tell which drugs a patient has had.
DRUGS = (
    Input(
        CLAIMS,
        (
            *("patient_id", "start_date", "status", "drug_system", "drug_codes"),
            *("claim_id", "paid_amount"),
        ),
        needs="drug_codes",
    ),
    Input(MEDICATIONS, ("patient_id", "start_date", "end_date", "code_system", "code", "name")),
)
# The results that we understand. A hospital's other results are neither read nor fingerprinted.
RESULTS = Input(
    OBSERVATIONS,
    ("patient_id", "observation_date", "code_system", "code", "value", "unit", "setting"),
    needs="code",
    among=KNOWN_CODES,
)
_RESULT_DAYS = replace(RESULTS, columns=("patient_id", "observation_date"))
# What `patient.measurements.readings_of` takes.
READINGS = (
    Input(PATIENTS, ("patient_id", "birth_date", "sex")),
    Input(VISITS, tuple(name for name in VISITS.names if name != "visit_id")),
    RESULTS,
    # These tell of stays, pregnancies and family history.
    replace(DIAGNOSES, columns=(*DIAGNOSES.columns, "end_date", "setting")),
    Input(CONDITIONS, tuple(name for name in CONDITIONS.names if name != "condition_id")),
)
# With the deaths, these tell when each patient was under observation.
OBSERVATION = (
    Input(COVERAGE, COVERAGE.names),
    Input(VISITS, ("patient_id", "visit_date")),
    Input(CLAIMS, ("patient_id", "start_date", "status")),
    Input(CONDITIONS, ("patient_id", "condition_date")),
    Input(MEDICATIONS, ("patient_id", "start_date")),
    _RESULT_DAYS,
)
# What `diagnoses_of` reads.
DATED_DIAGNOSES = (
    Input(CLAIMS, (*DIAGNOSES.columns, "setting"), needs="diagnosis_codes"),
    Input(CONDITIONS, ("patient_id", "condition_date", "code_system", "code", "status", "setting")),
)
# What it takes to tell who has a condition. A lone code lapses at any later contact.
CONDITION_EVIDENCE = (
    *DATED_DIAGNOSES,
    *DRUGS,
    Input(CLAIMS, ("patient_id", "start_date", "status", "setting")),
    Input(MEDICATIONS, ("patient_id", "start_date", "setting")),
    Input(VISITS, ("patient_id", "visit_date", "hypertension", "diabetes")),
    _RESULT_DAYS,
    Input(STATEMENTS, STATEMENTS.names),
)
# A patient's whole record. Steps that read just this share one pass over the sources each night.
WHOLE_RECORD = combined(
    Input(PATIENTS, ("patient_id", "death_date")), *READINGS, *CONDITION_EVIDENCE
)
