"""CHA2DS2-VASc, the clinic's score for stroke risk.

By the paper's method it is worked out from ICD-10 categories, which are coarser than the score's
own definitions.
"""

from typing import NamedTuple

import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.claims.cohort.dataset import Dataset
from scoring.models.claims.features.definitions import (
    LOOK_BACK_DAYS,
    PAST_STROKE,
    ClaimsWith,
    Concept,
    OnRecord,
)


class _Condition(NamedTuple):
    points: int
    # As a known risk factor, and as concepts.
    name: str
    concepts: list[Concept]


def _categories(*codes: str) -> list[Concept]:
    return [Concept.icd10_category(code) for code in codes]


_CONDITIONS = {
    "heart failure": _Condition(1, "heart_failure", _categories("I50")),
    "hypertension": _Condition(
        1, "hypertension", _categories("I10", "I11", "I12", "I13", "I15", "I16")
    ),
    "diabetes": _Condition(1, "diabetes", _categories("E08", "E09", "E10", "E11", "E13")),
    "vascular disease": _Condition(
        1, "vascular_disease", _categories("I21", "I22", "I25", "I70", "I73")
    ),
    "stroke, TIA or embolism": _Condition(2, "tia", [PAST_STROKE, *_categories("G45", "I74")]),
}
# Each of these is worth a point.
_DEMOGRAPHICS = {
    "65 or older": pl.col("age") >= 65,
    "75 or older": pl.col("age") >= 75,
    "female": pl.col("sex") == "female",
}


def cha2ds2_vasc(dataset: Dataset) -> Array:
    demographics = dataset.examples.select(**_DEMOGRAPHICS)
    points = demographics.sum_horizontal().to_numpy().astype(float)
    for condition in _CONDITIONS.values():
        counts = (ClaimsWith(concept, LOOK_BACK_DAYS) for concept in condition.concepts)
        has_it = dataset.matrix.select([OnRecord(condition.name), *counts]).values.sum(1) > 0
        points[has_it] += condition.points
    return points
