"""Code systems by our names for them, and the choice among a concept's several codings."""

import re
from functools import lru_cache

from scoring.intake.fhir.datatypes import CodeableConcept

# By a URL's ending or an OID. Sites also publish the ICDs and NDCs under URLs of their own.
_SYSTEMS = {
    "loinc": r"loinc\.org/?|2\.16\.840\.1\.113883\.6\.1",
    "snomed": r"snomed\.info/sct.*|2\.16\.840\.1\.113883\.6\.96",
    "icd10cm": r"icd-?10(-?cm)?|2\.16\.840\.1\.113883\.6\.(90|3)",
    "icd9cm": r"icd-?9(-?cm)?(/diagnosis)?|2\.16\.840\.1\.113883\.6\.(103|2|42)",
    "rxnorm": r"rxnorm|2\.16\.840\.1\.113883\.6\.88",
    "atc": r"\batc|2\.16\.840\.1\.113883\.6\.73",
    "ndc": r"\bndc|2\.16\.840\.1\.113883\.6\.69",
    "ucum": r"unitsofmeasure\.org/?|2\.16\.840\.1\.113883\.6\.8",
    # These say why there is no code.
    "absent": r"data-absent-reason|nullflavor",
}

# The best comes first. An ICD code is placed by its first characters, and SNOMED's only by a list.
DIAGNOSES = ("icd10cm", "icd9cm", "snomed")
DRUGS = ("rxnorm", "atc", "ndc")
RESULTS = ("loinc", "snomed")


@lru_cache(maxsize=1000)
def system_named(url: str) -> str | None:
    """A system that we do not know keeps its URL.

    >>> system_named("http://hl7.org/fhir/sid/icd-10-cm"), system_named("urn:Lab")
    ('icd10cm', 'urn:lab')
    """
    url = url.strip().lower()
    known = (name for name, ending in _SYSTEMS.items() if re.search(f"(?:{ending})$", url))
    return next(known, url or None)


def best_codes(
    concept: CodeableConcept | None, preferred: tuple[str, ...]
) -> tuple[str | None, list[str]]:
    """The best of the concept's systems, and its codes in that one. The others say the same."""
    by_system: dict[str | None, list[str]] = {}
    for coding in concept.coding if concept else ():
        system = system_named(coding.system)
        if coding.code and system != "absent":
            codes = by_system.setdefault(system, [])
            if coding.code not in codes:
                codes.append(coding.code)
    for system in (*preferred, *by_system):
        if system in by_system:
            return system, by_system[system]
    return None, []
