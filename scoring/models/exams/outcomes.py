"""How many outcomes there are to learn from, and what became of scored patients."""

from functools import partial

import numpy as np
import polars as pl

from scoring.contract.frames import Records
from scoring.contract.model import Census
from scoring.contract.version import Incidence, TrainingOptions
from scoring.models.common.census import census_of
from scoring.models.exams import MODEL
from scoring.models.exams.cohort.exams import examples_of, followed_exams, labelled_exams
from scoring.models.exams.fitting import require_onsets


def census(records: Records, options: TrainingOptions) -> dict[str, Census]:
    exams = labelled_exams(records, options, np.random.default_rng(options.seed))
    return {
        disease: census_of(
            examples_of(exams, disease), partial(require_onsets, exams, disease, f"new {disease}")
        )
        for disease in MODEL.outcome_names
    }


def incidence(records: Records, options: TrainingOptions) -> dict[str, Incidence]:
    onsets = followed_exams(records, options).onsets
    return {disease: found.incidence() for disease, found in onsets.items()}


def outcomes_of(records: Records, options: TrainingOptions, scores: pl.DataFrame) -> pl.DataFrame:
    exams = followed_exams(records, options).labelled(np.random.default_rng(options.seed))
    known = pl.concat(
        exams.select(
            "patient_id",
            outcome=pl.lit(d),
            index_date="date",
            label=f"{d}_label",
            weight=f"{d}_weight",
        )
        for d in MODEL.outcome_names
    )
    return scores.join(known.drop_nulls("label"), on=["patient_id", "outcome", "index_date"])
