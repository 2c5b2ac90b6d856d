"""Encounter. It gives no row, and lends its setting and its day to what was recorded in it."""

from collections.abc import Iterable

import msgspec

from scoring.intake.fhir.datatypes import Coding, Identifier, Period, Reference
from scoring.intake.fhir.reading import Reading
from scoring.intake.fhir.references import aliases_of
from scoring.intake.fhir.resources.base import Link, Resource
from scoring.intake.fhir.rows import Row

# HL7 v3's ActEncounterCode, v2's patient class, and the words of sites that use neither.
_CLASSES = {
    "inpatient": ("imp", "acute", "nonac", "ss", "obsenc", "i", "inpatient", "inpatient encounter"),
    "emergency": ("emer", "e", "emergency"),
    "outpatient": ("amb", "vr", "prenc", "o", "outpatient", "ambulatory", "wellness"),
}
_SETTINGS = {word: setting for setting, words in _CLASSES.items() for word in words}


class Encounter(Resource):
    identifier: tuple[Identifier, ...] = ()
    class_: Coding | None = msgspec.field(default=None, name="class")
    subject: Reference | None = None
    period: Period | None = None

    def links(self) -> Iterable[Link]:
        return ((self.subject, "Patient"),)

    def read(self, reading: Reading) -> list[Row]:
        entry = reading.entry
        if self.subject:
            reading.patient(self.subject)
        entry.aliases = " ".join(aliases_of("Encounter", self.identifier)) or None
        if self.period:
            entry.first_day = reading.first_day(self.period.start or self.period.end)
        if self.class_:
            code, words = self.class_.code.lower(), self.class_.display.lower()
            entry.setting = _SETTINGS.get(code) or _SETTINGS.get(words, "other")
        return []
