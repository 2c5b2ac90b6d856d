"""Risk factors in EMR notes, and whether a note shows cardiovascular disease, after RFAB."""

from scoring.contract.model import DIAGNOSES, Input, Model
from scoring.contract.sources import CORRECTIONS, NOTES

MODEL = Model(
    name="notes",
    outcomes=("cvd",),
    subjects=NOTES,
    learns_from=NOTES,
    inputs=(Input(NOTES, ("note_id", "patient_id", "note_date", "text")),),
    training_inputs=(
        Input(NOTES, ("cvd",)),
        Input(CORRECTIONS, CORRECTIONS.names),
        DIAGNOSES,
    ),
    package=__name__,
    format=2,
)
