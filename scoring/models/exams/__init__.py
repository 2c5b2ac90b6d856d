"""Onset of hypertension and diabetes from physical exams, after CDR-Detector."""

from scoring.contract.model import DIAGNOSES, Input, Model
from scoring.contract.sources import PATIENTS, VISITS

MODEL = Model(
    name="exams",
    outcomes=("hypertension", "diabetes"),
    subjects=PATIENTS,
    learns_from=VISITS,
    inputs=(
        Input(PATIENTS, ("patient_id", "birth_date", "sex", "death_date")),
        Input(VISITS, tuple(name for name in VISITS.names if name != "visit_id")),
        DIAGNOSES,
    ),
    training_inputs=(),
    package=__name__,
    format=2,
)
