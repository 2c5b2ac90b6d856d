"""Condition."""

from collections.abc import Iterable

from scoring.intake.fhir.concepts import (
    ABSENT,
    CodeableConcept,
    concept,
)
from scoring.intake.fhir.datatypes import (
    Extension,
    Period,
    Reference,
    extension_of,
)
from scoring.intake.fhir.ledger import Entry
from scoring.intake.fhir.reading import Reading, Remark
from scoring.intake.fhir.resources.base import Link, Resource
from scoring.intake.fhir.rows import ConditionRow, row_id

_SUSPECTED = {"unconfirmed", "provisional", "differential"}
# US Core's two lists, and Epic's past medical history.
_LISTS = {"problem-list-item", "health-concern", "medical-history"}
_PAST = {"resolved", "inactive", "remission"}


class Condition(Resource):
    gives = (ConditionRow,)

    extension: tuple[Extension, ...] = ()
    clinical_status: CodeableConcept = ABSENT
    verification_status: CodeableConcept = ABSENT
    category: tuple[CodeableConcept, ...] = ()
    code: CodeableConcept = ABSENT
    subject: Reference | None = None
    encounter: Reference | None = None
    onset_date_time: str = ""
    onset_period: Period | None = None
    abatement_date_time: str = ""
    recorded_date: str = ""

    def links(self) -> Iterable[Link]:
        return ((self.subject, "Patient"), (self.encounter, "Encounter"))

    def is_void(self) -> bool:
        return "entered-in-error" in _codes(self.verification_status)

    def read(self, reading: Reading) -> list[ConditionRow]:
        """One term can need several codes, as diabetic kidney disease does. Each is a row."""
        patient = reading.patient(self.subject)
        if not patient:
            return []
        system, codes = concept(self.code).diagnoses
        if not codes:
            reading.remark(Remark.NO_CODE)
            return []
        entry = reading.entry
        self.lend(entry, reading)
        status = self._status()
        day = self._day(reading)
        # An entry of the problem list is about the patient, whichever visit it was made in.
        is_problem = any(_LISTS & concept(one).codes for one in self.category)
        setting = None if is_problem else reading.setting(self.encounter)
        return [
            ConditionRow(row_id(entry.reference, n), patient, day, system, code, status, setting)
            for n, code in enumerate(codes, start=1)
        ]

    def lend(self, entry: Entry, reading: Reading) -> None:
        system, codes = concept(self.code).diagnoses
        if codes and self._status() not in ("refuted", "suspected"):
            entry.code_system, entry.code = system, " ".join(codes)

    def _status(self) -> str:
        verification, clinical = _codes(self.verification_status), _codes(self.clinical_status)
        if "refuted" in verification:
            return "refuted"
        if verification & _SUSPECTED:
            return "suspected"
        return (
            "resolved"
            if clinical & _PAST or (self.abatement_date_time and not clinical)
            else "active"
        )

    def _day(self, reading: Reading) -> str:
        onset = self.onset_date_time or (self.onset_period.start if self.onset_period else "")
        asserted = extension_of(self.extension, "condition-assertedDate").value_date_time
        return (
            reading.first_day(onset or asserted or self.recorded_date)
            or reading.day_of(self.encounter)
            or reading.first_day(self.abatement_date_time)
            or reading.latest_possible_day(self.meta)
        )


def _codes(status: CodeableConcept) -> set[str]:
    read = concept(status)
    return read.codes or ({read.text.lower().replace(" ", "-")} if read.text else set())
