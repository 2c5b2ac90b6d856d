"""The codes of `observations` that we understand. Each measurement lists its own as well."""

from typing import NamedTuple

from scoring.contract.measurements import MEASUREMENTS

LOINC, SNOMED, ICD = "loinc", "snomed", "icd"
# Our own names for things serve as codes, in any system.
ANY_SYSTEM = "any"
# The system of a code that a site's map has given.
OURS = "mapped"

# What an observation can be about, besides a measurement.
BLOOD_PRESSURE = "blood_pressure"
FAMILY_HISTORY = "family_history_diabetes"
# Its value names a relative's disease.
RELATIVES_DISEASE = "family_history"
PREGNANT = "pregnant"
GESTATIONAL_AGE = "gestational_age"


class Meaning(NamedTuple):
    code: str
    system: str
    # A column of `visits`, or one of the names above.
    about: str
    # Of a result that names none.
    unit: str | None = None
    # Where the code is itself the answer, as "ex-smoker" is.
    answer: str | None = None


# Each answer's codes in SNOMED CT, and then in LOINC's list of answers.
SMOKING_ANSWERS = {
    "never": ("266919005 702979003", "LA18978-9"),
    "non_smoker": ("8392000 160618006 405746006", ""),
    "former": ("8517006 281018007 702975009", "LA15920-4"),
    "current": (
        "77176002 65568007 449868002 428041000124106 428071000124103 428061000124105",
        "LA18976-3 LA18977-1 LA18979-7 LA18981-3 LA18982-1",
    ),
}
FAMILY_HISTORY_SNOMED = "160303001 430678008 430679000 416855002"
PREGNANCY_SNOMED = "77386006 72892002 47200007 16356006 102875003"

_QUESTIONS = {
    # One value holds both pressures, as in 120/80.
    BLOOD_PRESSURE: {LOINC: "85354-9 55284-4 35094-2 18684-1", SNOMED: "75367002 163020007"},
    "smoking": {LOINC: "72166-2 11367-0 39240-7", SNOMED: "229819007 365980008 365981007"},
    "exercise": {},
    "drinking": {},
    FAMILY_HISTORY: {},
    RELATIVES_DISEASE: {LOINC: "8670-2 10157-6", SNOMED: "416471007"},
    PREGNANT: {LOINC: "82810-3 11449-6"},
    GESTATIONAL_AGE: {LOINC: "18185-9 11884-4 11885-1 49051-6", SNOMED: "57036006"},
}
# What is asked, the answer, a system, and its codes that say so.
_STATEMENTS = (
    *(("smoking", answer, SNOMED, snomed) for answer, (snomed, _) in SMOKING_ANSWERS.items()),
    (FAMILY_HISTORY, "yes", SNOMED, FAMILY_HISTORY_SNOMED),
    (FAMILY_HISTORY, "yes", ICD, "Z83.3 Z833 V18.0 V180"),
    (FAMILY_HISTORY, "no", SNOMED, "160274005"),
    (PREGNANT, "yes", SNOMED, PREGNANCY_SNOMED),
)


def _meanings() -> list[Meaning]:
    meanings = []
    for entry in MEASUREMENTS:
        meanings.append(Meaning(entry.name, ANY_SYSTEM, entry.name, entry.ucum))
        usual_unit = None if entry.needs_unit else entry.ucum
        for system, codes in ((LOINC, entry.loinc), (SNOMED, entry.snomed)):
            for code in codes:
                unit = entry.implied_units.get(code, usual_unit)
                meanings.append(Meaning(code, system, entry.name, unit))
    for about, by_system in _QUESTIONS.items():
        meanings.append(Meaning(about, ANY_SYSTEM, about))
        for system, listed in by_system.items():
            meanings += [Meaning(code, system, about) for code in listed.split()]
    for about, answer, system, listed in _STATEMENTS:
        meanings += [Meaning(code, system, about, answer=answer) for code in listed.split()]
    return meanings


MEANINGS = {meaning.code: meaning for meaning in _meanings()}
KNOWN_CODES = tuple(MEANINGS)
