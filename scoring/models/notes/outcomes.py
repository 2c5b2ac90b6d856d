"""How many labels there are to learn from, and the labels of scored notes."""

import polars as pl

from scoring.contract.frames import Records
from scoring.contract.model import Census
from scoring.contract.version import TrainingOptions
from scoring.models.common.census import census_of, require_outcomes
from scoring.models.notes import CVD
from scoring.models.notes.corpus import labelled_notes


def census(records: Records, options: TrainingOptions) -> dict[str, Census]:
    examples = labelled_notes(records["notes"], records, options)
    return {
        CVD.name: census_of(examples, lambda: require_outcomes(examples, "a note labelled cvd"))
    }


def outcomes_of(records: Records, options: TrainingOptions, scores: pl.DataFrame) -> pl.DataFrame:
    labelled = labelled_notes(records["notes"], records, options)
    return scores.join(labelled.select("label", "weight", subject_id="note_id"), on="subject_id")
