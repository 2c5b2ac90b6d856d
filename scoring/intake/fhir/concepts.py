"""CodeableConcept: the choice among several codings.

An export repeats a few thousand concepts millions of times. So a resource keeps each as the text
that it came in, and each distinct text is decoded and weighed once.
"""

import msgspec

from scoring.contract.vocabulary.code_systems import system_named
from scoring.intake.fhir.datatypes import Coding, Element

CodeableConcept = msgspec.Raw
ABSENT = msgspec.Raw()
CACHED = 20_000

# The best comes first. An ICD code is placed by its first characters, and SNOMED's only by a list.
DIAGNOSES = ("icd10cm", "icd9cm", "snomed")
DRUGS = ("rxnorm", "atc", "ndc")
RESULTS = ("loinc", "snomed")


class _Fields(Element):
    coding: tuple[Coding, ...] = ()
    text: str = ""


class Concept:
    def __init__(self, fields: _Fields) -> None:
        self.codings = fields.coding
        self.text = fields.text
        self.codes = {coding.code for coding in self.codings if coding.code}
        self.words = self.text or next((c.display for c in self.codings if c.display), None)
        self.diagnoses = self.best(DIAGNOSES)
        self.drugs = self.best(DRUGS)

    def best(self, preferred: tuple[str, ...]) -> tuple[str | None, list[str]]:
        """The best of its systems, and its codes in that one. The others say the same."""
        by_system: dict[str | None, list[str]] = {}
        for coding in self.codings:
            system = system_named(coding.system)
            if coding.code and system != "absent":
                by_system.setdefault(system, []).append(coding.code)
        for system in (*preferred, *by_system):
            if system in by_system:
                return system, list(dict.fromkeys(by_system[system]))
        return None, []


class _Decoded(dict[bytes, Concept]):
    """It answers in half the time that `lru_cache` takes."""

    def __missing__(self, text: bytes) -> Concept:
        if len(self) >= CACHED:
            self.clear()
        fields: _Fields | None = msgspec.json.decode(text or b"null", type=_Fields | None)
        return self.setdefault(text, Concept(fields or _Fields()))


_DECODED = _Decoded()


def concept(text: CodeableConcept) -> Concept:
    """An absent one is empty."""
    # This is twice as quick as `bytes(text)`.
    return _DECODED[b"" + text]
