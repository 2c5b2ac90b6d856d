"""The rows that resources give. Their fields are the columns of the source tables."""

from typing import ClassVar

import msgspec

from scoring.contract import sources
from scoring.contract.sources import Source

Key = tuple[str | int, ...]


def row_id(reference: str, number: int) -> str:
    """A resource's rows are numbered, so that their count is enough to find them all again.

    >>> row_id("Observation/a", 1), row_id("Observation/a", 2)
    ('Observation/a', 'Observation/a/2')
    """
    return reference if number == 1 else f"{reference}/{number}"


def listed(codes: str) -> str:
    """Codes that are separated by spaces, in Postgres's notation for an array.

    >>> listed("I10 E11.9")
    '{"I10","E11.9"}'
    """
    return f"{{{msgspec.json.encode(codes.split()).decode()[1:-1]}}}"


class Row(msgspec.Struct, array_like=True, gc=False):
    """Days and lists are text, which is what COPY wants."""

    source: ClassVar[Source]

    @staticmethod
    def key(reference: str, number: int) -> Key:
        return (row_id(reference, number),)


class PatientRow(Row):
    source = sources.PATIENTS
    patient_id: str
    birth_date: str | None
    sex: str | None
    death_date: str | None
    race: str | None
    clinic: str | None
    clinician: str | None

    @staticmethod
    def key(reference: str, number: int) -> Key:
        return (reference.removeprefix("Patient/"),)


class ConditionRow(Row):
    source = sources.CONDITIONS
    condition_id: str
    patient_id: str
    condition_date: str
    code_system: str | None
    code: str
    status: str
    setting: str | None


class MedicationRow(Row):
    source = sources.MEDICATIONS
    medication_id: str
    patient_id: str
    start_date: str
    end_date: str | None
    code_system: str | None
    code: str | None
    name: str | None
    setting: str | None


class ObservationRow(Row):
    source = sources.OBSERVATIONS
    observation_id: str
    patient_id: str
    observation_date: str
    code_system: str | None
    code: str
    value: str | None
    unit: str | None
    setting: str | None


class NoteRow(Row):
    source = sources.NOTES
    note_id: str
    patient_id: str
    note_date: str
    note_type: str | None
    text: str


class ClaimRow(Row):
    source = sources.CLAIMS
    claim_id: str
    line_number: int
    patient_id: str
    setting: str
    start_date: str
    end_date: str | None
    status: str
    paid_amount: float | None = None
    diagnosis_system: str | None = None
    diagnosis_codes: str | None = None
    drug_system: str | None = None
    drug_codes: str | None = None

    @staticmethod
    def key(reference: str, number: int) -> Key:
        return (reference, number)
