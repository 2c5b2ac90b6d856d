"""Risk factors in EMR notes, and whether a note shows cardiovascular disease, after RFAB.

A note goes through these in order, and `scorer` is where they meet:

    text/          tokens and sentences
    rules/         the lexicon's terms, and what the words around them say
    tagger/        a BiLSTM-CRF that decides which spans are mentions
    corrections/   what reviewers have taught
    detector/      the probability of cardiovascular disease, from the text and its mentions

The first four make up the `extractor`. `training` fits it all to a `corpus`, and `evaluation/`
compares it with baselines.
"""

from scoring.contract.model import DIAGNOSES, Input, Model
from scoring.contract.sources import CORRECTIONS, COVERAGE, NOTES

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
        Input(COVERAGE, COVERAGE.names),
    ),
    package=__name__,
    format=2,
    about={
        "purpose": "To list the cardiovascular risk factors that notes state, and to find the "
        "notes that show cardiovascular disease.",
        "population": "Patients with notes in English or Chinese.",
        "exclusions": "Empty notes, and notes of over a million characters.",
        "inputs": "The note's text alone, with any age and sex that it states. Race and clinic are "
        "not inputs.",
        "outcome": "That a note shows present or past cardiovascular disease. It is no forecast. "
        "A note with no label of its own takes one from claims for {cvd}.",
        "limits": "It reads what is written, true or not, and can miss unusual wording.",
    },
)
