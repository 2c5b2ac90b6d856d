"""Encounter. It gives no row, and lends its setting and its day to what was recorded in it."""

import re
from collections.abc import Iterable

import msgspec

from scoring.intake.fhir.concepts import CodeableConcept, concept
from scoring.intake.fhir.datatypes import Coding, Identifier, Period, Reference
from scoring.intake.fhir.ledger import Entry
from scoring.intake.fhir.reading import Reading, Remark
from scoring.intake.fhir.references import aliases_of
from scoring.intake.fhir.resources.base import Link, Resource
from scoring.intake.fhir.rows import Row

# HL7 v3's ActEncounterCode, v2's patient class, and the words of sites that use neither.
_CLASSES = {
    "inpatient": ("imp", "acute", "nonac", "ss", "obsenc", "i", "inpatient", "inpatient encounter"),
    "emergency": ("emer", "e", "emergency"),
    "outpatient": ("amb", "vr", "prenc", "o", "outpatient", "ambulatory", "wellness"),
    "other": ("hh", "fld"),
}
_SETTINGS = {word: setting for setting, words in _CLASSES.items() for word in words}
# Under any other class, the patient's status is among the types. The first that fits decides, since
# a stay that began as an emergency has both.
_TYPES = {
    "inpatient": re.compile(r"\binpatient\b|^observation$|^surgery admit$"),
    "emergency": re.compile(r"^emergency\b"),
    "outpatient": re.compile(r"\boutpatient\b|^office visit$"),
}
# These are the last resort: Epic also calls a finished emergency visit a discharge.
_EPIC_CLASSES = {
    "admission": "inpatient",
    "discharge": "inpatient",
    "appointment": "outpatient",
    "hov": "outpatient",
    "support op encounter": "other",
    "surgery log": "other",
}


class Encounter(Resource):
    identifier: tuple[Identifier, ...] = ()
    class_: Coding | None = msgspec.field(default=None, name="class")
    type: tuple[CodeableConcept, ...] = ()
    subject: Reference | None = None
    period: Period | None = None

    def links(self) -> Iterable[Link]:
        return ((self.subject, "Patient"),)

    def read(self, reading: Reading) -> list[Row]:
        entry = reading.entry
        if self.subject:
            reading.patient(self.subject)
        entry.aliases = " ".join(aliases_of("Encounter", self.identifier)) or None
        self.lend(entry, reading)
        return []

    def lend(self, entry: Entry, reading: Reading) -> None:
        if self.period:
            entry.first_day = reading.first_day(self.period.start or self.period.end)
        entry.setting = self._setting()
        if self.class_ and not entry.setting:
            reading.remark(Remark.NO_SETTING)
            entry.setting = "other"

    def _setting(self) -> str | None:
        stated = self.class_ or Coding()
        words = stated.display.lower()
        if setting := _SETTINGS.get(stated.code.lower()) or _SETTINGS.get(words):
            return setting
        types = [(concept(one).words or "").lower() for one in self.type]
        fitting = (name for name, pattern in _TYPES.items() if any(map(pattern.search, types)))
        return next(fitting, None) or _EPIC_CLASSES.get(words)
