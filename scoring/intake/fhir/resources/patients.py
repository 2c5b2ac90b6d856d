"""Patient."""

from collections.abc import Iterable

from scoring.intake.fhir.datatypes import Element, Extension, Identifier, Reference, extension_of
from scoring.intake.fhir.reading import Reading
from scoring.intake.fhir.references import aliases_of
from scoring.intake.fhir.resources.base import Link, Resource
from scoring.intake.fhir.rows import PatientRow

_GENDERS = {"male": "male", "female": "female", "other": "other"}
_BIRTH_SEXES = {"M": "male", "F": "female"}


class PatientLink(Element):
    other: Reference | None = None
    type: str = ""


class Patient(Resource):
    gives = (PatientRow,)

    extension: tuple[Extension, ...] = ()
    identifier: tuple[Identifier, ...] = ()
    gender: str = ""
    birth_date: str = ""
    deceased_boolean: bool = False
    deceased_date_time: str = ""
    general_practitioner: tuple[Reference, ...] = ()
    managing_organization: Reference | None = None
    link: tuple[PatientLink, ...] = ()

    def links(self) -> Iterable[Link]:
        return ((self._successor(), "Patient"),)

    def read(self, reading: Reading) -> list[PatientRow]:
        entry = reading.entry
        entry.aliases = " ".join(aliases_of("Patient", self.identifier)) or None
        # A record that was merged into another lends that one's id to whatever names it.
        successor = self._successor()
        if successor and reading.patient(successor) not in (None, self.id):
            return []
        entry.patient_id = self.id
        entry.first_day = reading.calendar.birthday(self.birth_date)
        death = reading.first_day(self.deceased_date_time)
        if self.deceased_boolean and not death:
            death = reading.latest_possible_day(self.meta)
        row = PatientRow(
            patient_id=self.id,
            birth_date=entry.first_day,
            sex=self._sex(),
            death_date=death,
            race=self._race(),
            clinic=_name_of(self.managing_organization),
            clinician=next(map(_name_of, self.general_practitioner), None),
        )
        return [row]

    def _successor(self) -> Reference | None:
        return next((link.other for link in self.link if link.type == "replaced-by"), None)

    def _sex(self) -> str | None:
        """The models learned from sex, so US Core's birth sex comes before the gender."""
        birth_sex = extension_of(self.extension, "us-core-birthsex").value_code
        return _BIRTH_SEXES.get(birth_sex) or _GENDERS.get(self.gender.lower())

    def _race(self) -> str | None:
        race = extension_of(self.extension, "race")
        coding = extension_of(race.extension, "ombCategory").value_coding or race.value_coding
        return (
            extension_of(race.extension, "text").value_string or (coding and coding.display) or None
        )


def _name_of(reference: Reference | None) -> str | None:
    return reference.display or reference.reference or None if reference else None
