"""The rows that resources give. Their fields are the columns of the source tables."""

from collections.abc import Sequence
from itertools import chain
from typing import ClassVar

import msgspec
import polars as pl

from scoring.contract import sources
from scoring.contract.sources import Source

Key = tuple[str | int, ...]


def row_id(reference: str, number: int) -> str:
    """A resource's rows are numbered, so that their count is enough to find them all again.

    >>> row_id("Observation/a", 1), row_id("Observation/a", 2)
    ('Observation/a', 'Observation/a/2')
    """
    return reference if number == 1 else f"{reference}/{number}"


class Row(msgspec.Struct, gc=False):
    """Days are text, which is what COPY wants."""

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
    # Codes are separated by spaces.
    diagnosis_codes: str | None = None
    drug_system: str | None = None
    drug_codes: str | None = None

    @staticmethod
    def key(reference: str, number: int) -> Key:
        return (reference, number)


_NOT_TEXT = {
    "line_number": pl.Int32,
    "paid_amount": pl.Float64,
    "updated": pl.Float64,
    "parts": pl.Int32,
}


def frame_of(rows: Sequence[msgspec.Struct]) -> pl.DataFrame:
    """There is at least one, and all are of one type."""
    names = rows[0].__struct_fields__
    cells = list(chain.from_iterable(map(msgspec.structs.astuple, rows)))
    frame = pl.DataFrame(
        [
            pl.Series(name, cells[place :: len(names)], _NOT_TEXT.get(name, pl.String))
            for place, name in enumerate(names)
        ]
    )
    return frame.with_columns(pl.selectors.ends_with("_codes").as_expr().str.split(" "))
