"""Coverage and ExplanationOfBenefit, as base FHIR, CARIN and Blue Button write them."""

from collections.abc import Iterable

from scoring.intake.fhir.code_systems import DIAGNOSES, DRUGS, best_codes
from scoring.intake.fhir.datatypes import CodeableConcept, Period, Reference
from scoring.intake.fhir.reading import Reading
from scoring.intake.fhir.resources.base import Link, Resource
from scoring.intake.fhir.resources.claim_parts import (
    Adjudication,
    Diagnosis,
    Item,
    Payment,
    SupportingInfo,
    paid_in,
    stated_setting,
    usual_setting,
)
from scoring.intake.fhir.rows import ClaimRow, Row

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

    type: CodeableConcept | None = None
    sub_type: CodeableConcept | None = None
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
        yield from ((self.patient, "Patient"), (self._encounter(), "Encounter"))
        yield from ((diagnosis.diagnosis_reference, "Condition") for diagnosis in self.diagnosis)

    def is_void(self) -> bool:
        """A preauthorization or a predetermination is about care that has not been given."""
        return super().is_void() or self.use != "claim"

    def read(self, reading: Reading) -> list[ClaimRow]:
        patient = reading.patient(self.patient)
        if not patient:
            return []
        items = self.item or (Item(),)
        setting = self._setting(reading)
        rows: list[ClaimRow] = []
        for item, paid in zip(items, self._payments(items), strict=True):
            period = self._period(item, setting)
            start = reading.required_day(period.start, None)
            if not start:
                return []
            end = reading.last_day(period.end)
            drug_system, drugs = best_codes(item.product_or_service or item.service, DRUGS)
            for extra, (system, codes) in enumerate(self._diagnoses(item, items, reading).items()):
                number, status = len(rows) + 1, self._status()
                row = ClaimRow(
                    reading.entry.reference, number, patient, setting, start, end, status
                )
                row.diagnosis_system, row.diagnosis_codes = system, " ".join(codes) or None
                # A line has one system of diagnoses. Any other gets a line with nothing else.
                if not extra:
                    row.paid_amount = paid and round(paid, _DECIMALS)
                    if drug_system in DRUGS:
                        row.drug_system, row.drug_codes = drug_system, " ".join(drugs)
                rows.append(row)
        return rows

    def _encounter(self) -> Reference | None:
        for item in self.item:
            if item.encounter:
                return item.encounter[0]
        return None

    def _setting(self, reading: Reading) -> str:
        kinds = {code.lower() for one in (self.type, self.sub_type) if one for code in one.codes()}
        if stated := stated_setting(kinds, self.supporting_info):
            return stated
        if setting := reading.setting(self._encounter()):
            return _CLAIM_SETTINGS.get(setting, setting)
        return usual_setting(kinds, self.item)

    def _period(self, item: Item, setting: str) -> Period:
        """A stay's lines are each dated by one day of it, and the stay is what we need."""
        if item.serviced_period and item.serviced_period.start:
            return item.serviced_period
        billed = (
            self.billable_period if self.billable_period and self.billable_period.start else None
        )
        if item.serviced_date and not (billed and setting == "inpatient"):
            return Period(start=item.serviced_date, end=item.serviced_date)
        return billed or Period(start=self.created)

    def _status(self) -> str:
        if self.status == "cancelled":
            return "reversed"
        payment = self.payment.type.codes() if self.payment and self.payment.type else set()
        return "denied" if "denied" in payment or self.outcome == "error" else "paid"

    def _payments(self, items: tuple[Item, ...]) -> list[float | None]:
        """Each line's. Where the lines do not add up to the claim's, the first line has it all."""
        lines = [paid_in(item.adjudication) for item in items]
        stated = self.payment.amount.value if self.payment and self.payment.amount else None
        whole = paid_in(self.total) if stated is None else stated
        if whole is None or (any(lines) and abs(sum(filter(None, lines)) - whole) < 0.01):
            return lines
        return [whole, *[None] * (len(items) - 1)]

    def _diagnoses(
        self, item: Item, items: tuple[Item, ...], reading: Reading
    ) -> dict[str | None, list[str]]:
        """The line's codes by system. The first line also has those that no line points to."""
        by_system: dict[str | None, list[str]] = {}
        for diagnosis in self.diagnosis:
            is_left_over = item is items[0] and not any(one.is_for(diagnosis) for one in items)
            if item.is_for(diagnosis) or is_left_over:
                system, codes = best_codes(diagnosis.diagnosis_codeable_concept, DIAGNOSES)
                if not codes and diagnosis.diagnosis_reference:
                    condition = reading.borrow(diagnosis.diagnosis_reference.reference)
                    system, codes = condition.code_system, (condition.code or "").split()
                if codes:
                    by_system.setdefault(system, []).extend(codes)
        return by_system or {None: []}
