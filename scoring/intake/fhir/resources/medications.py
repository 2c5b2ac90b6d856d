"""MedicationRequest and MedicationStatement."""

from collections.abc import Iterable

import msgspec

from scoring.intake.fhir.concepts import (
    ABSENT,
    CodeableConcept,
    concept,
)
from scoring.intake.fhir.datatypes import (
    Element,
    Period,
    Reference,
)
from scoring.intake.fhir.reading import Reading, Remark
from scoring.intake.fhir.references import alias
from scoring.intake.fhir.resources.base import Link, Resource, contained_of
from scoring.intake.fhir.resources.drugs import Drug, Medication, drug_of
from scoring.intake.fhir.rows import MedicationRow

_ENDED = ("stopped", "completed", "on-hold")
# Suggestions, which nobody has ordered.
_NOT_ORDERS = ("proposal", "option")
# Where the drug is taken, by the order's category. One for home may be written during a stay.
_SETTING_OF_CATEGORY = {
    "discharge": "outpatient",
    "community": "outpatient",
    "inpatient": "inpatient",
}


class Repeat(Element):
    bounds_period: Period | None = None


class Timing(Element):
    repeat: Repeat | None = None


class Dosage(Element):
    timing: Timing | None = None


class DispenseRequest(Element):
    validity_period: Period | None = None


class _Use(Resource):
    """What an order and a statement share."""

    gives = (MedicationRow,)

    subject: Reference | None = None
    medication_codeable_concept: CodeableConcept = ABSENT
    medication_reference: Reference | None = None

    def _rows(
        self, reading: Reading, period: Period, encounter: Reference | None
    ) -> list[MedicationRow]:
        patient = reading.patient(self.subject)
        if not patient:
            return []
        drug = self._drug(reading)
        if not drug.code and not drug.name:
            if not reading.entry.lacks:
                reading.remark(Remark.NO_CODE)
            return []
        end = reading.last_day(period.end)
        start = (
            reading.first_day(period.start)
            or reading.day_of(encounter)
            or end
            or reading.latest_possible_day(self.meta)
        )
        # With no end it would be read as still being taken. Its first day is all that is sure.
        if not end and self.status in _ENDED:
            end = start
        return [MedicationRow(reading.entry.reference, patient, start, end, *drug, None)]

    def _drug(self, reading: Reading) -> Drug:
        reference = self.medication_reference
        if not reference:
            return drug_of(concept(self.medication_codeable_concept))
        entry = reading.borrow(reference.reference)
        return Drug(entry.code_system, entry.code, entry.name or reference.display or None)

    def _event(self, start: str) -> str:
        """The same drug for the same patient, from the same day."""
        _, code, name = drug_of(concept(self.medication_codeable_concept))
        if self.medication_reference:
            code = self.medication_reference.reference
            # A contained Medication's id tells nothing.
            if code.startswith("#"):
                drugs = contained_of(self.contained, Medication)
                code = msgspec.json.encode([(one.code, one.ingredient) for one in drugs]).decode()
        subject = self.subject.reference if self.subject else ""
        return alias("MedicationRequest", subject, start[:10], code or name or "")


class MedicationRequest(_Use):
    void_statuses = ("entered-in-error", "cancelled", "draft")

    intent: str = ""
    category: tuple[CodeableConcept, ...] = ()
    do_not_perform: bool = False
    encounter: Reference | None = None
    authored_on: str = ""
    dosage_instruction: tuple[Dosage, ...] = ()
    dispense_request: DispenseRequest | None = None

    def links(self) -> Iterable[Link]:
        medication = (self.medication_reference, "Medication")
        return ((self.subject, "Patient"), (self.encounter, "Encounter"), medication)

    def is_void(self) -> bool:
        return super().is_void() or self.do_not_perform or self.intent in _NOT_ORDERS

    def read(self, reading: Reading) -> list[MedicationRow]:
        period = self._period()
        if rows := self._rows(reading, period, self.encounter):
            reading.entry.aliases = self._event(period.start)
            # A statement gets none, since one that is made in hospital lists the drugs from home.
            rows[0].setting = self._stated_setting() or reading.setting(self.encounter)
        return rows

    def _stated_setting(self) -> str | None:
        codes = {code for category in self.category for code in concept(category).codes}
        for code, setting in _SETTING_OF_CATEGORY.items():
            if code in codes:
                return setting
        return None

    def _period(self) -> Period:
        periods = []
        for dosage in self.dosage_instruction:
            if dosage.timing and dosage.timing.repeat and dosage.timing.repeat.bounds_period:
                periods.append(dosage.timing.repeat.bounds_period)
        if not periods and self.dispense_request and self.dispense_request.validity_period:
            periods = [self.dispense_request.validity_period]
        if not periods:
            return Period(start=self.authored_on)
        # A taper has several periods, one after another.
        return Period(start=self.authored_on or periods[0].start, end=periods[-1].end)


class MedicationStatement(_Use):
    void_statuses = ("entered-in-error", "not-taken", "intended")

    based_on: tuple[Reference, ...] = ()
    derived_from: tuple[Reference, ...] = ()
    context: Reference | None = None
    effective_date_time: str = ""
    effective_period: Period | None = None
    date_asserted: str = ""

    def links(self) -> Iterable[Link]:
        yield from ((self.subject, "Patient"), (self.context, "Encounter"))
        yield self.medication_reference, "Medication"
        yield from ((order, "MedicationRequest") for order in (*self.based_on, *self.derived_from))

    def originals(self, charset: str) -> list[str]:
        sources = (source.reference for source in (*self.based_on, *self.derived_from))
        orders = [name for name in sources if name.startswith("MedicationRequest/")]
        return [*orders, self._event(self._period().start)]

    def read(self, reading: Reading) -> list[MedicationRow]:
        rows = self._rows(reading, self._period(), self.context)
        return [] if rows and reading.repeats(self.originals("")) else rows

    def _period(self) -> Period:
        period = self.effective_period or Period(start=self.effective_date_time)
        return Period(start=period.start or period.end or self.date_asserted, end=period.end)
