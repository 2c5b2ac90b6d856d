"""A diagnosis or a drug in a clinician's words. Training stores these in the version."""

from scoring.models.claims.features.concepts import ATC, NAMED
from scoring.models.claims.features.definitions import Concept
from scoring.patient.drugs import DRUG_CLASSES

# In our own words, by the start of the ATC code. The longest start that fits is taken.
_ATC_GROUPS = {
    "A": "Drug for the gut or metabolism",
    "A02": "Drug for stomach acid",
    "A06": "Laxative",
    "A10": "Glucose-lowering drug",
    "A11": "Vitamin",
    "A12": "Mineral supplement",
    "B": "Drug for the blood",
    "B01": "Drug against clots",
    "B03": "Drug for anemia",
    "C": "Drug for the heart or vessels",
    "C01B": "Antiarrhythmic drug",
    "C01D": "Drug for angina",
    "C03": "Diuretic",
    "C09": "Drug that blocks angiotensin",
    "C10": "Lipid-lowering drug",
    "D": "Drug for the skin",
    "G": "Urinary, genital or sex hormone drug",
    "G03": "Sex hormone",
    "G04": "Drug for the bladder or prostate",
    "H": "Hormone",
    "H02": "Corticosteroid",
    "H03": "Thyroid drug",
    "J": "Drug against infection",
    "J01": "Antibiotic",
    "J07": "Vaccine",
    "L": "Drug for cancer or the immune system",
    "M": "Drug for muscles, joints or bones",
    "M01": "Anti-inflammatory drug",
    "M04": "Drug for gout",
    "M05": "Drug for bone disease",
    "N": "Drug for the nervous system",
    "N02": "Painkiller",
    "N02A": "Opioid",
    "N03": "Antiseizure drug",
    "N04": "Drug for Parkinson's disease",
    "N05": "Sedative",
    "N05A": "Antipsychotic",
    "N06A": "Antidepressant",
    "N06D": "Drug for dementia",
    "P": "Drug against parasites",
    "R": "Drug for the airways",
    "R03": "Drug for asthma or COPD",
    "R06": "Antihistamine",
    "S": "Drug for the eye or ear",
}


def describe(concept: Concept) -> str:
    """
    >>> describe(Concept.drug_class("ace_inhibitor"))
    'ACE inhibitor'
    >>> describe(Concept("drug", "atc", "A10BA")), describe(Concept("drug", "atc", "N02BE"))
    ('Metformin (ATC A10BA)', 'Painkiller (ATC N02BE)')
    """
    if concept.is_icd10_category:
        return _describe_category(concept.code)
    if concept.system == ATC:
        return f"{_capitalized(_atc_group(concept.code))} (ATC {concept.code})"
    if concept.system == NAMED:
        return f"Drug: {concept.code}"
    if not concept.system:
        return _capitalized(DRUG_CLASSES[concept.code].words)
    return f"{concept.kind.capitalize()} {concept.code} ({concept.system.upper()})"


def _capitalized(words: str) -> str:
    return words[0].upper() + words[1:]


def _atc_group(code: str) -> str:
    for entry in DRUG_CLASSES.values():
        if code.startswith(entry.atc):
            return entry.words
    starts = (code[:length] for length in range(len(code), 0, -1))
    return next((_ATC_GROUPS[start] for start in starts if start in _ATC_GROUPS), "Other drug")


def _describe_category(code: str) -> str:
    # It takes two seconds to load.
    import simple_icd_10_cm as icd10

    if icd10.is_valid_item(code):
        return f"{icd10.get_description(code)} ({code})"
    return f"Diagnosis {code}"
