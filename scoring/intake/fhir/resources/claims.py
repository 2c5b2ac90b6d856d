"""Coverage and ExplanationOfBenefit, as base FHIR, CARIN and Blue Button write them."""

from collections.abc import Iterable

from scoring.intake.fhir.concepts import (
    ABSENT,
    DRUGS,
    CodeableConcept,
    concept,
)
from scoring.intake.fhir.datatypes import Period, Reference
from scoring.intake.fhir.reading import Reading
from scoring.intake.fhir.resources.base import Link, Resource
from scoring.intake.fhir.resources.claim_parts import (
    Adjudication,
    Diagnosis,
    Item,
    Payment,
    SupportingInfo,
    paid_in,
    setting_of_bill,
    setting_of_place,
    setting_of_type,
)
from scoring.intake.fhir.rows import ClaimRow, Row, listed

# A claim has no setting for emergencies, which are billed as outpatient care.
_CLAIM_SETTINGS = {"emergency": "outpatient"}
# Beyond these, an amount has only the noise of floating point.
_DECIMALS = 6


class Coverage(Resource):
    """Several can begin on one day, so the rows of `coverage` are made from their entries."""

    void_statuses = ("entered-in-error", "cancelled", "draft")

    beneficiary: Reference | None = None
    period: Period | None = None

    def links(self) -> Iterable[Link]:
        return ((self.beneficiary, "Patient"),)

    def read(self, reading: Reading) -> list[Row]:
        period = self.period or Period()
        if reading.patient(self.beneficiary):
            reading.entry.first_day = reading.required_day(period.start, None)
            reading.entry.last_day = reading.last_day(period.end)
        return []


class ExplanationOfBenefit(Resource):
    gives = (ClaimRow,)
    void_statuses = ("entered-in-error", "draft")

    type: CodeableConcept = ABSENT
    sub_type: CodeableConcept = ABSENT
    use: str = "claim"
    patient: Reference | None = None
    billable_period: Period | None = None
    created: str = ""
    outcome: str = ""
    supporting_info: tuple[SupportingInfo, ...] = ()
    diagnosis: tuple[Diagnosis, ...] = ()
    item: tuple[Item, ...] = ()
    total: tuple[Adjudication, ...] = ()
    payment: Payment | None = None

    def links(self) -> Iterable[Link]:
        conditions = [(one.diagnosis_reference, "Condition") for one in self.diagnosis]
        return [(self.patient, "Patient"), (self._encounter(), "Encounter"), *conditions]

    def is_void(self) -> bool:
        """A preauthorization or a predetermination is about care that has not been given."""
        return super().is_void() or self.use != "claim"

    def read(self, reading: Reading) -> list[ClaimRow]:
        patient = reading.patient(self.patient)
        if not patient:
            return []
        items = self.item or (Item(),)
        reference, setting, status = reading.entry.reference, self._setting(reading), self._status()
        diagnoses = self._diagnoses(items, reading)
        rows: list[ClaimRow] = []
        for item, paid, by_system in zip(items, self._payments(items), diagnoses, strict=True):
            began, ended = self._period(item, setting)
            start, end = reading.required_day(began, None), reading.last_day(ended)
            if not start:
                return []
            first = len(rows)
            # A line has one system of diagnoses. Any other gets a line with nothing else.
            for system, codes in by_system.items() or [(None, None)]:
                row = ClaimRow(reference, len(rows) + 1, patient, setting, start, end, status)
                row.diagnosis_system, row.diagnosis_codes = system, codes and listed(codes)
                rows.append(row)
            rows[first].paid_amount = paid and round(paid, _DECIMALS)
            system, drugs = concept(item.product_or_service or item.service).drugs
            if system in DRUGS:
                rows[first].drug_system, rows[first].drug_codes = system, listed(" ".join(drugs))
        return rows

    def _encounter(self) -> Reference | None:
        for item in self.item:
            if item.encounter:
                return item.encounter[0]
        return None

    def _setting(self, reading: Reading) -> str:
        kind = concept(self.type)
        stated = setting_of_type(kind, concept(self.sub_type))
        if stated := stated or setting_of_bill(self.supporting_info):
            return stated
        if setting := reading.setting(self._encounter()):
            return _CLAIM_SETTINGS.get(setting, setting)
        return setting_of_place(kind, self.item)

    def _period(self, item: Item, setting: str) -> tuple[str, str]:
        """A stay's lines are each dated by one day of it, and the stay is what we need."""
        served, billed = item.serviced_period, self.billable_period
        if served and served.start:
            return served.start, served.end
        if billed and billed.start and (setting == "inpatient" or not item.serviced_date):
            return billed.start, billed.end
        return item.serviced_date or self.created, item.serviced_date

    def _status(self) -> str:
        if self.status == "cancelled":
            return "reversed"
        is_denied = self.payment and "denied" in concept(self.payment.type).codes
        return "denied" if is_denied or self.outcome == "error" else "paid"

    def _payments(self, items: tuple[Item, ...]) -> list[float | None]:
        """Each line's. Where the lines do not add up to the claim's, the first line has it all."""
        stated = self.payment.amount.value if self.payment and self.payment.amount else None
        whole = paid_in(self.total) if stated is None else stated
        if whole is None or len(items) > 1:
            lines = [paid_in(item.adjudication) for item in items]
            if whole is None or (any(lines) and abs(sum(filter(None, lines)) - whole) < 0.01):
                return lines
        return [whole, *[None] * (len(items) - 1)]

    def _diagnoses(self, items: tuple[Item, ...], reading: Reading) -> list[dict[str | None, str]]:
        """Each line's codes by system. The first line also has those that no line points to."""
        lines: list[dict[str | None, str]] = [{} for _ in items]
        for diagnosis in self.diagnosis:
            system, named = concept(diagnosis.diagnosis_codeable_concept).diagnoses
            codes = " ".join(named)
            if not codes and diagnosis.diagnosis_reference:
                condition = reading.borrow(diagnosis.diagnosis_reference.reference)
                system, codes = condition.code_system, condition.code or ""
            pairs = zip(lines, items, strict=True)
            theirs = [line for line, item in pairs if diagnosis.sequence in item.diagnoses()]
            for line in (theirs or lines[:1]) if codes else ():
                line[system] = f"{line[system]} {codes}" if system in line else codes
        return lines
