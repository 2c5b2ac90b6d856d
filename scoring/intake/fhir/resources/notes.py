"""DocumentReference and DiagnosticReport. US Core has servers give many notes as both."""

from collections.abc import Iterable

from scoring.intake.fhir.attachments import text_of, why_no_text
from scoring.intake.fhir.concepts import (
    ABSENT,
    CodeableConcept,
    concept,
)
from scoring.intake.fhir.datatypes import Attachment, Element, Period, Reference
from scoring.intake.fhir.reading import Reading
from scoring.intake.fhir.references import alias
from scoring.intake.fhir.resources.base import Link, Resource, contained_of
from scoring.intake.fhir.resources.observations import Observation
from scoring.intake.fhir.rows import NoteRow, ObservationRow, Row


def _events(
    subject: Reference | None, text: str, encounter: Reference | None, *times: str
) -> list[str]:
    """Two notes are one if they share their patient and text, and their Encounter or a day."""
    if not subject or not text:
        return []
    note = alias("", subject.reference, text.strip())
    occasions = {time[:10] for time in times}
    # A contained Encounter's id tells nothing.
    if encounter and not encounter.reference.startswith("#"):
        occasions.add(encounter.reference)
    return [
        alias("DocumentReference", note, occasion) for occasion in sorted(occasions) if occasion
    ]


class Content(Element):
    attachment: Attachment | None = None


class Context(Element):
    encounter: tuple[Reference, ...] = ()
    period: Period | None = None


class Relation(Element):
    code: str = ""
    target: Reference | None = None


class DocumentReference(Resource):
    """One that is merely `superseded` stands: some servers call every note but the latest so."""

    gives = (NoteRow,)

    doc_status: str = ""
    type: CodeableConcept = ABSENT
    subject: Reference | None = None
    date: str = ""
    relates_to: tuple[Relation, ...] = ()
    content: tuple[Content, ...] = ()
    context: Context | None = None

    def links(self) -> Iterable[Link]:
        targets = [(relation.target, "DocumentReference") for relation in self.relates_to]
        return [(self.subject, "Patient"), (self._encounter(), "Encounter"), *targets]

    def replaces(self) -> list[str]:
        return [
            one.target.reference
            for one in self.relates_to
            if one.code == "replaces" and one.target
            if one.target.reference.startswith("DocumentReference/")
        ]

    def is_void(self) -> bool:
        return "entered-in-error" in (self.status, self.doc_status)

    def read(self, reading: Reading) -> list[NoteRow]:
        attachments = [content.attachment for content in self.content if content.attachment]
        patient = reading.patient(self.subject)
        if not patient:
            return []
        text = text_of(attachments, reading.options.charset)
        if not text:
            reading.remark(why_no_text(attachments))
            return []
        began = self.context.period.start if self.context and self.context.period else ""
        time = self.date or attachments[0].creation or began
        day = reading.required_day(time, self._encounter())
        if not day:
            return []
        entry = reading.entry
        entry.aliases = (
            " ".join(_events(self.subject, text, self._encounter(), time, began)) or None
        )
        return [NoteRow(entry.reference, patient, day, concept(self.type).words, text)]

    def _encounter(self) -> Reference | None:
        return self.context.encounter[0] if self.context and self.context.encounter else None


class DiagnosticReport(Resource):
    """Its results are Observations of their own, and are read here only if it contains them."""

    gives = (NoteRow, ObservationRow)
    void_statuses = ("entered-in-error", "cancelled")

    code: CodeableConcept = ABSENT
    subject: Reference | None = None
    encounter: Reference | None = None
    effective_date_time: str = ""
    effective_period: Period | None = None
    issued: str = ""
    conclusion: str = ""
    presented_form: tuple[Attachment, ...] = ()

    def links(self) -> Iterable[Link]:
        return ((self.subject, "Patient"), (self.encounter, "Encounter"))

    def originals(self, charset: str) -> list[str]:
        return self._events(text_of(self.presented_form, charset))

    def read(self, reading: Reading) -> list[Row]:
        patient = reading.patient(self.subject)
        if not patient:
            return []
        attached = text_of(self.presented_form, reading.options.charset)
        text = attached or self.conclusion.strip()
        results = [one for one in contained_of(self.contained, Observation) if not one.is_void()]
        if self.presented_form and not attached:
            reading.remark(why_no_text(self.presented_form))
        day = (text or results) and reading.required_day(self._time(), self.encounter)
        if not day:
            return []
        reference = reading.entry.reference
        setting = reading.setting(self.encounter) if results else None
        rows: list[Row] = []
        for result in results:
            result_day = reading.first_day(result.time()) or day
            rows += result.rows(reference, patient, result_day, setting, earlier=len(rows))
        if text and not reading.repeats(self._events(attached)):
            rows.append(NoteRow(reference, patient, day, concept(self.code).words, text))
        return rows

    def _time(self) -> str:
        began = self.effective_period.start if self.effective_period else ""
        return self.effective_date_time or began or self.issued

    def _events(self, text: str) -> list[str]:
        return _events(self.subject, text, self.encounter, self._time(), self.issued)
