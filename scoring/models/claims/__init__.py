"""Risk of ischemic stroke from insurance claims."""

from scoring.contract.model import OBSERVATION, Input, Model
from scoring.contract.sources import CLAIMS, DRUG_MAP, PATIENTS

MODEL = Model(
    name="claims",
    outcomes=("stroke",),
    subjects=PATIENTS,
    learns_from=CLAIMS,
    inputs=(
        Input(PATIENTS, ("patient_id", "birth_date", "sex", "death_date")),
        Input(CLAIMS, tuple(name for name in CLAIMS.names if name != "line_number")),
    ),
    training_inputs=(*OBSERVATION, Input(DRUG_MAP, DRUG_MAP.names)),
    package=__name__,
    format=2,
    about={
        "purpose": "To rank patients for prevention by their risk of a first stay for {stroke}.",
        "population": "Living patients with a claim.",
        "exclusions": "Anyone with an earlier code of the outcome or of {cerebrovascular}, whose "
        "codes are all in systems that it has not learned, or whose age is unknown or far outside "
        "the training range. A patient with {past_stroke} is scored, with a flag.",
        "inputs": "Age and sex, and up to three years of claims: counts, costs, diagnosis "
        "categories and drug classes. Race and clinic are not inputs.",
        "outcome": "A hospital stay for {stroke} within {years} years of the last claim.",
        "limits": "Claims show the care that was billed, so the risk of someone with little access "
        "to care may be too low. Its reasons are not causes.",
    },
)
