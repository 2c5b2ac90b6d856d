"""How many outcomes there are to learn from, and what became of scored patients."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import polars as pl

from scoring.contract.frames import Records
from scoring.contract.model import Census
from scoring.contract.version import Ages, Incidence, TrainingOptions
from scoring.models.common.census import census_of
from scoring.models.common.starters import suits
from scoring.models.exams import DISEASES
from scoring.models.exams.cohort.exams import examples_of, followed_exams, labelled_exams
from scoring.models.exams.cohort.selection import require_onsets
from scoring.models.exams.config import METHODS


def census(records: Records, options: TrainingOptions) -> dict[str, Census]:
    exams = labelled_exams(records, options, np.random.default_rng(options.seed))
    counts = {}
    for disease, outcome in DISEASES.items():
        has_starter = METHODS[options.method].blended and suits(outcome, options)
        require = partial(require_onsets, exams, disease, f"new {disease}", has_starter)
        counts[disease] = census_of(examples_of(exams, disease), require)
    return counts


def incidence(
    records: Records, options: TrainingOptions, ages: Mapping[str, Ages]
) -> dict[str, Incidence]:
    onsets = followed_exams(records, options).onsets
    return {
        disease: found.incidence(records["patients"], ages.get(disease))
        for disease, found in onsets.items()
    }


def outcomes_of(records: Records, options: TrainingOptions, scores: pl.DataFrame) -> pl.DataFrame:
    exams = followed_exams(records, options).labelled(np.random.default_rng(options.seed))
    known = pl.concat(
        exams.select(
            "patient_id",
            outcome=pl.lit(disease),
            index_date="date",
            label=f"{disease}_label",
            weight=f"{disease}_weight",
        )
        for disease in DISEASES
    )
    return scores.join(known.drop_nulls("label"), on=["patient_id", "outcome", "index_date"])
