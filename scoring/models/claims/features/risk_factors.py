"""The known risk factors of cardiovascular disease, and the way that each is known to point."""

from typing import NamedTuple

from scoring.contract.conditions import built_in_conditions
from scoring.contract.vocabulary.code_sets import CodeSet, CodeSets, code_set
from scoring.models.claims.features.definitions import (
    AGE,
    ClaimsWith,
    Concept,
    Feature,
    OnRecord,
    Reading,
)
from scoring.patient.drugs import classes_in

# Each raises risk. The values are the words of a reason.
CONDITIONS = {
    "hypertension": "Hypertension",
    "diabetes": "Diabetes",
    "atrial_fibrillation": "Atrial fibrillation or flutter",
    "heart_failure": "Heart failure",
    "vascular_disease": "Coronary or peripheral artery disease",
    "ckd": "Chronic kidney disease",
    "dyslipidemia": "Dyslipidemia",
    "obesity": "Obesity",
    "sleep_apnea": "Sleep apnea",
    "tia": "History of TIA",
    "tobacco": "Tobacco use, as a diagnosis",
}
_TOBACCO = code_set("305.1", "F17 Z72.0")
# Any ischemic heart disease bears on risk, where a care gap asks for proven disease.
_ISCHEMIC_HEART_DISEASE = code_set("411 413 414", "I20 I24 I25")


class Measured(NamedTuple):
    words: str
    unit: str
    # 1 if a higher value raises risk, and -1 if it lowers it.
    direction: int
    # A difference of about one standard deviation among adults.
    step: float


# By the column of `visits`.
READINGS = {
    "systolic_bp": Measured("Systolic pressure", "mmHg", 1, step=20),
    "smoking": Measured("Smoking", "", 1, step=0.5),
    "bmi": Measured("BMI", "kg/m²", 1, step=6),
    "hdl_mg_dl": Measured("HDL cholesterol", "mg/dL", -1, step=15),
    "total_cholesterol_mg_dl": Measured("Total cholesterol", "mg/dL", 1, step=40),
    "glucose_mg_dl": Measured("Fasting glucose", "mg/dL", 1, step=30),
    "hba1c_pct": Measured("HbA1c", "%", 1, step=1),
    "egfr_ml_min": Measured("eGFR", "mL/min/1.73 m²", -1, step=20),
}

ANTIHYPERTENSIVES = [Concept.drug_class(name) for name in classes_in("antihypertensive")]
# Taking one of these shows the disease that it treats, so it never lowers a risk.
_TREATMENTS = {*ANTIHYPERTENSIVES, *map(Concept.drug_class, classes_in("glucose_lowering"))}

# Hypertensive, ischemic and other heart disease, and disease of the brain's and other arteries.
_CARDIOVASCULAR = CodeSet(
    icd9cm=tuple(str(code) for code in (398, *range(401, 415), *range(425, 446))),
    icd10cm=("G45", "I09", *(f"I{code}" for code in (*range(10, 26), *range(42, 76)))),
)


def condition_codes(code_sets: CodeSets) -> dict[str, CodeSet]:
    """The codes of each of the CONDITIONS."""
    codes = {name: one.codes for name, one in built_in_conditions(code_sets).items()}
    codes["vascular_disease"] |= _ISCHEMIC_HEART_DISEASE
    codes["tobacco"] = _TOBACCO
    return {name: codes[name] for name in CONDITIONS}


def direction_of(feature: Feature) -> int:
    """1 or -1 for a known risk factor, and 0 for any other feature."""
    match feature:
        case Reading(measurement):
            return READINGS[measurement].direction
        case ClaimsWith(concept):
            return int(concept.kind == "condition" or concept in _TREATMENTS)
    return int(feature == AGE or isinstance(feature, OnRecord))


def is_cardiovascular(codes: CodeSet) -> bool:
    """Whether the directions hold for an outcome. A higher BMI, say, lowers that of a fracture.

    >>> is_cardiovascular(code_set("428", "I50")), is_cardiovascular(code_set("820", "S72"))
    (True, False)
    """
    return all(code.startswith(_CARDIOVASCULAR.icd9cm) for code in codes.icd9cm) and all(
        code.startswith(_CARDIOVASCULAR.icd10cm) for code in codes.icd10cm
    )
