"""Onset of hypertension and diabetes from physical exams, after CDR-Detector."""

from scoring.contract.model import DIAGNOSES, OBSERVATION, Input, Model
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
    training_inputs=OBSERVATION,
    package=__name__,
    format=2,
    about={
        "purpose": "To rank patients for prevention by their risk of new hypertension or diabetes.",
        "population": "Living patients with a physical exam that has two or more measurements.",
        "exclusions": "Anyone already diagnosed, by an exam's flag or by a claim, and anyone whose "
        "age is unknown or far outside the training range.",
        "inputs": "Age and sex, and measurements and habits at the last exam and the earlier ones. "
        "Race and clinic are not inputs.",
        "outcome": "A first diagnosis within {years} years of the exam, by an exam's flag or a "
        "claim, of {hypertension} or of {diabetes}.",
        "limits": "It learns who gets diagnosed, which turns on who is examined. It does not know "
        "of treatment, and its reasons are not causes.",
    },
)
