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
)
