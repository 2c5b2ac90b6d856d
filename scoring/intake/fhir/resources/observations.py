"""Observation. Its own value and that of each component are rows, as they were reported."""

from collections.abc import Iterable
from functools import lru_cache

from scoring.contract.vocabulary.code_systems import system_named
from scoring.contract.vocabulary.observation_codes import MEANINGS, SMOKING_ANSWERS
from scoring.intake.fhir.concepts import (
    ABSENT,
    CACHED,
    RESULTS,
    CodeableConcept,
    Concept,
    concept,
)
from scoring.intake.fhir.datatypes import (
    Element,
    Period,
    Quantity,
    Range,
    Reference,
)
from scoring.intake.fhir.reading import Reading, Remark
from scoring.intake.fhir.references import alias, plain
from scoring.intake.fhir.resources.base import Link, Resource
from scoring.intake.fhir.rows import ObservationRow, row_id

# Systolic and diastolic, which servers often give both in a panel and alone.
_PRESSURES = ("8480-6", "8462-4")
_KNOWN_ANSWERS = {*MEANINGS, *" ".join(map(" ".join, SMOKING_ANSWERS.values())).split()}

Value = tuple[str | None, str | None]


class Component(Element):
    code: CodeableConcept = ABSENT
    value_quantity: Quantity | None = None
    value_codeable_concept: CodeableConcept = ABSENT
    value_string: str = ""
    value_boolean: bool | None = None
    value_integer: int | None = None
    value_range: Range | None = None
    value_date_time: str = ""
    data_absent_reason: Element | None = None


class Observation(Resource):
    gives = (ObservationRow,)
    void_statuses = ("entered-in-error", "cancelled")

    subject: Reference | None = None
    focus: tuple[Reference, ...] = ()
    encounter: Reference | None = None
    effective_date_time: str = ""
    effective_instant: str = ""
    effective_period: Period | None = None
    issued: str = ""
    component: tuple[Component, ...] = ()
    # As in a component.
    code: CodeableConcept = ABSENT
    value_quantity: Quantity | None = None
    value_codeable_concept: CodeableConcept = ABSENT
    value_string: str = ""
    value_boolean: bool | None = None
    value_integer: int | None = None
    value_range: Range | None = None
    value_date_time: str = ""
    data_absent_reason: Element | None = None

    def links(self) -> Iterable[Link]:
        return ((self.subject, "Patient"), (self.encounter, "Encounter"))

    def originals(self, charset: str) -> list[str]:
        code = None if self.component else _code_of(concept(self.code))[1]
        return [self._event(code, _value_of(self)[0])] if code in _PRESSURES else []

    def read(self, reading: Reading) -> list[ObservationRow]:
        patient = reading.patient(self.subject)
        day = patient and reading.required_day(self.time(), self.encounter)
        if not patient or not day:
            return []
        if self.focus and self._is_of_another_person():
            reading.remark(Remark.OF_ANOTHER)
            return []
        rows = self.rows(reading.entry.reference, patient, day, reading.setting(self.encounter))
        if not rows:
            reading.remark(Remark.NO_VALUE if self.code else Remark.NO_CODE)
        elif self.component:
            events = (self._event(row.code, row.value) for row in rows if row.code in _PRESSURES)
            reading.entry.aliases = " ".join(events) or None
        elif rows[0].code in _PRESSURES and reading.repeats(self.originals("")):
            return []
        return rows

    def _is_of_another_person(self) -> bool:
        """Such as a mother's pressure in her child's chart."""
        own = self.subject.reference if self.subject else ""
        names = (plain(one.reference) for one in self.focus)
        return any(
            name.startswith(("Patient/", "RelatedPerson/")) and name != own for name in names
        )

    def time(self) -> str:
        period = self.effective_period
        return (
            self.effective_date_time
            or self.effective_instant
            or (period and (period.start or period.end))
            or self.issued
        )

    def rows(
        self, reference: str, patient: str, day: str, setting: str | None, earlier: int = 0
    ) -> list[ObservationRow]:
        rows: list[ObservationRow] = []
        parts: tuple[Observation | Component, ...] = (self, *self.component)
        for part in parts:
            system, code = _code_of(concept(part.code))
            value, unit = _value_of(part)
            if code and (value or _is_its_own_answer(part, code)):
                key = row_id(reference, earlier + len(rows) + 1)
                rows.append(ObservationRow(key, patient, day, system, code, value, unit, setting))
        return rows

    def _event(self, code: str | None, value: str | None) -> str:
        subject = self.subject.reference if self.subject else ""
        return alias(
            "Observation", subject, self.time(), code or "", (value or "").removesuffix(".0")
        )


@lru_cache(maxsize=CACHED)
def _code_of(asked: Concept) -> tuple[str | None, str | None]:
    """The first coding that we understand, or else the best. A site can map mere words too."""
    for coding in asked.codings:
        if coding.code in MEANINGS and system_named(coding.system) in RESULTS:
            return system_named(coding.system), coding.code
    system, codes = asked.best(RESULTS)
    return system, codes[0] if codes else asked.words


def _value_of(part: Observation | Component) -> Value:
    if part.value_quantity:
        return _measured(part.value_quantity, part.value_quantity.comparator)
    if part.value_codeable_concept:
        return _answer(concept(part.value_codeable_concept)), None
    if part.value_range:
        return _between(part.value_range)
    if part.value_boolean is not None:
        return str(part.value_boolean).lower(), None
    if part.value_integer is not None:
        return str(part.value_integer), None
    return part.value_string or part.value_date_time or None, None


def _measured(quantity: Quantity, comparator: str) -> Value:
    if quantity.value is None:
        return None, None
    is_ucum = quantity.code and system_named(quantity.system) == "ucum"
    unit = quantity.code if is_ucum else quantity.unit or quantity.code or None
    digits = str(quantity.value)
    # 1.2e2 is written out, unless that would be absurdly long.
    if "E" in digits and abs(quantity.value.adjusted()) < 20:
        digits = f"{quantity.value:f}"
    return comparator + digits, unit


def _between(bounds: Range) -> Value:
    low, unit = _measured(bounds.low or Quantity(), "")
    high, high_unit = _measured(bounds.high or Quantity(), "")
    if low and high:
        return f"{low}-{high}", unit or high_unit
    return (f">={low}", unit) if low else (high and f"<={high}", high_unit)


@lru_cache(maxsize=CACHED)
def _answer(answer: Concept) -> str | None:
    """A code that we understand is surer than its words. Any other is less use than they are."""
    codes = [coding.code for coding in answer.codings if coding.code]
    known = [code for code in codes if code in _KNOWN_ANSWERS]
    return next(iter(known), None) or answer.words or next(iter(codes), None)


def _is_its_own_answer(part: Observation | Component, code: str) -> bool:
    """As the finding "ex-smoker" is."""
    return code in MEANINGS and bool(MEANINGS[code].answer) and not part.data_absent_reason
