"""Risk of ischemic stroke from insurance claims."""

from scoring.contract.model import Input, Model
from scoring.contract.sources import CLAIMS, COVERAGE, DRUG_MAP, PATIENTS

MODEL = Model(
    name="claims",
    outcomes=("stroke",),
    subjects=PATIENTS,
    learns_from=CLAIMS,
    inputs=(
        Input(PATIENTS, ("patient_id", "birth_date", "sex", "death_date")),
        Input(CLAIMS, tuple(name for name in CLAIMS.names if name != "line_number")),
    ),
    training_inputs=(Input(COVERAGE, COVERAGE.names), Input(DRUG_MAP, DRUG_MAP.names)),
    package=__name__,
    format=2,
    about={
        "purpose": "To rank patients for prevention by their risk of a first ischemic stroke.",
        "population": "Living patients with a claim.",
        "exclusions": "Anyone with earlier cerebrovascular disease, whose codes are all in systems "
        "that it has not learned, or whose age is unknown or over ten years outside the training "
        "range. A past TIA does not exclude.",
        "inputs": "Age and sex, and up to three years of claims: counts, costs, diagnosis "
        "categories and drug classes. Race and clinic are not inputs.",
        "outcome": "A hospital stay for ischemic stroke within {years} years of the last claim.",
        "limits": "Claims show the care that was billed, so the risk of someone with little access "
        "to care may be too low. Its reasons are not causes.",
    },
)
